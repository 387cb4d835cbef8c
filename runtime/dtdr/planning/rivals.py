"""The offered tools side by side: all that speaks for each, and a fitted softmax over them."""

import math
from dataclasses import replace

from dtdr.planning.consultation import Consultation
from dtdr.planning.conversation import Turn
from dtdr.planning.opinion import Opinion
from dtdr.planning.priors import verified_priors
from dtdr.planning.shortlist import Shortlist
from dtdr.planning.suiting import is_served, suiting_signals
from dtdr.retrieval.retriever import Retriever
from dtdr.text.date_layouts import stated_now
from dtdr.tools.tool import Tool

Signals = dict[str, float]

# bench/caution.py fits these. "model" is the language model's log-odds against its own first choice.
CHOICE_WEIGHTS = {
    "model": 0.3,
    "verified": 0.53,
    "described": 0.5,
    "fit": 2.88,
    "by_examples": 0.75,
    "named_choices": 1.99,
    "unnamed_choices": -1.04,
    "no_place_for_number": -2.0,
    "lacks_number": -1.15,
    "same_unit": 2.11,
}
_MIN_CHANCE = 0.005
_CLEAR_LEAD = 2.0


def rival_signals(
    consultation: Consultation, retriever: Retriever, offered: Shortlist, described: dict[str, float]
) -> dict[str, Signals]:
    """By tool, before the model is asked."""
    opinion, turn, relevance = consultation.opinion, consultation.conversation.current, offered.relevance
    assert opinion and relevance
    tools = [retriever.tools[name] for name in offered.tools]
    verified, by_examples = (
        verified_priors(opinion, offered, turn, retriever),
        _by_examples(consultation, retriever),
    )
    return {
        tool.name: {
            "verified": verified[tool.name],
            "described": described[tool.name],
            "fit": relevance.fit(tool.name),
            "by_examples": by_examples.get(tool.name, 0.0),
            **suiting_signals(tool, replace(turn, request=opinion.request)),
        }
        for tool in tools
    }


def weighed(signals: Signals, weights: Signals) -> float:
    return sum(weight * signals.get(name, 0) for name, weight in weights.items())


def log_chances(rivals: dict[str, Signals]) -> dict[str, float]:
    scores = {name: weighed(signals, CHOICE_WEIGHTS) for name, signals in rivals.items()}
    best = max(scores.values(), default=0.0)
    total = sum(math.exp(score - best) for score in scores.values())
    return {name: score - best - math.log(total) for name, score in scores.items()}


def is_asked_before(other: Tool, tool: Tool, opinion: Opinion, turn: Turn) -> bool:
    """Whether `other` is wanted too, and by a phrase that comes before the tool's own and is still unserved."""
    parts = opinion.phrases()
    is_done = not other.properties and any(call.name == other.name for call in turn.calls)
    if other is tool or is_done or not parts or opinion.of_tool(other) <= 0:
        return False
    own = [part.of_tool(tool) for part in parts]
    waiting = [at for at in range(own.index(max(own))) if not is_served(parts[at].request, turn)]
    return any(parts[at].of_tool(other) > own[at] + _CLEAR_LEAD for at in waiting)


def _by_examples(consultation: Consultation, retriever: Retriever) -> dict[str, float]:
    """Against the tool that the user's examples favour. They say nothing about a later call."""
    conversation, opinion = consultation.conversation, consultation.opinion
    if conversation.current.calls or not opinion:
        return {}
    chances = retriever.chances_by_examples(opinion.request, stated_now(conversation.background))
    best = max([_MIN_CHANCE, *chances.values()])
    return {name: math.log(max(chance, _MIN_CHANCE) / best) for name, chance in chances.items()}
