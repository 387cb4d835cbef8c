"""Finds dates and times in English text, with their places in it: "next Friday at 3", "in two hours"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta, weekday

from dtdr.text import date_words as words

_DAY = timedelta(days=1)
# `re.IGNORECASE` takes these for ASCII letters, but `lower` doesn't.
_AS_ASCII = str.maketrans("\u0131\u0130\u017f\u212a", "iIsK")


@dataclass(frozen=True)
class TimePhrase:
    """`text[begin:end]` means `start`. `until` is exclusive: "next week" ends on the Monday after it."""

    begin: int
    end: int
    start: datetime
    until: datetime | None
    has_day: bool
    has_clock: bool
    guessed_half: bool = False  # "at 3": nothing said whether am or pm
    part_of_day: str = ""  # "morning" and the like, when that is all that was said of the clock
    unclear: bool = False  # 03/04/2027, read month first
    latest_day: date | None = None  # "next week at 3" may be on any day from its start to this one


@dataclass
class _Group:
    """Neighbouring pieces of one phrase, at most one of each kind."""

    begin: int
    end: int
    pieces: dict[str, re.Match[str]]
    last_day: "_Group | None" = None


def find_times(text: str, now: datetime) -> list[TimePhrase]:
    """Results have the time zone of `now`. Days that don't exist, such as 31 June, are left out."""
    phrases = []
    for group in _join_ranges(text, _group(text)):
        try:
            phrases.append(_resolve(group, text, now))
        except (ValueError, OverflowError):
            continue
    return phrases


def mentions_bad_date(text: str, now: datetime) -> bool:
    return len(find_times(text, now)) < len(_join_ranges(text, _group(text)))


def find_duration(text: str) -> timedelta | None:
    """The first length of time in `text`: "90 minutes", "an hour and a half", "2-hour"."""
    match = words.DURATION.search(text.translate(_AS_ASCII))
    return _length(match) if match else None


