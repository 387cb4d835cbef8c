"""Which of the user's names and titles some heard words sound like."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import jellyfish
import numpy as np
from rapidfuzz.process import cdist

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_MOST_WORDS = 4
_LEAST_PERCENT = 65
# One sound is a third of a short name, and "Ben" is heard as "then".
_LEAST_PERCENT_OF_A_RHYME, _LETTERS_OF_A_SHORT_NAME = 50, 4


@dataclass(frozen=True)
class Names:
    people: Sequence[str] = ()
    titles: Sequence[str] = ()


@dataclass(frozen=True)
class Lookalike:
    """The heard text from `begin` to `end` may have been `name`. `likeness` is 1 for the same sound."""

    begin: int
    end: int
    name: str
    likeness: float
    is_person: bool

    def overlaps(self, other: "Lookalike") -> bool:
        return self.begin < other.end and other.begin < self.end


def plain_letters(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")


class SoundIndex:
    def __init__(self, names: Names) -> None:
        self.names = names
        parts = [part for person in names.people for part in (person, *_WORD.findall(person))]
        # In a sentence, "Trip ideas" is written "trip ideas".
        titles = [title.lower() if title == title.capitalize() else title for title in names.titles]
        entries = dict.fromkeys(titles, False) | dict.fromkeys(parts, True)
        self._entries = [(name, is_person) for name, is_person in entries.items() if _can_be_said(name)]
        self._least_percent = [
            _LEAST_PERCENT_OF_A_RHYME
            if is_person and len(name) <= _LETTERS_OF_A_SHORT_NAME
            else _LEAST_PERCENT
            for name, is_person in self._entries
        ]
        self._keys = list(zip(*(_keys(name) for name, _ in self._entries), strict=True))

    def lookalikes(self, text: str) -> list[Lookalike]:
        """The most alike first."""
        spans = list(_spans(text))
        if not (spans and self._entries):
            return []
        heard = zip(*(_keys(text[begin:end]) for begin, end, _ in spans), strict=True)
        # In whole percent, which keeps the tables small for an address book of thousands.
        consonants, letters = (cdist(*pair, dtype=np.uint8) for pair in zip(heard, self._keys, strict=True))
        percent = (consonants + letters) // 2
        found = []
        for row, column in zip(*np.nonzero(percent >= self._least_percent), strict=True):
            (begin, end, owns), (name, is_person) = spans[row], self._entries[column]
            if is_person or not owns:
                spelt = f"{name}'s" if owns else name
                found.append(
                    Lookalike(begin, end + len(owns), spelt, int(percent[row, column]) / 100, is_person)
                )
        return sorted(found, key=lambda each: -each.likeness)


def _can_be_said(name: str) -> bool:
    return (
        bool(re.fullmatch(r"[A-Za-z][A-Za-z' .-]+", plain_letters(name))) and len(name.split()) <= _MOST_WORDS
    )


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Runs of words, each also without an ending that may be the "'s" of an owner."""
    words = list(_WORD.finditer(text))
    for place, first in enumerate(words):
        for last in words[place : place + _MOST_WORDS]:
            if not re.fullmatch(r"(?:[^\W\d]|[', -])+", text[first.start() : last.end()]):
                break
            if not last[0].endswith("'s"):
                yield first.start(), last.end(), ""
            if ending := re.search(r"(?<=\w\w)(?:'s|st?)$", last[0]):
                yield first.start(), last.end() - len(ending[0]), ending[0]


@lru_cache(maxsize=2**16)
def _keys(words: str) -> tuple[str, str]:
    """Its consonants by Metaphone, and its letters with all vowels alike, since those vary most between speakers."""
    letters = re.sub("[^a-z]", "", plain_letters(words).lower())
    # Many accents drop an R that no vowel follows, and the recogniser puts it back: "Ana" is heard as "Arner".
    letters = re.sub("(?<=[aeiouy])r+(?![aeiouy])", "", letters)
    letters = re.sub(r"(.)\1+", r"\1", letters)
    return re.sub("^[AEIOU]", "A", jellyfish.metaphone(letters)), re.sub("[aeiouy]+", "a", letters)
