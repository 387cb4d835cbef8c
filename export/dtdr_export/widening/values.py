"""Other values for a field, each with words that say it."""

import random
import re
import string
from datetime import datetime, timedelta
from typing import Any

from dtdr.retrieval.orders.free_text import SENTENCE_WORDS
from dtdr.retrieval.orders.patterns import Field
from dtdr.text.numbers import NUMBER_WORDS, plain
from dtdr.text.units import Unit, unit_after
from dtdr.text.words import spaced
from dtdr.tools.schema import choices_of, value_problems
from dtdr_export.widening import wording

_SPELT: dict[float, str] = {value: word for word, value in NUMBER_WORDS.items()}
_UNIT_NAMES = (
    "seconds",
    "minutes",
    "min",
    "hours",
    "days",
    "grams",
    "kg",
    "ml",
    "litres",
    "cm",
    "metres",
    "km",
)
_DAYS = ("%Y-%m-%d", "%d %B %Y", "%B %d %Y")


def other_value(field: Field, said: str, value: Any, rng: random.Random) -> tuple[str, Any]:
    """`said` and `value` are the example's. They are kept if the new value doesn't fit the schema."""
    if field.is_list and isinstance(value, list):
        items = [_one(field, str(value[0]), value[0], rng) for _ in range(rng.choice((1, 1, 2, 3)))]
        *others, last = [words for words, _ in items]
        new = (f"{', '.join(others)} and {last}" if others else last, [item for _, item in items])
    else:
        new = _one(field, said, value, rng)
    items = new[1] if isinstance(new[1], list) else [new[1]]
    return (said, value) if any(value_problems(field.schema, item) for item in items) else new


def other_text(like: str, rng: random.Random) -> str:
    words = like.split()
    kind = "sentences" if len(words) >= SENTENCE_WORDS else "names" if like[0].isupper() else "things"
    return rng.choice(
        [text for text in wording.listed("values", kind) if kind == "sentences" or _fits(text, like)]
    )


def _fits(text: str, like: str) -> bool:
    return len(text.split()) <= len(like.split())


def _one(field: Field, said: str, value: Any, rng: random.Random) -> tuple[str, Any]:
    if field.kind == "choice":
        choice = rng.choice([choice for choice in choices_of(field.schema) if choice])
        return spaced(choice), choice
    if field.kind == "number":
        return _number(field, value, rng)
    if field.kind == "id":
        new = _other_id(said, rng)
        return (new, new) if re.fullmatch(field.shape, new) else (said, value)
    if field.kind == "text":
        return (new := other_text(said, rng) if rng.random() < 0.8 else said), new
    if field.layout == "%Y-%m-%d" and ":" not in said and not re.search(r"\d ?[ap]m| to ", said):
        day = datetime(2030, 1, 1) + timedelta(days=rng.randrange(1000))
        return day.strftime(rng.choice(_DAYS)), day.strftime(field.layout)
    return said, value


def _other_id(like: str, rng: random.Random) -> str:
    def swap(match: re.Match[str]) -> str:
        return rng.choice(string.digits[1:] if match[0].isdigit() else string.ascii_uppercase)

    return re.sub(r"\d" if rng.random() < 0.5 else r"[\dA-Z]", swap, like)


def _number(field: Field, like: int | float, rng: random.Random) -> tuple[str, int | float]:
    if choices := choices_of(field.schema):
        count = rng.choice(choices) or like
    else:
        count = plain(round(like / field.factor * rng.uniform(0.3, 1.5), int(isinstance(like, float)))) or 1
    words = _SPELT[count] if count in _SPELT and rng.random() < 0.25 else str(count)
    if field.unit is None or field.factor != 1:
        return words, plain(count * field.factor)
    own = Unit(*field.unit)
    named = [(name, unit) for name in _UNIT_NAMES if (unit := unit_after(name, 0)[0])]
    # A larger unit converts to a whole number, and a few of it are a likely amount.
    fitting = [(n, u) for n, u in named if u.dimension == own.dimension and 1 <= u.size / own.size <= 1000]
    if not fitting:
        return words, count
    name, unit = rng.choice([*fitting, *(pair for pair in fitting if pair[1] == own)])
    if unit == own:
        return f"{words} {name}", count
    count = rng.randint(2, 4)
    return f"{count} {name}", plain(unit.convert(count, own))