def _pieces(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    text = text.translate(_AS_ASCII)
    found = [(kind, match) for kind, pattern in words.PIECES for match in pattern.finditer(text)]
    reached = 0
    for kind, match in sorted(found, key=lambda piece: (piece[1].start(), -piece[1].end())):
        if match.start() >= reached:
            reached = match.end()
            yield kind, match


def _group(text: str) -> list[_Group]:
    groups: list[_Group] = []
    for kind, match in _pieces(text):
        last = groups[-1] if groups else None
        if last and kind not in last.pieces and words.JOINER.fullmatch(text, last.end, match.start()):
            last.pieces[kind], last.end = match, match.end()
        else:
            groups.append(_Group(match.start(), match.end(), {kind: match}))
    return [group for group in groups if not group.pieces.keys() <= words.NEVER_ALONE]


def _join_ranges(text: str, groups: list[_Group]) -> list[_Group]:
    joined: list[_Group] = []
    for group in groups:
        last = joined[-1] if joined else None
        if last and not last.last_day and words.is_range(text, last.begin, last.end, group.begin):
            last.last_day, last.end = group, group.end
        else:
            joined.append(group)
    return joined


def _resolve(group: _Group, text: str, now: datetime) -> TimePhrase:
    pieces = group.pieces
    day, day_after = _days(pieces, now.date())
    part = words.part_of_day(text[group.begin : group.end])
    length = _length(pieces["shift"]) if "shift" in pieces else None
    guessed, has_clock, until = False, True, None
    if length is not None and length < _DAY:
        shift = -length if pieces["shift"]["ago"] else length
        start = (now.astimezone(UTC) + shift).astimezone(now.tzinfo) if now.tzinfo else now + shift
        start, day = (
            start.replace(second=start.second * bool(length.seconds % 60), microsecond=0),
            start.date(),
        )
    elif "clock" in pieces:
        nearby = text[max(0, group.begin - 60) : group.end + 60]
        clock, end_clock, guessed = _clocks(pieces["clock"], part or words.hinted_part(nearby))
        zone = words.ZONES.get((pieces["clock"]["zone"] or "").upper()) if now.tzinfo else None
        start = datetime.combine(day or now.date(), clock, ZoneInfo(zone) if zone else now.tzinfo)
        if day is None and start <= now:
            start += _DAY / 2 if guessed and clock.hour < 12 and start + _DAY / 2 > now else _DAY
        elif clock == time() and pieces["clock"]["named"] and day:
            start += _DAY
        if end_clock is not None:
            until = datetime.combine(start.date(), end_clock, start.tzinfo)
            until += _DAY if until <= start else timedelta()
        if zone:
            start, until = start.astimezone(now.tzinfo), until and until.astimezone(now.tzinfo)
    else:
        has_clock = bool(part)
        start = datetime.combine(day or now.date(), time(words.PARTS[part][1] if part else 0), now.tzinfo)
        until = datetime.combine(day_after, time(), now.tzinfo) if day_after else None
    if "length" in pieces and until is None:
        until = start + _length(pieces["length"])
    if group.last_day:
        last = _resolve(group.last_day, text, now)
        if last.start < start or not last.has_day:
            last = _resolve(group.last_day, text, start)
        until = last.until or (last.start if last.has_clock else last.start + _DAY)
    unclear = "date" in pieces and _is_unclear(pieces["date"].groupdict())
    vague = "" if "clock" in pieces else part
    latest = day_after - _DAY if day_after and "clock" in pieces and "period" in pieces else None
    return TimePhrase(
        group.begin, group.end, start, until, day is not None, has_clock, guessed, vague, unclear, latest
    )


def _days(pieces: dict[str, re.Match[str]], today: date) -> tuple[date | None, date | None]:
    """The first day that the pieces name and, if they name several, the day after the last."""
    if "date" in pieces:
        return _calendar_days(pieces["date"].groupdict(), today)
    day, after = None, None
    if "near" in pieces:
        day = today + words.near_days(pieces["near"][0]) * _DAY
    elif "weekday" in pieces:
        day = _weekday(pieces["weekday"], today)
    if "shift" in pieces:
        shift = pieces["shift"]
        months = {"mo": 1, "ye": 12}.get(shift["unit"].lower()[:2], 0) * int(words.number(shift["count"]))
        step = relativedelta(months=months) if months else relativedelta(days=_length(shift).days)
        day = (day or today) + (-step if shift["ago"] else step)
    if "period" in pieces:
        first, after = _period(pieces["period"], today)
        if "weekday" in pieces and day:
            return first + (day.weekday() - first.weekday()) % 7 * _DAY, None
        first = max(first, today) if pieces["period"]["rest"] else first
        return (after - _DAY, None) if pieces["period"]["close"] else (first, after)
    return day, after


def _weekday(match: re.Match[str], today: date) -> date:
    ahead = (words.weekday_number(match["weekday"]) - today.weekday()) % 7
    which = (match["which"] or "").lower()
    if which == "last":
        return today + (ahead - 7) * _DAY
    return today + ((ahead if which == "this" else ahead or 7) + (7 if match["after"] else 0)) * _DAY


def _period(match: re.Match[str], today: date) -> tuple[date, date]:
    unit = match["unit"].lower().rstrip("s")
    offset = {"next": 1, "following": 1, "last": -1, "past": -1}.get((match["which"] or "").lower(), 0)
    if match["count"] or match["ahead"]:
        days = int(words.number(match["count"] or "1") * {"day": 1, "month": 31, "year": 365}.get(unit, 7))
        return (today - days * _DAY, today + _DAY) if offset < 0 else (today, today + (days + 1) * _DAY)
    if unit == "year":
        return date(today.year + offset, 1, 1), date(today.year + offset + 1, 1, 1)
    if unit == "month":
        first = today + relativedelta(day=1, months=offset)
        return first, first + relativedelta(months=1)
    monday = today + (7 * offset - today.weekday()) * _DAY
    if unit == "weekend":
        return monday + 5 * _DAY, monday + 7 * _DAY
    if match["close"]:
        return monday, max(monday + 5 * _DAY, today + _DAY) if offset >= 0 else monday + 5 * _DAY
    return monday, monday + 7 * _DAY


def _is_unclear(parts: dict[str, str | None]) -> bool:
    first, second = int(parts.get("first") or 0), int(parts.get("second") or 0)
    return first != second and max(first, second) <= 12 and parts.get("mark") != "."


def _calendar_days(parts: dict[str, str | None], today: date) -> tuple[date, date | None]:
    """Without a year or a month, the next such day."""
    if parts.get("nth"):
        return _nth_weekday(parts, today), None
    if week := parts.get("week"):
        first, after = _calendar_days(parts | {"week": None}, today)
        first = (
            after - 7 * _DAY
            if after and week.lower() == "last"
            else first + 7 * (words.day_number(week) - 1) * _DAY
        )
        return first, first + 7 * _DAY
    if which := parts.get("which"):
        month_start = today + relativedelta(day=1, months=which.lower() == "next")
        return month_start.replace(day=words.day_number(parts["day"] or "")), None
    if name := parts.get("holiday"):
        years = (
            [words.year_number(parts["year"], today.year)] if parts["year"] else [today.year, today.year + 1]
        )
        dates = [date(year, *words.holiday(name, year)) for year in years]
        return next((each for each in dates if each >= today), dates[0]), None
    if parts.get("first"):
        month, day = int(parts["first"] or 0), int(parts["second"] or 0)
        if month > 12 or parts.get("mark") == ".":
            month, day = day, month
    else:
        month = words.month_number(parts["month"] or "") if parts.get("month") else 0
        day = words.day_number(parts["day"] or "") if parts.get("day") else 1
    if parts.get("year"):
        first = date(words.year_number(parts["year"] or "", today.year), month, day)
    elif not parts.get("day") and parts.get("month"):
        first = date(today.year + (month < today.month), month, 1)
    else:
        months = (today + relativedelta(day=1, months=ahead) for ahead in range(12 * 8))
        days = (start + (day - 1) * _DAY for start in months if month in (0, start.month))
        first = next((each for each in days if each.day == day and each >= today), date.min)
        if first == date.min:
            raise ValueError("no such day")
    if parts.get("last"):
        return first, first.replace(day=words.day_number(parts["last"] or "")) + _DAY
    return first, first + relativedelta(months=1) if parts.get("month") and not parts.get("day") else None


def _nth_weekday(parts: dict[str, str | None], today: date) -> date:
    """For "the last Monday of this month"."""
    first = today + relativedelta(day=1, months=(parts["which"] or "").lower() == "next")
    first = _calendar_days(parts | {"nth": None}, today)[0] if parts["month"] else first
    nth, day = (parts["nth"] or "").lower(), words.weekday_number(parts["nth_day"] or "")
    if nth == "last":
        return first + relativedelta(day=31, weekday=weekday(day, -1))
    return first + relativedelta(weekday=weekday(day, words.day_number(nth)))


def _clocks(match: re.Match[str], part: str) -> tuple[time, time | None, bool]:
    """The start, the end if there is one, and whether am or pm was a guess."""
    parts = match.groupdict()
    hour, minute, half = words.read_clock(parts["clock"])
    end = words.read_clock(parts["until"]) if parts.get("until") else None
    guessed = half is None and not part and not (end and end[2] is not None)
    if half is None and end and end[2] is not None:
        half = end[2] if hour % 12 <= end[0] % 12 else 12 - end[2]
    elif half is None and part:
        half = 0 if part == "morning" or (part == "night" and hour % 12 < 5) else 12
    elif half is None:
        half = 12 if hour % 12 <= 7 else 0
    start = (hour % 12 + half) * 60 + minute
    if end is None:
        return time(*divmod(start % 1440, 60)), None, guessed
    stop = (end[0] % 12 + (end[2] or 0)) * 60 + end[1]
    stop += 720 if end[2] is None and stop <= start else 0
    return time(*divmod(start % 1440, 60)), time(*divmod(stop % 1440, 60)), guessed


def _length(match: re.Match[str]) -> timedelta:
    count = words.number(match["count"]) + (0.5 if match["half"] or match["early"] else 0)
    minutes, seconds = (words.number(match[part] or "0") for part in ("minutes", "seconds"))
    return timedelta(minutes=minutes, seconds=count * words.unit_seconds(match["unit"]) + seconds)
