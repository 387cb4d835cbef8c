"""Adding events to the calendar."""

import re
from datetime import date, datetime
from typing import Annotated

from dtdr.assistant import accounting, timing, wording
from dtdr.assistant.matching import FILLER, is_vague, unmatched, words
from dtdr.assistant.skills import people, targets
from dtdr.assistant.skills.agenda import Which, clash_note
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.cues import needs_a_clock
from dtdr.text.date_words import OCCASION
from dtdr.text.dates import TimePhrase, find_duration, find_times
from dtdr.text.mentions import points_back
from dtdr.text.moves import cut_move, moved, shift_in
from dtdr.text.repeats import each_day
from dtdr.text.schedules import DAY, HOUR, Schedule, blanked, is_only_time, read_time, with_clock
from dtdr.text.wholes import place_after, whole_place

Repetition = Annotated[str, "How it repeats, and until when, in the user's words"]
Length = Annotated[str, "How long it lasts"]
NewTime = Annotated[str, "The new day or time, in the user's words"]


def create_event(
    task: Task,
    title: Annotated[str, "What the event is"] = "",
    when: Annotated[str, "Its day and time, in the user's words"] = "",
    invitees: Annotated[str, "Names or addresses of people to invite"] = "",
    location: Annotated[str, "Where it is"] = "",
    repeat: Repetition = "",
    length: Length = "",
) -> str:
    """Put a new event, meeting or appointment in the calendar."""
    unread = blanked(task.request, task.used_times)
    title = "" if find_times(title, task.now) and is_only_time(title, task.now) and when else title
    schedule, title = timing.schedule_for(
        task, when, title, also=repeat or length or invitees, is_occasion=True
    )
    timeless = blanked(unread, schedule.places)
    location = whole_place(location, timeless, [title, when, invitees, length])
    location = location or place_after(title, timeless, [invitees, length])
    location = "" if is_only_time(location, task.now) and find_times(location, task.now) else location
    invitees = (
        "" if title.startswith(f"{invitees}'s") and "invit" not in task.request else invitees
    )  # "My brother's birthday" invites nobody.
    title = accounting.whole(task, title, when, repeat, location, length, invitees)
    title = "" if title == invitees else title
    title = _title(task, title, invitees) or wording.capitalised(task.ask("What is the event called?"))
    guests, remark = _guests(task, title, invitees)
    if not (guests or remark or is_vague(invitees)) and unmatched(invitees, title):
        title = f"{title} with {invitees}"  # Company that can't be invited is still worth knowing.
    if not schedule.time and when and task.focus.free_time:  # "Book it then."
        schedule = Schedule(TimePhrase(0, 0, task.focus.free_time, None, True, True))
    schedule = schedule if schedule.time else timing.ask_schedule(task, f'When is "{title}"?')
    schedule = timing.settled(task, schedule, title)
    phrase = _with_a_clock(task, schedule, title)
    clause = task.clause(when or title)
    rest = blanked(unread, schedule.places)[task.request.find(clause) :][: len(clause)]
    lasts = find_duration(length) or find_duration(rest) or (HOUR if phrase.has_clock else DAY)
    timing.use_lengths(task)
    end = phrase.until or phrase.start + lasts
    location = _without_times(task, wording.tidy(location, task.request, "at|in"), schedule)
    added = task.calendar.add(
        title,
        *edges(phrase.start, end, phrase.has_clock),
        location=location,
        guests=guests,
        rule=schedule.rule,
    )
    task.speak_of(added, is_series=added.repeats)
    details = f"{wording.entry(added)}{wording.repetition(schedule.rule)}.{remark}{clash_note(task, added)}"
    return task.changed("Add to your calendar:", "Added to your calendar:", details)


def copy_event(task: Task, event: Which = "", to: NewTime = "") -> str:
    """Copy an event to another day or time, and keep the original."""
    context, target = cut_move(task.request, event, to, task.now)
    copies = []
    for each in targets.meant(task, event, "copy", context).events:
        start, end, has_clock = new_times(task, each, target, f'When should the copy of "{each.title}" be?')
        if start == each.start:
            raise DtdrError(f'"{each.title}" is already on {wording.event_times(each)}.')
        copies.append(copy := task.calendar.copy(each, *edges(start, end, has_clock)))
        details = f'"{each.title}" to {wording.event_times(copy)}.{clash_note(task, copy)}'
        done = task.changed("Copy", "Copied", details)
    task.speak_of(*copies)
    return done


