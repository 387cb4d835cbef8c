"""Which tool a request asks for, or that it is no single plain order: one layer over its vector and its words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dtdr.retrieval.graph import softmax
from dtdr.retrieval.orders.words import START, read_words
from dtdr.text.quotations import without_quotations


def grams_of(text: str) -> set[str]:
    words = read_words(without_quotations(text))
    keys = [START, *("0" if word.key.isdigit() else word.key for word in words if word.key not in ".,!")]
    return {*keys[1:], *map(" ".join, pairwise(keys))}


class Classifier:
    def __init__(self, grams: Sequence[str], weights: np.ndarray) -> None:
        """`weights` has a row for each gram, then for each of the vector's dimensions, then the bias."""
        self._rows = {gram: row for row, gram in enumerate(grams)}
        self._weights = np.asarray(weights, np.float32)

    def chances(self, text: str, vector: np.ndarray) -> np.ndarray:
        """For each taught tool, then for none."""
        rows = sorted(self._rows[gram] for gram in grams_of(text) if gram in self._rows)
        by_meaning = np.einsum("d,dc->c", vector, self._weights[len(self._rows) : -1])
        return softmax(by_meaning + self._weights[rows].sum(axis=0) + self._weights[-1])
