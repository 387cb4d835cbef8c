"""Values that code works out and the model only picks among: dates, and numbers with their signs and units."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from dtdr.planning.conversation import Conversation
from dtdr.planning.sources import Sources
from dtdr.text.date_layouts import FORMATS, Moment, find_moments, stated_layout, stated_now
from dtdr.text.numbers import amounts_in, plain
from dtdr.text.units import unit_of
from dtdr.text.words import roots, spaced
from dtdr.tools.schema import alternatives, choices_of, types_of, value_problems
from dtdr.tools.tool import Schema, Tool

_MAX_UNAIDED_CHOICES = 16
_MIN_NAMED_SHARE = 0.6
_KILOMETRES = unit_of("km", "")


@dataclass(frozen=True)
class Candidates:
    """From what the model may write to what that means. If `is_closed`, it may write nothing else."""

    meanings: dict[Any, Any] = field(default_factory=dict)
    is_closed: bool = False
    unclear: frozenset[str] = frozenset()


def candidates(
    tool: Tool, name: str, schema: Schema, conversation: Conversation, sources: Sources
) -> Candidates:
    if len(choices := choices_of(schema)) > _MAX_UNAIDED_CHOICES:
        return _named(choices, sources)
    if choices or "'$ref'" in repr(schema):
        return Candidates()
    if types_of(schema) <= {"integer", "number", "null"}:
        return _clock_hours(name, conversation) or _numbers(tool, name, schema, sources)
    return _dates(moments(tool, name, schema, conversation), schema, has_results=bool(sources.results))


def moments(tool: Tool, name: str, schema: Schema, conversation: Conversation) -> list[Moment]:
    """The request's times, if the parameter takes one in a stated layout."""
    if "string" not in types_of(schema) or "enum" in schema:
        return []
    formats = (FORMATS.get(shape.get("format", "")) for shape in alternatives(schema))
    layout = next(filter(None, formats), None) or stated_layout(
        name, schema.get("description", ""), tool.description
    )
    return (
        find_moments(conversation.current.request, layout, stated_now(conversation.background))
        if layout
        else []
    )


def _named(choices: list[Any], sources: Sources) -> Candidates:
    """A small model loses its way in a long list, so it picks among those that the conversation names."""
    said = roots(" ".join([sources.request, *sources.earlier]))
    words = {choice: roots(choice) for choice in choices if isinstance(choice, str)}
    # "Lisbon" names "Europe/Lisbon" by the word that few of the others have.
    uses = Counter(word for own in words.values() for word in own)

    def rarity(some: set[str]) -> float:
        return sum(1 / uses[word] for word in some)

    named = [choice for choice, own in words.items() if rarity(own & said) > _MIN_NAMED_SHARE * rarity(own)]
    return Candidates({choice: choice for choice in named}, is_closed=bool(named))


def _dates(found: list[Moment], schema: Schema, has_results: bool) -> Candidates:
    """The model doesn't know today's date, so among several days it picks by the user's own words."""
    found = [moment for moment in found if not value_problems(schema, moment.value)]
    is_by_words = len(found) > 1 and not any(moment.has_end for moment in found)
    is_by_words = is_by_words and not all(any(map(str.isdigit, moment.words)) for moment in found)
    meanings = {moment.words if is_by_words else moment.value: moment.value for moment in found}
    meanings |= {moment.end: moment.end for moment in found if moment.has_end}
    unclear = frozenset(moment.value for moment in found if moment.is_unclear)
    return Candidates(meanings, is_closed=bool(meanings), unclear=unclear)


def _clock_hours(name: str, conversation: Conversation) -> Candidates | None:
    if "hour" not in spaced(name).split():
        return None
    times = find_moments(conversation.current.request, FORMATS["time"], stated_now(conversation.background))
    hours = [int(time[:2]) for moment in times for time in (moment.value, moment.end)]
    return Candidates({hour: hour for hour in hours}, is_closed=True) if hours else None


def _numbers(tool: Tool, name: str, schema: Schema, sources: Sources) -> Candidates:
    unit = unit_of(name, schema.get("description", "")[:500])
    alike = [q for q in sources.quantities if unit and q.unit and q.unit.dimension == unit.dimension]
    needs_converting = any(quantity.unit != unit for quantity in alike)
    exact: dict[float, float] = {}
    careless: dict[float, float] = {}
    # With "90 minutes" at hand, the 30 of "2:30" isn't meant.
    amounts = amounts_in(sources.request) if needs_converting else sources.quantities
    for quantity in [quantity for quantity in sources.quantities if quantity in amounts or quantity in alike]:
        value = quantity.value
        if unit == _KILOMETRES and sources.request[: quantity.end].endswith("k"):
            value = plain(value / 1000)  # A 12k run.
        if unit and quantity.unit and quantity in alike:
            value = plain(quantity.unit.convert(value, unit))
            value = plain(round(value, 4 if "number" in types_of(schema) else 0)) or value
        elif needs_converting and quantity.unit:
            continue
        if not value_problems(schema, value):
            exact[value] = value
            careless |= dict.fromkeys([*quantity.parts, quantity.value], value)
    # The model shuns a minus sign. With only one number to write, it has none to work out.
    kinds = [types_of(part, tool.parameters) for part in tool.properties.values()]
    is_alone = sum(bool(kind & {"integer", "number"}) for kind in kinds) == 1
    has_sign = is_alone and any(value < 0 for value in exact)
    return Candidates(careless | exact, is_closed=bool(exact) and (needs_converting or has_sign))
