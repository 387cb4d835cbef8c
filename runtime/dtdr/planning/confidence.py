"""The chance that a call is wanted, from what is cheap to know. bench/caution.py fits the weights."""

import math
from dataclasses import dataclass

from dtdr.planning.choice import Choice
from dtdr.planning.conversation import Turn
from dtdr.planning.filled import LISTED, MIN_SUPPORT, Filled, Value
from dtdr.planning.intent import Intent
from dtdr.planning.past_calls import taken_by, writes_among
from dtdr.planning.rivals import Signals, weighed
from dtdr.planning.wording import Wording
from dtdr.retrieval.actions import same_action_chance, stated_action_chance, undoing_chance
from dtdr.retrieval.descriptions import Relevance
from dtdr.retrieval.moods import recording_chance
from dtdr.text.clauses import phrases, says_verb_of
from dtdr.text.date_layouts import FORMATS, find_moments, stated_now
from dtdr.text.nouns import is_declarative
from dtdr.text.numbers import amounts_in, listed_numbers, steps_in
from dtdr.text.units import unit_of
from dtdr.text.words import holds, names, names_a_handle, roots, spaced
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

_MAX_FIT, _MAX_LOG_ODDS, _MIN_CHANCE = 0.9, 10.0, 0.05
_MIN_ACTION_CHANCE = 0.02
_TELLING_LOG_ODDS = 0.5
# A longer statement often holds an order that has no comma before it.
_MAX_BARE_WORDS = 8
_STATED = 0.5
# What stands in for the fit of a request that the encoder can't read.
_USUAL_FIT = 0.6

# Two logistic regressions. A read is harmless, so one without parameters gets the benefit of the doubt.
_READ_WEIGHTS = {
    "one": -3.3,
    "fit": 5.75,
    "gap": -3.0,
    "name_log_chance": 1.5,
    "no_parameters": 0.7,
    "call_log_odds": 0.65,
    "value_log_chance": 1.3,
    "unsourced": -2.2,
}
_WRITE_WEIGHTS = {
    "one": 0.54,
    "fit": 1.24,
    "call_log_odds": 0.08,
    "name_log_chance": 1.9,
    "value_log_chance": 0.37,
    "incomplete": -1.24,
    "not_an_order": -2.34,
    "action_log_chance": 0.5,
    "stated_action": 0.86,
    "undoes": -2.67,
    "only_states": -2.16,
    "step_for_level": -2.15,
    "number_from_result": -2.1,
    "unnamed_choice": -2.88,
    "spare_value": -0.58,
    "unexplained_words": -1.04,
    "looked_up": 1.56,
    "other_unit": -2.14,  # From sets that have such a request.
}
# The same, where the verifier has read the request. In this fit, an unwanted write counts twice.
VERIFIED_READ_WEIGHTS = {
    "one": -1.0,
    "verified_call": 0.45,
    "fit": 1.2,
    "gap": -0.8,
    "name_log_chance": 0.9,
    "call_log_odds": 0.2,
    "value_log_chance": 1.1,
    "after_write": -1.0,
    "no_parameters": -0.2,
}
VERIFIED_WRITE_WEIGHTS = {
    "one": -0.2,
    "verified_call": 0.5,
    "verified_values": 1.0,
    "gap": -0.9,
    "name_log_chance": 1.5,
    "value_log_chance": 0.7,
    "action_log_chance": 0.4,
    "stated_action": 0.8,
    "spare_value": -0.4,
    "nothing_new": -1.5,
    "overrides": -1.0,
    # Too few tuning calls have these to fit them, so they are set by hand.
    "undoes": -1.0,
    "bare_statement": -4.5,
    "again": -1.4,
    "not_an_order": -1.5,
    "other_unit": -2.0,
}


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
    return 0.5 + 0.5 * math.tanh(weighed(signals, _weights(signals, is_write)) / 2)


def doubts(signals: Signals) -> list[str]:
    """The names of the signals that speak most against a call, the worst first."""
    weights = _weights(signals, is_write="not_an_order" in signals)
    costs = {name: -weight * signals.get(name, 0) for name, weight in weights.items() if name != "one"}
    return sorted((name for name in costs if costs[name] >= _TELLING_LOG_ODDS), key=lambda name: -costs[name])


def _weights(signals: Signals, is_write: bool) -> Signals:
    if "verified_call" in signals:
        return VERIFIED_WRITE_WEIGHTS if is_write else VERIFIED_READ_WEIGHTS
    return _WRITE_WEIGHTS if is_write else _READ_WEIGHTS


def signals_of_any(proposal: Proposal, relevance: Relevance) -> Signals:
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
        "unsourced": any(map(_is_unsourced, values)),
        "no_parameters": not (proposal.tool.properties or proposal.is_write),
        "incomplete": not proposal.is_whole,
    }


def signals_of_later(proposal: Proposal, turn: Turn, tools: dict[str, Tool]) -> Signals:
    """The verifier can't see the calls so far. One that follows a write should bring something new."""
    writes = writes_among(turn.calls, tools)
    taken = taken_by(writes)
    # A value from a result is news only as the next item for the same tool.
    is_again = any(call.name == proposal.tool.name for call in writes)
    own = [value for value in proposal.values if is_again or not value.source.startswith("result")]
    said = [value.value for value in own if value.support and not isinstance(value.value, bool)]
    return {
        "after_write": bool(writes),
        "again": is_again,
        "nothing_new": bool(writes) and all(holds(taken, as_text(value)) for value in said),
        "overrides": any(_overrides(proposal, call) for call in writes),
    }


