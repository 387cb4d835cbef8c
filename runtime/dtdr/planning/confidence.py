"""The chance that a call is wanted, from what is cheap to know. bench/caution.py fits the weights."""

import math
from dataclasses import asdict, dataclass

from dtdr.planning.choice import Choice
from dtdr.planning.conversation import Turn
from dtdr.planning.intent import Intent
from dtdr.planning.written import MIN_SUPPORT, Filled, Value
from dtdr.retrieval.descriptions import Descriptions, Relevance
from dtdr.retrieval.moods import recording_chance
from dtdr.text.numbers import find_quantities
from dtdr.text.words import roots, spaced
from dtdr.tools.references import as_text
from dtdr.tools.tool import Tool

_MAX_FIT, _MAX_LOG_ODDS, _MIN_CHANCE = 0.9, 10.0, 0.05
# What stands in for the fit of a request that the encoder can't read.
_USUAL_FIT = 0.6


@dataclass(frozen=True)
class Signals:
    fit: float
    gap: float
    call_log_odds: float
    least_log_chance: float
    unsourced: float
    is_write: float
    not_an_order: float
    unnamed_choice: float
    unnamed_flag: float
    spare_number: float
    is_further: float
    is_looked_up: float
    tool_log_chance: float
    name_share: float
    unexplained: float
    is_follow_up: float
    legibility: float


_READ_WEIGHTS = {
    "": -3.3,
    "fit": 5.75,
    "gap": -3.0,
    "call_log_odds": 0.65,
    "least_log_chance": 1.3,
    "unsourced": -2.2,
}
_WRITE_WEIGHTS = _READ_WEIGHTS


def signals(
    filled: Filled,
    values: list[Value],
    tool: Tool,
    choice: Choice,
    relevance: Relevance,
    intent: Intent,
    turn: Turn,
    descriptions: Descriptions,
    is_write: bool,
    is_follow_up: bool,
) -> Signals:
    fit = relevance.fit(tool.name)
    least_chance = min((value.chance for value in values if not value.is_optional), default=1.0)
    taken = as_text([call.arguments for call in [*turn.calls, filled.call]])
    numbers = {abs(quantity.value) for quantity in find_quantities(taken)}
    said = roots(turn.request)
    left = said - roots(f"{taken} {tool.name} {tool.description[:500]} {tool.parameters}")
    return Signals(
        fit=min(max(fit, _USUAL_FIT + (fit - _USUAL_FIT) * relevance.legibility), _MAX_FIT),
        gap=relevance.gap(tool.name) * relevance.legibility,
        call_log_odds=min(choice.call_log_odds, _MAX_LOG_ODDS),
        least_log_chance=math.log(max(least_chance, _MIN_CHANCE)),
        unsourced=any(value.support < MIN_SUPPORT and not value.is_listed for value in values),
        is_write=is_write,
        not_an_order=(1 - intent.order_chance) * (1 - recording_chance(tool.name, tool.description))
        if is_write
        else 0,
        unnamed_choice=max(
            (1 - v.support for v in values if v.is_listed and not isinstance(v.value, bool)), default=0
        )
        * relevance.legibility,
        unnamed_flag=any(isinstance(v.value, bool) and not v.support for v in values),
        spare_number=any(not q.unit and abs(q.value) not in numbers for q in find_quantities(turn.request)),
        is_further=bool(turn.calls),
        is_looked_up=any(v.source.startswith("result") for v in values),
        tool_log_chance=max(choice.log_chance, -5),
        name_share=len(roots(spaced(tool.name)) & said) / max(len(roots(tool.name)), 1),
        unexplained=len(left) / max(len(said), 1) * relevance.legibility,
        is_follow_up=is_follow_up,
        legibility=relevance.legibility,
    )


def confidence(found: Signals) -> float:
    weights = _WRITE_WEIGHTS if found.is_write else _READ_WEIGHTS
    log_odds = weights[""] + sum(weights.get(name, 0) * value for name, value in asdict(found).items())
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
