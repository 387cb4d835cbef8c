"""A tool's result as a table: its items, their fields, and the column that a parameter takes its value from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from dtdr.text.numbers import Quantity, amounts_in
from dtdr.text.units import unit_of
from dtdr.text.words import HANDLES, names_a_handle, roots, spaced, terms
from dtdr.tools.schema import choices_of, value_problems
from dtdr.tools.tool import Schema

MAX_ITEMS = 200
_MAX_FIELDS, _MAX_DEPTH, _MAX_VALUE_CHARS = 40, 4, 300
_LEAST_NAMING_NUMBER = 1000
# The field of an item that is a bare value, or of the key that an item stands under.
LABEL = ""
_SORTING_DATE, _SORTING_CLOCK = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\d\d:\d\d")
_FIELD_END = re.compile(r"[.,;] (?=[^.,;:]{1,40}: )")


@dataclass(frozen=True)
class Item:
    """Nested names are joined by spaces. A list of plain values is one field."""

    fields: dict[str, Any]
    number_field: str | None = None

    @cached_property
    def words(self) -> set[str]:
        """Those of its texts and ids. Amounts aren't words, unless they are long enough to name an item."""
        values = (
            value
            for name, value in self.fields.items()
            if isinstance(value, str | list)
            or names_a_handle(name)
            or name == self.number_field
            or (isinstance(value, int) and value >= _LEAST_NAMING_NUMBER)
        )
        text = " ".join(str(value)[:_MAX_VALUE_CHARS] for value in values)
        return roots(text) | roots(text.lower())  # "iPad" is one word, and "lowStock" two.

    @cached_property
    def numbers(self) -> dict[str, Quantity]:
        """Its amounts, whether as numbers or as texts such as "41 psi". A field's name may give the unit."""
        found = {}
        for name, value in self.fields.items():
            text = value[:_MAX_VALUE_CHARS] if isinstance(value, str) else ""
            if isinstance(value, int | float) and not isinstance(value, bool):
                amounts = [Quantity(value, None, (), 0, 0)]
            else:
                amounts = amounts_in(text)
            if len(amounts) == 1 and not names_a_handle(name):
                found[name] = replace(amounts[0], unit=amounts[0].unit or unit_of(name, ""))
        return found

    @cached_property
    def time(self) -> str:
        """Its first date and its first time of day, where they are spelt so as to sort."""
        texts = [value[:_MAX_VALUE_CHARS] for value in self.fields.values() if isinstance(value, str)]
        date = next(filter(_SORTING_DATE.match, texts), "")
        return date + next(filter(_SORTING_CLOCK.fullmatch, texts), "")

    def __str__(self) -> str:
        return ", ".join(
            f"{name}{name and ': '}{_spoken(value)[:_MAX_VALUE_CHARS]}" for name, value in self.fields.items()
        )


def items_of(result: Any) -> list[Item]:
    """At most one more than MAX_ITEMS. A result that is no collection is one item."""
    rows = [dict(islice(_flat(row), _MAX_FIELDS)) for row in islice(_rows(result), MAX_ITEMS + 1)]
    number_field = _number_field(rows)
    return [Item(row, number_field) for row in rows]


def _number_field(rows: list[dict[str, Any]]) -> str | None:
    """The first field, if it counts up through the items as a table's or a room's number does."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return None
    first = next(iter(rows[0]))
    values: list[Any] = [row.get(first) for row in rows]
    counts_up = all(type(value) is int for value in values) and values == sorted(set(values))
    return first if counts_up else None


def is_collection(result: Any) -> bool:
    return next(_rows(result), None) is not result


def by_key(item: Item) -> list[Item]:
    """`{"hall": true, "porch": false}` as an item for each key."""
    return [Item({LABEL: name, "state": value}) for name, value in item.fields.items()]


def column_for(name: str, schema: Schema, items: list[Item]) -> list[Any] | None:
    """For each item, the value that names it to this parameter."""
    if not items:
        return None
    wanted, listed = set(terms(f"{name} {schema.get('description', '')[:200]}")), choices_of(schema)
    own = set(terms(name))
    ranked = []
    for field in items[0].fields:
        values = [_as_listed(item.fields.get(field), listed) for item in items]
        if any(value is None or isinstance(value, bool) or value_problems(schema, value) for value in values):
            continue
        words = set(terms(field))
        is_distinct = len(set(map(str, values))) == len(values)
        # A bare "id" is this thing's own. An "owner_id" is another's.
        is_own_handle = bool(words) and words <= HANDLES and bool(own & HANDLES)
        if (words and words <= wanted) or own <= words or is_own_handle or listed or field == LABEL:
            ranked.append(((is_distinct, len(words & own), is_own_handle, len(words & wanted)), values))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _as_listed(value: Any, listed: list[Any]) -> Any:
    return next((choice for choice in listed if spaced(str(choice)) == spaced(str(value))), value)


def _rows(result: Any) -> Iterator[Any]:
    if isinstance(result, list | tuple):
        yield from result
    elif isinstance(result, str) and "\n" in result.strip():
        yield from filter(str.strip, result.splitlines())
    elif not isinstance(result, dict):
        yield result
    elif len(result) > 1 and all(isinstance(value, dict) for value in result.values()):
        yield from ({LABEL: key} | value for key, value in result.items())
    elif len(lists := [key for key, value in result.items() if isinstance(value, list)]) == 1:
        # Such as {"count": 2, "hits": [...]}.
        rows = result[lists[0]]
        is_wrapper = len(result) == 1 or (bool(rows) and isinstance(rows[0], dict))
        yield from rows if is_wrapper else [result]
    else:
        yield result


def _flat(value: Any, name: str = LABEL, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        for key, part in value.items():
            yield from _flat(part, f"{name} {spaced(str(key))}".strip(), depth + 1)
    elif not name and isinstance(value, str) and len(parts := _FIELD_END.split(value[:2000])) > 1:
        # Such as "Doors: locked. Outside: 3 °C."
        for key, _, part in (part.rpartition(": ") for part in parts):
            yield spaced(key), part.rstrip(".")
    elif value is None or isinstance(value, str | int | float | list):
        yield name, value
    else:
        yield name, str(value)


def _spoken(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else "none" if value is None else str(value)
