"""Finds the time that an argument means, and writes times for people."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from dtdr.assistant import wording
from dtdr.assistant.task import Task
from dtdr.text import date_words
from dtdr.text.dates import TimePhrase, find_times, mentions_bad_date

_DAY = timedelta(days=1)
_WEEKDAYS = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_REPEAT = re.compile(
    rf"\b(?:every|each) (?P<other>other )?(?P<unit>day|morning|evening|night|weekday|week|month|year"
    rf"|{_WEEKDAYS}(?:(?:, | and ){_WEEKDAYS})*)\b|\b(?:repeat\w*|recurring) (?P<adverb>dai|week|month|year)ly\b",
    re.IGNORECASE,
)


def read(text: str, now: datetime) -> TimePhrase | None:
    """`text` as one time, even a bare "4", or a day and a clock with words between them."""
    if text.strip().lower().removeprefix("the ") in date_words.PARTS:
        day = find_times(f"today {text.split()[-1]}", now)[0]
        return replace(day, has_day=False)
    found = find_times(text, now) or find_times(f"at {text}", now)
    if len(found) > 1 and _complete(found[0], found[1]):
        found = find_times(" ".join(text[each.begin : each.end] for each in found[:2]), now)
    return found[0] if found else None


def meant(task: Task, span: str, beside: str = "") -> TimePhrase | None:
    """The request's time phrase at `span` or, without a span, the one in the clause that holds `beside`."""
    request = task.request
    place = wording.locate(span, request)
    begin, end = wording.clause_around(span if place else beside, request)
    if span and mentions_bad_date(request[begin:end] if place else span, task.now):
        return ask(task, "That date doesn't exist. When do you mean?")
    phrases = find_times(request, task.now)
    near = [each for each in phrases if begin <= each.begin < end and each.begin not in task.used_times]
    if place:
        touched = [each for each in phrases if each.begin < place[1] and place[0] < each.end]
        chosen = touched[-1] if touched else read(span, task.now)
    else:
        chosen = read(span, task.now) if span else None
    if chosen is None and near and (span or beside):
        chosen = near[0]
    if chosen is None:
        return None
    if chosen in phrases:
        task.used_times.add(chosen.begin)
        partner = next((each for each in near if _complete(chosen, each)), None)
        if partner:
            task.used_times.add(partner.begin)
            both = " ".join(request[each.begin : each.end] for each in (chosen, partner))
            # The words after the bar keep the clause's hint of am or pm, as in "dinner".
            chosen = find_times(f"{both}; | {request[begin:end]}", task.now)[0]
    if chosen and chosen.unclear:
        return ask(task, "That date can be read day first or month first. Which day do you mean, in words?")
    return chosen


def ask(task: Task, question: str) -> TimePhrase:
    while not (found := read(task.ask(question), task.now)) or found.unclear:
        pass
    return found


def with_clock(day: TimePhrase, clock: TimePhrase) -> TimePhrase:
    start = datetime.combine(day.start, clock.start.timetz())
    return replace(
        clock, start=start, until=clock.until and start + (clock.until - clock.start), has_day=True
    )


def _complete(one: TimePhrase, other: TimePhrase) -> bool:
    """Whether one gives only the day, and the other only the clock."""
    day, clock = (one, other) if one.has_day else (other, one)
    return day.has_day and not clock.has_day and (not day.has_clock or bool(day.part_of_day))


def without_times(task: Task, text: str) -> str:
    """A title less the words, at either edge, that gave its time."""
    for phrase in find_times(task.request, task.now):
        if phrase.begin in task.used_times:
            said = re.escape(task.request[phrase.begin : phrase.end])
            edge = (
                rf"^(?:on |at )?{said}\b,? ?(?:to )?|,? (?:(?:on|at|for|by|from|due|before|every) )?{said}$"
            )
            text = re.sub(edge, "", text, flags=re.IGNORECASE)
    return re.sub(r" (?:on|at|for|by|from|next|this|every)$", "", _REPEAT.sub("", text).strip(" ,"))


def repetition(clause: str) -> tuple[str, str]:
    """The RRULE that words such as "every Monday" ask for, and those words."""
    match = _REPEAT.search(clause)
    if not match:
        return "", ""
    unit = (match["unit"] or match["adverb"]).lower()
    days = ",".join(day[:2].upper() for day in re.findall(_WEEKDAYS, unit))
    days = "MO,TU,WE,TH,FR" if unit == "weekday" else days
    rule = (
        f"WEEKLY;BYDAY={days}"
        if days
        else f"{unit.upper()}LY"
        if unit in ("week", "month", "year")
        else "DAILY"
    )
    return f"FREQ={rule}{';INTERVAL=2' if match['other'] else ''}", match[0]


def window(phrase: TimePhrase) -> tuple[datetime, datetime]:
    """The stretch that "tomorrow", "Friday afternoon" or "next week" covers."""
    midnight = phrase.start.replace(hour=0, minute=0)
    if phrase.until:
        return phrase.start, phrase.until
    if phrase.part_of_day:
        first, _, last = date_words.PARTS[phrase.part_of_day]
        return midnight + timedelta(hours=first), midnight + timedelta(hours=last)
    return (
        (phrase.start, phrase.start + timedelta(hours=1)) if phrase.has_clock else (midnight, midnight + _DAY)
    )


def show(moment: datetime, has_clock: bool = True) -> str:
    return f"{moment:%A} {moment.day} {moment:%B %Y}" + (f" at {moment:%H:%M}" if has_clock else "")


def show_window(start: datetime, end: datetime) -> str:
    last = end - timedelta(minutes=1)
    if last.date() > start.date():
        return f"from {show(start, False)} to {show(last, False)}"
    hours = "" if end - start >= _DAY else f" between {start:%H:%M} and {end:%H:%M}"
    return f"on {show(start, False)}{hours}"
