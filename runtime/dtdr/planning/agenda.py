"""What the next step is for. A request with a condition is first a look-up, and then one of its branches."""

from dataclasses import dataclass, replace
from itertools import islice

from dtdr.planning import replies
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.intent import Condition, Intent, intent_of
from dtdr.planning.judge import Judge, background_of
from dtdr.planning.opinion import Findings, Opinion, opinion_of
from dtdr.planning.questions import Hold, Question, Resumed
from dtdr.retrieval.actions import same_action_chance
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.retrieval.verifier import Verifier
from dtdr.text import conditions
from dtdr.text.date_layouts import stated_now
from dtdr.text.numbers import find_quantities
from dtdr.text.words import holds, roots, spaced
from dtdr.tools.schema import types_of
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

_MAX_SUBJECTS = 2000
_NUMBERS = {"integer", "number"}
_NEAR_TOOLS, _NEAR_GAP = 3, 0.2
# About how often a call that the examples make sure is right. A higher caution leaves it to the model.
_SURE_CONFIDENCE = 0.95
_MIN_ORDER_CHANCE, _MIN_ACTION_CHANCE = 0.7, 0.2


@dataclass(frozen=True)
class Task:
    """The model is shown the request of `intent`, and if there is something `to_check`, only tools that read.

    With a `hold` or a `call`, it isn't asked. The request is one branch, if a condition was `decided`.
    """

    intent: Intent
    to_check: str = ""
    hold: Hold | None = None
    call: Call | None = None
    chosen_by: str = ""
    decided: str = ""
    has_other_branch: bool = False


def task_of(
    resumed: Resumed, retriever: Retriever, waits: bool, caution: float, verifier: Verifier | None
) -> Task:
    """Unless it `waits`, results may never come."""
    turn = resumed.conversation.current
    intent = intent_of(turn.request, retriever.descriptions.encoder)
    if resumed.is_declined:
        return Task(intent, hold=Hold("the user said no", replies.LEFT_ALONE))
    for call in resumed.confirmed:
        if call.name in retriever.tools and not turn.repeats(call):
            return Task(intent, call=call, chosen_by="user")
    if intent.mood == "refusal" and not turn.calls:
        return Task(intent, hold=Hold("the request says not to", replies.LEFT_ALONE))
    if intent.is_plain(turn.request):
        sure = _by_examples(resumed.conversation, intent, retriever) if caution < _SURE_CONFIDENCE else None
        return sure or Task(intent)
    if intent.condition and _guards_a_write(intent.condition, retriever):
        return _conditional(intent, intent.condition, resumed, retriever, waits, verifier)
    # To a search or a sum, "not the red ones" and "if the radius is 5" are details.
    return Task(
        intent if _may_be_a_write(intent.request, retriever) else replace(intent, request=turn.request)
    )


def opinion_for(
    task: Task, conversation: Conversation, retriever: Retriever, verifier: Verifier | None
) -> Opinion | None:
    """The verifier reads the user's own words. Of a condition with two branches, it reads the one that was taken."""
    opinion = opinion_of(verifier, conversation, retriever.tools, task.intent) if verifier else None
    return replace(opinion, request=task.intent.request) if opinion and task.has_other_branch else opinion


def is_risky(request: str, taught: Retriever, untaught: Retriever) -> bool:
    """Whether a bundle that knows only plain orders may take this for one, and write."""
    intent = intent_of(request, untaught.descriptions.encoder)
    if intent.mood == "order" and not intent.condition and intent.request == request:
        return False
    likely = [name for name, _ in taught.shortlist(rankable(request)) if name in taught.tools]
    if intent.mood == "question":
        return any(may_write(taught.tools[name]) for name in likely[:1])
    return bool(likely) and _may_be_a_write(request, untaught)


