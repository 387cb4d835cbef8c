"""Which tool comes next: the retriever's where demonstrations made it sure, and otherwise the model's."""

import math
from dataclasses import dataclass, field, replace

from dtdr.planning.consultation import Consultation
from dtdr.planning.options import Options
from dtdr.planning.priors import described_priors
from dtdr.planning.prompt import View
from dtdr.planning.rivals import CHOICE_WEIGHTS, Signals, log_chances, rival_signals, weighed
from dtdr.planning.shortlist import Shortlist
from dtdr.retrieval.calibration import read_curve
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.tool import END, Call

# Below this calibrated chance of being right, a taught retriever is unsure.
_SURE = 0.5
_CLOSE_SHARE_OF_BEST = 0.6
_MAX_CLOSE_CANDIDATES = 3
# How much a taught retriever's opinion counts against the model's.
_TAUGHT_WEIGHT = 3.3
_NAME_TOKENS = 12
_MAX_FOR_RECORDS = 4
# Among tools that take the same records, a small model is as sure when it locks for "unlock". In nats.
_SAY_FOR_RECORDS = 1.5
_SAY_AGAINST_VERIFIER, _DESCRIBED_WEIGHT = 15.0, 0.6
_VERIFIED_WEIGHT, _LEAST_AT_FIRST = 2.0, -2.0
# In the verifier's log-odds.
_SURELY_DONE, _WANTED, _SURELY_WANTED = -1.5, 0.0, 2.0
# Look-ups are more alike than other tools, and the verifier is worse at telling them apart.
_CLEAR_CHOICE, _CLEAR_LOOK_UP = 0.88, 0.98


@dataclass(frozen=True)
class Choice:
    """If the model was asked: what it saw, and the log-odds of a call, with any prior in its favour.

    If the verifier was sure, the model `is_unasked`, and the view is what it would see to write the values.
    """

    name: str
    view: View | None = None
    call_log_odds: float = math.inf
    log_chance: float = 0.0
    is_resumed: bool = False
    is_unasked: bool = False
    rivals: dict[str, Signals] = field(default_factory=dict)


def choose(consultation: Consultation, retriever: Retriever, offered: Shortlist, joined: bool) -> Choice:
    select, turn = consultation.settings.select, consultation.conversation.current
    first, best = offered.ranking[0]
    if select == "retriever":
        return Choice(first)
    if select == "model":
        return _ask(consultation, offered, joined, dict.fromkeys(dict(offered.ranking), 0.0))
    if offered.relevance:
        priors = described_priors(consultation, retriever, offered, joined)
        if consultation.is_about_records(offered):
            priors = _likeliest(priors)
            offered = replace(offered, ranking=[pair for pair in offered.ranking if pair[0] in priors])
            return _ask(consultation, offered, joined, priors, _SAY_FOR_RECORDS)
        if consultation.opinion:
            return _with_verifier(consultation, retriever, offered, joined, priors)
        return _ask(consultation, offered, joined, priors)
    weight = 1.0
    if len(turn.calls) not in turn.failed:  # The retriever can't see an error.
        if read_curve(retriever.calibration.choice_accuracy, best) >= _SURE:
            return Choice(first)
        close = [pair for pair in offered.ranking if pair[1] >= _CLOSE_SHARE_OF_BEST * best]
        offered, weight = replace(offered, ranking=close[:_MAX_CLOSE_CANDIDATES]), _TAUGHT_WEIGHT
    priors = {name: weight * math.log(max(chance / best, 1e-9)) for name, chance in offered.ranking}
    return _ask(consultation, offered, joined, priors)


