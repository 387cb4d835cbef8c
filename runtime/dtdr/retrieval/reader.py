"""A small two-way LSTM over the general encoder's word vectors. One pass gives roles, mood and claim."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dtdr.retrieval.graph import general_encoder, sigmoid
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
    """Calibrated logits. `roles` has a row for each word."""

    words: list[Word]
    roles: np.ndarray
    mood: np.ndarray
    claim: np.ndarray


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


@lru_cache(maxsize=256)
def read(text: str) -> Reading:
    weights, rows = shipped_weights("reader"), shipped_rows("reader", "words")
    words = words_of(text) or [Word(".", 0, 0)]
    vectors = general_encoder().word_vectors([word.form for word in words])
    own = weights["spellings.weight"][[rows.get(spelling(word.form), 0) for word in words]]
    states = np.hstack([_linear("narrow", vectors), own])
    for layer in range(LAYERS):
        states = _lstm(layer, states)
    whole = np.concatenate([states.max(axis=0), states.mean(axis=0), vectors.mean(axis=0)])
    return Reading(words, _linear("roles", states), _linear("mood", whole), _linear("claim", whole))


def _linear(name: str, inputs: np.ndarray) -> np.ndarray:
    weights = shipped_weights("reader")
    # Not `@`, whose BLAS threads would take llama.cpp's cores.
    return np.einsum("...i,oi->...o", inputs, weights[f"{name}.weight"]) + weights[f"{name}.bias"]


def _lstm(layer: int, inputs: np.ndarray) -> np.ndarray:
    """Both directions run side by side, the second on the words reversed. Gates are in torch's order."""
    recurrent = shipped_weights("reader")[f"recurrent{layer}"]
    driven = np.stack([_linear(f"forward{layer}", inputs), _linear(f"backward{layer}", inputs)[::-1]], axis=1)
    size = recurrent.shape[-1]
    state = cell = np.zeros((2, size), np.float32)
    states = np.empty((len(inputs), 2, size), np.float32)
    for place, drive in enumerate(driven):
        gates = (drive + np.einsum("di,doi->do", state, recurrent)).reshape(2, 4, size)
        admit, keep, _, show = sigmoid(gates).swapaxes(0, 1)
        cell = keep * cell + admit * np.tanh(gates[:, 2])
        states[place] = state = show * np.tanh(cell)
    return np.hstack([states[:, 0], states[::-1, 1]])