def _overrides(proposal: Proposal, earlier: Call) -> bool:
    """Whether it gives the same thing another choice or number ("with UPS, sorry, FedEx"), or a scrap of its text."""
    arguments, before = proposal.filled.call.arguments, earlier.arguments
    changed = {name for name in {*arguments, *before} if arguments.get(name) != before.get(name)}
    thing = next(iter(proposal.tool.properties), "")
    # "From 19 to 20" is one order, though it has two numbers for the tool.
    amounts = {
        value.name
        for value in proposal.values
        if isinstance(value.value, int | float) and not names_a_handle(value.name)
    }
    settings = ({value.name for value in proposal.values if value.is_listed} | amounts) - {thing}
    texts = [name for name in changed if isinstance(arguments.get(name), str)]
    scraps = {
        name
        for name in texts
        if " " in (text := as_text(before.get(name, ""))) and holds(text, arguments[name])
    }
    return earlier.name == proposal.tool.name and changed <= settings | scraps


def signals_of_write(proposal: Proposal, words: Wording, intent: Intent) -> Signals:
    """Those that rest on English count for nothing in another language."""
    tool, values, turn = proposal.tool, proposal.values, words.conversation.current
    taken, legibility = words.taken, intent.english
    choices = [value for value in values if value.is_listed and not isinstance(value.value, bool)]
    own = list(leaves(proposal.filled.call.arguments))
    unnamed = [1 if own.count(as_text(value.value)) > 1 else 1 - _named(value, words) for value in choices]
    unnamed += map(_is_end_of_scale, values)
    said = roots(words.phrase)
    unexplained = said - roots(
        f"{taken} {tool.name} {tool.description[:500]} {as_text(tool.parameters)[:2000]}"
    )
    unexplained_share = len(unexplained) / max(len(said), 1) * legibility * proposal.is_whole
    parts, only_changes = phrases(turn.request), 1 - recording_chance(tool.name, tool.description)
    only_states = all(map(is_declarative, parts)) * only_changes * legibility
    stated_action = stated_action_chance(words.clause, tool.description)
    is_bare = len(parts) == 1 and len(turn.request.split()) <= _MAX_BARE_WORDS and stated_action < _STATED
    action = same_action_chance(words.clause, tool.name, tool.description)
    return {
        "unsourced": 0,  # A write with a made-up value is asked about before it gets here.
        "not_an_order": 1 - intent.order_chance,
        "action_log_chance": math.log(max(action, _MIN_ACTION_CHANCE)) * legibility,
        "stated_action": stated_action * legibility,
        "undoes": undoing_chance(words.clause, tool.name, tool.description) * legibility,
        "only_states": only_states,
        "bare_statement": only_states * is_bare,
        "step_for_level": _is_step_for_level(proposal, words) * legibility,
        "number_from_result": any(map(_is_stray_number, values)),
        "unnamed_choice": max(unnamed, default=0) * legibility,
        "spare_value": proposal.is_whole
        and _has_spare_value(words, choices, unexplained if legibility == 1 else set(), intent.each),
        "other_unit": any(_is_in_other_unit(value, turn.request) for value in proposal.filled.values),
        "unexplained_words": unexplained_share,
        "looked_up": any(value.source.startswith(("result", "earlier", LISTED)) for value in values),
    }


def _named(value: Value, words: Wording) -> float:
    """ "Shut the gate" names the choice "close"."""
    return max(value.support, stated_action_chance(words.clause, f"{spaced(str(value.value))} it"))


def _is_step_for_level(proposal: Proposal, words: Wording) -> bool:
    """The 5 of "5 degrees hotter", for a tool that sets the temperature."""
    copied = [value.value for value in proposal.values if value.source == "request"]
    is_copied = any(abs(step) in copied or -abs(step) in copied for step in steps_in(words.phrase))
    return is_copied and says_verb_of("set", proposal.tool.name, proposal.tool.description)


def _is_stray_number(value: Value) -> bool:
    """Any result holds some number, so finding an amount there says little."""
    return (
        isinstance(value.value, int | float)
        and value.source.startswith("result")
        and not names_a_handle(value.name)
    )


def _is_unsourced(value: Value) -> bool:
    return value.support < MIN_SUPPORT and not value.is_listed


def _is_end_of_scale(value: Value) -> bool:
    """A word such as "shut" picks one, as it would pick a listed value."""
    return _is_unsourced(value) and value.value in (0, 100)


def _has_spare_value(words: Wording, choices: list[Value], unexplained: set[str], each: str) -> bool:
    """Whether the order gives a number, a listed value or a name that neither a call nor its set has taken."""
    text = words.phrase.replace(each, "")
    for moment in find_moments(text, FORMATS["date-time"], stated_now(words.conversation.background)):
        text = text.replace(moment.words, "")
    for listing in listed_numbers(text):
        if any(holds(listing, value) for value in words.taken):
            text = text.replace(listing, "")  # The others are for later calls.
    numbers = [str(amount.value) for amount in amounts_in(text) if not amount.unit]
    listed = [
        choice
        for value in choices
        for choice in choices_of(value.schema)
        if isinstance(choice, str) and names(words.clause if words.is_in_list(value) else text, choice)
    ]
    has_name = any(word.istitle() and roots(word) & unexplained for word in text.split()[1:] if len(word) > 2)
    return has_name or any(value not in words.taken for value in [*numbers, *listed])


def _is_in_other_unit(value: Value, request: str) -> bool:
    """Millilitres for a weight, or seconds for minutes."""
    unit = unit_of(value.name, value.schema.get("description", "")[:500])
    said = [amount.unit for amount in amounts_in(request) if amount.value == value.value]
    return bool(unit and said) and all(other not in (None, unit) for other in said)
