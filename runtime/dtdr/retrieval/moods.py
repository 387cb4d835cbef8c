"""What a message wants, and whether a tool only reads: two linear models trained by models/moods/train.py."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from dtdr.errors import DtdrError
from dtdr.paths import shipped
from dtdr.retrieval.graph import general_encoder, softmax
from dtdr.text.words import spaced

Mood = Literal["order", "question", "refusal", "remark", "condition"]

_VERSION = 1
_MAX_CHARACTERS = 1000
_TOKEN = re.compile(r"\w+|[.,;:!?\"]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")


@lru_cache(maxsize=256)
def mood_of(text: str) -> dict[Mood, float]:
    """The probability of each mood, for a whole message. Callers share the result, so don't change it."""
    return dict(zip(get_args(Mood), _chances("mood", *features(text)), strict=True))


@lru_cache(maxsize=8192)
def reading_chance(name: str, description: str) -> float:
    """The probability that a tool only reads or calculates."""
    return _chances("tool", *features(description, name))[1]


def features(text: str, tool: str | None = None) -> tuple[np.ndarray, set[str]]:
    """The vector and the word features of a message, or of the description of the tool named."""
    text = text[:_MAX_CHARACTERS].encode(errors="replace").decode().replace("\u2019", "'").strip()
    if tool is None:
        return general_encoder().embed(text), _grams(text)
    name, sentence = spaced(tool[:_MAX_CHARACTERS]), _SENTENCE_END.split(text)[0]
    grams = _grams(name) | _grams(sentence) | {f"@{gram}" for gram in _grams(name)}
    return general_encoder().embed(f"{name}: {sentence}"), grams


def _grams(text: str) -> set[str]:
    words = ["^", *_TOKEN.findall(re.sub(r"\d+", "0", text.lower().replace("'", ""))), "$"]
    return {*words[1:-1], *map(" ".join, pairwise(words)), " ".join(words[:3])}


def _chances(model: str, vector: np.ndarray, grams: set[str]) -> list[float]:
    rows, by_gram, by_dimension, bias = _weights(model)
    known = sorted(rows[gram] for gram in grams if gram in rows)
    return softmax(np.einsum("d,dc->c", vector, by_dimension) + by_gram[known].sum(axis=0) + bias).tolist()


@lru_cache(maxsize=2)
def _weights(model: str) -> tuple[dict[str, int], np.ndarray, np.ndarray, np.ndarray]:
    path = shipped("models") / "moods" / "weights.npz"
    if not path.is_file():
        raise DtdrError(f"{path} is missing. Install dtdr again.")
    with np.load(path, allow_pickle=False) as stored:
        if stored["version"] != _VERSION:
            raise DtdrError(f"{path} has version {stored['version']}, not {_VERSION}. Install dtdr again.")
        grams = stored[f"{model}_grams"].tobytes().decode().split("\n")
        weights = stored[f"{model}_weights"].astype(np.float32)
    rows = {gram: row for row, gram in enumerate(grams)}
    return rows, weights[: len(rows)], weights[len(rows) : -1], weights[-1]
