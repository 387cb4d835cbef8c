"""Events, in iCalendar files."""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import islice
from typing import Any

import icalendar
import recurring_ical_events

from dtdr.assistant.matching import best_matches
from dtdr.assistant.storage import records
from dtdr.assistant.storage.records import Record
from dtdr.assistant.storage.workspace import Workspace

MAX_MATCHES = 30
_DAY = timedelta(days=1)
_PLACE = "X-DTDR-PLACE"
_REPEATS = re.compile(r"\n(?:RRULE|RDATE)[;:]", re.IGNORECASE)
_IRREGULAR = re.compile(r"\n(?:RRULE|RDATE|RECURRENCE-ID|DURATION:P\d)", re.IGNORECASE)
PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Event:
    """One occurrence, in local time. An all-day event ends at the midnight after its last day."""

    title: str
    start: datetime
    end: datetime
    all_day: bool
    location: str
    people: list[str]
    record: Record

    @property
    def repeats(self) -> bool:
        return bool(_REPEATS.search(self.record.text))


class Calendar:
    def __init__(self, workspace: Workspace, now: datetime) -> None:
        self._workspace, self._now = workspace, now

    @cached_property
    def _records(self) -> list[Record]:
        return list(records.scan(self._workspace, self._workspace.folders.calendar, ".ics", "VEVENT"))

    def between(self, start: datetime, end: datetime) -> list[Event]:
        first, last = f"{start - 2 * _DAY:%Y%m%d}", f"{end + 2 * _DAY:%Y%m%d}"
        near = [record for record in self._records if _may_fall(record.text, first, last)]
        return self._expand(near, lambda query: query.between(start, end))

    def find(self, phrase: str, *, past: bool = False) -> list[Event]:
        """The next occurrence of each event that `phrase` fits best or, with `past`, those that are over."""
        today = datetime.combine(self._now, time(), self._now.tzinfo)
        first = f"{today - _DAY:%Y%m%d}"
        pool = best_matches(
            phrase, self._records, _title, _about, sift=lambda record: record.text, ties=False
        )
        if not past:
            pool = [record for record in pool if _may_fall(record.text, first, "99999999")]
        pool = best_matches(phrase, pool, _title, _about)
        pool.sort(key=lambda record: records.value(record.text, "DTSTART"), reverse=past)

        def occurrence(query: Any) -> list[icalendar.Event]:
            if past:
                return query.between(today - 3650 * _DAY, today)[-1:]
            coming = list(islice(filter(_is_on, query.after(today)), 2))
            return [part for part in coming if self._event(part, pool[0]).end > self._now][:1] or coming[:1]

        series = {tuple(self._series(record)): None for record in pool[:MAX_MATCHES]}
        found = [event for members in series for event in self._expand(members, occurrence)]
        return sorted(found, key=lambda event: event.start, reverse=past)

    def add(self, event: icalendar.Event) -> Event:
        path = add_component(self._workspace, event, self._now)
        self.__dict__.pop("_records", None)
        return self._event(event, Record(path, event.to_ical().decode().rstrip()))

    def move(self, event: Event, start: date, end: date, *, whole_series: bool) -> None:
        text = event.record.text
        if event.repeats and whole_series and isinstance(start, datetime):
            first = self.local(icalendar.Event.from_ical(records.trimmed(text)).start)
            first = datetime.combine(first.date() + (start.date() - event.start.date()), start.timetz())
            start, end = first, first + (end - start)
        lines = [self._line("DTSTART", start, text), self._line("DTEND", end, text)]
        dropped: tuple[str, ...] = ("DTSTART", "DTEND", "DURATION")
        if event.repeats and not whole_series:
            lines.append(self._line("RECURRENCE-ID", _own_start(event), text))
            dropped += ("RRULE", "RDATE", "EXDATE", "EXRULE")
        moved = revised(text, lines, dropped, self._now)
        self._swap(event.record, [text, moved] if event.repeats and not whole_series else [moved])

    def cancel(self, event: Event, *, whole_series: bool) -> None:
        series = self._series(event.record)
        master = next((record for record in series if _REPEATS.search(record.text)), None)
        if whole_series or master is None:
            for record in series if whole_series else [event.record]:
                self._swap(record, [])
            return
        left_out = _own_start(event)
        if event.record != master:
            original = icalendar.Event.from_ical(records.trimmed(event.record.text)).get("RECURRENCE-ID")
            left_out = original.dt if original else left_out
            self._swap(event.record, [])
        self._swap(
            master, [revised(master.text, [self._line("EXDATE", left_out, master.text)], (), self._now)]
        )

    def local(self, moment: date) -> datetime:
        return local_time(moment, self._now)

    def _swap(self, record: Record, replacements: list[str]) -> None:
        records.swap(self._workspace, record, replacements)
        self.__dict__.pop("_records", None)

    def _series(self, record: Record) -> list[Record]:
        if not _IRREGULAR.search(record.text):
            return [record]
        uid = records.value(records.unfold(record.text), "UID")
        near = [other for other in self._records if other.path == record.path and uid[:30] in other.text]
        return (
            [each for each in near if records.value(records.unfold(each.text), "UID") == uid]
            if uid
            else [record]
        )

    def _line(self, name: str, moment: date, like: str) -> str:
        """A date property in the time zone of the record `like`."""
        if not isinstance(moment, datetime):
            return f"{name};VALUE=DATE:{moment:%Y%m%d}"
        model = icalendar.Event.from_ical(records.trimmed(like))["DTSTART"]
        zone = model.dt.tzinfo if isinstance(model.dt, datetime) else UTC
        written = icalendar.vDatetime(
            self.local(moment).astimezone(zone or self._now.tzinfo).replace(tzinfo=None)
        )
        if "TZID" in model.params:
            written.params["TZID"] = model.params["TZID"]
        line = str(icalendar.Event().content_line(name, written))
        return line + "Z" if zone and "TZID" not in model.params else line

    def _expand(self, chosen: Iterable[Record], ask: Callable[[Any], list[icalendar.Event]]) -> list[Event]:
        by_file = defaultdict(list)
        for record in chosen:
            by_file[record.path].append(record)
        found = []
        for path, members in by_file.items():
            try:
                parts = ask(recurring_ical_events.of(parse(self._workspace, members)))
                found += [self._event(part, members[int(part[_PLACE])]) for part in parts if _is_on(part)]
            except PARSE_ERRORS as error:
                self._workspace.skip(path, f"an event can't be read ({str(error)[:80]})")
        return sorted(found, key=lambda event: (event.start, event.title))

    def _event(self, part: icalendar.Event, record: Record) -> Event:
        people = [
            str(person.params.get("CN") or re.sub("(?i)^mailto:", "", person)) for person in part.attendees
        ]
        title, location = str(part.get("SUMMARY") or "(no title)"), str(part.get("LOCATION", ""))
        all_day = not isinstance(part.start, datetime)
        return Event(title, self.local(part.start), self.local(part.end), all_day, location, people, record)


