"""What some words say about when: a time whose day and clock may stand apart, and a repetition."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from dtdr.text import date_words
from dtdr.text.dates import TimePhrase, find_duration, find_times, mentions_bad_date
from dtdr.text.repeats import Repeat, find_repeat

Place = tuple[int, int]

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
_RECENT = re.compile(r"\b(?:the (?:last|past)|past) (?:\w+ ){0,3}?(?P<unit>minute|hour|day|week|month)", re.I)
_SIDE_OF_A_CLOCK = re.compile(
    r"\b(?:before|until|(?P<after>after)) (?:\d|noon|midday|\w+ (?:[ap]m|o'clock))", re.I
)
_ALL_DAY = re.compile(r"\b(?:all|whole|full)[ -]day\b", re.IGNORECASE)
_AROUND_A_TIME = re.compile(
    r"\b(?:at|on|for|in|the|to|from|by|around|about|of|and|it|that|is|its|s|make|do|say|let|lets|how|what|maybe"
    r"|please|instead|then|ok|okay|yes|no|um|try|same|time|starting|sharp|all|day|just|only|actually)\b|\W",
    re.IGNORECASE,
)
# Before these, a day belongs to the text: "buy tickets for Friday".
_OWNS_A_DAY = re.compile(r"\b(?:for|about|from|of)\s*$", re.IGNORECASE)
_LINK_BEFORE = re.compile(
    r"(?:[\s,]+(?:on|at|for|by|from|due|before|next|this|every|starting))*[\s,]*$", re.I
)


@dataclass(frozen=True)
class Schedule:
    """With a `repeat`, `time` is the first one. `places` are where the words stand that said all this."""

    time: TimePhrase | None = None
    repeat: Repeat | None = None
    places: tuple[Place, ...] = ()
    is_all_day: bool = False
    is_impossible: bool = False  # 31 June

    @property
    def rule(self) -> str:
        return self.repeat.rule(self.time.start.date()) if self.repeat and self.time else ""


def read_schedule(text: str, now: datetime, at: Place | None = None) -> Schedule:
    """The time at `at`, or else the first, completed by a day or a clock elsewhere in `text`."""
    repeat = find_repeat(text, now)
    rest = blanked(text, repeat.places if repeat else ())
    # "Daily at 8" is not 8 pm just because 8 am is past today.
    origin = now.replace(hour=0, minute=0, second=0) if repeat else now
    phrases = find_times(rest, origin)
    chosen = next(
        (each for each in reversed(phrases) if at and each.begin < at[1] and at[0] < each.end), None
    )
    begin, end = at or (0, len(text))
    alone = _alone(rest[begin:end], origin)
    if alone and not (chosen and chosen.has_day >= alone.has_day and chosen.has_clock >= alone.has_clock):
        chosen = replace(alone, begin=begin, end=end)
    chosen = chosen or next(iter(phrases), None)
    used = [chosen] if chosen else []
    if chosen and (partner := next((each for each in phrases if _completes(chosen, each)), None)):
        used.append(partner)
        day, clock = sorted(used, key=lambda each: not each.has_day)
        # The words after the bar keep a hint of am or pm, as in "dinner".
        both = find_times(
            f"{rest[day.begin : day.end]} at {rest[clock.begin : clock.end].removeprefix('at ')}; | {rest}",
            now,
        )
        chosen = both[0] if both and both[0].has_day and both[0].has_clock else with_clock(day, clock)
    if repeat:
        chosen = _first_time(repeat, chosen, date_words.part_of_day(rest), now)
    places = (*((each.begin, each.end) for each in used), *(repeat.places if repeat else ()))
    return Schedule(chosen, repeat, places, bool(_ALL_DAY.search(text)), mentions_bad_date(rest, now))


def schedule_beside(
    text: str, subject: Place | None, at: Place | None, now: datetime, is_occasion: bool = False
) -> tuple[Schedule, str]:
    """The schedule for the `subject` of `text`, and that subject less any time words at its end.

    Other times in a subject are its own: "ask whether Friday suits". If it `is_occasion`, a dinner at 8 is at 8 pm.
    """
    if subject is None:
        return read_schedule(text, now, at), ""
    begin, end = subject
    for first, last in sorted(_spelt_places(text[begin:end], now), reverse=True):
        before, after = text[subject[0] : subject[0] + first], text[subject[0] + last : end]
        is_owned = _OWNS_A_DAY.search(before)
        if before.strip() and not _LINK_BEFORE.sub("", after).strip(" .") and not is_owned:
            end = subject[0] + len(_LINK_BEFORE.sub("", before))
    occasion = date_words.OCCASION.search(text, begin, end) if is_occasion else None

    def without_subject(last: int) -> str:
        return blanked(
            text, [(begin, occasion.start()), (occasion.end(), last)] if occasion else [(begin, last)]
        )

    trimmed = read_schedule(without_subject(end), now, at)
    if any(end <= first < subject[1] for first, _ in trimmed.places):
        return trimmed, text[begin:end]
    return read_schedule(without_subject(subject[1]), now, at), text[slice(*subject)]


def read_time(text: str, now: datetime) -> TimePhrase | None:
    """`text` as one time, even a bare "4"."""
    return read_schedule(text, now).time


def is_only_time(text: str, now: datetime) -> bool:
    """Whether it says a time, and nothing else: "make it Tuesday at 10", but not "what's on Tuesday"."""
    found = read_schedule(text, now)
    rest = _AROUND_A_TIME.sub("", blanked(text, found.places))
    return (
        bool(found.time or found.is_all_day) and not rest and not re.match(r"(?i)\W*what\W*(?:s|is) ", text)
    )


def is_only_length(text: str) -> bool:
    found = date_words.DURATION.search(text)
    rest = blanked(text, [found.span()]) if found else text
    return bool(found) and not _AROUND_A_TIME.sub("", re.sub(r"(?i)\blong\b", "", rest))


def with_clock(day: TimePhrase, clock: TimePhrase) -> TimePhrase:
    start = datetime.combine(day.start, clock.start.timetz())
    until = clock.until and start + (clock.until - clock.start)
    return replace(clock, start=start, until=until, has_day=True)


def window(phrase: TimePhrase) -> tuple[datetime, datetime]:
    """The stretch that "tomorrow", "Friday afternoon" or "next week" covers."""
    midnight = phrase.start.replace(hour=0, minute=0, second=0)
    if phrase.until:
        return phrase.start, phrase.until
    if phrase.part_of_day:
        first, _, last = date_words.PARTS[phrase.part_of_day]
        return midnight + first * HOUR, midnight + last * HOUR
    return (phrase.start, phrase.start + HOUR) if phrase.has_clock else (midnight, midnight + DAY)


def open_window(phrase: TimePhrase, words: str) -> tuple[datetime, datetime]:
    """Its `window`, or its day up to or from a clock, where its `words` say "before 3" or "after 3"."""
    side = _SIDE_OF_A_CLOCK.search(words)
    if not (side and phrase.has_clock) or phrase.until or phrase.part_of_day:
        return window(phrase)
    midnight = phrase.start.replace(hour=0, minute=0, second=0)
    return (phrase.start, midnight + DAY) if side["after"] else (midnight, phrase.start)


def past_window(words: str, now: datetime) -> tuple[datetime, datetime | None] | None:
    """For what can only have happened: mail "on Monday" came last Monday. "Since" leaves the end open."""
    if recent := _RECENT.search(words):
        return now - (find_duration(words) or find_duration(f"1 {recent['unit']}") or DAY), None
    if (phrase := read_time(words, now)) is None:
        return None
    start, end = window(phrase)
    if start > now:
        step = DAY if not phrase.has_day else 7 * DAY if start - now <= 7 * DAY else relativedelta(years=1)
        start, end = start - step, end - step
    return start, None if words.lower().startswith("since") else end


def without_fitting_parts(words: str, moment: datetime | None) -> str:
    """Less a "morning" or an "evening" that is true of `moment`."""
    fitting = [
        part for part, (first, _, last) in date_words.PARTS.items() if moment and first <= moment.hour < last
    ]
    return " ".join(word for word in words.split() if word.lower().removesuffix("s") not in fitting)


def without_last_link(text: str) -> str:
    """Less the "for" or "on" that led to a time."""
    return _LINK_BEFORE.sub("", text) or text


def blanked(text: str, places: Iterable[Place]) -> str:
    """With a comma and spaces in these places, so that all else stays where it was."""
    for begin, end in places:
        text = text[:begin] + ",".ljust(end - begin)[: end - begin] + text[end:]
    return text


def _spelt_places(text: str, now: datetime) -> list[Place]:
    repeat = find_repeat(text, now)
    places = list(repeat.places) if repeat else []
    return places + [(each.begin, each.end) for each in find_times(blanked(text, places), now)]


def _alone(text: str, now: datetime) -> TimePhrase | None:
    """Words that are one time because one is expected: "4", "the twelfth", "June", "ten on Friday"."""
    text = text.strip(" ,.?!")
    if (part := re.sub(r"^(?:in |at )?(?:the )?", "", text.lower())) in date_words.PARTS:
        return replace(find_times(f"today {part}", now)[0], has_day=False)
    is_a_length = date_words.DURATION.search(text) and not text.lower().startswith(
        "the "
    )  # "The twenty second."
    for lead in ("", "at ") if is_a_length else ("", "at ", "on ", "in ", "on the "):
        found = find_times(lead + text, now)
        if found and found[0].begin <= len(lead) and found[0].end == len(lead + text):
            return found[0]
    return None


def _completes(one: TimePhrase, other: TimePhrase) -> bool:
    """Whether one gives only the day, and the other only the clock."""
    day, clock = (one, other) if one.has_day else (other, one)
    return day.has_day and not clock.has_day and (not day.has_clock or bool(day.part_of_day))


def _first_time(repeat: Repeat, said: TimePhrase | None, part: str, now: datetime) -> TimePhrase:
    today = TimePhrase(0, 0, now.replace(hour=0, minute=0, second=0), None, True, False)
    said = said or (find_times(f"today {part}", now)[0] if part else today)
    begins = said if said.has_day else with_clock(today, said)
    # The first time is the nearest, whatever the interval.
    days = rrulestr(re.sub(r";INTERVAL=\d+", "", repeat.pattern), dtstart=begins.start.replace(tzinfo=None))
    earliest = (now if said.has_clock else today.start).replace(tzinfo=None)
    if "BY" not in repeat.pattern and begins.start.replace(tzinfo=None) < earliest:
        start = begins.start + DAY
    else:
        start = (days.after(earliest, inc=True) or begins.start).replace(tzinfo=now.tzinfo)
    until = start + (begins.until - begins.start) if begins.until and begins.has_clock else None
    return replace(begins, start=start, until=until)
