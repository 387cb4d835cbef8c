"""The verifier's requests as dialogues. They have no results, so a value from a look-up is `$1`."""

import sys
from typing import Any

from dialogues import HERE, Catalogue, Dialogue, Turn

from dtdr.retrieval.statements import KNOWN
from dtdr.tools.tool import Call, Schema, Tool

sys.path.append(str(HERE.parent / "verifier"))
import corpus  # noqa: E402

# A look-up is seldom only planned, so few such requests are taken.
PLANS_TAKEN_EVERY = 5


def catalogues() -> list[Catalogue]:
    found = []
    for catalogue in corpus.catalogues():
        turns = (_turn(request, catalogue.tools, at) for at, request in enumerate(catalogue.requests))
        found.append(Catalogue("", catalogue.tools, [Dialogue("", [turn]) for turn in turns if turn]))
    return found


def _turn(request: corpus.Request, tools: dict[str, Tool], place: int) -> Turn | None:
    """None where the right calls aren't spelt out: after an earlier turn, or for a date or a step."""
    writes = [tools[call.name].writes for call in request.right]
    unknown = [list(call.arguments.values()).count(KNOWN) for call in request.right]
    is_plan = writes == [False, True] and unknown == [0, 1] and place % PLANS_TAKEN_EVERY == 0
    is_whole = all(call.arguments.keys() >= set(tools[call.name].required) for call in request.right)
    if request.earlier or not is_whole or not (is_plan or (not any(unknown) and len(set(writes)) < 2)):
        return None
    try:
        calls = [
            Call(call.name, {n: _typed(v, tools[call.name].properties[n]) for n, v in call.arguments.items()})
            for call in request.right
        ]
    except ValueError:
        return None
    return Turn(request.text, calls, ["$1", "$2"] if is_plan else [None] * len(calls))


def _typed(value: Any, schema: Schema) -> Any:
    if value == KNOWN:
        return "$1"
    if schema["type"] in ("integer", "number"):
        return float(value) if "." in value else int(value)
    return value
