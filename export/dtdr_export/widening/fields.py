"""What kind of value each parameter takes, from its schema and the values that examples give it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from datetime import datetime
from typing import Any

from dtdr.retrieval.orders.patterns import Field
from dtdr.retrieval.orders.words import phrase
from dtdr.text.date_layouts import FORMATS, stated_layout
from dtdr.text.dates import find_times
from dtdr.text.numbers import find_quantities, plain
from dtdr.text.units import Unit, unit_after, unit_of
from dtdr.text.words import is_identifier, names_a_handle, spaced
from dtdr.tools.references import mentioned
from dtdr.tools.schema import choices_of, simplified, types_of
from dtdr.tools.tool import Call, Schema, Tool
from dtdr_export.widening import wording

# A request, and a call that it makes or one of that call's values.
Said = tuple[str, Any]

_LAYOUTS = ("%Y-%m-%d", "%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S")
_FACTORS = (1, 100, 0.01)
_CLOCK = re.compile(r"\d ?[ap]m|\d:\d\d|noon", re.IGNORECASE)
_DOTTED = re.compile(r"\w\.\w")


def find_fields(tool: Tool, tools: Sequence[Tool], calls: Sequence[tuple[str, Call]]) -> list[Field]:
    """`calls` are the examples' calls to any tool: parameters of one name often take the same ids."""
    found = []
    for field in _leaves(simplified(tool.parameters), [], True):
        own = _values(field, [pair for pair in calls if pair[1].name == tool.name])
        alike = _values(replace(field, path=field.path[-1:]), calls)
        field = _with_kind(field, tool, own, alike)
        if field.kind == "number" and not field.unit:
            # A number that several tools take, and that is called by its name, is a thing: "room 12".
            name, said = spaced(field.path[-1]), " ".join(query for query, _ in alike)
            is_shared = sum(field.path[-1] in other.properties for other in tools) > 1
            field.is_label = names_a_handle(name) or (
                is_shared and bool(re.search(rf"{re.escape(name)} \d", said, re.I))
            )
        found.append(field)
    # Where another parameter names the unit, a number is passed as it was said.
    if any(unit_after(str(choice), 0)[0] for field in found for choice in choices_of(field.schema) or []):
        return [replace(field, unit=field.unit if _stated_unit(field) else None) for field in found]
    return found


def _stated_unit(field: Field) -> Unit | None:
    return unit_of(field.path[-1], field.schema.get("description", "")[:500])


def value_at(arguments: Any, path: Sequence[str]) -> Any:
    for name in path:
        arguments = arguments.get(name) if isinstance(arguments, dict) else None
    return arguments


def _leaves(schema: Schema, path: list[str], is_required: bool) -> Iterator[Field]:
    for name, part in schema.get("properties", {}).items():
        part, needed = (
            part if isinstance(part, dict) else {},
            is_required and name in schema.get("required", []),
        )
        if "'$ref'" in repr(part):  # It refers to itself, so no words can be matched to it.
            yield Field([*path, name], "flag", {}, needed)
        elif part.get("properties"):
            yield from _leaves(part, [*path, name], needed)
        else:
            is_list = types_of(part) <= {"array", "null"} and isinstance(part.get("items"), dict)
            item = {"description": part.get("description", ""), **part["items"]} if is_list else part
            yield Field([*path, name], "flag", item, needed, is_list)


def _values(field: Field, calls: Sequence[tuple[str, Call]]) -> list[Said]:
    given = [(query, value_at(call.arguments, field.path)) for query, call in calls]
    items = [
        (query, item) for query, value in given for item in (value if isinstance(value, list) else [value])
    ]
    return [(query, item) for query, item in items if item not in (None, "") and not mentioned(item)]


def _with_kind(field: Field, tool: Tool, own: list[Said], alike: list[Said]) -> Field:
    types, choices = types_of(field.schema) - {"null"}, choices_of(field.schema)
    if types and types <= {"integer", "number"}:
        return _number(field, own)
    if choices and all(isinstance(choice, str | None) for choice in choices):
        return replace(field, kind="choice", spellings=_spellings([c for c in choices if c]))
    texts = [value for _, value in own or alike if isinstance(value, str)]
    if "string" not in types or choices:
        return field
    if layout := _layout(field, tool, texts):
        return replace(field, kind="moment", layout=layout)
    if texts and all(map(_looks_like_an_id, texts)):
        others = [value for _, value in alike if isinstance(value, str) and _looks_like_an_id(value)]
        return replace(field, kind="id", shape=_shape({*texts, *others}))
    if not own:  # Nothing shows where such text stands, so only a look-up or the model can give it.
        return field
    is_name = 2 * sum(text[0].isupper() and text.split()[-1][0].isupper() for text in texts) > len(texts)
    longest = max((len(text.split()) for text in texts), default=0)
    spellings = {phrase(text): text for text in texts}
    return replace(field, kind="text", spellings=spellings, longest=longest, is_name=is_name)


