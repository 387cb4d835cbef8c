"""Times that are said against another: "to Friday", "an hour later", "the night before"."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta

from dtdr.text import date_words
from dtdr.text.clauses import clauses_around, locate
from dtdr.text.dates import TimePhrase, find_duration, find_times
from dtdr.text.schedules import DAY, HOUR, read_time, window

_WEEK = 7 * DAY
_EARLIEST_HOUR, _LATEST_HOUR = 6, 21
_SIDE = re.compile(
    r"\b(?:before(?:hand)?|ahead|prior|in advance|earl(?:y|ier)|(?P<after>after(?:wards)?))\b", re.I
)
_AT_AN_EDGE = re.compile(
    r"\b(?:when|once|as soon as|after)\b.*\b(?:starts|begins|(?P<end>ends|finishes|is over))\b", re.I
)
_EVE = re.compile(r"\b(?:the|a) (?P<part>day|night|evening|morning) (?:before|after)", re.IGNORECASE)
_NEXT = re.compile(r"\b(?:next|following) (?P<unit>week|day)\b|\b(?P<after>day|week) after\b(?! \w)", re.I)
_HALF = re.compile(
    r"\W*(?:(?P<am>a\.?m|in the morning)|p\.?m|in the (?:afternoon|evening)|at night)\W*", re.I
)
_EARLIER = re.compile(r"\b(?:earl(?:y|ier)|sooner|forward|up|pull|shorter|less|shorten|off|remove)\b", re.I)
_COMPARATIVE = re.compile(r"\b(?:earlier|sooner|later)\b", re.IGNORECASE)
_PUT_OFF = re.compile(r"\b(?:put|push|hold)\b.*\boff\b", re.IGNORECASE)
_LATER = re.compile(r"\b(?:later?|back|delay|postpone|add|more|extend|longer|another|extra)\b", re.IGNORECASE)
_SHORTER = re.compile(r"\b(?:shorter|less|off|from|earl(?:y|ier)|(?:shorten|cut|reduce|trim)\b.* by)\b", re.I)
_LONGER = re.compile(
    r"\b(?:longer|more|add|another|extra|later|tack|by|(?:extend|lengthen)\b(?!.* to ))\b", re.I
)
_TOWARD = re.compile(r"\b(?:to|until|till|for|by) ", re.IGNORECASE)
_OLD_TIME = re.compile(r"\b(?:instead of|rather than|not |from \D)", re.IGNORECASE)
# Not one o'clock.
_A_THING = re.compile(r"(?:(?<=that )|(?<=this )|(?<=other )|(?<=new )|(?<=same ))one ", re.IGNORECASE)
_FOLLOWING = re.compile(r"\bfollowing \w+day\b|\b\w{3,}day after\b(?! \w)", re.IGNORECASE)
_NEAR_CHARS = 12


def cut_move(request: str, which: str, to: str, now: datetime) -> tuple[str, str]:
    """The words that say what moves, and those that say where to. "From 2 to 4" is no range here."""
    begin, end = clauses_around([which, to], request)
    clause, named = request[begin:end], locate(which, request[begin:end])
    to = to or _time_towards(clause[named[1] :] if named else "", now)
    # "Move Friday's call to Friday" has its words twice.
    after = named[1] if named and locate(to, clause[named[1] :]) else 0
    place = locate(to, clause[after:])
    if place is None:
        return clause, to
    cut, last = after + place[0], after + place[1]
    links = [
        link.end() for link in _TOWARD.finditer(clause) if max(cut - _NEAR_CHARS, after) <= link.end() < last
    ]
    usable = [link for link in links if read_time(clause[link:], now)]
    cut = min(usable, key=lambda link: abs(link - cut), default=cut)
    stop = named[0] if named and named[0] >= last else len(clause)
    if one := _A_THING.match(clause, cut):
        cut = one.end()
    target = _OLD_TIME.split(clause[cut:stop])[0]
    return f"{clause[:cut]}, {clause[stop:]}", target if find_times(target, now) else clause[cut:last]


def _time_towards(words: str, now: datetime) -> str:
    """The time in "for 9 September", if the words begin with it."""
    link, times = _TOWARD.match(words := words.strip()), find_times(words, now)
    return words[times[0].begin : times[0].end] if link and times and times[0].begin <= link.end() else ""


def moved(start: datetime, has_clock: bool, words: str, now: datetime) -> TimePhrase | None:
    """Where `words` put something that is at `start`. What they leave out stays as it was."""
    here = TimePhrase(0, 0, start, None, True, has_clock)
    if has_clock and (half := _HALF.fullmatch(words)):
        hour = start.hour % 12 + (0 if half["am"] else 12)
        if hour >= _EARLIEST_HOUR - 1 and hour != start.hour:
            return replace(here, start=start.replace(hour=hour))
    # "The following Friday" is counted from its own day.
    phrase, step = read_time(words, start if _FOLLOWING.search(words) else now), _NEXT.search(words)
    # "Next week" is the week after its own, for something that is in next week already.
    is_from_its_own = step and (step["after"] or "following" in step[0])
    if step and (phrase is None or (phrase.until and (start >= phrase.start or is_from_its_own))):
        is_a_day = (step["unit"] or step["after"]).lower() == "day"
        return replace(here, start=start + (DAY if is_a_day else _WEEK))
    if phrase is None or phrase.unclear:
        return phrase
    day = phrase.start.date() if phrase.has_day else start.date()
    if phrase.until and phrase.until - phrase.start == _WEEK:
        return replace(here, start=datetime.combine(day + start.weekday() * DAY, start.timetz()))
    first, last = window(phrase)
    is_in_part = has_clock and phrase.part_of_day and first.hour <= start.hour <= (last - HOUR).hour
    new = datetime.combine(day, (start if is_in_part or not phrase.has_clock else phrase.start).timetz())
    if has_clock and phrase.has_clock and not phrase.has_day and new.time() == time() and start.hour >= 12:
        new += DAY  # The midnight that ends its day.
    if phrase.guessed_half and has_clock:
        new = _nearer_half(new, start)
    until = new + (phrase.until - phrase.start) if phrase.until and phrase.has_clock else None
    return replace(here, start=new, until=until, has_clock=has_clock or phrase.has_clock)


def is_only_a_step(words: str, now: datetime) -> bool:
    """Whether it is no time by itself, but moves one: "pm", "the week after"."""
    is_short = len(words.split()) == 1 or _NEXT.fullmatch(re.sub(r"(?i)^the ", "", words))
    return bool(is_short and moved(now, True, words, now))


def shift_in(words: str, now: datetime) -> timedelta | None:
    """A length that is no part of a time: "by an hour", but not "in an hour"."""
    return None if any(each.has_day for each in find_times(words, now)) else find_duration(words)


def direction_in(words: str) -> int:
    """Which way a shift goes: 1 is later, -1 is earlier, and 0 is not said."""
    return -1 if _EARLIER.search(words) and not _PUT_OFF.search(words) else int(bool(_LATER.search(words)))


def growth_in(words: str) -> int:
    """Whether a length is to be added (1), taken off (-1), or is the new one (0)."""
    return -1 if _SHORTER.search(words) and " to " not in words else int(bool(_LONGER.search(words)))


def is_comparative(words: str) -> bool:
    """Whether a length is counted from a thing's own time, as in "an hour earlier", and not from another's."""
    return bool(_COMPARATIVE.search(words))


def has_a_side(words: str) -> bool:
    """Whether they say before or after, with or without how long."""
    return bool(_SIDE.search(words))


def is_relative(words: str) -> bool:
    return bool(
        _SIDE.search(words) and (_EVE.search(words) or find_duration(words)) or _AT_AN_EDGE.search(words)
    )


def relative_to(start: datetime, end: datetime, words: str) -> datetime | None:
    """The moment that "an hour before" or "the night before" names, for something from `start` to `end`."""
    side, eve = _SIDE.search(words), _EVE.search(words)
    length = DAY if eve else find_duration(words)
    if length is None:
        edge = _AT_AN_EDGE.search(words)
        if edge is None:
            return end if side and side["after"] else None
        return end if edge["end"] else start
    moment = end + length if side and side["after"] else start - length
    part = date_words.PARTS.get(eve["part"].lower()) if eve else None
    return moment.replace(hour=part[1], minute=0) if part else moment


def _nearer_half(new: datetime, old: datetime) -> datetime:
    """Of 7 am and 7 pm, the one nearer to where it was. Few mean 3 am by "3"."""
    halves = [new.replace(hour=new.hour % 12 + half) for half in (0, 12)]
    likely = [
        each
        for each in halves
        if min(old.hour - 2, _EARLIEST_HOUR) <= each.hour <= max(old.hour + 2, _LATEST_HOUR)
    ]
    return min(likely or halves, key=lambda each: abs(each.hour - old.hour))