def _conditional(
    intent: Intent,
    condition: Condition,
    resumed: Resumed,
    retriever: Retriever,
    waits: bool,
    verifier: Verifier | None,
) -> Task:
    """The request's first call is the look-up."""
    turn = resumed.conversation.current
    if resumed.is_assumed:
        verdict = condition.wanted
    elif not turn.calls:
        look_up = f"Check whether {condition.text} (before you {condition.then})"
        if condition.before and conditions.refers_back(condition.text):
            look_up = f"{condition.before}. Check whether {condition.text}"
        return Task(replace(intent, request=look_up), to_check=condition.text)
    elif not turn.results:
        # A plan that doesn't run shows what would follow.
        return Task(replace(intent, condition=None), hold=Hold("") if waits else None)
    elif (found := _verdict(condition, turn.calls[0], turn.results[0], retriever, verifier)) is None:
        return Task(intent, hold=unsettled(condition.text, turn.results[0]))
    else:
        verdict = found
    branch = condition.then if verdict == condition.wanted else condition.otherwise
    before = (
        condition.before if condition.before and may_write(_best_tool(condition.before, retriever)) else ""
    )
    if not branch and not before:
        reason = f"the condition {condition.text!r} is {'true' if verdict else 'false'}"
        return Task(intent, hold=Hold(reason, replies.decided(condition.text, verdict, turn.results[0])))
    request = ". ".join(filter(None, [before, _with_its_subject(branch, condition, turn)]))
    return Task(
        replace(intent, request=request, mood="order", order_chance=1.0, condition=None),
        decided=condition.text,
        has_other_branch=bool(condition.otherwise) or not branch,
    )


def _by_examples(conversation: Conversation, intent: Intent, retriever: Retriever) -> Task | None:
    """The next step of a plan that the user's examples leave no doubt about."""
    turn = conversation.current
    if not retriever.is_widened or turn.failed or intent.mood not in ("order", "question"):
        return None
    plan = retriever.sure_calls(rankable(turn.request), stated_now(conversation.background))
    if not plan or not all(map(turn.repeats, plan[: len(turn.calls)])):
        return None
    if len(plan) == len(turn.calls):
        return Task(intent, hold=Hold(""))
    tool = retriever.tools[plan[len(turn.calls)].name]
    if may_write(tool):
        action = same_action_chance(turn.request, tool.name, tool.description)
        if intent.order_chance < _MIN_ORDER_CHANCE or action < _MIN_ACTION_CHANCE:
            return None
    return Task(intent, call=plan[len(turn.calls)], chosen_by="retriever")


def unsettled(condition: str, result: Result | None) -> Hold:
    text = replies.cannot_tell(condition, result)
    return Hold(f"no result settles the condition {condition!r}", text, Question(text))


def _guards_a_write(condition: Condition, retriever: Retriever) -> bool:
    """An alarm's "if it falls below 3" is its argument."""
    has_limit = conditions.comparison_in(condition.text) and not find_quantities(condition.then)
    whole = _best_tool(f"{condition.then} if {condition.text}", retriever)
    takes_number = any(types_of(part, whole.parameters) & _NUMBERS for part in whole.properties.values())
    if has_limit and takes_number and may_write(whole) and conditions.describes_a_trigger(whole.description):
        return False
    return _may_be_a_write(condition.then, retriever)


def _may_be_a_write(text: str, retriever: Retriever) -> bool:
    relevance = retriever.descriptions.relevance([rankable(text)])
    near = [name for name in relevance.nearest(_NEAR_TOOLS) if relevance.gap(name) < _NEAR_GAP]
    return any(may_write(retriever.tools[name]) for name in near)


def _best_tool(text: str, retriever: Retriever) -> Tool:
    return retriever.tools[retriever.descriptions.relevance([text]).nearest(1)[0]]


def _verdict(
    condition: Condition, look_up: Call, result: Result, retriever: Retriever, verifier: Verifier | None
) -> bool | None:
    if result.failed or look_up.name not in retriever.tools:
        return None
    order_tool = _best_tool(condition.then, retriever)
    background = background_of(retriever.tools[look_up.name], look_up)
    subject_words = conditions.telling_roots(condition.then) - roots(
        f"{order_tool.name} {order_tool.description[:200]}"
    )
    judge = Judge(
        retriever.descriptions.encoder, background, Findings(verifier, look_up) if verifier else None
    )
    return judge.holds(condition.text, result.value, subject_words)


def _with_its_subject(branch: str, condition: Condition, turn: Turn) -> str:
    """The model isn't shown the condition, whose numbers it would take. So "it" must be spelt out."""
    if not conditions.refers_back(branch):
        return branch
    known = leaves(
        [[call.arguments for call in turn.calls[:1]], [result.value for result in turn.results[:1]]]
    )
    names = (form for leaf in islice(known, _MAX_SUBJECTS) for form in (leaf, spaced(leaf)))
    text = (
        comparison.rest if (comparison := conditions.comparison_in(condition.text)) else condition.text
    ).lower()
    named = [name for name in names if roots(name) and holds(text, name) and not holds(branch, name)]
    if not named:
        return f"{branch} ({text.strip()})"
    return conditions.with_subject(branch, min(named, key=lambda name: text.index(name.lower().strip())))
