"""Small two-way LSTMs over the general encoder's word vectors. One pass gives all of a network's heads."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dtdr.retrieval.graph import cosines, general_encoder, sigmoid, unit
from dtdr.retrieval.weights import shipped_rows, shipped_weights
from dtdr.text.quotations import QUOTED

LAYERS = 2
MAX_WORDS = 400

# A quotation is one word: what it says is no sign of what its sender wants.
_WORD = re.compile(rf"(?P<quotation>{QUOTED.pattern})|\w+(?:['’.:/@-]\w+)*|\.+|[^\w\s]")
_MAX_LETTERS = 40


@dataclass(frozen=True)
class Word:
    """A word, a quotation or a punctuation mark. `form` is what the network reads."""

    form: str
    start: int
    end: int

    @property
    def is_mark(self) -> bool:
        return not self.form[0].isalnum() and self.form != '"x"'


@dataclass(frozen=True)
class Reading:
    """What a network made of a text. `states` has a row for each word."""

    network: str
    words: list[Word]
    states: np.ndarray

    def of_words(self, head: str) -> np.ndarray:
        """Calibrated logits, a row for each word."""
        return _linear(self.network, head, self.states)

    def of_whole(self, head: str) -> np.ndarray:
        """Calibrated logits."""
        return _linear(
            self.network, head, np.concatenate([self.states.max(axis=0), self.states.mean(axis=0)])
        )


def words_of(text: str) -> list[Word]:
    words = []
    for found in _WORD.finditer(text):
        form = '"x"' if found["quotation"] else found[0][:_MAX_LETTERS].lower().replace("’", "'")
        words.append(Word(form.encode(errors="replace").decode(), *found.span()))
        if len(words) == MAX_WORDS:
            break
    return words


def spelling(form: str) -> str:
    """The key of a word's own learned vector: "dont" shares one with "don't", and numbers with each other."""
    return re.sub(r"\d+", "0", form.replace("'", ""))


def likeness(vectors: np.ndarray) -> np.ndarray:
    """How like each word is to some later and some earlier one. A correction resembles what it replaces."""
    own = unit(vectors - vectors.mean(axis=0))
    # Neighbours are alike whatever they mean.
    pairs = np.triu(cosines(own, own), k=2)
    return 4 * np.stack([pairs.max(axis=1), pairs.max(axis=0)], axis=1)


@lru_cache(maxsize=256)
def read(network: str, text: str) -> Reading:
    weights, rows = shipped_weights(network), shipped_rows(network, "words")
    words = words_of(text) or [Word(".", 0, 0)]
    vectors = general_encoder().word_vectors([word.form for word in words])
    # What all words share is the topic. It comes in by a narrow door, or a topic would stand for a mood.
    topic = vectors.mean(axis=0)
    own = weights["spellings.weight"][[rows.get(spelling(word.form), 0) for word in words]]
    shared = np.tile(_linear(network, "topic", topic), (len(words), 1))
    states = np.hstack([_linear(network, "narrow", vectors - topic), shared, own, likeness(vectors)])
    for layer in range(LAYERS):
        states = _lstm(network, layer, states)
    return Reading(network, words, states)


def _linear(network: str, name: str, inputs: np.ndarray) -> np.ndarray:
    weights = shipped_weights(network)
    # Not `@`, whose BLAS threads would take llama.cpp's cores.
    return np.einsum("...i,oi->...o", inputs, weights[f"{name}.weight"]) + weights[f"{name}.bias"]


def _lstm(network: str, layer: int, inputs: np.ndarray) -> np.ndarray:
    """Both directions run side by side, the second on the words reversed. Gates are in torch's order."""
    recurrent = shipped_weights(network)[f"recurrent{layer}"]
    forward, backward = (_linear(network, f"{way}{layer}", inputs) for way in ("forward", "backward"))
    driven = np.stack([forward, backward[::-1]], axis=1)
    size = recurrent.shape[-1]
    state = cell = np.zeros((2, size), np.float32)
    states = np.empty((len(inputs), 2, size), np.float32)
    for place, drive in enumerate(driven):
        gates = (drive + np.einsum("di,doi->do", state, recurrent)).reshape(2, 4, size)
        admit, keep, _, show = sigmoid(gates).swapaxes(0, 1)
        cell = keep * cell + admit * np.tanh(gates[:, 2])
        states[place] = state = show * np.tanh(cell)
    return np.hstack([states[:, 0], states[::-1, 1]])
