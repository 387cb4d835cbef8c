"""The places in a request that could give a field its value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dtdr.retrieval.orders.patterns import Field
from dtdr.retrieval.orders.request import Request
from dtdr.retrieval.orders.words import find_phrases
from dtdr.text.date_layouts import find_moments
from dtdr.text.dates import find_times
from dtdr.text.numbers import Quantity, plain
from dtdr.text.units import Unit, unit_after
from dtdr.tools.schema import types_of, value_problems

LIST_SEPARATOR = re.compile(r"\s*,\s*(?:and\s+|&\s*)?|\s+(?:and|&|plus)\s+", re.IGNORECASE)


@dataclass(frozen=True)
class Mention:
    """Fields may share one: it `has` parts, such as a day and a clock, and each `takes` some."""

    begin: int
    end: int
    value: Any
    # Whether its own look shows which field it is for, as a unit does.
    is_marked: bool = False
    is_doubtful: bool = False
    has: frozenset[str] = frozenset()
    takes: frozenset[str] = frozenset()

    def clashes(self, other: "Mention") -> bool:
        is_shared = self.takes and other.takes and not self.takes & other.takes
        return self.begin < other.end and other.begin < self.end and not is_shared


def find_mentions(field: Field, request: Request) -> list[Mention]:
    """For any kind of field but free text."""
    finders = {"choice": _choices, "number": _numbers, "moment": _times, "hour": _times, "id": _ids}
    found = finders[field.kind](field, request) if field.kind in finders else ()
    valid = [mention for mention in found if not value_problems(field.schema, mention.value)]
    return _lists(valid, request.text) if field.is_list else valid


def _choices(field: Field, request: Request) -> Iterator[Mention]:
    for spelling, words in find_phrases(request.words, field.spellings):
        yield Mention(words[0].begin, words[-1].end, field.spellings[spelling])
    # "72 °F" gives one field its number and another its unit.
    for choice in set(field.spellings.values()):
        for quantity in request.quantities:
            if quantity.unit and quantity.unit == unit_after(choice, 0)[0]:
                yield Mention(quantity.begin, quantity.end, choice, True, takes=frozenset({"unit"}))


def _ids(field: Field, request: Request) -> Iterator[Mention]:
    for begin, end in request.chunks:
        if re.fullmatch(field.shape, request.text[begin:end]):
            yield Mention(begin, end, request.text[begin:end], is_marked=True)


def _numbers(field: Field, request: Request) -> Iterator[Mention]:
    for quantity in request.quantities:
        if (value := _converted(quantity, field)) is not None:
            yield Mention(quantity.begin, quantity.end, value, is_marked=quantity.unit is not None)
        elif quantity.unit and not field.unit:
            has, takes = frozenset({"amount", "unit"}), frozenset({"amount"})
            yield Mention(quantity.begin, quantity.end, quantity.value, True, False, has, takes)
    for spelling, words in find_phrases(request.words, field.spellings):
        yield Mention(words[0].begin, words[-1].end, field.spellings[spelling], is_marked=True)
    if "enum" in field.schema:
        for ordinal, (word, *_) in find_phrases(request.words, request.lexicon.ordinals):
            yield Mention(word.begin, word.end, request.lexicon.ordinals.index(ordinal) + 1, is_marked=True)


def _converted(quantity: Quantity, field: Field) -> int | float | None:
    value, unit = quantity.value, Unit(*field.unit) if field.unit else None
    if quantity.unit and quantity.unit != unit:
        if unit is None or unit.dimension != quantity.unit.dimension:
            return None
        value = round(quantity.unit.convert(value, unit), 4 if "number" in types_of(field.schema) else 9)
    return plain(value * field.factor)


def _times(field: Field, request: Request) -> Iterator[Mention]:
    text, layout = _without_lengths(request), field.layout or "%H:%M"
    phrases = {phrase.begin: phrase for phrase in find_times(text, request.now)}
    shown = {part for part, mark in (("day", "%d"), ("clock", "%M")) if mark in layout}
    for moment in find_moments(text, layout, request.now):
        if not (phrase := phrases.get(moment.begin)):
            continue
        said = {"day": phrase.has_day, "clock": phrase.has_clock, "end": moment.has_end}
        has = frozenset(part for part, is_said in said.items() if is_said)
        is_end = field.takes_end and moment.has_end
        value: Any = moment.end if is_end else moment.value
        if field.kind == "hour":
            if not value.endswith(":00"):
                continue
            value = int(value[:2])
        # "At 3" may be in the afternoon, but 10:00 is taken as written.
        is_guess = phrase.guessed_half and f"{phrase.start:%H:%M}" not in moment.words
        is_vague = moment.is_unclear or is_guess or bool(phrase.part_of_day) or not shown <= has
        takes = frozenset({"end"} if is_end else shown)
        yield Mention(phrase.begin, phrase.end, value, True, is_vague, has, takes)


def _without_lengths(request: Request) -> str:
    """In "at 3pm for an hour", the hour is another field's value."""
    text = request.text
    for quantity in request.quantities:
        if quantity.unit and request.before(quantity.begin) == "for":
            begin = max(w.begin for w in request.within(0, quantity.begin) if w.key == "for")
            text = text[:begin] + "|" * (quantity.end - begin) + text[quantity.end :]
    return text


def _lists(items: list[Mention], text: str) -> list[Mention]:
    lists: list[Mention] = []
    for item in sorted(items, key=lambda mention: mention.begin):
        if lists and LIST_SEPARATOR.fullmatch(text, lists[-1].end, item.begin):
            lists[-1] = replace(lists[-1], end=item.end, value=[*lists[-1].value, item.value])
        else:
            lists.append(replace(item, value=[item.value]))
    return lists
