"""From a recording or the microphone to a request, as it would have been typed."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from dtdr.budget.reservations import reserve
from dtdr.errors import DtdrError
from dtdr.files import read_json
from dtdr.llm.models import encoder_files
from dtdr.llm.registry import SpeechModel, speech_model
from dtdr.planning.trace import Speech
from dtdr.text.dictation import as_typed
from dtdr.voice import devices
from dtdr.voice.activity import Detector, Utterance
from dtdr.voice.audio import MAX_SECONDS, RATE, read_recording
from dtdr.voice.checking import Panel, agree
from dtdr.voice.expectations import Expectations, Wording
from dtdr.voice.models import is_whisper
from dtdr.voice.naming import Namer
from dtdr.voice.recogniser import Recogniser, Transcript
from dtdr.voice.sounds import Names, SoundIndex
from dtdr.voice.whisper import Whisper

_GUESSES, _CHECKERS_GUESSES = 4, 2
_NAMES_PROMPTED = 8
_UNCLEAR = "The words couldn't be made out. Try again, in English and nearer the microphone."


class NotUnderstood(DtdrError):
    """There was sound, but no request can be made of it."""


class Listener:
    """`examples` are requests like those that it will hear."""

    def __init__(self, recogniser: str | None = None, examples: Iterable[str] = ()) -> None:
        model = speech_model("recogniser", recogniser)
        self._recogniser, self._detector, self._wording = _load(model), Detector(), Wording(examples)
        self._checker = _load(speech_model("recogniser", model.checked_by)) if model.checked_by else None
        self._index = SoundIndex(Names())
        # The encoder's vocabulary serves as a list of common words and names.
        self._dictionary = frozenset(read_json(encoder_files()[1])["model"]["vocab"])
        reserve(self, model.working_mb)

    def hear_recording(self, path: Path, names: Names) -> Speech:
        self._expect(names)
        watch = _Stopwatch()
        utterance = self._detector.in_recording(samples := read_recording(path))
        if not utterance.has_speech():
            sound = "noise" if samples.std() > 1e-3 else "silence"
            raise NotUnderstood(f"No speech was found in {path}, only {sound}.")
        return self._understood(utterance, Speech(read_ms=watch.lap_ms()))

    def listen(self, names: Names, wait_s: float | None, on_ready: Callable[[], None]) -> Speech | None:
        """The next utterance at the microphone, or None if nobody starts to speak within `wait_s`."""
        self._expect(names)
        with devices.microphone() as blocks:
            on_ready()
            utterance = self._detector.next_utterance(blocks, wait_s)
        if utterance is None:
            return None
        if utterance.ended is None:
            raise NotUnderstood(
                f"That went on for over {MAX_SECONDS} seconds, and was left out. Is a radio on?"
            )
        return self._understood(utterance, Speech(pause_ms=1000 * (time.perf_counter() - utterance.ended)))

    def _expect(self, names: Names) -> None:
        """Before the speech, so that a large address book adds nothing to the wait after it."""
        self._expected = Expectations(self._wording, names)
        if names != self._index.names:
            self._index = SoundIndex(names)
        self._namer = Namer(self._index, self._expected, self._dictionary.__contains__)

    def _understood(self, utterance: Utterance, speech: Speech) -> Speech:
        written, matched = zip(*(self._stretch(each, speech) for each in utterance.stretches()), strict=True)
        speech.transcript, speech.heard = " ".join(written), as_typed(" ".join(matched))
        return speech

    def _stretch(self, samples: np.ndarray, speech: Speech) -> tuple[str, str]:
        """Its text, as written and with names matched. Its times are added to `speech`."""
        seconds, watch = len(samples) / RATE, _Stopwatch()
        speech.speech_s += seconds
        opened = self._recogniser.open(samples)
        speech.encode_ms += watch.lap_ms()
        heard, *rivals = self._recogniser.decode(opened, seconds, self._expected.bonus, _GUESSES)
        speech.decode_ms += watch.lap_ms()
        if self._checker and (not heard.is_sure or self._namer.may_hide_a_person(heard.text)):
            panel = self._checked(self._checker, samples, heard, rivals)
            speech.check_ms += watch.lap_ms()
            text = panel.heard.text
            doubt: Callable[[str], float] = panel.doubt
        elif heard.is_clear:
            text, doubt = heard.text, partial(self._recogniser.doubt, heard)
        else:
            raise NotUnderstood(_UNCLEAR)
        matched = self._namer.with_names(text, doubt)
        speech.match_ms += watch.lap_ms()
        return text, matched

    def _checked(
        self, checker: Recogniser, samples: np.ndarray, heard: Transcript, rivals: list[Transcript]
    ) -> Panel:
        names = list(dict.fromkeys(each.name for each in self._index.lookalikes(heard.text)))
        opened = checker.open(samples, names[:_NAMES_PROMPTED])
        others = checker.decode(opened, len(samples) / RATE, self._expected.bonus, _CHECKERS_GUESSES)
        if not (heard.is_clear or (heard.is_whole and agree(heard.text, others[0].text))):
            raise NotUnderstood(_UNCLEAR)
        panel = Panel.on(heard.text, self._recogniser, heard, checker, others[0])
        return panel.improved([each.text for each in others + rivals if each.is_whole], self._expected.bonus)


def _load(model: SpeechModel) -> Recogniser:
    return Whisper(model) if is_whisper(model) else Recogniser(model)


class _Stopwatch:
    def __init__(self) -> None:
        self._began = time.perf_counter()

    def lap_ms(self) -> float:
        began, self._began = self._began, time.perf_counter()
        return 1000 * (self._began - began)
