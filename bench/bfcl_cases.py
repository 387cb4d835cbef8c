"""Reading cases of the Berkeley Function Calling Leaderboard, and scoring calls as its checker does."""

import json
import random
import re
from itertools import permutations
from pathlib import Path


def read_cases(path: Path, sample: int | None = None, seed: int = 0) -> list[dict]:
    """In a seeded random order, so that a smaller sample is the start of a larger one."""
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    random.Random(seed).shuffle(cases)
    return cases[:sample]


def right_tools(calls: list[tuple[str, dict]], accept: list[dict]) -> bool:
    return sorted(name for name, _ in calls) == sorted(name for wanted in accept for name in wanted)


def right_calls(calls: list[tuple[str, dict]], accept: list[dict]) -> bool:
    """Every wanted call, in any order, with every argument right, and no other call."""
    return right_tools(calls, accept) and any(
        all(
            name in wanted and _matches(arguments, wanted[name])
            for (name, arguments), wanted in zip(order, accept, strict=True)
        )
        for order in permutations(calls)
    )


def _matches(value, allowed) -> bool:
    """In an object, each key has a list of allowed values, where "" allows leaving it out."""
    if isinstance(allowed, dict):
        options = {key: each if isinstance(each, list) else [each] for key, each in allowed.items()}
        return (
            isinstance(value, dict)
            and all(key in value or "" in each for key, each in options.items())
            and all(any(_matches(item, one) for one in options.get(key, [])) for key, item in value.items())
        )
    if isinstance(allowed, list):
        return isinstance(value, list) and len(value) == len(allowed) and all(map(_matches, value, allowed))
    if isinstance(allowed, str):
        return isinstance(value, str) and _plain(value) == _plain(allowed)
    return value == allowed and isinstance(value, bool) == isinstance(allowed, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
