"""What a request's very words say for a value, or against it. The verifier overlooks some of what they spell out."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from dtdr.planning.conversation import Turn
from dtdr.planning.options import Option
from dtdr.planning.past_calls import taken_by
from dtdr.planning.sources import Sources
from dtdr.retrieval.id_shapes import Fit, IdShapes, codes_in
from dtdr.retrieval.places import Place
from dtdr.text.words import holds, names, roots
from dtdr.tools.references import as_text
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves

# These are in nats, beside the log of the verifier's chance.
# Against giving up on a value, against taking one word for two places, and against an id that is nowhere.
_GIVING_UP, _TWICE, _MADE_UP = 0.7, 2.5, 1.5
# For a choice that the request names, for an id of the place's own kind, and against one of another kind.
_NAMED, _OWN_ID, _OTHER_ID = 2.5, 2.0, 3.0
# Against a flag that only a refusal names, or words that were taken back.
_SET_ASIDE = 2.5


@dataclass(frozen=True)
class Evidence:
    """The request of `turn` lacks what the user set aside. `whole_request` and `sources` have it, with its ids."""

    tool: Tool
    turn: Turn
    whole_request: str
    sources: Sources
    id_shapes: IdShapes

    def weight(self, place: Place, option: Option) -> float:
        value = option.value
        if value is None:
            return -_GIVING_UP * (option.is_lacking and not place.takes_an_id)
        if place.choices:
            items = value if isinstance(value, list) else [value]
            return sum(self._of_choice(place, item) for item in items)
        if place.is_number and not place.takes_an_id:
            return -_TWICE * self._is_used_up(place, value)
        if (fit := self.id_fit(place, value)) != Fit.POSSIBLE:
            return _OWN_ID if fit == Fit.OWN else -_OTHER_ID
        is_made_up = isinstance(value, str) and place.takes_an_id and not self.sources.support(value)
        return -_MADE_UP * (is_made_up and not self.turn.pending)

    def weight_together(self, places: list[Place], options: tuple[Option, ...]) -> float:
        """Against each pair of places that have the same words for their value."""
        free = [option for place, option in zip(places, options, strict=True) if not place.choices]
        return -_TWICE * sum(self._share_words(*pair) for pair in combinations(free, 2))

    def speaks_against(self, place: Place, option: Option) -> bool:
        """Also where the request names another choice, which no call has taken."""
        taken = f"{taken_by(self.turn.calls)}\n{as_text(option.value)}"
        named = [one for one in place.choices if isinstance(one, str) and names(self.turn.request, one)]
        is_other_named = any(not holds(taken, one) for one in named if one != place.default)
        return self.weight(place, option) < 0 or (is_other_named and option.value not in named)

    def id_fit(self, place: Place, value: Any) -> Fit:
        is_said = isinstance(value, str) and value in codes_in(self.whole_request)
        return self.id_shapes.of_parameter(place.name, place.schema, value) if is_said else Fit.POSSIBLE

    def _of_choice(self, place: Place, choice: Any) -> float:
        """An optional flag is named by its own name."""
        if isinstance(choice, bool):
            own = roots(place.name) - roots(self.tool.name)
            is_set_aside = own & roots(self.whole_request) and not own & roots(self.turn.request)
            return -_SET_ASIDE * bool(choice and is_set_aside and not place.is_required)
        calls = [call for call in self.turn.calls if call.name == self.tool.name]
        taken = "\n".join(leaves([place.value_in(call.arguments) for call in calls]))
        is_new = choice != place.default and not holds(taken, str(choice))
        return _NAMED * (is_new and names(self.turn.request, str(choice)))

    def _is_used_up(self, place: Place, amount: Any) -> bool:
        """Calls share the thing that they are about, but seldom an amount."""
        arguments = (pair for call in self.turn.calls for pair in call.arguments.items())
        uses = sum(value == amount for name, value in arguments if name != place.name)
        return 0 < self.sources.times_said(amount) <= uses

    def _share_words(self, one: Option, other: Option) -> bool:
        if one.value == other.value and isinstance(one.value, str | int | float):
            return self.sources.times_said(one.value) == 1
        return one.spot is not None and one.spot == other.spot
