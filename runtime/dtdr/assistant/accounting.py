"""No word of a request is lost in silence: it is made a part of what is written, or the change waits for a yes."""

from collections.abc import Iterable
from datetime import datetime

from dtdr.assistant import wording
from dtdr.assistant.matching import key_words, unmatched
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Task
from dtdr.text import cues, leftovers
from dtdr.text.clauses import locate
from dtdr.text.dates import find_times
from dtdr.text.leftovers import Place
from dtdr.text.schedules import blanked, is_only_time, read_time, without_fitting_parts

# Of a request for one of these, only its words of time must all be used: the rest is often a reason.
_TIMED = ("set_alarm", "set_timer")
# Of one for these, only what follows its first value: the words before it say how to send or keep it.
_WRITTEN = ("create_note", "append_note", "draft_email", "reply_to_mail")
MAKING = (*_TIMED, *_WRITTEN, "create_event", "create_reminder")
# A time counts as far as it was read, and not as far as it was pointed at.
_TIMES = ("when", "due", "repeat", "length")
_TEXTS = {"title", "text", "body"}
# Of people's own requests to make something, one in twenty is under this chance, and a quarter of those are misread.
_SURE_OF_THE_TEXT = 0.55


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
    """What a request's only call says after the thing that it names: "with Tom", "at 4", "and rebook it"."""
    if not (task.is_only_call and (place := locate(name, task.request))):
        return ""
    values = _places(task.request, task.served.actions[-1].arguments.values())
    stretches = leftovers.left_out(task.request, [place, *values])
    rest = [task.request[begin:end] for begin, end in stretches if begin >= place[1]]
    # What is made has words of its own: "when the meeting ends".
    return " ".join(filter(leftovers.begins_with_a_link, rest) if task.called[-1] in MAKING else rest)


def topic(task: Task) -> str:
    """What the only call of a request is about, where the bundle pointed at nothing."""
    return leftovers.only_topic(task.request, task.used_times) if task.is_only_call else ""


def check(task: Task) -> None:
    """After a request's last call: asks before changes that are in doubt, or that leave some of its words out."""
    if not task.proposal or task.is_confirmed:
        return
    doubts = _doubts(task) if task.is_last_call else []
    if doubts or task.is_doubted:
        task.confirm(f"{task.proposal}\n{' '.join([*doubts, 'Shall I?'])}")


def _doubts(task: Task) -> list[str]:
    """Each step gives a sentence for the user, or none."""
    if task.called[-1] in MAKING:
        steps = [_lost_words, _past_time, *([_never_rings, _misreading] if task.is_only_call else [])]
    else:
        steps = [_lost_detail, _condition] if task.is_only_call and not task.amended else []
    return [doubt for step in steps if (doubt := step(task))]


def _lost_words(task: Task) -> str:
    lost = [each for each in _left_out(task) if not _is_true_of(task, each, _start(task))]
    return _leaves_out(each for each in lost if task.called[-1] not in _TIMED or leftovers.says_when(each))


def _past_time(task: Task) -> str:
    match _made(task):
        case Event(rule="", end=end) | Reminder(rule="", has_clock=True, due=end) if end and end < task.now:
            return "That time is past."
    return ""


def _lost_detail(task: Task) -> str:
    """In a move, whose words of time may describe either end: "to Monday in Room 1", "the dentist for Mum"."""
    rest = filter(leftovers.begins_with_a_link, _left_out(task)) if task.called[-1] == "move_event" else ()
    timeless = (each for each in rest if not find_times(each, task.now))
    return _leaves_out(
        each for each in timeless if not all(map(leftovers.says_when, leftovers.telling_words(each)))
    )


def _leaves_out(stretches: Iterable[str]) -> str:
    quoted = [f'"{each}"' for each in stretches]
    return f"That leaves out {wording.joined(quoted)}." if quoted else ""


def _never_rings(task: Task) -> str:
    is_timeless = isinstance(made := _made(task), Reminder) and not made.due
    return "It has no time, so it won't ring." if is_timeless and _condition(task) else ""


def _condition(task: Task) -> str:
    """For "when it snows" and "if it rains"."""
    values = _places(task.request, task.served.actions[-1].arguments.values())
    return "I can't check that condition." if cues.waits_for_something(blanked(task.request, values)) else ""


def _misreading(task: Task) -> str:
    """Whether the bundle was unsure of the tool or its text, or the words seem to ask for something else."""
    tool, request = task.called[-1], task.request
    if cues.asks_if_done(request):
        return "I haven't done that yet."
    if tool in _TIMED and cues.means_a_change(request):
        return "That is a new one, and changes none."
    if tool == "create_note" and not (cues.speaks_of_writing(request) or task.earlier):
        return "It would only be a note."
    return "I may have misread you." if _chance(task) < _SURE_OF_THE_TEXT and not task.served.answers else ""


def _chance(task: Task) -> float:
    """The bundle's, for the tool and its text. Where the files or the phrase settled the text, that isn't in doubt."""
    tool, made, given = task.called[-1], _made(task), task.served.actions[-1].arguments
    if not task.hints or tool == "append_note":
        return 1
    written = made and key_words(made.title if isinstance(made, Event) else made.text)
    texts = [name for name in given.keys() & _TEXTS if written in (None, key_words(given[name]))]
    return task.hints.chance_of(tool, texts)


def _made(task: Task) -> Event | Reminder | None:
    return next((each for each in task.focus.things if isinstance(each, Event | Reminder)), None)


def _start(task: Task) -> datetime | None:
    made = _made(task)
    return made.start if isinstance(made, Event) else made.due if made and made.has_clock else None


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
        start = places[0][0] if places else len(request)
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
