"""What the next step is for. A request with a condition is first a look-up, and then one of its branches."""

from dataclasses import dataclass, replace

from dtdr.planning import replies
from dtdr.planning.conversation import Result, Turn
from dtdr.planning.intent import Condition, Intent, intent_of
from dtdr.planning.judge import Judge, background_of
from dtdr.planning.questions import Hold, Question, Resumed
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.text import conditions
from dtdr.text.date_layouts import stated_now
from dtdr.text.numbers import find_quantities
from dtdr.text.words import holds, roots, spaced
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

_MAX_SUBJECTS = 2000
_NEAR_TOOLS, _NEAR_GAP = 3, 0.2


@dataclass(frozen=True)
class Task:
    """The model is shown the request of `intent`. First it must look up `to_check`, or the step ends in `hold`."""

    intent: Intent
    to_check: str = ""
    hold: Hold | None = None
    call: Call | None = None
    chosen_by: str = ""


def task_of(resumed: Resumed, retriever: Retriever, waits: bool) -> Task:
    """Unless it `waits`, results may never come."""
    turn, is_assumed = resumed.conversation.current, resumed.is_assumed
    intent = intent_of(turn.request, retriever.descriptions.encoder)
    if resumed.is_declined:
        return Task(intent, hold=Hold("the user said no", replies.LEFT_ALONE))
    if task := _sure_call(resumed, intent, retriever):
        return task
    for call in resumed.confirmed:
        if call.name in retriever.tools and not turn.repeats(call):
            return Task(intent, call=call, chosen_by="user")
    if intent.mood == "refusal" and not turn.calls:
        return Task(intent, hold=Hold("the request says not to", replies.LEFT_ALONE))
    if not (condition := intent.condition) or not _guards_a_write(condition, retriever):
        return Task(intent)
    if not turn.calls and not is_assumed:
        subject = f" ({condition.then})" if conditions.refers_back(condition.text) else ""
        return Task(
            replace(intent, request=f"Check whether {condition.text}{subject}"), to_check=condition.text
        )
    if not turn.results and not is_assumed and waits:
        return Task(intent, hold=Hold(""))
    if not turn.results and not is_assumed:
        return Task(replace(intent, condition=None))  # A plan that doesn't run shows what would follow.
    # The first call was the look-up.
    verdict = (
        condition.wanted if is_assumed else _verdict(condition, turn.calls[0], turn.results[0], retriever)
    )
    if verdict is None:
        return Task(intent, hold=unsettled(condition.text, turn.results[0]))
    branch = condition.then if verdict == condition.wanted else condition.otherwise
    if not branch and not _asks_for_a_write(condition.before, retriever):
        reason = f"the condition {condition.text!r} is {'true' if verdict else 'false'}"
        return Task(intent, hold=Hold(reason, replies.decided(condition.text, verdict, turn.results[0])))
    before = condition.before if _asks_for_a_write(condition.before, retriever) else ""
    request = ". ".join(filter(None, [before, _with_its_subject(branch, condition, turn)]))
    return Task(replace(intent, request=request, mood="order", condition=None))


def _sure_call(resumed: Resumed, intent: Intent, retriever: Retriever) -> Task | None:
    """The next step of a plan that the user's examples leave no doubt about."""
    conversation, turn = resumed.conversation, resumed.conversation.current
    is_plain = intent.request == turn.request and not (intent.condition or intent.each or turn.failed)
    if not (retriever.is_widened and is_plain and intent.mood in ("order", "question")):
        return None
    plan = retriever.sure_calls(rankable(turn.request), stated_now(conversation.system))
    if not plan or not all(map(turn.repeats, plan[: len(turn.calls)])):
        return None
    if intent.mood == "question" and any(may_write(retriever.tools[call.name]) for call in plan):
        return None
    if len(plan) == len(turn.calls):
        return Task(intent, hold=Hold(""))
    return Task(intent, call=plan[len(turn.calls)], chosen_by="retriever")


def unsettled(condition: str, result: Result | None) -> Hold:
    text = replies.cannot_tell(condition, result)
    return Hold(f"no result settles the condition {condition!r}", text, Question(text))


def _guards_a_write(condition: Condition, retriever: Retriever) -> bool:
    """Not a sum's "if the radius is 5", nor an alarm's "if it falls below 3"."""
    has_limit = conditions.comparison_in(condition.text) and not find_quantities(condition.then)
    whole = _best_tool(f"{condition.then} if {condition.text}", retriever)
    if has_limit and may_write(whole) and conditions.describes_a_trigger(whole.description):
        return False
    relevance = retriever.descriptions.relevance([condition.then])
    near = [name for name in relevance.nearest(_NEAR_TOOLS) if relevance.gap(name) < _NEAR_GAP]
    return any(may_write(retriever.tools[name]) for name in near)


def _asks_for_a_write(text: str, retriever: Retriever) -> bool:
    return bool(text) and may_write(_best_tool(text, retriever))


def _best_tool(text: str, retriever: Retriever) -> Tool:
    return retriever.tools[retriever.descriptions.relevance([text]).nearest(1)[0]]


def _verdict(condition: Condition, look_up: Call, result: Result, retriever: Retriever) -> bool | None:
    if result.failed or look_up.name not in retriever.tools:
        return None
    order_tool = _best_tool(condition.then, retriever)
    background = background_of(retriever.tools[look_up.name], look_up)
    subject = condition.then if conditions.refers_back(condition.text) else ""
    subject_words = conditions.telling_roots(subject) - roots(
        f"{order_tool.name} {order_tool.description[:200]}"
    )
    return Judge(retriever.descriptions.encoder, background).holds(
        condition.text, result.value, subject_words
    )


def _with_its_subject(branch: str, condition: Condition, turn: Turn) -> str:
    """The model isn't shown the condition, whose numbers it would take. So "it" must be spelt out."""
    if not conditions.refers_back(branch):
        return branch
    known = leaves(
        [[call.arguments for call in turn.calls[:1]], [result.value for result in turn.results[:1]]]
    )
    names = (
        form for _, leaf in zip(range(_MAX_SUBJECTS), known, strict=False) for form in (leaf, spaced(leaf))
    )
    text = (
        comparison.rest if (comparison := conditions.comparison_in(condition.text)) else condition.text
    ).lower()
    named = [name for name in names if roots(name) and holds(text, name) and not holds(branch, name)]
    if not named:
        return f"{branch} ({text.strip()})"
    return conditions.with_subject(branch, min(named, key=lambda name: text.index(name.lower().strip())))