def new_times(
    task: Task, event: Event, words: str, question: str, direction: int = 0
) -> tuple[datetime, datetime, bool]:
    """Where `words` put this event: its start, its end, and whether it has a clock."""
    length = event.end - event.start
    if shift := shift_in(words, task.now):
        start = event.start + shift * (direction or 1)
        return start, start + length, not event.all_day
    phrase = None if each_day(words)[1:] else moved(event.start, not event.all_day, words, task.now)
    while phrase is None or phrase.unclear:
        phrase = moved(event.start, not event.all_day, timing.ask_time(task, question), task.now)
    length = HOUR if event.all_day and phrase.has_clock else length
    return phrase.start, phrase.until or phrase.start + length, phrase.has_clock


def edges(start: datetime, end: datetime, has_clock: bool) -> tuple[date, date]:
    return (start, end) if has_clock else (start.date(), max(end, start + DAY).date())


def _with_a_clock(task: Task, schedule: Schedule, title: str) -> TimePhrase:
    phrase = schedule.time
    assert phrase
    is_days_long = phrase.until and phrase.until - phrase.start >= DAY
    is_a_month = phrase.until and phrase.start.day == phrase.until.day == 1
    if (
        is_days_long
        and (needs_a_clock(title) or OCCASION.search(title) or is_a_month)
        and not (phrase.has_clock or schedule.is_all_day)
    ):
        # A lunch "next week" doesn't last the week, nor a birthday "in June" the month.
        return _with_a_clock(task, timing.ask_schedule(task, f'Which day and time is "{title}"?'), title)
    if phrase.has_clock or schedule.is_all_day or is_days_long or not (needs_a_clock(title) or phrase.until):
        return phrase
    question = f'What time on {wording.moment(phrase.start, False)} is "{title}"? You can say "all day".'
    clock = read_time(timing.ask_time(task, question), task.now)
    if clock is None or not clock.has_clock:
        return clock or phrase
    timed = clock if clock.has_day else with_clock(phrase, clock)
    if phrase.until and not timed.until:  # "On Friday, for two hours."
        return TimePhrase(0, 0, timed.start, timed.start + (phrase.until - phrase.start), True, True)
    return timed


def _without_times(task: Task, text: str, schedule: Schedule) -> str:
    for place in schedule.places:
        said = re.escape(task.request[slice(*place)].strip())
        text = re.sub(rf"(?i),? (?:(?:on|at|for|from) )?{said}$", "", text) if said else text
    return text


def _title(task: Task, span: str, invitees: str) -> str:
    if (quoted := wording.quotation(span, task.request)) is not None:
        return quoted
    title = wording.tidy(span, task.request, r"am|an?|my|the|called|titled|named|\d+[- ](?:min(?:ute)?|hour)")
    title = f"Meeting {title}" if title.lower().startswith("with ") else title
    if invitees and (not title or title.lower() in ("meeting", "call", "lunch", "dinner", "coffee", "event")):
        title = f"{title or 'Meeting'} with {re.sub(r' ?<.*?>', '', invitees)}"
    is_unnamed = title.lower() in ("event", "something", *FILLER) or (
        is_vague(title) and points_back(title.partition(" ")[0])
    )
    return "" if is_unnamed else wording.capitalised(title)


def _guests(task: Task, title: str, invitees: str) -> tuple[list[tuple[str, str]], str]:
    """Those to invite. "With the team" or "with Dr Lee" need not be contacts, unless the user says "invite"."""
    if (
        invitees
        and not points_back(invitees)
        and (re.search(r"(?i)\binvit", task.request) or "with" not in words(task.request))
    ):
        task.has_missed = not people.is_someone(task, invitees)
        return people.mailboxes(task, invitees), ""
    company = re.search(r"(?i)\bwith (.+?)(?: (?:about|re|to|for|on|at|in)\b.*)?$", title)
    named = company[1] if company and (not invitees or points_back(invitees)) else invitees
    guests, unknown = [], []
    for name in people.split_names(task, named) if words(named) else []:
        found = people.candidates(task, name)
        if "@" in name or any(
            person.emails and set(words(name)) & set(words(person.name)) for person in found
        ):
            guests += people.mailboxes(task, name)
        elif name[0].isupper():
            unknown.append(name)
    return (
        guests,
        f" I have no address for {wording.joined(unknown)}, so they aren't invited." if unknown else "",
    )
