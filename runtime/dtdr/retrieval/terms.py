"""Term matching: stemmed words, and BM25 over them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import snowballstemmer

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]{2,40}")
_FILLER = """about also am an and any are as at be been by can could do does for from given had has have he her
him his how if in into is it its let like me must my need not of or our please she should so some specific
specified that the their them then there these they this those to us use using want was we were what when where
which who will with would you your"""
_STOP_WORDS = frozenset(_FILLER.split())
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5
# Rarity is judged as if among this many more tools, or in a catalogue of two no word would be rare.
_IMAGINED_TOOLS = 50


def spaced(name: str) -> str:
    """`getUserID` and `get_user.id` as words."""
    return re.sub(r"[\W_]+", " ", _CAMEL_HUMP.sub(" ", name)).strip().lower()


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads can't share one.
    return snowballstemmer.stemmer("english").stemWord(word)


def terms(text: str) -> list[str]:
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
    return [_stem(word) for word in words if word not in _STOP_WORDS]


class TermIndex:
    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._size = len(documents)
        mean_length = max(sum(map(len, documents)) / max(self._size, 1), 1)
        postings = defaultdict(list)
        for row, document in enumerate(documents):
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(document) / mean_length)
            for term, count in Counter(document).items():
                postings[term].append((row, count * (_SATURATION + 1) / (count + damping)))
        self._postings = {}
        total = self._size + _IMAGINED_TOOLS
        for term, found in postings.items():
            rows, weights = zip(*found, strict=True)
            share = len(rows) / self._size
            rarity = math.log(total / (len(rows) + share**2 * _IMAGINED_TOOLS / 2)) / math.log(total)
            self._postings[term] = np.array(rows, np.int32), np.array(weights, np.float32) * rarity

    def scores(self, query: Iterable[str]) -> np.ndarray:
        """A word that only one document has is worth about 1, in a catalogue of any size."""
        scores = np.zeros(self._size, np.float32)
        for term in sorted(set(query) & self._postings.keys()):
            rows, weights = self._postings[term]
            scores[rows] += weights
        return scores
