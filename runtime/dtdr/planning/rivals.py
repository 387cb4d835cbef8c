"""The offered tools side by side: all that speaks for each, and a fitted softmax over them."""

import math
from dataclasses import replace

from dtdr.planning.consultation import Consultation
from dtdr.planning.leftovers import id_priors
from dtdr.planning.shortlist import Shortlist
from dtdr.planning.suiting import suiting_signals
from dtdr.retrieval.retriever import Retriever
from dtdr.text.date_layouts import stated_now

Signals = dict[str, float]

# bench/caution.py fits these. "model" is the language model's log-odds against its own first choice.
CHOICE_WEIGHTS = {
    "model": 0.24,
    "verified": 0.7,
    "by_ids": 0.2,
    "described": 0.35,
    "fit": 1.8,
    "by_examples": 0.75,
    "named_choices": 0.6,
    "unnamed_choices": -0.2,
    "no_place_for_number": -1.25,
}
_MIN_CHANCE = 0.005


def rival_signals(
    consultation: Consultation, retriever: Retriever, offered: Shortlist, described: dict[str, float]
) -> dict[str, Signals]:
    """By tool, before the model is asked."""
    opinion, turn, relevance = consultation.opinion, consultation.conversation.current, offered.relevance
    assert opinion and relevance
    by_ids, by_examples = id_priors(offered.tools, turn, retriever), _by_examples(consultation, retriever)
    return {
        tool.name: {
            # The verifier can't see an error.
            "verified": min(opinion.of_tool(tool), 0.0 if turn.failed else math.inf),
            "by_ids": 0.0 if opinion.for_a_look_up else by_ids[tool.name],
            "described": described[tool.name],
            "fit": relevance.fit(tool.name),
            "by_examples": by_examples.get(tool.name, 0.0),
            **(
                {} if opinion.for_a_look_up else suiting_signals(tool, replace(turn, request=opinion.request))
            ),
        }
        for tool in (retriever.tools[name] for name in offered.tools)
    }


def weighed(signals: Signals, weights: Signals) -> float:
    return sum(weight * signals.get(name, 0) for name, weight in weights.items())


def log_chances(rivals: dict[str, Signals]) -> dict[str, float]:
    scores = {name: weighed(signals, CHOICE_WEIGHTS) for name, signals in rivals.items()}
    best = max(scores.values(), default=0.0)
    total = sum(math.exp(score - best) for score in scores.values())
    return {name: score - best - math.log(total) for name, score in scores.items()}


def _by_examples(consultation: Consultation, retriever: Retriever) -> dict[str, float]:
    """Against the tool that the user's examples favour. They say nothing about a later call, or a look-up."""
    conversation, opinion = consultation.conversation, consultation.opinion
    if conversation.current.calls or not opinion or opinion.for_a_look_up:
        return {}
    chances = retriever.chances_by_examples(opinion.request, stated_now(conversation.background))
    best = max([_MIN_CHANCE, *chances.values()])
    return {name: math.log(max(chance, _MIN_CHANCE) / best) for name, chance in chances.items()}