def parse(workspace: Workspace, members: list[Record]) -> icalendar.Calendar:
    """Some records of one file, with that file's time zones."""
    whole = workspace.read(members[0].path)
    if any(re.search("FREQ=(?:SECOND|MINUTE)LY", record.text, re.IGNORECASE) for record in members):
        raise ValueError("it repeats more often than the limit of once an hour")
    zone = records.value(whole[:5000], "X-WR-TIMEZONE")
    zones = records.cut(whole, "VTIMEZONE") if any("tzid" in each.text.lower() for each in members) else []
    marked = [records.with_lines(record.text, [f"{_PLACE}:{place}"]) for place, record in enumerate(members)]
    lines = [
        "BEGIN:VCALENDAR",
        *([f"X-WR-TIMEZONE:{zone}"] if zone else []),
        *zones,
        *marked,
        "END:VCALENDAR",
    ]
    return icalendar.Calendar.from_ical(records.trimmed("\r\n".join(lines)))


def add_component(workspace: Workspace, component: icalendar.Component, now: datetime) -> str:
    """Each new entry gets a file of its own, as CalDAV sync tools expect."""
    identity = str(uuid.uuid4())
    component.add("UID", identity)
    component.add("DTSTAMP", now.astimezone(UTC))
    calendar = icalendar.Calendar(VERSION="2.0", PRODID="-//dtdr//assistant//EN")
    calendar.add_component(component)
    calendar.add_missing_timezones(first_date=now.date(), last_date=now.date() + 3650 * _DAY)
    return workspace.create(workspace.folders.calendar, f"{identity}.ics", calendar.to_ical())


def revised(text: str, lines: list[str], without: tuple[str, ...], now: datetime) -> str:
    """The record with these lines changed, marked as newer so that other programs take the change."""
    sequence = records.value(text, "SEQUENCE")
    marks = [
        f"SEQUENCE:{int(sequence) + 1 if sequence.isdecimal() else 1}",
        f"LAST-MODIFIED:{now.astimezone(UTC):%Y%m%dT%H%M%SZ}",
    ]
    return records.with_lines(text, lines + marks, (*without, "SEQUENCE", "LAST-MODIFIED"))


def local_time(moment: date, now: datetime) -> datetime:
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), now.tzinfo)
    return moment.astimezone(now.tzinfo) if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)


def _own_start(event: Event) -> date:
    return event.start.date() if event.all_day else event.start


def _is_on(part: icalendar.Event) -> bool:
    return str(part.get("STATUS", "")).upper() != "CANCELLED"


def _title(record: Record) -> str:
    return records.value(records.unfold(record.text), "SUMMARY")


def _about(record: Record) -> str:
    text = records.unfold(record.text)
    return " ".join(re.findall(r"(?i)\n(?:LOCATION|ATTENDEE|ORGANIZER)([^\r\n]*)", text))


def _may_fall(text: str, first: str, last: str) -> bool:
    """False only if the record is surely outside these days, given as YYYYMMDD."""
    start = records.value(text, "DTSTART")[:8]
    if not start.isdecimal() or len(start) < 8:
        return True
    if not _IRREGULAR.search(text):
        return start <= last and (start >= first or records.value(text, "DTEND")[:8] >= first)
    rule = records.value(text, "RRULE").upper()
    if not rule or records.value(text, "RDATE") or records.value(text, "DTEND")[:6] > start[:6]:
        return True
    if rule == "FREQ=YEARLY" and first[:4] == last[:4]:
        return first[4:6] <= start[4:6] <= last[4:6]
    until = re.search(r"UNTIL=(\d{6})", rule)
    return not until or until[1] >= first[:6]
