"""What a message wants, what a reply claims and what a tool does. models/moods/train.py trains the models."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from dtdr.retrieval.actions import logits, tool_text
from dtdr.retrieval.graph import general_encoder, softmax
from dtdr.retrieval.reader import read
from dtdr.retrieval.weights import shipped_rows, shipped_weights
from dtdr.tools.tool import Tool

Mood = Literal["order", "question", "refusal", "remark", "condition"]
Effect = Literal["changes", "reads", "records"]

_MAX_CHARACTERS = 1000
_PLAINLY_READS = 0.7
_TOKEN = re.compile(r"\w+|[.,;:!?\"]")


def mood_of(text: str) -> dict[Mood, float]:
    """The probability of each mood, for a whole message."""
    return dict(zip(get_args(Mood), _chances("mood", text), strict=True))


def claim_chance(sentence: str) -> float:
    """The probability that a sentence of a reply says that an action was, is being or will now be done."""
    return _chances("claim", sentence)[1]


def reading_chance(name: str, description: str) -> float:
    """The probability that a tool only reads or calculates."""
    return _effects(name, description)["reads"]


def may_write(tool: Tool) -> bool:
    """Unless it is marked, or plainly described, as only reading."""
    return tool.writes and reading_chance(tool.name, tool.description) < _PLAINLY_READS


def recording_chance(name: str, description: str) -> float:
    """The probability that a tool writes down a fact, so that "I ran 5 km" may be an order for it."""
    return _effects(name, description)["records"]


def tool_features(name: str, description: str) -> tuple[np.ndarray, set[str]]:
    """The vector and the word features of a tool's name and first sentence."""
    text = tool_text(name, description).encode(errors="replace").decode().replace("\u2019", "'")
    name, _, sentence = text.partition(":")
    return general_encoder().embed(text), _grams(name) | _grams(sentence) | {
        f"@{gram}" for gram in _grams(name)
    }


def _chances(head: str, text: str) -> list[float]:
    return softmax(read("reader", text[:_MAX_CHARACTERS]).of_whole(head)).tolist()


def _grams(text: str) -> set[str]:
    words = ["^", *_TOKEN.findall(re.sub(r"\d+", "0", text.lower().replace("'", ""))), "$"]
    return {*words[1:-1], *map(" ".join, pairwise(words)), " ".join(words[:3])}


@lru_cache(maxsize=8192)
def _effects(name: str, description: str) -> dict[Effect, float]:
    weights, rows = shipped_weights("effects"), shipped_rows("effects", "grams")
    vector, grams = tool_features(name, description)
    known = sorted(rows[gram] for gram in grams if gram in rows)
    linear = np.einsum("d,dc->c", vector, weights["by_dimension"]) + weights["by_gram"][known].sum(axis=0)
    # The two models err on different tools, so their mean is seldom both sure and wrong.
    mean = (linear + weights["bias"] + logits("effect", tool_text(name, description))) / 2
    return dict(zip(get_args(Effect), softmax(mean).tolist(), strict=True))
