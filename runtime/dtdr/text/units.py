"""The units that requests and parameters commonly name, and converting between them."""

import re
from dataclasses import dataclass

from dtdr.text.words import spaced


@dataclass(frozen=True)
class Unit:
    """A value times `size`, plus `zero`, is in the dimension's base unit."""

    dimension: str
    size: float
    zero: float = 0.0

    def convert(self, value: float, target: "Unit") -> float:
        return (value * self.size + self.zero - target.zero) / target.size

    def holds_some(self, smaller: "Unit", count: float) -> bool:
        """Whether that many of `smaller` are the rest of a quantity, as the minutes of "2 hours 10 minutes"."""
        is_smaller = smaller.dimension == self.dimension and smaller.size < self.size
        return is_smaller and self.dimension in ("time", "length") and count * smaller.size < self.size


# For each unit, its size and its names. A plural in -s needn't be listed.
_TABLE: dict[str, dict[float, str]] = {
    "time": {
        0.001: "millisecond ms", 1: "second sec s", 60: "minute min", 3600: "hour hr h", 86400: "day",
        604800: "week", 1209600: "fortnight",
    },
    "length": {
        0.001: "millimeter millimetre mm", 0.01: "centimeter centimetre cm", 1: "meter metre m",
        1000: "kilometer kilometre km", 0.0254: "inch inches", 0.3048: "foot feet ft", 1609.344: "mile",
    },
    "mass": {
        1e-6: "milligram mg", 0.001: "gram g", 1: "kilogram kilo kg", 1000: "tonne", 0.45359237: "pound lb",
        0.028349523125: "ounce oz",
    },
    "volume": {0.001: "milliliter millilitre ml", 1: "liter litre l"},
    "power": {1: "watt w", 1000: "kilowatt kw"},
}  # fmt: skip
_UNITS = {
    name: Unit(dimension, size)
    for dimension, sizes in _TABLE.items()
    for size, names in sizes.items()
    for name in names.split()
}
_UNITS |= dict.fromkeys(("celsius", "c"), Unit("temperature", 1, 273.15))
_UNITS |= dict.fromkeys(("fahrenheit", "f"), Unit("temperature", 5 / 9, 273.15 - 32 * 5 / 9))
_UNITS["kelvin"] = Unit("temperature", 1)

# A rate or an area, such as km/h or m^2, is none of these.
_NOT_COMPOUND = r"(?![\w/^²³]| per\b| an hour\b| squared?\b)"
_AFTER_NUMBER = re.compile(rf"[ -]?(?:° ?|degrees? )?([a-z]{{1,12}}){_NOT_COMPOUND}", re.IGNORECASE)
_STATED = re.compile(
    rf"(?:\bin |\bnumber of |\bhow many |\()(?:degrees |°)?([a-z]{{1,12}}){_NOT_COMPOUND}", re.I
)


def unit_after(text: str, at: int) -> tuple[Unit | None, int]:
    """The unit of the number that ends at `at`, and where the two end."""
    match = _AFTER_NUMBER.match(text, at)
    return (unit, match.end()) if match and (unit := _named(match[1])) else (None, at)


def unit_of(name: str, description: str) -> Unit | None:
    """The one unit that a parameter's description or else its name states."""
    stated = {unit for word in _STATED.findall(description) if (unit := _named(word))}
    if stated:
        return stated.pop() if len(stated) == 1 and " or " not in description else None
    *others, last = spaced(name).split() or [""]
    last = "days" if last == "nights" else last  # A week's stay is seven of them.
    # Alone, "day" is a date and "m" is anything; "days" and "delay_s" are amounts.
    is_amount = last.endswith("s") and len(last) > 1 or len(last) == 2 or (others and len(last) == 1)
    if "per" in others:
        return None
    first = others[0] if others else ""  # As in "hours_before".
    is_plural = first.endswith("s") and len(first) > 2
    return (_named(last) if is_amount else None) or (_named(first) if is_plural else None)


def _named(word: str) -> Unit | None:
    word = word.lower()
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)
