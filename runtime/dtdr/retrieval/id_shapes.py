"""An id's look says which parameter it is for: INV-204 is like the INV-17 of a description, and short for "invoice"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from dtdr.text.words import HANDLES, holds, identifiers, names_a_handle, spaced, terms
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.schema import choices_of, simplified, types_of, value_problems
from dtdr.tools.tool import Schema, Tool

_MAX_DESCRIPTION_CHARS = 500
_PREFIXED = re.compile(r"([a-z]+[-_]?)\d[\d-]*")
_MIXED = re.compile(r"[a-z\d]+")


class Fit(IntEnum):
    NONE = 0
    POSSIBLE = 1
    OWN = 2


def shape_of(word: str) -> str:
    """Its letters, if only digits follow them. Empty for a path or an address."""
    if prefixed := _PREFIXED.fullmatch(word := word.casefold()):
        return prefixed[1]
    is_mixed = _MIXED.fullmatch(word) and not (word.isalpha() or word.isdigit())
    return f"{len(word)} mixed" if is_mixed else ""


def codes_in(text: str) -> list[str]:
    return [word for word in identifiers(text, with_numbers=False) if shape_of(word)]


class IdShapes:
    """Parameters of one name take the same ids in every tool."""

    def __init__(self, tools: Sequence[Tool], examples: Sequence[Demonstration] = ()) -> None:
        self._shapes: dict[str, set[str]] = defaultdict(set)
        for tool in tools:
            for name, schema in _members(tool.parameters):
                described = str(schema.get("description", ""))[:_MAX_DESCRIPTION_CHARS]
                self._shapes[name] |= set(map(shape_of, codes_in(described)))
        for call in (call for example in examples for call in example.calls):
            for name, value in call.arguments.items():
                if isinstance(value, str) and codes_in(value) == [value]:
                    self._shapes[name].add(shape_of(value))

    def of_tool(self, tool: Tool, code: str) -> Fit:
        """A tool that speaks of "CO2" has a use for that word, though no parameter takes it."""
        if holds(f"{spaced(tool.name)} {tool.description[:_MAX_DESCRIPTION_CHARS]}", code):
            return Fit.OWN
        members = _members(simplified(tool.parameters))
        return max((self.of_parameter(name, schema, code) for name, schema in members), default=Fit.NONE)

    def of_parameter(self, name: str, schema: Schema, code: str) -> Fit:
        schema = schema["items"] if isinstance(schema.get("items"), dict) else schema
        if choices := choices_of(schema):
            return Fit.OWN if code.casefold() in (str(choice).casefold() for choice in choices) else Fit.NONE
        if "string" not in types_of(schema) or value_problems(schema, code):
            return Fit.NONE
        if shape_of(code) in self._shapes[name] or "pattern" in schema or _is_short_for(code, name):
            return Fit.OWN
        return Fit.NONE if self._shapes[name] and names_a_handle(name) else Fit.POSSIBLE


def _is_short_for(code: str, name: str) -> bool:
    """As BK-12 is for a booking_id."""
    letters = shape_of(code).rstrip("-_")
    things = [word for word in spaced(name).split() if HANDLES.isdisjoint(terms(word))]
    is_prefixed = letters.isalpha() and names_a_handle(name)
    return is_prefixed and any(re.match(".*".join(letters[:4]), thing) for thing in things)


def _members(schema: Any) -> Iterator[tuple[str, Schema]]:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, part in properties.items() if isinstance(properties, dict) else ():
        if isinstance(part, dict):
            yield name, part
            yield from _members(part.get("items", part))
