"""Where the verifier doubts a call, it is shown other values from the conversation, one parameter at a time."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from dtdr.planning.consultation import Consultation
from dtdr.planning.filled import Filled, Value
from dtdr.planning.leftovers import has_spare_value
from dtdr.planning.options import LACKING, LEFT_OUT, STEP, Draft, Option, Options, Place, arguments_of
from dtdr.planning.picking import Pick
from dtdr.retrieval.id_shapes import Fit
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.orders.patterns import nested
from dtdr.retrieval.statements import KNOWN
from dtdr.text.clauses import phrases
from dtdr.text.words import holds, names
from dtdr.tools.references import escape
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

_MAX_PLACES, _MAX_READINGS = 8, 24
# These are all in log-odds. A call that is this likely is left alone, but for its flags and choices.
_SURE, _CERTAIN = 2.5, 4.5
# What a change must gain, and what it costs to give up on a value and look it up or ask.
_LEAD, _GIVING_UP = 0.7, 1.5
# A call with less in it seems likelier. So a value that the user said is given up only in a call this unlikely.
_SURELY_WRONG = -2.5
# For a listed value that the request names, against an optional one that it doesn't, and against a value used twice.
_NAMED, _UNASKED, _TWICE = 1.5, 0.2, 2.0
# An optional value that the request names is nearly always meant, though the verifier likes the call less with it.
_NAMED_OPTION, _NAMED_FILTER = 4.5, 9.0
# Against leaving out a number while the request has one to spare.
_SPARE_NUMBER = 1.7
# For an id of the parameter's own kind, against one of another kind, and against a value that is nowhere.
_OWN_ID, _OTHER_ID, _MADE_UP = 2.5, 3.0, 1.5
_WORTH_A_CHANGE, _WORTH_ANOTHER_CALL = 0.5, 1.5
# By how much a listed value that the request doesn't name must beat the others, to be no guess.
_CLEAR_LEAD = 1.5


class Mender:
    """The values of `picked` parameters were chosen by code from a result, and stay."""

    def __init__(self, options: Options, picked: Collection[str] = ()) -> None:
        self._options, self._tool, self._opinion = options, options.tool, options.opinion
        self._places, self._picked = options.places, picked
        self._turn, self._readings = options.conversation.current, 0

    def log_odds(self, filled: Filled, unknown: Collection[str] = ()) -> float:
        """That the call is wanted, once the `unknown` values are found."""
        draft = self._draft(filled.call)
        draft |= {place.path: LACKING for place in self._places if place.name in unknown}
        log_odds = self._options.log_odds(draft)
        if unknown and log_odds < 0:  # The verifier expects a request to speak of every value.
            return max(log_odds, min(self._opinion.of_purpose(self._tool), 0.0))
        return log_odds

    def support(self, call: Call) -> float:
        """What the request's very words say for the call's values, less what they say against them."""
        return self._support(self._draft(call))

    def by_phrase(self, call: Call) -> list[float]:
        """For each phrase of the request, the log-odds that it asks for the call."""
        draft, parts = self._draft(call), self._opinion.phrases() or [self._opinion]
        return [replace(self._options, opinion=part).log_odds(draft) for part in parts]

    def mended(self, filled: Filled) -> Filled:
        if len(self._places) > _MAX_PLACES or self._turn.repeats(filled.call):
            return filled
        written = self._draft(filled.call)
        best = self._climbed(written, self._places)
        is_worth_it = self._options.log_odds(best) > _WORTH_A_CHANGE or self._support(best) > self._support(
            written
        )
        return self._filled(best if is_worth_it else written, filled)

    def another(self, made: Call) -> Filled | None:
        """The same tool again, for a thing that the request names and that no call has taken."""
        taken = set(leaves([call.arguments for call in self._turn.calls]))
        for place, option in self._spare(taken) if len(self._places) <= _MAX_PLACES else ():
            seed = self._draft(made) | {place.path: option}
            best = self._climbed(seed, [other for other in self._places if other is not place])
            if self._score(best) >= _WORTH_ANOTHER_CALL and not any(one.is_lacking for one in best.values()):
                return self._filled(best, Filled(Call(made.name)))
        return None

    def _spare(self, taken: set[str]) -> Iterator[tuple[Place, Option]]:
        for place in (place for place in self._places if place.is_required):
            for option in self._options.others(place):
                is_said = option.source == "request" and not isinstance(option.value, bool)
                if (
                    is_said
                    and str(option.value) not in taken
                    and names(self._opinion.request, str(option.value))
                ):
                    yield place, option

    def _draft(self, call: Call) -> Draft:
        draft = {}
        for place in self._places:
            value = place.value_in(call.arguments)
            is_picked = place.name in self._picked and not holds(self._opinion.request, str(value))
            draft[place.path] = Option(value, KNOWN) if is_picked else self._options.as_written(place, value)
        return draft

    def _climbed(self, draft: Draft, places: list[Place]) -> Draft:
        """The change that gains most is made, until none gains enough."""
        places = [place for place in places if place.name not in self._picked]
        places.sort(key=lambda place: -self._suspicion(place, draft))
        while self._score(draft) < _SURE or any(self._is_open(place, draft) for place in places):
            start = draft
            for place in places:
                if self._score(draft) >= _SURE and not self._is_open(place, draft):
                    continue
                drafts = [draft | {place.path: option} for option in self._others(place, draft)]
                scores = [self._counted_score(other) for other in drafts]
                if max(scores, default=-math.inf) > self._score(draft) + _LEAD:
                    draft = drafts[scores.index(max(scores))]
            if draft is start:
                break
        return draft

    def _is_open(self, place: Place, draft: Draft) -> bool:
        """Whether the value is worth a second look even in a call that seems right."""
        value = draft[place.path].value
        if place.is_listed and (value is None or isinstance(value, bool)):
            is_hinted = any(self._options.is_hinted(place, one.value) for one in self._options.said(place))
            return is_hinted or self._options.log_odds(draft) < _CERTAIN
        is_unnamed = place.is_listed and isinstance(value, str) and not names(self._opinion.words, value)
        return is_unnamed or self._suspicion(place, draft) > 0

    def _others(self, place: Place, draft: Draft) -> list[Option]:
        now = draft[place.path]
        options = [*self._options.others(place), *[LACKING] * self._may_give_up(place, draft)]
        if self._is_said_for_it(place, draft):
            options = [option for option in options if option not in (LEFT_OUT, LACKING)]
        return [option for option in options if option.shown != now.shown or option.value != now.value]

    def _is_said_for_it(self, place: Place, draft: Draft) -> bool:
        """The verifier favours a call with less in it. A number or a name said for nothing else keeps its place."""
        value = draft[place.path].value
        is_name = isinstance(value, str) and value.istitle() and not (place.is_required or place.is_listed)
        is_number = isinstance(value, int | float) and place.is_number
        is_said = (is_name or is_number) and self._options.times_said(value) > 0
        return is_said and not self._is_overused(place, draft)

    def _may_give_up(self, place: Place, draft: Draft) -> bool:
        option = draft[place.path]
        if not place.is_required or place.is_listed or isinstance(option.value, list | dict):
            return False
        if place.is_end_of_scale(option.value):
            return False  # A word such as "shut" or "full" may stand for it.
        takes_an_id = place.takes_an_id
        if takes_an_id and isinstance(option.value, str) and self._is_overused(place, draft):
            return self._options.id_fit(place, option) != Fit.OWN
        if self._options.is_users_id(place, option.value):
            return False  # No look-up would find a better one, so the fault is in another value.
        is_text = isinstance(option.value, str) and not takes_an_id
        is_wrong = may_write(self._tool) and not is_text and self._options.log_odds(draft) < _SURELY_WRONG
        return is_wrong or self._options.is_made_up(option)

    def _counted_score(self, draft: Draft) -> float:
        self._readings += 1
        return self._score(draft) if self._readings <= _MAX_READINGS + len(self._places) else -math.inf

    def _score(self, draft: Draft) -> float:
        if self._turn.repeats(Call(self._tool.name, arguments_of(draft))):
            return -math.inf
        return self._options.log_odds(draft) + self._support(draft)

    def _support(self, draft: Draft) -> float:
        return -sum(self._suspicion(place, draft) for place in self._places)

    def _suspicion(self, place: Place, draft: Draft) -> float:
        """What the request's very words say against the value, or for it."""
        option = draft[place.path]
        if option == LEFT_OUT and place.is_number:
            calls = [*self._turn.calls, Call(self._tool.name, arguments_of(draft))]
            is_spare = has_spare_value(self._opinion.request, calls) or self._options.has_amount_for(place)
            return _SPARE_NUMBER * is_spare
        if option.value is None:
            return _GIVING_UP * (option == LACKING)
        if option.source == STEP and option.shown == KNOWN:
            return -_NAMED  # "Twice as long" can mean nothing else.
        if place.is_listed:
            return self._suspicion_of_choice(place, draft)
        if (fit := self._options.id_fit(place, option)) is not None and fit != Fit.POSSIBLE:
            return _OTHER_ID if fit == Fit.NONE else -_OWN_ID
        if self._options.is_made_up(option):
            return _MADE_UP
        return _TWICE * self._is_overused(place, draft)

    def _suspicion_of_choice(self, place: Place, draft: Draft) -> float:
        value = draft[place.path].value
        if place.is_required or value == place.schema.get("default"):
            return -_NAMED * self._options.is_hinted(place, value)
        # A phrase with a number or an id that this call lacks is another call's.
        call = Call(self._tool.name, arguments_of(draft))
        own = [part for part in phrases(self._opinion.request) if not has_spare_value(part, [call])]
        if any(self._options.is_named_in(part, place, value) for part in own):
            return -_NAMED_OPTION if may_write(self._tool) else -_NAMED_FILTER
        if self._options.is_hinted(place, value):
            return -_NAMED
        return _UNASKED * (isinstance(value, bool) or self._options.log_odds(draft) < _SURE)

    def _is_overused(self, place: Place, draft: Draft) -> bool:
        """More often than it was said. Calls share the thing that they are about, but seldom an amount."""
        value = draft[place.path].value
        uses = [other.value for other in draft.values()].count(value)
        for call in self._turn.calls if place.is_number else ():
            uses += sum(used == value for name, used in call.arguments.items() if name != place.name)
        return uses > max(self._options.times_said(value), 1)

    def _filled(self, draft: Draft, written: Filled) -> Filled:
        """A lacking value keeps what the model wrote, so that the call stays valid."""
        arguments, values, lacking = [], list(written.values), []
        for place in self._places:
            option, value = draft[place.path], place.value_in(written.call.arguments)
            is_unsourced = any(one.name == place.name and not one.support for one in values)
            if option.is_lacking:
                lacking.append(place.name)
            elif option.value != value or (is_unsourced and (option.source == STEP or place.is_listed)):
                value = escape(option.value, [])
                values = [other for other in values if other.name != place.name]
                values += [] if value is None else [self._traced(place, draft)]
            arguments += [] if value is None else [(place.path, value)]
        if not (lacking or values != written.values):
            return written
        call = replace(written.call, arguments=nested(arguments))
        if problems(self._tool, call.arguments, call.needs):
            return written
        return Filled(call, [*written.missing, *lacking], values)

    def _traced(self, place: Place, draft: Draft) -> Value:
        option, support = draft[place.path], 1.0
        source = option.source
        if place.is_listed and not names(self._opinion.request, str(option.value)):
            rivals = [draft | {place.path: other} for other in self._others(place, draft)]
            lead = self._options.log_odds(draft) - max(map(self._options.log_odds, rivals), default=-math.inf)
            support, source = float(lead > _CLEAR_LEAD), "verifier"
        return place.traced(option.value, support, source)


def mender_for(consultation: Consultation, tool: Tool, pick: Pick | None = None) -> Mender | None:
    if consultation.opinion is None or consultation.retriever is None:
        return None
    shapes = consultation.retriever.descriptions.id_shapes
    options = Options(tool, consultation.conversation, consultation.opinion, shapes)
    return Mender(options, [pick.slot.name] if pick and pick.values else [])
