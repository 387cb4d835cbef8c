"""What descriptions add to the model's opinion, in nats. Left alone, a small model stops before it is done."""

import math

from dtdr.planning.consultation import Consultation
from dtdr.planning.conversation import Turn
from dtdr.planning.past_calls import writes_among
from dtdr.planning.remainder import Remainder
from dtdr.planning.shortlist import Shortlist
from dtdr.retrieval.actions import same_action_chance, stated_action_chance
from dtdr.retrieval.descriptions import CLEAR_FIT
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever
from dtdr.text.clauses import phrases
from dtdr.text.conditions import refers_back
from dtdr.text.nouns import has_verb
from dtdr.text.numbers import find_quantities
from dtdr.text.words import identifiers, roots
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of, types_of
from dtdr.tools.tool import END, Tool

_GAP_WEIGHT = 10.0
_ACTION_WEIGHT, _MIN_ACTION_CHANCE = 2.0, 0.1
# For going on: with a clause that no call has served, with the call that a look-up was made for, and
# with the same tool for a value that is left over.
_UNSERVED, _LOOKED_UP, _LEFT_OVER = 4.0, 6.0, 4.0
# For a tool that can take over what the turn before was about.
_GOES_ON, _MAX_FRAGMENT_WORDS = 2.0, 4
_MAX_ORDERS, _MAX_SEEN_CHARS = 6, 4000
_STATED = 0.5
_FED_GAP = 0.3
_FAIR_FIT = 0.35
# Against a tool without parameters, when the request gives an id.
_TAKES_NO_ID = 4.0


def described_priors(
    consultation: Consultation, retriever: Retriever, offered: Shortlist, joined: bool
) -> dict[str, float]:
    turn, relevance = consultation.conversation.current, offered.relevance
    assert relevance
    weight = _GAP_WEIGHT * (1 + relevance.legibility) / 2
    nearest = min(map(relevance.gap, offered.tools), default=0.0)
    priors = {name: weight * (nearest - relevance.gap(name)) for name in offered.tools}
    if not retriever.is_taught:
        priors = {name: priors[name] + prior for name, prior in _by_action(offered, retriever).items()}
    if not turn.calls and identifiers(turn.request, with_numbers=False):
        priors |= {
            name: priors[name] - _TAKES_NO_ID for name in priors if not retriever.tools[name].properties
        }
    if consultation.aimer and consultation.is_about_records(offered):
        tools = [retriever.tools[name] for name in offered.tools]
        more = Remainder(consultation.aimer).priors(tools, retriever.descriptions)
        priors = {name: priors[name] + prior for name, prior in more.items()}
        priors = {name: prior - max(priors.values()) for name, prior in priors.items()}
    if not (turn.calls or retriever.is_taught):
        priors = {
            name: priors[name] + _GOES_ON * _goes_on_from(consultation, retriever.tools[name])
            for name in priors
        }
    if END in dict(offered.ranking):
        priors[END] = 0.0
    if not turn.calls or turn.failed:
        return priors
    suppliers = retriever.descriptions.suppliers
    for name in offered.tools if not joined else ():
        if relevance.gap(name) <= _FED_GAP and turn.calls[-1].name in suppliers.of_tool(
            retriever.tools[name], not retriever.is_taught
        ):
            priors[name] += _LOOKED_UP

    def is_checked(name: str) -> bool:
        return not retriever.is_taught and may_write(retriever.tools[name])

    unserved = relevance.unserved([call.name for call in turn.calls])
    if not retriever.is_taught:
        unserved |= _of_short_orders(offered, retriever, turn)
        unserved |= set() if joined else _of_unserved_verbs(offered, retriever, turn)
    for name in unserved & priors.keys():
        priors[name] += _UNSERVED * (relevance.fit(name) >= (_FAIR_FIT if is_checked(name) else CLEAR_FIT))
    for name in {call.name for call in turn.calls} & priors.keys():
        priors[name] += _LEFT_OVER * _has_left_over(retriever.tools[name], turn)
    return priors


def _by_action(offered: Shortlist, retriever: Retriever) -> dict[str, float]:
    """Descriptions match by topic, so "cancel my hold" is as near to placing one. This compares the verbs."""
    assert offered.relevance
    chances = {}
    for tool in (retriever.tools[name] for name in offered.tools):
        clause = retriever.descriptions.clause_for(offered.request, tool.name)
        chances[tool.name] = max(same_action_chance(clause, tool.name, tool.description), _MIN_ACTION_CHANCE)
    weight = _ACTION_WEIGHT * offered.relevance.legibility
    return {name: weight * math.log(chance / max(chances.values())) for name, chance in chances.items()}


def _of_short_orders(offered: Shortlist, retriever: Retriever, turn: Turn) -> set[str]:
    """The tools that phrases with a verb of their own still ask for. "Release C1" is too short for a clause."""
    orders, called = list(filter(has_verb, phrases(offered.request))), [call.name for call in turn.calls]
    waiting = orders[:_MAX_ORDERS] if len(orders) > len(called) else []
    return {name for order in waiting for name in retriever.descriptions.relevance([order]).unserved(called)}


def _of_unserved_verbs(offered: Shortlist, retriever: Retriever, turn: Turn) -> set[str]:
    """After reads alone, the writes whose very action the request asks for."""
    assert offered.relevance
    if writes_among(turn.calls, retriever.tools):
        return set()
    near = [retriever.tools[name] for name in offered.tools if offered.relevance.gap(name) <= _FED_GAP]
    writes = filter(may_write, near)
    return {tool.name for tool in writes if stated_action_chance(offered.request, tool.description) > _STATED}


def _goes_on_from(consultation: Consultation, tool: Tool) -> bool:
    """Whether the request is an "and Friday?" after this tool, or says "it" of all that the tool needs."""
    *earlier, turn = consultation.conversation.turns
    if not (earlier and earlier[-1].calls and tool.required):
        return False
    if not refers_back(turn.request):
        is_fragment = len(turn.request.split()) <= _MAX_FRAGMENT_WORDS and not has_verb(turn.request)
        return is_fragment and earlier[-1].calls[-1].name == tool.name
    before = [
        [call.arguments for call in earlier[-1].calls],
        [result.value for result in earlier[-1].results],
    ]
    seen = roots(as_text(before)[:_MAX_SEEN_CHARS])
    return all(roots(name) <= seen for name in tool.required)


def _has_left_over(tool: Tool, turn: Turn) -> bool:
    """Whether the request gives a listed value or a number for this tool that no call has taken."""
    taken = as_text([call.arguments for call in turn.calls])
    spare_words = roots(turn.request) - roots(f"{taken} {' '.join(call.name for call in turn.calls)}")
    taken_numbers = {abs(quantity.value) for quantity in find_quantities(taken)}
    said = [quantity for quantity in find_quantities(turn.request) if not quantity.unit]
    has_spare_number = any(abs(quantity.value) not in taken_numbers for quantity in said)
    for schema in (tool.properties.get(name, {}) for name in tool.required):
        listed = [roots(choice) for choice in choices_of(schema, tool.parameters) if isinstance(choice, str)]
        if any(words and words <= spare_words for words in listed):
            return True
        if has_spare_number and types_of(schema, tool.parameters) <= {"integer", "number"}:
            return True
    return False
