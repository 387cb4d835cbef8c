"""Where a value comes from, in the terms that the verifier answers in. Training and planning both ask here."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from tokenizers import Encoding

from dtdr.retrieval.places import Place
from dtdr.retrieval.statements import Blank, Form, Passage
from dtdr.text.numbers import Quantity
from dtdr.text.words import spaced

# 5% may be 0.05, and $5 may be 500 cents.
_RESCALINGS = (1, 100, 0.01)
_HALF_DAY_HOURS = 12
_PASSAGE, _FORM = 0, 1


class Way(IntEnum):
    """The first four stand alone. The others point at a token."""

    LEFT_OUT = 0
    LOOKED_UP = 1
    ZERO = 2  # "off", "mute"
    INFERRED = 3  # a date that is worked out, a text in other words, the 100 of "full"
    SAID = 4
    UP_BY = 5
    DOWN_BY = 6
    NEGATED = 7  # the -2 of "2 colder", for a tool that takes a change


ALONE, POINTING = Way.SAID, len(Way) - Way.SAID


@dataclass(frozen=True)
class Spot:
    """`at` and `end` count characters of the passage, or of the form if it `is_choice`. Only a text has an `end`."""

    way: Way
    at: int = 0
    end: int = 0
    is_choice: bool = False


def spots_of(blank: Blank, value: Any, passage: Passage) -> list[Spot]:
    """Each way that the conversation may have given this value, or this item of a list."""
    place = blank.place
    if value is None:
        return [Spot(Way.LEFT_OUT)]
    if place.choices:
        spots = [Spot(Way.SAID, at, is_choice=True) for choice, at in blank.choices if choice == value]
    elif isinstance(value, str):
        spots = list(_of_text(value, passage))
    elif isinstance(value, int | float):
        spots = list(_of_number(place, value, passage))
    else:
        spots = []
    if not isinstance(value, bool | dict | list) and passage.has_seen(value):
        spots.append(Spot(Way.LOOKED_UP))
    if value == place.default:
        spots.append(Spot(Way.LEFT_OUT))
    return spots or [Spot(Way.INFERRED)]


def _of_text(value: str, passage: Passage) -> Iterator[Spot]:
    pattern = "[ _]".join(map(re.escape, re.split("[ _]", value.strip())))
    for match in (
        re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", passage.said, re.IGNORECASE) if pattern else ()
    ):
        yield Spot(Way.SAID, *match.span())


def _of_number(place: Place, value: float, passage: Passage) -> Iterator[Spot]:
    if value == 0:
        yield Spot(Way.ZERO)
    bases = passage.seen_numbers | {one.value for one in passage.quantities if one.begin < passage.request_at}
    for quantity in passage.quantities:
        amount = in_unit_of(place, quantity)
        if _is_among(value, _readings(place, quantity)):
            yield from (Spot(Way.SAID, at) for at in _starts(quantity, passage))
        elif quantity.begin >= passage.request_at:
            if _is_among(-value, [amount]):
                yield Spot(Way.NEGATED, quantity.begin)
            if _is_among(value - amount, bases):
                yield Spot(Way.UP_BY, quantity.begin)
            if _is_among(value + amount, bases):
                yield Spot(Way.DOWN_BY, quantity.begin)


def _starts(quantity: Quantity, passage: Passage) -> set[int]:
    """In "minus 4", the verifier may point at either word."""
    digit = re.search(r"\d", passage.said[quantity.begin : quantity.end])
    return {quantity.begin, quantity.begin + (digit.start() if digit else 0)}


def in_unit_of(place: Place, quantity: Quantity) -> float:
    unit, own = place.unit, quantity.unit
    return (
        own.convert(quantity.value, unit)
        if unit and own and own.dimension == unit.dimension
        else quantity.value
    )


def _readings(place: Place, quantity: Quantity) -> list[float]:
    amount = in_unit_of(place, quantity)
    if amount != quantity.value:
        return [amount, round(amount), round(amount, 1)]
    afternoon = [amount + _HALF_DAY_HOURS] if "hour" in spaced(place.name).split() else []
    return [*(amount * scale for scale in _RESCALINGS), *afternoon]


def _is_among(value: float, others: Iterable[float]) -> bool:
    return any(math.isclose(value, other, abs_tol=1e-4) for other in others)


class Layout:
    """A passage and a form as tokens. For each blank, the network scores every way at every token: its columns."""

    def __init__(self, encoding: Encoding, passage: Passage, form: Form) -> None:
        self.ids, self._encoding = encoding.ids, encoding
        spans = zip(encoding.sequence_ids, encoding.offsets, strict=True)
        self.is_said = np.array(
            [part == _PASSAGE and begin < len(passage.said) for part, (begin, _) in spans]
        )
        numbers = (self._token(at, _PASSAGE) for one in passage.quantities for at in _starts(one, passage))
        self._numbers = [token for token in numbers if token is not None]
        # The end of a long form may have been cut off.
        self.blanks = [blank for blank in form.blanks if self._token(blank.at, _FORM) is not None]
        self.slots = [self._token(blank.at, _FORM) for blank in self.blanks]

    def column(self, spot: Spot) -> int | None:
        if spot.way < ALONE:
            return spot.way
        token = self._token(spot.at, _FORM if spot.is_choice else _PASSAGE)
        return None if token is None else ALONE + (spot.way - ALONE) * len(self.ids) + token

    def last_token(self, spot: Spot) -> int | None:
        return self._token(spot.end - 1, _PASSAGE) if spot.end else None

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Of these tokens, in characters."""
        return self._encoding.offsets[first][0], self._encoding.offsets[last][1]

    def allowed(self, blank: Blank) -> np.ndarray:
        """Which columns suit the blank's type."""
        place, pointing = blank.place, np.zeros((POINTING, len(self.ids)), bool)
        if place.choices:
            tokens = (self._token(at, _FORM) for _, at in blank.choices)
            pointing[0, [token for token in tokens if token is not None]] = True
        elif place.is_number:
            pointing[:, self._numbers] = True
        else:
            pointing[0] = self.is_said
        alone = [way != Way.ZERO or place.is_number for way in Way if way < ALONE]
        return np.concatenate([alone, pointing.ravel()])

    def _token(self, at: int, part: int) -> int | None:
        return self._encoding.char_to_token(at, part)
