"""How well a tool's parameters suit the values that a request gives, whatever its verbs say."""

from typing import Any

from dtdr.planning.conversation import Turn
from dtdr.retrieval.places import Place, places_of
from dtdr.text.clauses import phrases
from dtdr.text.numbers import amounts_in
from dtdr.text.words import holds, names, spaced
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves

_MAX_CHOICES, _MAX_COUNTED = 64, 2


def suiting_signals(tool: Tool, turn: Turn) -> dict[str, float]:
    request, places = _unserved_part(turn), places_of(tool)
    amounts = amounts_in(request)
    listed = [place for place in places if _listed(place, str)]
    named = [place for place in listed if any(names(request, word) for word in _listed(place, str))]
    unnamed = [place for place in listed if place.is_required and place not in named]
    numeric = [place for place in places if place.is_number or _listed(place, int, float)]
    return {
        "named_choices": min(len(named), _MAX_COUNTED),
        "unnamed_choices": min(len(unnamed), _MAX_COUNTED),
        "no_place_for_number": bool(amounts) and not numeric,
    }


def _is_served(phrase: str, turn: Turn) -> bool:
    """Whether some call has taken a value from it."""
    taken = leaves([call.arguments for call in turn.calls])
    return any(holds(spaced(phrase), spaced(text)) for text in taken)


def _unserved_part(turn: Turn) -> str:
    parts = phrases(turn.request)
    rest = [part for part in parts if not _is_served(part, turn)]
    return ", ".join(rest) if 0 < len(rest) < len(parts) else turn.request


def _listed(place: Place, *kinds: type) -> list[Any]:
    return [choice for choice in place.choices[:_MAX_CHOICES] if type(choice) in kinds]
