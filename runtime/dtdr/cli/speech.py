"""Speech on `run` and `chat`. What was heard, and all prompts, go to standard error."""

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dtdr.cli.display import printable
from dtdr.cli.front import is_assistant
from dtdr.errors import DtdrError
from dtdr.paths import assistant_bundle, home
from dtdr.planning.trace import Outcome, Speech
from dtdr.text.answers import yes_or_no
from dtdr.voice import extra

if TYPE_CHECKING:
    from dtdr.voice.sounds import Names

Speak = Annotated[bool, Option("--speak", help="Say the reply aloud.")]
SpeakTo = Annotated[Path | None, Option(help="Write the spoken reply to this WAV file.")]
RecogniserName = Annotated[
    str | None,
    Option(envvar="DTDR_RECOGNISER", help="The model that listens.", show_default="moonshine-base"),
]
SpeakerName = Annotated[
    str | None, Option(envvar="DTDR_SPEAKER", help="The voice that speaks.", show_default="piper-ljspeech")
]

_GOODBYES = ("goodbye", "good bye", "stop listening", "quit", "exit")
# What is said to the conversation itself, and so is in no bundle's examples.
_CONTROL_PHRASES = (
    "yes",
    "yes please",
    "go ahead",
    "okay",
    "no",
    "no thanks",
    "cancel",
    "undo that",
    *_GOODBYES,
)
_CONTROL_PHRASE_USES, _EXAMPLES_A_USE = 3, 300
_QUIET_NOTICE_S = 20
_ANSWER_WAIT_S = 10


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Mouth:
    """Once a change is made, trouble with the sound is only reported: it must not look like the change's failure."""

    def __init__(self, aloud: bool, file: Path | None, name: str | None) -> None:
        extra.require()
        from dtdr.voice import devices
        from dtdr.voice.speaker import Speaker

        if file and file.suffix.lower() != ".wav":
            raise DtdrError(
                f"--speak-to writes a WAV file, so its name must end in .wav, which {file} doesn't."
            )
        if aloud:
            devices.check_loudspeaker()
        self._aloud, self._file, self._speaker = aloud, file, Speaker(name)

    @classmethod
    def if_wanted(cls, aloud: bool, file: Path | None, name: str | None) -> "Mouth | None":
        return cls(aloud, file, name) if aloud or file else None

    def say(self, text: str) -> float:
        """Returns the milliseconds spent making the sound. Ctrl-C cuts it short."""
        try:
            return self._speaker.say(text, self._aloud, self._file)
        except DtdrError as error:
            _tell(str(error))
        except KeyboardInterrupt:
            _tell("")
        return 0.0

    def reply(self, outcome: Outcome) -> None:
        from dtdr.budget.device import peak_rss_mb

        outcome.speech = outcome.speech or Speech()
        outcome.speech.speak_ms = self.say(outcome.reply)
        outcome.peak_rss_mb = peak_rss_mb()


class Ears:
    """On a `recording`, or else on the microphone.

    It expects requests like the bundle's examples and, for the assistant, the names in the person's files.
    """

    def __init__(
        self,
        recording: Path | None,
        name: str | None,
        tools: list[Path] | None,
        bundle: Path | None,
        assistant: bool,
    ) -> None:
        extra.require()
        from dtdr.voice import audio, devices
        from dtdr.voice.listener import Listener

        # Before a model is fetched or loaded.
        if recording:
            audio.read_recording(recording)
        else:
            devices.check_microphone()
        self._recording = recording
        self._has_names = is_assistant(tools, bundle, assistant)
        bundle = bundle or (assistant_bundle() if self._has_names else None)
        self._listener = Listener(name, expected_requests(bundle))

    def hear_recording(self) -> Speech:
        assert self._recording
        return _shown(self._listener.hear_recording(self._recording, self._names()))

    def requests(self) -> Iterator[Speech]:
        """Each thing said at the microphone, until a goodbye or Ctrl-C."""
        from dtdr.voice.listener import NotUnderstood

        _tell('Say "goodbye" or press Ctrl-C to leave.')
        wait_s: float | None = _QUIET_NOTICE_S
        while True:
            try:
                heard = self._listener.listen(self._names(), wait_s, on_ready=lambda: _tell("Listening…"))
            except KeyboardInterrupt:
                return
            except NotUnderstood as error:
                _tell(str(error))
                continue
            wait_s = None
            if heard is None:
                _tell("No speech has been heard. If you are speaking, check that the microphone isn't muted.")
            elif _shown(heard).heard.lower().rstrip("?") in _GOODBYES:
                return
            else:
                yield heard

    def ask(self, change: str, mouth: Mouth | None) -> bool:
        """Only a plain yes approves. An unclear answer gets a second chance, and silence gets none."""
        from dtdr.voice.listener import NotUnderstood
        from dtdr.voice.sounds import Names

        for question in (f"{change}\nGo ahead?", "Please say yes or no."):
            _tell(question)
            if mouth:
                mouth.say(question)
            try:
                heard = self._listener.listen(Names(), _ANSWER_WAIT_S, on_ready=lambda: _tell("Listening…"))
            except NotUnderstood:
                continue
            if heard is None:
                _tell("No answer was heard.")
                break
            if (answer := yes_or_no(_shown(heard).heard)) is not None:
                return answer
        return False

    def _names(self) -> "Names":
        from dtdr.voice.sounds import Names

        if not self._has_names:
            return Names()
        from dtdr.assistant.names import people_and_titles
        from dtdr.assistant.storage.folders import Folders

        return Names(*people_and_titles(Folders.under(home())))


def expected_requests(bundle: Path | None) -> list[str]:
    from dtdr.retrieval.bundle import read_bundle

    if bundle and bundle == assistant_bundle():  # A bundle keeps too few examples to have every verb.
        examples = json.loads(gzip.decompress(bundle.with_name("wording.json.gz").read_bytes()))
    else:
        examples = [example.query for example in read_bundle(bundle).examples] if bundle else []
    return [*examples, *_CONTROL_PHRASES * max(_CONTROL_PHRASE_USES, len(examples) // _EXAMPLES_A_USE)]


def _shown(speech: Speech) -> Speech:
    _tell(f"Heard: {speech.heard}")
    return speech
