"""Schemas as a hint to order: what one tool needs, another may give."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from dtdr.retrieval.moods import may_write
from dtdr.text.words import HANDLES, holds, names_a_handle, spaced, terms
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.references import sole_reference
from dtdr.tools.schema import simplified
from dtdr.tools.tool import Tool

_RETURNS = re.compile(r"\breturns?\s+(?:the |an? |its )?((?:(?!of |for |and |or )\w+ ?){1,3})", re.IGNORECASE)
_GETTER = re.compile(r"(?:^|_)(?:get|find|lookup|look_up|resolve)_(?!.*_by_)(\w+)", re.IGNORECASE)
_DESCRIBES_HANDLE = re.compile(
    r"\b(?:ids?|identifier|uuid|sku|barcode|\w+(?<!the)(?<!a) (?:number|code|key|tag)(?! of))\b", re.I
)
_NUMBERED = re.compile(r"\b(\w+) (?:ids?|numbers?)\b(?! of)", re.IGNORECASE)
_MAX_SUPPLIERS, _MAX_CONSIDERED = 3, 12

# When the request spells out such a value, no tool has to look it up.
_SPELT_OUT = re.compile(r"\S@\w|://|\d{3}|[\w~.]/\w|\b[A-Za-z]+[-_]?\d+")
_PATH = re.compile(r"://|[\w~.]/\w")
_FILE = re.compile(r"(?<![\w.@])[\w-]+\.[a-z]\w{1,3}\b(?![@.]\w)|\b(?i:attach|files?\b|pdf|documents?\b)")
_NAME = re.compile(r"\s(?:[A-Z]\w|[\"'“])|\b(?:my|our)\b")
# Capitals and quotes that name nobody: titles, messages, files and times.
_NO_NAME = re.compile(
    r"\b(?:titled|called|subject|saying|says|message|as):? [\"“'][^\"”]{1,400}[\"”']"
    r"|[\"“][^\"”]{1,200}\.\w{2,4}\W?[\"”]"
    r"|\b(?:[A-Z][a-z]+day|[A-Z]{2,}|[A-Z][a-z]+ \d{1,2}(?:st|nd|rd|th)?)\b"
)


def is_handle(name: str, description: str) -> bool:
    """Whether a parameter identifies a thing, which people would call by its name."""
    is_label = terms(name) == ["tag"]  # Unlike an ear tag, which stands for an animal.
    return (names_a_handle(name) and not is_label) or bool(
        _DESCRIBES_HANDLE.search(description[:200].partition(". ")[0])
    )


class Suppliers:
    def __init__(self, tools: Sequence[Tool], examples: Sequence[Demonstration] = ()) -> None:
        self._tools = tools
        self._rows = {tool.name: row for row, tool in enumerate(tools)}
        # By tool and parameter, the tools whose results the examples pass to it.
        self._shown: dict[tuple[str, str], list[str]] = defaultdict(list)
        for example in examples:
            for call in example.calls:
                for name, number in _references(call.arguments):
                    if number in call.needs and example.calls[number - 1].name in self._rows:
                        self._shown[call.name, name].append(example.calls[number - 1].name)
        self._returns: list[tuple[Tool, set[str]]] = []
        self._gifts: dict[frozenset[str], list[int]] = defaultdict(list)
        for row, tool in enumerate(tools):
            outputs = (tool.returns or {}).get("properties") or {}
            returned = tool.description[:2000].lower().partition("return")[2]
            if gives := set(terms(" ".join([returned, *_GETTER.findall(tool.name), *outputs]))) & HANDLES:
                gives |= set(terms(f"{tool.name} {returned} {' '.join(outputs)}")) - HANDLES
                self._returns.append((tool, gives))
            for phrase in {*_RETURNS.findall(tool.description), *_GETTER.findall(tool.name), *outputs}:
                gift = frozenset(terms(phrase))
                takes_it = any(gift <= set(terms(name)) for name in tool.required)
                if gift & HANDLES and not takes_it and row not in self._gifts[gift]:
                    self._gifts[gift].append(row)

    def takes_an_id(self, name: str, description: str) -> bool:
        """Also a `ticket`, where some tool speaks of a ticket number, or lists tickets with their ids."""
        return is_handle(name, description) or tuple(terms(name)) in self._numbered

    def wanted(self, row: int, clause: str) -> list[int]:
        """This tool's suppliers, if the clause names something that they could look up."""
        names_file = _FILE.search(clause) and not _PATH.search(clause)
        names_other = _NAME.search(_NO_NAME.sub("", clause)) and not _SPELT_OUT.search(clause)
        return [
            supplier
            for supplier in (self.of(row) if names_file or names_other else [])
            if (names_file if "path" in terms(self._tools[supplier].name) else names_other)
        ]

    def of_tool(self, tool: Tool, or_likely: bool = False) -> list[str]:
        """The look-ups for its required values, nested ones too."""
        found, waiting = [], [simplified(tool.parameters)]
        while waiting:
            schema = waiting.pop()
            for name, part in schema.get("properties", {}).items():
                if name in schema.get("required", []) and isinstance(part, dict):
                    description = part.get("description", "")
                    found += self.of_parameter(tool, name, description) or (
                        self.likely(tool, name, description) if or_likely and may_write(tool) else []
                    )
                    waiting.append(part)
        return list(dict.fromkeys(found))

    def of_parameter(self, tool: Tool, name: str, description: str) -> list[str]:
        """Those that an example shows, or that its description names, or for an id those that say they return one."""
        if shown := self._shown.get((tool.name, name)):
            return list(dict.fromkeys(shown))[:_MAX_SUPPLIERS]
        sentences = [part for part in tool.description[:2000].split(". ") if holds(part, name)]
        mentioned = set(re.findall(r"[\w-]+(?:\.[\w-]+)*", " ".join([description[:2000], *sentences])))
        # A tool called "search" isn't meant wherever that word stands.
        named = [other for other in sorted(mentioned & self._rows.keys()) if " " in spaced(other)]
        wanted = set(terms(name))
        if not (found := [other for other in named if other != tool.name]) and wanted & HANDLES:
            found = [other.name for other, gives in self._returns if wanted <= gives and other is not tool]
        # One that needs the same thing is no help.
        needs = {other: set(terms(" ".join(self._tools[self._rows[other]].required))) for other in found}
        return [other for other in found if not wanted <= needs[other]][:_MAX_SUPPLIERS]

    def likely(self, tool: Tool, name: str, description: str) -> list[str]:
        """For an id whose source nothing states: the tools that only read, and speak of the same things."""
        if not self.takes_an_id(name, description):
            return []
        own, wanted = set(terms(name)), set(terms(f"{name} {description[:200]} {tool.name}"))
        if not any(
            wanted & (title | text) - HANDLES
            for other, (title, text) in zip(self._tools, self._terms, strict=True)
            if other is not tool and not may_write(other)
        ):
            wanted |= set(terms(tool.description[:200]))  # A ticket's lines come with the ticket.
        scores = {
            other.name: 2 * len(wanted & title - HANDLES) + len(wanted & text) + len(own & text)
            for other, (title, text) in zip(self._tools, self._terms, strict=True)
            if other is not tool and wanted & (title | text) - HANDLES and name not in other.required
        }
        best = sorted(scores, key=lambda other: -scores[other])[:_MAX_CONSIDERED]
        found = [other for other in best if not may_write(self._tools[self._rows[other]])]
        return [other for other in found[:_MAX_SUPPLIERS] if 2 * scores[other] > scores[found[0]]]

    def speaking_of(self, tool: Tool, name: str) -> list[str]:
        """The tools that only read, speak of this parameter, and don't need it themselves."""
        wanted = set(terms(name))
        found = [
            other.name
            for other, (title, text) in zip(self._tools, self._terms, strict=True)
            if other is not tool and wanted & (title | text) and name not in other.required
        ]
        return [other for other in found[:_MAX_CONSIDERED] if not may_write(self._tools[self._rows[other]])][
            :_MAX_SUPPLIERS
        ]

    @cached_property
    def _numbered(self) -> set[tuple[str, ...]]:
        things = []
        for tool in self._tools:
            description = tool.description[:400]
            things += _NUMBERED.findall(description)
            if "id" in terms(description) and "name" not in terms(description) and not tool.required:
                things += spaced(tool.name).split()[-1:]
        return {tuple(terms(thing)) for thing in things} - {()}

    @cached_property
    def _terms(self) -> list[tuple[set[str], set[str]]]:
        return [(set(terms(tool.name)), set(terms(tool.description[:400]))) for tool in self._tools]

    def of(self, row: int) -> list[int]:
        """The tools that give something which this one's schema speaks of."""
        tool = self._tools[row]
        notes = [f"{name} {schema.get('description', '')}" for name, schema in tool.properties.items()]
        wants = set(terms(" ".join([_RETURNS.sub("", tool.description), *notes])))
        found = [
            self._rows[name] for key, names in self._shown.items() if key[0] == tool.name for name in names
        ]
        found += [
            supplier
            for gift, suppliers in self._gifts.items()
            if gift <= wants and len(suppliers) <= _MAX_SUPPLIERS and row not in suppliers
            for supplier in suppliers
        ]
        return list(dict.fromkeys(found))[:_MAX_SUPPLIERS]


def _references(value: Any, name: str = "") -> Iterator[tuple[str, int]]:
    """Each `$N` that is a whole value or item, with the name of its parameter."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _references(inner, key)
    elif isinstance(value, list):
        for item in value:
            yield from _references(item, name)
    elif number := sole_reference(value):
        yield name, number
