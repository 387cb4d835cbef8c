"""Comparing calls with a reference: grounded arguments, and whole plans as graphs."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dtdr.tools.references import map_strings, sole_reference
from dtdr.tools.tool import Call


def _plain(value: Any) -> Any:
    """Without case or spacing. Lists compare in any order."""
    if isinstance(value, list):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in sorted(value.items())}
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "".join(str(value).casefold().split())


def same_value(one: Any, other: Any) -> bool:
    return one is not None and other is not None and _plain(one) == _plain(other)


def grounded_arguments(request: str, call: Call) -> dict[str, Any]:
    """The arguments that are `$N` or appear in the request. Nothing could match the rest."""

    def is_grounded(value: Any) -> bool:
        if isinstance(value, list):
            return bool(value) and all(map(is_grounded, value))
        if value is None or isinstance(value, dict):
            return False
        return sole_reference(value) in call.needs or (
            _plain(value) != "" and _plain(value) in _plain(request)
        )

    return {name: value for name, value in call.arguments.items() if is_grounded(value)}


def grounded_in_plan(request: str, calls: Sequence[Call], reference: Sequence[Call]) -> tuple[int, int]:
    """How many of the reference's grounded arguments a free-running plan has, and how many there are.

    Each reference call is paired with the unpaired call to its tool that agrees most, and `$N` follows the pairs.
    """
    partner: dict[int, int] = {}
    reproduced = total = 0
    for number, wanted in enumerate(reference, 1):
        grounded = _renumbered(grounded_arguments(request, wanted), wanted.needs, partner)
        agreement = {
            mine: sum(same_value(call.arguments.get(name), value) for name, value in grounded.items())
            for mine, call in enumerate(calls, 1)
            if call.name == wanted.name and mine not in partner.values()
        }
        total += len(grounded)
        if agreement:
            partner[number] = max(agreement, key=agreement.__getitem__)
            reproduced += agreement[partner[number]]
    return reproduced, total


def same_plan(
    calls: Sequence[Call], reference: Sequence[Call], compared: Sequence[Sequence[str]] | None
) -> bool:
    """Whether the graphs match, with every argument or only those that `compared` names for each reference call."""
    if Counter(call.name for call in calls) != Counter(call.name for call in reference):
        return False

    def extend(partner: dict[int, int]) -> bool:
        if len(partner) == len(reference):
            return True
        wanted = reference[len(partner)]
        needs = sorted(partner[need] for need in wanted.needs)
        arguments = _renumbered(wanted.arguments, wanted.needs, partner)
        tried = set()
        for mine, call in enumerate(calls, 1):
            names = {*arguments, *call.arguments} if compared is None else compared[len(partner)]
            # Interchangeable calls are tried once, or a plan of many alike would take factorial time.
            shape = json.dumps([call.arguments, [n for n, later in enumerate(calls) if mine in later.needs]])
            if (
                (call.name, sorted(call.needs)) == (wanted.name, needs)
                and mine not in partner.values()
                and shape not in tried
                and all(same_value(call.arguments.get(name), arguments.get(name)) for name in names)
            ):
                tried.add(shape)
                if extend({**partner, len(partner) + 1: mine}):
                    return True
        return False

    return extend({})


def _renumbered(arguments: dict[str, Any], needs: Sequence[int], partner: dict[int, int]) -> dict[str, Any]:
    def renumber(match: re.Match[str]) -> str:
        return f"${partner.get(int(match[1]), 0)}" if int(match[1]) in needs else match[0]

    return map_strings(arguments, lambda text: re.sub(r"\$(\d{1,4})", renumber, text))
