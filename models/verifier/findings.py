"""Draws what the verifier learns to read results from: whether a condition holds, and which items are meant."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dialogues import Catalogue, Turn
from exercises import CONDITION

from dtdr.planning.intent import intent_of
from dtdr.planning.items import items_of
from dtdr.retrieval import statements
from dtdr.retrieval.graph import general_encoder
from dtdr.text.words import holds
from dtdr.tools.transcripts import leaves

MAX_ITEMS, MAX_ITEMS_READ_AT_ONCE = 8, 4
UNRELATED = 0.3
# One item alone can't show that it is the cheapest, or the latest.
COMPARED = re.compile(r"\w{3}(est|er one)\b|\b(most|least|last|first|second|third|next|best|worst|top)\b")


@dataclass(frozen=True)
class Finding:
    """`answer` is "yes", "no" or "unknown"."""

    kind: str
    items: str
    claim: str
    answer: str


def written(path: Path) -> Iterator[Finding]:
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@ "):
            items = statements.of_items(*line[2:].split(" | ", 1))
        else:
            claim, answer = line.rsplit(" => ", 1)
            kind, words = claim.split(" ", 1)
            yield Finding(
                f"written {kind}", items, words if kind == "if" else statements.of_meant(words), answer
            )


def of_catalogues(catalogues: list[Catalogue], rng: random.Random) -> Iterator[Finding]:
    for catalogue in catalogues:
        for dialogue in catalogue.dialogues:
            for at, turn in enumerate(dialogue.turns):
                if CONDITION.search(turn.request):
                    yield from _of_condition(turn, catalogue, rng)
                elif not COMPARED.search(turn.request):
                    yield from _of_items(dialogue.turns[max(at - 1, 0) : at + 1], catalogue, rng)


def _of_condition(turn: Turn, catalogue: Catalogue, rng: random.Random) -> Iterator[Finding]:
    """The write shows the verdict. Another tool's result doesn't say."""
    writes = [catalogue.tools[call.name].writes for call in turn.calls]
    if not writes or writes[0] or writes.count(False) > 1 or turn.results[0] is None:
        return
    condition = intent_of(turn.request, general_encoder()).condition
    if not condition or condition.otherwise or condition.before:
        return
    look_up = turn.calls[0].name
    others = [
        name for name in catalogue.latest_results if name != look_up and not catalogue.tools[name].writes
    ]
    results = [(look_up, turn.results[0], "yes" if any(writes) == condition.wanted else "no")]
    if others and rng.random() < UNRELATED:
        results.append((other := rng.choice(others), catalogue.latest_results[other], "unknown"))
    for name, result, answer in results:
        if len(items := items_of(result)) <= MAX_ITEMS_READ_AT_ONCE:
            yield Finding("if", statements.of_items(name, "; ".join(map(str, items))), condition.text, answer)


def _of_items(turns: list[Turn], catalogue: Catalogue, rng: random.Random) -> Iterator[Finding]:
    """Where later calls take the ids of some of a look-up's items: one of those, and one of the others."""
    request = turns[-1].request
    results = [pair for turn in turns for pair in zip(turn.calls, turn.results, strict=True)]
    reads = [(call, result) for call, result in results[:-1] if not catalogue.tools[call.name].writes]
    if not reads or not turns[-1].calls:
        return
    look_up, result = reads[-1]
    taken = leaves([call.arguments for call in turns[-1].calls if call is not look_up])
    ids, items = {leaf for leaf in taken if not holds(request, leaf)}, items_of(result)
    meant = [item for item in items if ids & set(leaves(list(item.fields.values())[:1]))]
    others = [item for item in items if item not in meant]
    is_follow_up = look_up not in turns[-1].calls
    if not meant or not 1 < len(items) <= MAX_ITEMS or (is_follow_up and not others):
        return
    for some, answer in ((meant, "yes"), (others, "no")):
        for item in rng.sample(some, min(len(some), len(meant), 2)):
            text = statements.of_items(look_up.name, str(item))
            yield Finding("each" if len(meant) > 1 else "one", text, statements.of_meant(request), answer)
