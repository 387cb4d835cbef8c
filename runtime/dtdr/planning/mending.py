"""A call's values by the verifier: alone where it is sure of each, and otherwise weighed against the model's."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from dtdr.planning.consultation import Consultation
from dtdr.planning.filled import Filled, Value
from dtdr.planning.options import STEP, Option, Options
from dtdr.planning.past_calls import taken_by
from dtdr.planning.picking import Pick
from dtdr.planning.sources import Sources
from dtdr.retrieval.id_shapes import Fit, IdShapes, codes_in
from dtdr.retrieval.orders.patterns import nested
from dtdr.retrieval.places import Place
from dtdr.text.words import holds, identifiers, names, roots, shows_a_layout
from dtdr.tools.references import as_text, escape
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

# Without the model, each value needs this chance. It needs less if the user's examples give the same.
_SURE, _SURE_WITH_EXAMPLES = 0.85, 0.5
# From this chance, a choice that the request doesn't name is what its words mean, and no guess.
# The tool must also be wanted by these log-odds, as the thing that is meant may not be on its list.
_MEANT, _SURELY_WANTED = 0.5, 2.0
_LEAST_CHANCE, _SURELY_WRONG = 1e-4, 0.02
# The verifier often misplaces free text that the model has copied rightly.
_LEAST_FOR_A_COPY = 0.2
_RIVALS_FOR_A_PLACE = 2
# These are in nats, beside the log of the verifier's chance.
# For what the model wrote, and more by how sure it was. For its leaving a value out, which it likes to do.
_WRITTEN, _WRITTEN_SURELY, _LEFT_OUT = 0.7, 1.0, 0.3
# Against giving up on a value, against taking one word for two places, and against a value that is nowhere.
_GIVING_UP, _TWICE, _MADE_UP = 0.7, 2.5, 1.5
# For a choice that the request names, for an id of the place's own kind, and against one of another kind.
_NAMED, _OWN_ID, _OTHER_ID = 2.5, 2.0, 3.0
# Against a value that only a refusal names, or words that were taken back.
_SET_ASIDE = 2.5

# A call in the making: an option for each place, in their order.
_Draft = tuple[Option, ...]


class Mender:
    """The values in `picked` were chosen by code from a result, by the place's name."""

    def __init__(self, options: Options, id_shapes: IdShapes, picked: dict[str, list[Any]]) -> None:
        self._options, self._id_shapes, self._picked = options, id_shapes, picked
        self._tool, self._places, self._turn = options.tool, options.places, options.conversation.current
        # The model isn't shown what the request sets aside. The verifier is, and an id may stand only there.
        self._sources, self._whole_request = Sources(options.opinion.conversation), options.opinion.request

    def unaided(self, by_examples: Call | None = None) -> Filled | None:
        """None unless every value is sure. One that is surely to be looked up is `missing`."""
        draft = []
        for place in self._places:
            if (option := self._sure_option(place, by_examples)) is None:
                return None
            draft.append(option)
        filled = self._filled(tuple(draft), Filled(Call(self._tool.name)))
        is_valid = filled.missing or not problems(self._tool, filled.call.arguments)
        return filled if self._places and is_valid and not self._doubled(tuple(draft)) else None

    def mended(self, written: Filled) -> Filled:
        """The likeliest values, of the model's and the verifier's own."""
        rows = [self._rivals(place, written) for place in self._places]

        def score(pairs: tuple[tuple[Option, float], ...]) -> float:
            draft = tuple(option for option, _ in pairs)
            return sum(own for _, own in pairs) - _TWICE * self._doubled(draft)

        best = tuple(option for option, _ in max(product(*rows), key=score))
        filled = self._filled(best, written)
        return written if problems(self._tool, filled.call.arguments, filled.call.needs) else filled

    def log_chance(self, filled: Filled, unknown: Collection[str] = ()) -> float:
        """That the values are right, but for the `unknown` ones and those that code has picked."""
        places = [place for place in self._places if place.name not in {*unknown, *self._picked}]
        total = 0.0
        for place in places:
            value = place.value_in(filled.call.arguments)
            is_copied = place.is_text and not place.takes_an_id and value and self._sources.times_said(value)
            least = _LEAST_FOR_A_COPY if is_copied else _LEAST_CHANCE
            total += math.log(max(self._options.of_value(place, value).chance, least))
        return total

    def looked_up(self, among: Collection[str]) -> list[str]:
        """Those of these places whose value some result may give."""
        return [
            place.name for place in self._places if place.name in among and self._options.is_looked_up(place)
        ]

    def _sure_option(self, place: Place, by_examples: Call | None) -> Option | None:
        if picked := self._picked.get(place.name):
            source = self._sources.origin(picked[0]) or "request"
            return Option(picked[0], 1.0, source) if len(picked) == 1 and not place.is_list else None
        best = next(iter(self._options.found(place)), None)
        shown = place.value_in(by_examples.arguments) if by_examples else None
        if (
            best
            and by_examples
            and not best.is_lacking
            and shown == best.value
            and best.chance >= _SURE_WITH_EXAMPLES
        ):
            return best
        if isinstance(shown, list) and (option := self._options.of_value(place, shown)).chance >= _SURE:
            return option
        if best is None or best.chance < _SURE or not best.is_exact or self._is_doubted(place, best):
            return None
        # The model may find the value in a result, in the system text or in an earlier turn.
        has_nowhere_else = len(self._sources.texts) == 1 and not self._turn.calls
        has_nowhere_else &= not identifiers(self._whole_request, with_numbers=True)
        return best if not best.is_lacking or (has_nowhere_else and place.takes_an_id) else None

    def _is_doubted(self, place: Place, option: Option) -> bool:
        """Whether the request's very words speak against it, or name a choice that no call has taken."""
        taken = f"{taken_by(self._turn.calls)}\n{as_text(option.value)}"
        named = [one for one in place.choices if isinstance(one, str) and names(self._turn.request, one)]
        is_other_named = any(not holds(taken, one) for one in named if one != place.default)
        may_be_later = option.value in named
        return self._by_words(place, option) < 0 or (is_other_named and not may_be_later)

    def _rivals(self, place: Place, written: Filled) -> list[tuple[Option, float]]:
        """The best few options for the place, with their scores."""
        value = place.value_in(written.call.arguments)
        own = self._options.of_value(place, value)
        if place.name in self._picked:
            return [(replace(own, spot=None), 0.0)]
        chance = min((one.chance for one in written.values if one.name == place.name), default=1.0)
        bonus = _LEFT_OUT if value is None else _WRITTEN + _WRITTEN_SURELY * chance
        others = [one for one in self._options.found(place) if one.value != value or one.is_lacking]
        if place.is_text and shows_a_layout(place.description) and isinstance(value, str):
            # The description wants "Paris, France", and the verifier can only point at "Paris".
            others = [one for one in others if not (one.value and holds(value, str(one.value)))]
        if not self._may_give_up(place, value):
            others = [one for one in others if not one.is_lacking]
        scored = [(own, self._score(place, own) + bonus), *((one, self._score(place, one)) for one in others)]
        return sorted(scored, key=lambda pair: -pair[1])[:_RIVALS_FOR_A_PLACE]

    def _may_give_up(self, place: Place, value: Any) -> bool:
        """A tool may well take the user's own words, or id, where others take an id from a look-up."""
        if place.choices or isinstance(value, dict) or value is None:
            return False
        if isinstance(value, int | float) and self._sources.times_said(value):
            return self._options.of_value(place, value).chance < _SURELY_WRONG
        if isinstance(value, str) and (value in codes_in(self._whole_request) or not place.takes_an_id):
            return not self._sources.support(value) or self._id_fit(place, value) == Fit.NONE
        return True

    def _score(self, place: Place, option: Option) -> float:
        return math.log(max(option.chance, _LEAST_CHANCE)) + self._by_words(place, option)

    def _by_words(self, place: Place, option: Option) -> float:
        """What the request's very words say for the value, or against it."""
        value = option.value
        if value is None:
            return -_GIVING_UP * option.is_lacking * (not place.takes_an_id)
        if place.choices:
            return sum(
                self._for_choice(place, one) for one in (value if isinstance(value, list) else [value])
            )
        if place.is_number and not place.takes_an_id:
            # Calls share the thing that they are about, but seldom an amount.
            others = [
                one for call in self._turn.calls for name, one in call.arguments.items() if name != place.name
            ]
            return -_TWICE * (0 < self._sources.times_said(value) <= others.count(value))
        if (fit := self._id_fit(place, value)) != Fit.POSSIBLE:
            return _OWN_ID if fit == Fit.OWN else -_OTHER_ID
        is_made_up = isinstance(value, str) and place.takes_an_id and not self._sources.support(value)
        return -_MADE_UP * (is_made_up and not self._turn.pending)

    def _for_choice(self, place: Place, choice: Any) -> float:
        """An optional flag is named by its own name."""
        if isinstance(choice, bool):
            own = roots(place.name) - roots(self._tool.name)
            is_set_aside = own & roots(self._whole_request) and not own & roots(self._turn.request)
            return -_SET_ASIDE * bool(choice and is_set_aside and not place.is_required)
        if names(self._turn.request, str(choice)):
            return _NAMED * (choice != place.default and not holds(self._taken_for(place), str(choice)))
        return 0.0

    def _taken_for(self, place: Place) -> str:
        calls = [call for call in self._turn.calls if call.name == self._tool.name]
        return "\n".join(leaves([place.value_in(call.arguments) for call in calls]))

    def _id_fit(self, place: Place, value: Any) -> Fit:
        is_said = isinstance(value, str) and value in codes_in(self._whole_request)
        return self._id_shapes.of_parameter(place.name, place.schema, value) if is_said else Fit.POSSIBLE

    def _doubled(self, draft: _Draft) -> int:
        """How many pairs of places have the same words for their value."""
        said = [option for place, option in zip(self._places, draft, strict=True) if not place.choices]

        def is_doubled(one: Option, other: Option) -> bool:
            if one.value == other.value and isinstance(one.value, str | int | float):
                return self._sources.times_said(one.value) == 1
            return one.spot is not None and one.spot == other.spot

        return sum(is_doubled(*pair) for pair in combinations(said, 2))

    def _filled(self, draft: _Draft, written: Filled) -> Filled:
        """A lacking value keeps what the model wrote, so that the call stays valid."""
        arguments, values, lacking = [], list(written.values), []
        for place, option in zip(self._places, draft, strict=True):
            value = place.value_in(written.call.arguments)
            own = [one for one in values if one.name == place.name]
            is_explained = option.source == STEP or (
                option.chance >= _MEANT and (place.choices or value == 0)
            )
            if option.is_lacking:
                lacking.append(place.name)
            elif option.value != value or (is_explained and not all(one.support for one in own)):
                value = escape(option.value, [])
                values = [one for one in values if one not in own]
                values += [] if value is None else [self._traced(place, option)]
            arguments += [] if value is None else [(place.path, value)]
        if not (lacking or values != written.values):
            return written
        call = replace(written.call, arguments=nested(arguments))
        needs = sorted({*call.needs, *self._sources.results_holding(call.arguments)})
        return Filled(replace(call, needs=needs), [*written.missing, *lacking], values)

    def _traced(self, place: Place, option: Option) -> Value:
        support, source = 1.0, option.source
        is_wanted = self._options.opinion.of_tool(self._tool) > _SURELY_WANTED
        is_named = not place.choices or all(
            names(self._turn.request, one) for one in [*leaves(option.value)] or [""]
        )
        if not (is_named or place.name in self._picked):
            support, source = float(option.chance >= _MEANT and is_wanted), "verifier"
        return Value(
            place.name, place.schema, option.value, support, 1.0, not place.is_required, False, source
        )


def mender_for(consultation: Consultation, tool: Tool, pick: Pick | None = None) -> Mender | None:
    if consultation.opinion is None or consultation.retriever is None:
        return None
    options = Options(tool, consultation.conversation, consultation.opinion)
    picked = {pick.slot.name: pick.values[:1] if pick.is_set else pick.values} if pick and pick.values else {}
    return Mender(options, consultation.retriever.descriptions.id_shapes, picked)
