"""How likely some words are as a request, going by a bundle's examples and the user's own names and titles.

The recogniser learnt from books and talks. To it, "At a contact" is as good as "Add a contact".
"""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from dtdr.text.numbers import NUMBER_WORDS
from dtdr.voice.sounds import Names, plain_letters

Context = tuple[str, ...]

# Whole kinds of word are counted as one. These marks sort before every word.
_EDGE, _NAME, _NUMBER, _RARE = "#edge", "#name", "#number", "#rare"
_WORD = re.compile(r"\d+(?:[:.,]\d+)*|'?[A-Za-z]+")
_CONTEXT_WORDS = 2
# An example's capitalised word is taken for a name, unless it is as frequent as "Friday".
_MOST_SHARE_OF_A_NAME = 0.005
# A word that nothing lists is one of so many, and a listed name one of at least so many.
_UNLISTED_WORDS, _LEAST_NAMES = 3000, 12
_CACHED_CONTEXTS = 256
_WEIGHT = 0.45
# A word this likely neither gains nor loses. Any higher, and the search drops words that it doesn't expect.
_NEUTRAL_LOG_CHANCE = -7.5


class Wording:
    """A trigram model of some requests, smoothed in Witten and Bell's way."""

    def __init__(self, requests: Iterable[str]) -> None:
        sentences = [_WORD.findall(plain_letters(request)) for request in requests]
        uses = Counter(word.lower() for words in sentences for word in words)
        self._followers: defaultdict[Context, Counter[str]] = defaultdict(Counter)
        self._followers[()].update([_EDGE, _NAME, _NUMBER, _RARE])
        for words in sentences:
            kinds = [
                _EDGE,
                *(_kind(word, uses, place == 0, len(sentences)) for place, word in enumerate(words)),
                _EDGE,
            ]
            for place in range(1, len(kinds)):
                for start in range(max(0, place - _CONTEXT_WORDS), place + 1):
                    self._followers[tuple(kinds[start:place])][kinds[place]] += 1
        self.words = sorted(self._followers[()])
        self.places = {word: place for place, word in enumerate(self.words)}
        self.after = lru_cache(_CACHED_CONTEXTS)(self._after)

    def _after(self, context: Context) -> np.ndarray:
        """The chance of each of `words`."""
        shorter = self.after(context[1:]) if context else np.full(len(self.words), 1 / len(self.words))
        if not (seen := self._followers.get(context)):
            return shorter
        weights = len(seen) * shorter
        weights[[self.places[word] for word in seen]] += list(seen.values())
        return weights / (seen.total() + len(seen))


def _kind(word: str, uses: Counter[str], is_first: bool, sentences: int) -> str:
    if _is_number(word.lower()):
        return _NUMBER
    if word.istitle() and not is_first and uses[word.lower()] <= max(5, _MOST_SHARE_OF_A_NAME * sentences):
        return _NAME
    return word.lower() if uses[word.lower()] > 1 else _RARE


def _is_number(word: str) -> bool:
    return word[0].isdigit() or word in NUMBER_WORDS


class Expectations:
    def __init__(self, wording: Wording, names: Names) -> None:
        self._wording = wording
        self._listed = {_NAME: _words_of(names.people), _RARE: _words_of(names.titles)}
        self._known: dict[tuple[Context, str, bool], float] = {}

    def bonus(self, text: str, is_whole: bool = True) -> float:
        """What to add to the recogniser's own log chance. Unless `is_whole`, the last word may yet grow."""
        words = _WORD.findall(plain_letters(text).lower())
        growing = len(words) - 1 if text[-1:].isalpha() and not is_whole else None
        context: Context = (_EDGE,)
        total = 0.0
        for place, word in enumerate(words):
            if (key := (context, word, place == growing)) not in self._known:
                self._known[key] = math.log(self._chance(*key))
            total += self._known[key] - _NEUTRAL_LOG_CHANCE
            context = (*context, self._counted_as(word))[-_CONTEXT_WORDS:]
        return _WEIGHT * total

    def _chance(self, context: Context, word: str, is_beginning: bool) -> float:
        chances, places = self._wording.after(context), self._wording.places
        chance = float(chances[_matching(self._wording.words, word, is_beginning)].sum())
        chance += chances[places[_NUMBER]] * _is_number(word)
        for kind, listed in self._listed.items():
            share = len(listed[_matching(listed, word, is_beginning)]) / max(len(listed), _LEAST_NAMES)
            chance += chances[places[kind]] * (share + 1 / _UNLISTED_WORDS) / 2
        return chance

    def _counted_as(self, word: str) -> str:
        if _is_number(word):
            return _NUMBER
        if word in self._wording.places:
            return word
        people = self._listed[_NAME]
        return _NAME if people[_matching(people, word, False)] else _RARE


def _words_of(phrases: Iterable[str]) -> list[str]:
    return sorted(set(_WORD.findall(plain_letters(" ".join(phrases)).lower())))


def _matching(ordered: list[str], word: str, is_beginning: bool) -> slice:
    return slice(bisect_left(ordered, word), bisect_left(ordered, word + ("~" if is_beginning else " ")))
