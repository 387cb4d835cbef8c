"""The training data as tokens and targets, in batches."""

import random
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import corpus
import dialogues
import exercises
import findings
import numpy as np
from exercises import Exercise
from tokenizers import Tokenizer

from dtdr.retrieval.graph import open_tokenizer
from dtdr.retrieval.marks import marks_of
from dtdr.retrieval.places import Place, places_of
from dtdr.retrieval.spots import Layout, Spot, Way, spots_of
from dtdr.retrieval.statements import Blank, Passage, form_of
from dtdr.retrieval.verifier_files import verifier_files

HERE = Path(__file__).parent
BATCH, MAX_TRAINED_TOKENS = 32, 136
# Every so many catalogues, and runs of written findings, are only scored.
SPARED_EVERY, FINDINGS_IN_A_RUN = 24, 50
SHUFFLED, WITHOUT_NOTES = 0.3, 0.25
ANSWERS = ("no", "yes", "unknown")


@dataclass(frozen=True)
class Target:
    """For one value, or one item of a list: the columns and last tokens that are right, among those `allowed`."""

    slot: int
    kind: str
    weight: float
    allowed: np.ndarray
    columns: list[int]
    ends: list[int]


@dataclass(frozen=True)
class Sheet:
    """`classes` are right for the whole: a finding's answer, or a form's needs."""

    kind: str
    ids: list[int]
    is_form: bool
    classes: list[int]
    targets: list[Target]


def drawn(is_spared: bool, seed: int) -> list[Sheet]:
    def part(things: list) -> list:
        return [one for at, one in enumerate(things) if (at % SPARED_EVERY == 0) == is_spared]

    rng, tokenizer = random.Random(seed), _tokenizer()
    talks = part([one for path in _files("dialogues") for one in dialogues.read(path)[0] if one.dialogues])
    singles = part([one for path in _files("requests") for one in corpus.read(path)])
    written = list(findings.written(HERE / "results.txt"))
    runs = part([written[at : at + FINDINGS_IN_A_RUN] for at in range(0, len(written), FINDINGS_IN_A_RUN)])
    sheets = [_of_exercise(one, tokenizer, rng) for one in exercises.of_catalogues(talks + singles, rng)]
    for one in [*(one for run in runs for one in run), *findings.of_catalogues(talks, rng)]:
        ids = tokenizer.encode(one.items, one.claim).ids
        sheets.append(Sheet(one.kind, ids, False, [ANSWERS.index(one.answer)], []))
    return [sheet for sheet in sheets if len(sheet.ids) <= MAX_TRAINED_TOKENS]


def batches(sheets: list[Sheet], seed: int) -> list[list[Sheet]]:
    """The sheets of a batch are equally long, which spares padding."""
    rng, by_length = random.Random(seed), defaultdict(list)
    for sheet in rng.sample(sheets, len(sheets)):
        by_length[len(sheet.ids)].append(sheet)
    groups = [same[at : at + BATCH] for same in by_length.values() for at in range(0, len(same), BATCH)]
    return rng.sample(groups, len(groups))


def marks(batch: list[Sheet]) -> np.ndarray:
    return np.stack([marks_of(list(map(_tokenizer().id_to_token, sheet.ids))) for sheet in batch])


@cache
def _tokenizer() -> Tokenizer:
    return open_tokenizer(verifier_files()[2])


def _files(folder: str) -> list[Path]:
    return sorted((HERE / folder).glob("*.txt"))


def _of_exercise(exercise: Exercise, tokenizer: Tokenizer, rng: random.Random) -> Sheet:
    passage = exercise.passage
    form = form_of(exercise.tool, _varied(places_of(exercise.tool), rng), passage.said)
    layout, targets = Layout(tokenizer.encode(passage.text, form.text), passage, form), []
    for blank, slot in zip(layout.blanks, layout.slots, strict=True) if exercise.call else ():
        value, allowed = blank.place.value_in(exercise.call.arguments), layout.allowed(blank)
        items = value if isinstance(value, list) and value else [value or None if value == [] else value]
        for item in items:
            spots = _spots(blank, item, passage)
            columns = [
                column for column in map(layout.column, spots) if column is not None and allowed[column]
            ]
            ends = [end for end in map(layout.last_token, spots) if end is not None]
            kind = "choice" if blank.place.choices else "number" if blank.place.is_number else "text"
            if columns:
                targets.append(Target(slot, kind, 1 / len(items), np.packbits(allowed), columns, ends))
    return Sheet(exercise.kind, layout.ids, True, sorted(exercise.needs), targets)


def _varied(places: list[Place], rng: random.Random) -> list[Place]:
    """So that neither the order of the parameters nor their notes become a crutch."""
    if rng.random() < WITHOUT_NOTES:
        places = [
            place if place.unit else replace(place, schema=place.schema | {"description": ""})
            for place in places
        ]
    return rng.sample(places, len(places)) if rng.random() < SHUFFLED else places


def _spots(blank: Blank, value: Any, passage: Passage) -> list[Spot]:
    if not isinstance(value, corpus.Unwritten):
        return spots_of(blank, None if value is ... else value, passage)
    if not value.step:
        return [Spot(Way.LOOKED_UP), *[Spot(Way.INFERRED)] * (not blank.place.takes_an_id)]
    way, size = Way.UP_BY if value.step > 0 else Way.DOWN_BY, abs(value.step)
    return [
        Spot(way, one.begin)
        for one in passage.quantities
        if one.value == size and one.begin >= passage.request_at
    ]