def _with_verifier(
    consultation: Consultation,
    retriever: Retriever,
    offered: Shortlist,
    joined: bool,
    described: dict[str, float],
) -> Choice:
    """The model is asked only where the verifier is unsure whether to call, or what, or in which order."""
    rivals = rival_signals(consultation, retriever, offered, described)
    verified, chances = {name: signals["verified"] for name, signals in rivals.items()}, log_chances(rivals)
    is_first, may_end = not consultation.conversation.current.calls, END in described
    # A call that doesn't join the open message gets another chance once the results are in.
    is_done = max(verified.values(), default=-math.inf) < (_WANTED if joined else _SURELY_DONE)
    if may_end and is_done and not is_first:
        return Choice(END, rivals=rivals)

    best = max(chances, key=chances.__getitem__, default=END)
    wanted = [name for name in rivals if verified[name] > _WANTED]
    clear = _CLEAR_CHOICE if may_end else _CLEAR_LOOK_UP
    is_sure = rivals and verified[best] > _SURELY_WANTED and chances[best] > math.log(clear)
    if len(rivals) + may_end == 1 or (is_sure and not _are_separate_orders(wanted, consultation, retriever)):
        view = consultation.view(offered, joined)
        return Choice(best, view, log_chance=chances.get(best, 0.0), rivals=rivals, is_unasked=True)

    # A first call is checked afterwards, so the verifier needn't be as sure that one is wanted.
    least, priors = _LEAST_AT_FIRST if is_first else -math.inf, dict(described)
    for name in rivals:
        priors[name] = _DESCRIBED_WEIGHT * described[name] + max(_VERIFIED_WEIGHT * verified[name], least)
    if may_end and is_first and best in wanted:
        priors[END] = -math.inf
    choice = _ask(consultation, offered, joined, priors, _SAY_AGAINST_VERIFIER, rivals)

    # The likeliest tool may be that of a later order. The model takes orders as they come.
    own = max(choice.rivals, key=lambda name: choice.rivals[name]["model"], default=choice.name)
    pair = [choice.name, own]
    is_earlier = set(pair) <= set(wanted) and _are_separate_orders(pair, consultation, retriever)
    return replace(choice, name=own if is_earlier else choice.name, rivals=choice.rivals or rivals)


def _are_separate_orders(names: list[str], consultation: Consultation, retriever: Retriever) -> bool:
    """Two tools may both fit one order. Then a call to the likelier leaves the other unwanted."""
    opinion, tools = consultation.opinion, [retriever.tools[name] for name in dict.fromkeys(names)]
    assert opinion
    if len(tools) < 2 or opinion.for_a_look_up:
        return False
    first, *others = sorted(tools, key=opinion.of_tool, reverse=True)
    options = Options(first, consultation.conversation, opinion)
    values = {place.name: found[0].value for place in options.places if (found := options.found(place))}
    afterwards = opinion.after(*opinion.done, Call(first.name, values))
    return any(afterwards.of_tool(tool) > _WANTED for tool in others)


def _likeliest(priors: dict[str, float]) -> dict[str, float]:
    """The mask for listed records starts wide, as the priors narrow it better than descriptions do."""
    names = sorted(priors.keys() - {END}, key=lambda name: (-priors[name], name))[:_MAX_FOR_RECORDS]
    return {name: prior for name, prior in priors.items() if name in names or name == END}


def _ask(
    consultation: Consultation,
    offered: Shortlist,
    joined: bool,
    priors: dict[str, float],
    most_say: float = math.inf,
    rivals: dict[str, Signals] | None = None,
) -> Choice:
    """The best of the model's opinion and the `priors`, or the retriever's own when there is no time to ask.

    With `rivals`, their signals take the priors' place once a call is to be made.
    """
    turn, first = consultation.conversation.current, offered.ranking[0][0]
    if len(priors) < 2:
        return Choice(first)
    view = consultation.affordable(consultation.view(offered, joined), _NAME_TOKENS, 2)
    if view is None:
        return Choice(END if len(turn.calls) in turn.failed and END in priors else first)
    completion, syntax = consultation.begin(view), consultation.prompter.format.syntax
    names = sorted(view.tools, key=lambda name: -priors[name])
    options = [name + syntax.before_arguments.rstrip() for name in names]
    log_odds = math.inf
    if END in priors:
        # A first message nearly always calls, so its start is worth reading ahead.
        likely = [] if turn.calls else [syntax.before_name + option for option in options]
        log_odds = completion.log_odds(consultation.opener(view), likely)
        if log_odds + priors[names[0]] < priors[END]:
            return Choice(END, view, log_odds)
    completion.force_tokens(consultation.opener(view))
    completion.force(syntax.before_name)
    if rivals:
        leanings = [weighed(rivals[name], CHOICE_WEIGHTS) for name in names]
        place = completion.choose(options, leanings, most_say, CHOICE_WEIGHTS["model"])
        rivals = {
            name: rivals[name] | {"model": own}
            for name, own in zip(names, completion.option_log_odds, strict=True)
        }
    else:
        place = completion.choose(options, [priors[name] for name in names], most_say)
    call_log_odds = log_odds + max(priors[names[place]], 0)
    return Choice(names[place], view, call_log_odds, completion.choice_log_chance, rivals=rivals or {})
