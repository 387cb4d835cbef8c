"""Trains the network that gives a request's roles and mood, and whether a reply claims an action."""

from typing import get_args

import numpy as np
from network import NO_LABEL, Example, Head, trained
from wording import Sentence, any_words, as_typed, draw, labelled, read

from dtdr.retrieval.moods import Mood
from dtdr.retrieval.roles import ROLES

DRAWS = {
    "order": 5500,
    "order.long": 2000,
    "order.explained": 2000,
    "order.lookalike": 4200,
    "order.report": 900,
    "order.each": 2300,
    "order.refused": 1700,
    "order.corrected": 2800,
    "question": 3400,
    "refusal": 1700,
    "remark": 2800,
    "condition": 4200,
    "claim": 1300,
    "no_claim": 1600,
}
LINE_REPEATS = 4
EPOCHS = 10
MOODS, CLAIMS = get_args(Mood), ("no_claim", "claim")
HEADS = {
    "roles": Head(len(ROLES), is_per_word=True, weight=0.3),
    "mood": Head(len(MOODS), temperature=1.2),
    "claim": Head(len(CLAIMS)),
}


def sentences() -> list[Sentence]:
    sections = read("parts.txt", "frames.txt", "replies.txt") | {"word": any_words()}
    drawn = [
        labelled(as_typed(text), section.partition(".")[0])
        for section, count in DRAWS.items()
        for text in draw(section, count, sections)
    ]
    for label, lines in read("lines.txt", "messages.txt").items():
        drawn += [
            labelled(as_typed(line + " " * turn), label) for line in lines for turn in range(LINE_REPEATS)
        ]
    return drawn


def example(sentence: Sentence) -> Example:
    if sentence.label in CLAIMS:
        return Example(sentence.forms, {"claim": CLAIMS.index(sentence.label)})
    roles = [ROLES.index(role) if role else NO_LABEL for role in sentence.roles]
    return Example(sentence.forms, {"mood": MOODS.index(sentence.label), "roles": roles})


def reader_weights() -> dict[str, np.ndarray]:
    return trained([example(sentence) for sentence in sentences()], HEADS, EPOCHS)
