"""What descriptions add to the model's opinion, in nats. Left alone, a small model stops before it is done."""

from dtdr.planning.consultation import Consultation
from dtdr.planning.conversation import Turn
from dtdr.planning.shortlist import Shortlist
from dtdr.retrieval.descriptions import CLEAR_FIT
from dtdr.retrieval.retriever import Retriever
from dtdr.text.numbers import find_quantities
from dtdr.text.words import roots
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of, types_of
from dtdr.tools.tool import END, Tool

_GAP_WEIGHT = 8.0
# For going on: with a clause that no call has served, with the call that a look-up was made for, and
# with the same tool for a value that is left over.
_UNSERVED, _LOOKED_UP, _LEFT_OVER = 4.0, 6.0, 4.0
_FED_GAP = 0.15


def described_priors(
    consultation: Consultation, retriever: Retriever, offered: Shortlist, joined: bool
) -> dict[str, float]:
    turn, relevance = consultation.conversation.current, offered.relevance
    assert relevance
    weight = _GAP_WEIGHT * (1 + relevance.legibility) / 2
    nearest = min(map(relevance.gap, offered.tools), default=0.0)
    priors = {name: weight * (nearest - relevance.gap(name)) for name in offered.tools}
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
    for name in relevance.unserved([call.name for call in turn.calls]) & priors.keys():
        priors[name] += _UNSERVED * (relevance.fit(name) >= CLEAR_FIT)
    for name in {call.name for call in turn.calls} & priors.keys():
        priors[name] += _LEFT_OVER * _has_left_over(retriever.tools[name], turn)
    return priors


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
