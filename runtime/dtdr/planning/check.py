"""Whether a call that the model wrote should be made. Small models call something whatever they are told."""

import math
from collections.abc import Sequence

from dtdr.planning.choice import Choice
from dtdr.planning.conversation import Conversation
from dtdr.planning.sources import Sources
from dtdr.planning.written import MIN_SUPPORT, Filled, Value
from dtdr.retrieval.descriptions import Relevance
from dtdr.retrieval.retriever import Retriever
from dtdr.text.words import is_identifier
from dtdr.tools.references import mentioned

MIN_CONFIDENCE = 0.5

# A logistic regression, fitted on requests that want a call and requests that no offered tool serves.
_BIAS, _FIT_WEIGHT, _ODDS_WEIGHT, _CHANCE_WEIGHT, _UNSOURCED_WEIGHT = -3.3, 5.75, 0.65, 1.3, -2.2
# A tool far behind the best is only what was left, when the best was ruled out.
_GAP_WEIGHT = -3.0
_MAX_FIT, _MAX_LOG_ODDS, _MIN_CHANCE = 0.9, 10.0, 0.05
# What stands in for the fit of a request that the encoder can't read.
_USUAL_FIT = 0.6
# A value with no source is an inference, and not made up, if the model is this sure of it.
_SURE_OF_VALUE, _SURE_OF_RECKONING = 0.9, 0.5


def look_ups(filled: Filled, conversation: Conversation, retriever: Retriever) -> list[str]:
    """The tools that give an id for which the model has put a name, or made one up."""
    tool, sources, turn = retriever.tools[filled.call.name], Sources(conversation), conversation.current
    answered = {call.name for call in turn.calls[: len(turn.results)]}
    for value in filled.values:
        text = str(value.value)
        is_known = sources.was_looked_up(text) or (value.support == 1 and is_identifier(text))
        if is_known or mentioned(text) or value.is_listed:
            continue
        suppliers = retriever.descriptions.suppliers.of_parameter(
            tool, value.name, value.schema.get("description", "")
        )
        if suppliers and not answered & set(suppliers):
            return suppliers
    return []


def missing(filled: Filled, conversation: Conversation) -> list[str]:
    """The parameters whose value is nowhere in the conversation, or may be read in two ways."""
    taken = [value.value for value in filled.values]
    has_spare_number = any(q.value not in taken for q in Sources(conversation).quantities)

    def is_made_up(value: Value) -> bool:
        # "3pm" may be 15, and "15 more" may be 55.
        may_be_reckoned = has_spare_number and not isinstance(value.value, str)
        least = _SURE_OF_RECKONING if may_be_reckoned else _SURE_OF_VALUE
        return not (value.support or value.is_listed or "default" in value.schema) and value.chance < least

    names = [value.name for value in filled.values if value.is_unclear or is_made_up(value)]
    return list(dict.fromkeys([*filled.missing, *names]))


def confidence(choice: Choice, relevance: Relevance, values: Sequence[Value]) -> float:
    """The chance that a call with these values is wanted."""
    fit = relevance.fit(choice.name)
    fit = max(fit, _USUAL_FIT + (fit - _USUAL_FIT) * relevance.legibility)
    least_chance = min((value.chance for value in values if not value.is_optional), default=1.0)
    has_unsourced = any(value.support < MIN_SUPPORT and not value.is_listed for value in values)
    log_odds = (
        _BIAS
        + _FIT_WEIGHT * min(fit, _MAX_FIT)
        + _GAP_WEIGHT * relevance.gap(choice.name) * relevance.legibility
        + _ODDS_WEIGHT * min(choice.call_log_odds, _MAX_LOG_ODDS)
        + _CHANCE_WEIGHT * math.log(max(least_chance, _MIN_CHANCE))
        + _UNSOURCED_WEIGHT * has_unsourced
    )
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