def _number(field: Field, said: list[Said]) -> Field:
    """A unit or a factor that the schema doesn't state may show in the examples."""
    if said and not field.is_list and all(_is_an_hour(query, value) for query, value in said):
        return replace(field, kind="hour")
    pairs = [(quantity, value) for query, value in said for quantity in find_quantities(query)]
    unit = _stated_unit(field) or next((q.unit for q, value in pairs if q.unit and q.value == value), None)
    factor = max(_FACTORS, key=lambda factor: sum(plain(q.value * factor) == value for q, value in pairs))
    is_percent = "percent" in f"{field.name} {field.schema.get('description', '')}".lower() and factor == 1
    spellings = {"halfway": 50, "half way": 50} if is_percent else {}
    return replace(
        field, kind="number", unit=list(astuple(unit)) if unit else None, factor=factor, spellings=spellings
    )


def _is_an_hour(query: str, value: Any) -> bool:
    times = find_times(query, datetime.now())
    return any(t.has_clock and t.start.hour == value and _CLOCK.search(query, t.begin, t.end) for t in times)


def _spellings(choices: list[str]) -> dict[str, Any]:
    """A choice's own name wins over another's synonym. A name that two choices share means neither."""
    names = [phrase(spaced(choice)) for choice in choices]
    own = {name: choice for name, choice in zip(names, choices, strict=True) if names.count(name) == 1}
    others = [
        (phrase(synonym), choice)
        for name, choice in own.items()
        for synonym in wording.thesaurus("synonyms").get(name, [])
    ]
    # Word by word: "back left" for rear_left, and "north" for north_field where all are fields.
    for name, choice in own.items():
        words = name.split()
        for at, word in enumerate(words if len(words) > 1 else ()):
            swaps = [phrase(other) for other in wording.thesaurus("synonyms").get(word, [])]
            swaps += [""] * (at == len(words) - 1 and sum(other.endswith(f" {word}") for other in own) > 1)
            others += [(" ".join([*words[:at], swap, *words[at + 1 :]]).strip(), choice) for swap in swaps]
    unique = {name: choice for name, choice in others if len({c for n, c in others if n == name}) == 1}
    return {name: choice for name, choice in (unique | own).items() if name}


def _layout(field: Field, tool: Tool, texts: list[str]) -> str | None:
    stated = FORMATS.get(field.schema.get("format", "")) or stated_layout(
        field.path[-1], field.schema.get("description", ""), tool.description
    )
    shown = (layout for layout in _LAYOUTS if texts and all(_fits(text, layout) for text in texts))
    return stated or next(shown, None)


def _fits(text: str, layout: str) -> bool:
    try:
        return datetime.strptime(text, layout).strftime(layout) == text
    except ValueError:
        return False


def _looks_like_an_id(text: str) -> bool:
    return len(text.split()) == 1 and (is_identifier(text) or bool(_DOTTED.search(text)))


def _shape(ids: set[str]) -> str:
    """A regular expression for what all of them have in common."""
    if all(text.isdigit() for text in ids):
        lengths = [len(text) for text in ids]
        return rf"\d{{{min(lengths)},{max(lengths)}}}"
    signs = set.intersection(*({sign for sign in text if not sign.isalnum()} for text in ids))
    needed = [re.escape(sign) for sign in sorted(signs)]
    needed += [kind for kind in (r"\d", "[A-Za-z]") if all(re.search(kind, text) for text in ids)]
    # Names such as web-01 have siblings such as web-main.
    needed = [kind for kind in needed if kind != r"\d" or "-" not in signs or not "".join(ids).islower()]
    # Without a sign or a digit in common, any one of them still sets an id apart from a word.
    needed += [] if signs or r"\d" in needed else [r"[\d@/\\_.]"]
    absent = [kind for kind in ("[a-z]", "[A-Z]", "@", "/") if not any(re.search(kind, text) for text in ids)]
    absent = [kind for kind in absent if kind in "@/" or (kind == "[a-z]" and "[A-Z]" not in absent)]
    prefix = re.split(r"\d", os.path.commonprefix(sorted(ids)))[0] if len(ids) > 1 else ""
    prefix = "" if prefix.isalpha() and not all(text[len(prefix) :][:1].isdigit() for text in ids) else prefix
    start = re.escape(prefix) if prefix else r"(?!\d)" * all(not text[0].isdigit() for text in ids)
    return "".join([*(f"(?=.*{n})" for n in needed), *(f"(?!.*{a})" for a in absent), start, ".*"])
