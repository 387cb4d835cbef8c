"""A second recogniser's opinion of a transcript. Two models seldom mishear a word in the same way.

Wherever either would have written other words, both judge those words against the sound.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from dtdr.text.dictation import as_typed
from dtdr.voice.recogniser import Bonus, Recogniser, Transcript
from dtdr.voice.sounds import plain_letters

_WORD = re.compile(r"[\w@'%]+(?:[.:,-]\w+)*%?")
_LONG_NUMBER = re.compile(r"\d{4,}")
# Each try is one pass of each decoder.
_MOST_TRIES = 10
_AGREEING_SHARE = 0.7
# Moonshine is the surer of its own mistakes.
_SECONDS_SAY = 0.65
# The wording's bonus grows with each word, and would keep "plan to" against "plant". In nats.
_BONUS_OF_ANY_WORD = 2.0
_CUT_SHORT_SHARE = 0.5


class _Edit(NamedTuple):
    begin: int
    end: int
    words: str

    def made_in(self, text: str) -> str:
        return text[: self.begin] + self.words + text[self.end :]


@dataclass(frozen=True)
class Panel:
    """Two recognisers, each with its chances for one and the same text."""

    first: Recogniser
    heard: Transcript
    second: Recogniser
    retold: Transcript

    @classmethod
    def on(
        cls, text: str, first: Recogniser, heard: Transcript, second: Recogniser, other: Transcript
    ) -> "Panel":
        heard = heard if text == heard.text else first.retold(heard, text)
        return cls(first, heard, second, second.retold(other, _in_figures(text)))

    def doubt(self, text: str) -> float:
        """How much less likely they find `text`, in nats."""
        firsts, seconds = (
            self.first.doubt(self.heard, text),
            self.second.doubt(self.retold, _in_figures(text)),
        )
        return (1 - _SECONDS_SAY) * firsts + _SECONDS_SAY * seconds

    def improved(self, rivals: list[str], bonus: Bonus) -> "Panel":
        """With each stretch of the `rivals` that fits the sound and the expected wording better."""
        text = self.heard.text
        whole = [rival for rival in rivals if not _is_cut_short(rival, text)]
        edits = dict.fromkeys(edit for rival in whole for edit in _edits(text, plain_letters(rival)))
        tried = [edit for edit in edits if _words(edit.made_in(text)) != _words(text)][:_MOST_TRIES]
        better = _best_apart(tried, lambda edit: self._gain(edit.made_in(text), bonus))
        for edit in sorted(better, reverse=True):
            text = edit.made_in(text)
        return self.on(text, self.first, self.heard, self.second, self.retold) if better else self

    def _gain(self, text: str, bonus: Bonus) -> float:
        def expectation(words: str) -> float:
            return bonus(words, True) - _BONUS_OF_ANY_WORD * len(words.split())

        return expectation(as_typed(text)) - expectation(as_typed(self.heard.text)) - self.doubt(text)


def agree(one: str, other: str) -> bool:
    """Whether two transcripts have most words in common. Those made up for babble don't."""
    return SequenceMatcher(None, _words(one), _words(other)).ratio() >= _AGREEING_SHARE


def _is_cut_short(text: str, other: str) -> bool:
    """Whisper sometimes stops at the first pause."""
    return len(_words(text)) < _CUT_SHORT_SHARE * len(_words(other))


def _in_figures(text: str) -> str:
    """Whisper finds "four p. M." far less likely than "4pm"."""
    return as_typed(text) + "." * text.endswith(".")


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", plain_letters(as_typed(text)).lower())


def _edits(text: str, rival: str) -> Iterator[_Edit]:
    own, others = list(_WORD.finditer(text)), list(_WORD.finditer(rival))
    matcher = SequenceMatcher(None, [word[0].lower() for word in own], [word[0].lower() for word in others])
    for kind, begin, end, rival_begin, rival_end in matcher.get_opcodes():
        # A word that only one of them has is changed together with its neighbour.
        before, after = (0, 0) if kind == "replace" else (1, 0) if begin else (0, 1)
        old, new = own[begin - before : end + after], others[rival_begin - before : rival_end + after]
        # Moonshine spells a long number out as it was said, where Whisper garbles its figures.
        if (
            kind != "equal"
            and old
            and new
            and not _LONG_NUMBER.fullmatch(as_typed(text[old[0].start() : old[-1].end()]))
        ):
            yield _Edit(old[0].start(), old[-1].end(), rival[new[0].start() : new[-1].end()])


def _best_apart(edits: list[_Edit], gain: Callable[[_Edit], float]) -> list[_Edit]:
    chosen: list[_Edit] = []
    for worth, edit in sorted(((gain(edit), edit) for edit in edits), reverse=True):
        if worth > 0 and not any(edit.begin < each.end and each.begin < edit.end for each in chosen):
            chosen.append(edit)
    return chosen
