"""Finds each value of an example in its request, which leaves the wording around the values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from dtdr.retrieval.orders.mentions import LIST_SEPARATOR, Mention, find_mentions
from dtdr.retrieval.orders.patterns import Field
from dtdr.retrieval.orders.request import Request
from dtdr.retrieval.orders.words import MARKS, Word
from dtdr.text.clauses import split_clauses
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.references import mentioned, sole_reference
from dtdr.tools.tool import Call
from dtdr_export.widening import wording
from dtdr_export.widening.fields import value_at

# Values that are hard to mistake claim their words first.
_ORDER = ("moment", "hour", "id", "text", "number", "choice", "flag")


@dataclass(frozen=True)
class Slot:
    """With `is_looked_up`, the words name a thing, and another call finds its id."""

    field: Field
    mention: Mention
    is_looked_up: bool = False


@dataclass(frozen=True)
class Template:
    """One order. `implied` holds, by the field's name, the values that no words spell."""

    source: Demonstration
    request: Request
    call: Call
    slots: list[Slot]
    implied: dict[str, Any]

    @property
    def frame(self) -> list[Word]:
        """The words that are no part of a value."""
        places = [slot.mention for slot in self.slots]
        words = (word for word in self.request.words if word.key not in MARKS)
        return [word for word in words if not any(m.begin <= word.begin < m.end for m in places)]

    @property
    def needs_a_look_up(self) -> bool:
        return bool(mentioned(self.call.arguments))


def find_templates(demo: Demonstration, fields: dict[str, list[Field]], now: datetime) -> Iterator[Template]:
    """None for a plan whose orders can't be told apart. Notes each look-up in the field that it serves."""
    orders = demo.asked_for
    texts = [demo.query] if len(orders) == 1 else [clause.text for clause in split_clauses(demo.query)]
    if len(texts) != len(orders) or demo.unlabelled:
        return
    for text, call in zip(texts, orders, strict=True):
        template = _aligned(demo, Request(text, wording.lexicon(), now), call, fields)
        # A clause that lacks a value may have borrowed it from its neighbour, or belong to another call.
        if len(orders) == 1 or (template.slots and not template.implied):
            yield template


def _aligned(demo: Demonstration, request: Request, call: Call, fields: dict[str, list[Field]]) -> Template:
    slots: list[Slot] = []
    implied = {}
    for field in sorted(fields[call.name], key=lambda field: _ORDER.index(field.kind)):
        value = value_at(call.arguments, field.path)
        if value is None:
            continue
        number = sole_reference(value[0] if isinstance(value, list) and value else value)
        is_looked_up = number is not None and number in call.needs
        if number and is_looked_up:
            places = _name_for_look_up(field, demo.calls[number - 1], fields, request)
        else:
            places = _places(field, value, request)
        free = [place for place in places if not any(place.clashes(slot.mention) for slot in slots)]
        if free:
            slots.append(Slot(field, free[0], is_looked_up))
        elif not mentioned(value):
            implied[field.name] = value
    return Template(demo, request, call, sorted(slots, key=lambda slot: slot.mention.begin), implied)


def _places(field: Field, value: Any, request: Request) -> list[Mention]:
    if field.kind == "text":
        return _spelt(value if isinstance(value, list) else [value], value, request)
    found = find_mentions(field, request)
    exact = [mention for mention in found if mention.value == value]
    # "Tomorrow" meant another day when the example was written.
    return exact or ([replace(mention, value=value) for mention in found] if field.kind == "moment" else [])


def _spelt(items: Sequence[Any], value: Any, request: Request) -> list[Mention]:
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        return []
    pattern = f"(?:{LIST_SEPARATOR.pattern})".join(r"\s+".join(map(re.escape, i.split())) for i in items)
    found = re.finditer(rf"(?<!\w){pattern}(?!\w)", request.text, re.IGNORECASE)
    return [Mention(*match.span(), value) for match in found]


def _name_for_look_up(
    field: Field, look_up: Call, fields: dict[str, list[Field]], request: Request
) -> list[Mention]:
    field.supplier = look_up.name
    for other in fields[look_up.name]:
        if places := _spelt([name := value_at(look_up.arguments, other.path)], name, request):
            field.supplier_path = other.path
            return places
    return []
