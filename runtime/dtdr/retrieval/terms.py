"""Term matching: BM25 over stemmed words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5
# Rarity is judged as if among this many more tools, or in a catalogue of two no word would be rare.
_IMAGINED_TOOLS = 50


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
