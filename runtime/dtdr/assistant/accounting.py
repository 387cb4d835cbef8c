"""No word of a request is lost in silence: it is made a part of what is written, or the change waits for a yes."""

from collections.abc import Iterable
from datetime import datetime

from dtdr.assistant import wording
from dtdr.assistant.matching import unmatched
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.text import cues, leftovers
from dtdr.text.clauses import locate, without
from dtdr.text.dates import find_times
from dtdr.text.leftovers import Place
from dtdr.text.schedules import is_only_time, read_time, without_fitting_parts

# Of a request for one of these, only its words of time must all be used: the rest is often a reason.
_TIMED = ("set_alarm", "set_timer")
# Of one for these, only what follows the text: the words before it say how to send or keep it.
_WRITTEN = ("create_note", "append_note", "draft_email", "reply_to_mail")
MAKING = (*_TIMED, *_WRITTEN, "create_event", "create_reminder")
# A time counts as far as it was read, and not as far as it was pointed at.
_TIMES = ("when", "due", "repeat", "length")


def whole(task: Task, subject: str, *others: str) -> str:
    """`subject` with the rest of its phrase, and with a "with Bo" that stands apart from it."""
    request = task.request
    if not (place := _unquoted_place(task, subject)):
        return subject
    taken = _taken(task, place, others)
    begin, end = leftovers.widened(request, place, taken)
    stretches = leftovers.left_out(request, [*taken, (begin, end)])
    apart = [request[first:last] for first, last in stretches if first >= end]
    joined = [each for each in apart if leftovers.begins_with_a_link(each) and not leftovers.says_when(each)]
    return " ".join([leftovers.head_of(request, begin, taken), request[begin:end], *joined]).strip()


def run_on(task: Task, title: str, *others: str) -> str:
    """`title` to the end of its phrase, for something that has no time of its own."""
    if not (place := _unquoted_place(task, title)):
        return title
    return task.request[place[0] : leftovers.phrase_end(task.request, place[1], _taken(task, place, others))]


def rest_of(task: Task, name: str) -> str:
    """The words that go on describing what a request's only call names: "with Tom", "at 4"."""
    place = locate(name, task.request) if task.is_only_call else None
    values = _places(task.request, task.served.actions[-1].arguments.values()) if place else []
    stretches = leftovers.left_out(task.request, [place, *values]) if place else []
    following = (task.request[begin:end] for begin, end in stretches if place and begin >= place[1])
    return " ".join(filter(leftovers.begins_with_a_link, following))


def topic(task: Task) -> str:
    """What the only call of a request is about, where the bundle pointed at nothing."""
    return leftovers.only_topic(task.request, task.used_times) if task.is_only_call else ""


def check(task: Task) -> None:
    """After a request's last call: asks before changes that are in doubt, or that leave some of its words out."""
    if not task.proposal or task.is_confirmed:
        return
    doubts = _doubts(task) if task.called[-1] in MAKING and task.is_last_call else []
    if doubts or task.is_doubted:
        task.confirm(f"{task.proposal}\n{' '.join([*doubts, 'Shall I?'])}")


def _doubts(task: Task) -> list[str]:
    tool = task.called[-1]
    made = next((each for each in task.focus.things if isinstance(each, Event | Reminder)), None)
    start = made.start if isinstance(made, Event) else made.due if made and made.has_clock else None
    lost = [each for each in _left_out(task) if not _is_true_of(task, each, start)]
    lost = [f'"{each}"' for each in lost if tool not in _TIMED or leftovers.says_when(each)]
    doubts = [f"That leaves out {wording.joined(lost)}."] if lost else []
    if isinstance(made, Reminder) and start and start < task.now and not made.rule:
        doubts.append("That time is past.")
    if not task.is_only_call:
        return doubts
    if (
        isinstance(made, Reminder)
        and not made.due
        and cues.waits_for_something(without(task.request, made.text))
    ):
        doubts.append("It has no time, so it won't ring.")
    if cues.asks_if_done(task.request):
        doubts.append("I haven't done that yet.")
    if tool in _TIMED and cues.means_a_change(task.request):
        doubts.append("That is a new one, and changes none.")
    if tool == "create_note" and not cues.speaks_of_writing(task.request) and not task.earlier:
        doubts.append("It would only be a note.")
    return doubts


def _is_true_of(task: Task, words: str, start: datetime | None) -> bool:
    """Whether they only say its day, or its part of the day, once more."""
    day = read_time(words, task.now) if is_only_time(words, task.now) else None
    is_its_day = start and day and not day.has_clock and day.start.date() == start.date()
    return bool(is_its_day) or not leftovers.says_something(without_fitting_parts(words, start))


def _left_out(task: Task) -> list[str]:
    """The request's words that are in no value, and that the user isn't shown."""
    request, last, earlier = task.request, task.served.actions[-1], _earlier_values(task)
    own = [value for name, value in last.arguments.items() if name not in _TIMES]
    values, places = [*own, *earlier], sorted(_places(request, own))
    if any(not locate(last.arguments[name], request) for name in last.arguments.keys() & {"text", "body"}):
        return []  # It writes an earlier call's result, which any words may have described.
    start = 0
    if task.called[-1] in _WRITTEN or task.called[:-1]:  # What comes before its values may be another call's.
        start = places[-1 if task.called[-1] in _WRITTEN else 0][0] if places else len(request)
    shown = [line.text for line in task.lines]
    found = leftovers.left_out(request, [*task.used_times, *_places(request, values)])
    stretches = [request[begin:end] for begin, end in found if begin >= start]
    if task.served.answers:  # Words of time that couldn't be read have been asked for again.
        unread = " ".join(value for name, value in last.arguments.items() if name in _TIMES)
        stretches = [each for each in stretches if unmatched(each, unread) or find_times(each, task.now)]
    return [each for each in stretches if unmatched(" ".join(leftovers.telling_words(each)), *shown, *values)]


def _unquoted_place(task: Task, span: str) -> Place | None:
    return locate(span, task.request) if wording.quotation(span, task.request) is None else None


def _taken(task: Task, own: Place, others: Iterable[str]) -> list[Place]:
    """Where the request's times and its other values stand."""
    later = [] if task.is_last_call else [(own[1], len(task.request))]  # What follows may be the next call's.
    return [*task.used_times, *_places(task.request, [*others, *_earlier_values(task)]), *later]


def _earlier_values(task: Task) -> list[str]:
    values = (value for action in task.served.actions[:-1] for value in action.arguments.values())
    return [value for value in values if isinstance(value, str)]


def _places(request: str, values: Iterable[str]) -> list[Place]:
    return [place for value in values if (place := locate(value, request))]
