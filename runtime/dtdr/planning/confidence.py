"""The chance that a call is wanted, from what is cheap to know. bench/caution.py fits the weights."""

import math
from dataclasses import dataclass

from dtdr.planning.choice import Choice
from dtdr.planning.conversation import Conversation
from dtdr.planning.intent import Intent
from dtdr.planning.revising import Reviser
from dtdr.planning.written import MIN_SUPPORT, Filled, Value
from dtdr.retrieval.actions import same_action_chance
from dtdr.retrieval.descriptions import Descriptions, Relevance
from dtdr.text.numbers import amounts_in
from dtdr.text.words import names, roots
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves

Signals = dict[str, float]

_MAX_FIT, _MAX_LOG_ODDS, _MIN_CHANCE = 0.9, 10.0, 0.05
# What stands in for the fit of a request that the encoder can't read.
_USUAL_FIT = 0.6

# Two logistic regressions.
_READ_WEIGHTS = {
    "one": -3.3,
    "fit": 5.75,
    "gap": -3.0,
    "call_log_odds": 0.65,
    "value_log_chance": 1.3,
    "unsourced": -2.2,
}
_WRITE_WEIGHTS = _READ_WEIGHTS


@dataclass(frozen=True)
class Proposal:
    """A call that the model wrote. Unless it `is_whole`, some value has yet to be found."""

    tool: Tool
    choice: Choice
    filled: Filled
    is_write: bool
    is_whole: bool

    @property
    def values(self) -> list[Value]:
        """Values that are still to be found say nothing against the tool."""
        return self.filled.values if self.is_whole else []


def confidence(signals: Signals, is_write: bool) -> float:
    weights = _WRITE_WEIGHTS if is_write else _READ_WEIGHTS
    log_odds = sum(weight * signals.get(name, 0) for name, weight in weights.items())
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def signals_of_any(proposal: Proposal, relevance: Relevance, conversation: Conversation) -> Signals:
    name, values, legibility = proposal.tool.name, proposal.values, relevance.legibility
    fit = relevance.fit(name)
    least_chance = min((value.chance for value in values if not value.is_optional), default=1.0)
    return {
        "one": 1,
        "fit": min(max(fit, _USUAL_FIT + (fit - _USUAL_FIT) * legibility), _MAX_FIT),
        "gap": relevance.gap(name) * legibility,
        "call_log_odds": min(proposal.choice.call_log_odds, _MAX_LOG_ODDS),
        "name_log_chance": max(proposal.choice.log_chance, math.log(_MIN_CHANCE)),
        "value_log_chance": math.log(max(least_chance, _MIN_CHANCE)),
        "unsourced": any(value.support < MIN_SUPPORT and not value.is_listed for value in values),
        "incomplete": not proposal.is_whole,
        "further_call": bool(conversation.current.calls) and not proposal.choice.is_resumed,
        "no_arguments": not proposal.filled.call.arguments,
    }


def signals_of_write(
    proposal: Proposal,
    relevance: Relevance,
    conversation: Conversation,
    intent: Intent,
    descriptions: Descriptions,
) -> Signals:
    tool, values, turn = proposal.tool, proposal.values, conversation.current
    reviser = Reviser(tool, proposal.filled, conversation, descriptions)
    flags = [value for value in values if isinstance(value.value, bool)]
    choices = [value for value in values if value.is_listed and value not in flags]
    taken = list(leaves([call.arguments for call in [*turn.calls, proposal.filled.call]]))
    words = reviser.own_words
    said = roots(words)
    explained = roots(f"{taken} {tool.name} {tool.description[:500]} {as_text(tool.parameters)[:2000]}")
    is_unnamed = any(
        value.support < 1 or taken.count(as_text(value.value)) > 1 + len(turn.calls) for value in choices
    )
    named = [
        c for value in choices for c in choices_of(value.schema) if isinstance(c, str) and names(words, c)
    ]
    offered = [*named, *(str(amount.value) for amount in amounts_in(words) if not amount.unit)]
    has_spare_value = any(value not in taken for value in offered)
    action = same_action_chance(descriptions.clause_for(turn.request, tool.name), tool.name, tool.description)
    return {
        "not_an_order": 1 - intent.order_chance,
        "other_action": (1 - action) * relevance.legibility,
        "unnamed_choice": is_unnamed * relevance.legibility,
        "doubtful_flag": any(reviser.true_log_odds(flag) * (1 if flag.value else -1) < 1 for flag in flags)
        * relevance.legibility,
        "spare_value": proposal.is_whole and has_spare_value,
        "unexplained_words": len(said - explained)
        / max(len(said), 1)
        * relevance.legibility
        * proposal.is_whole,
        "looked_up": any(value.source.startswith(("result", "earlier")) for value in values),
        "follow_up": len(conversation.turns) > 1,
    }
