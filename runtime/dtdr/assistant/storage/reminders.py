"""Reminders, as VTODO records in the calendar's files."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import icalendar
from dateutil.rrule import rrulestr

from dtdr.assistant.matching import best_matches
from dtdr.assistant.storage import records
from dtdr.assistant.storage.calendar import PARSE_ERRORS, add_component, local_time, parse, revised
from dtdr.assistant.storage.records import Record
from dtdr.assistant.storage.workspace import Workspace

MAX_LISTED = 200


@dataclass(frozen=True)
class Reminder:
    text: str
    due: datetime | None
    has_clock: bool
    record: Record


class Reminders:
    def __init__(self, workspace: Workspace, now: datetime) -> None:
        self._workspace, self._now = workspace, now

    def due_between(self, start: datetime | None, end: datetime | None) -> list[Reminder]:
        """Open reminders, soonest first. With an `end`, those without a due time are left out."""
        chosen = sorted(self._open(), key=lambda record: records.value(record.text, "DUE") or "9")
        if end is None:
            return self._parse(chosen[:MAX_LISTED])
        first, last = f"{start - timedelta(2):%Y%m%d}" if start else "0", f"{end + timedelta(2):%Y%m%d}"
        near = self._parse([each for each in chosen if first <= records.value(each.text, "DUE") <= last])
        return [each for each in near if each.due and (start or each.due) <= each.due < end][:MAX_LISTED]

    def find(self, phrase: str) -> list[Reminder]:
        def title(record: Record) -> str:
            return records.value(records.unfold(record.text), "SUMMARY")

        return self._parse(best_matches(phrase, self._open(), title)[:MAX_LISTED])

    def add(self, text: str, due: date | None, rule: str) -> None:
        todo = icalendar.Todo()
        todo.add("SUMMARY", text)
        todo.add("STATUS", "NEEDS-ACTION")
        if due:
            todo.add("DUE", due.astimezone(UTC) if isinstance(due, datetime) and not rule else due)
        if due and rule:
            todo.add("DTSTART", due)
            todo.add("RRULE", icalendar.vRecur.from_ical(rule))
        add_component(self._workspace, todo, self._now)

    def complete(self, reminder: Reminder) -> datetime | None:
        """A repeating reminder stays open, and its next due time is returned."""
        text = reminder.record.text
        todo = icalendar.Todo.from_ical(records.trimmed(text))
        step = _until_next(todo)
        if step:
            names = tuple(name for name in ("DTSTART", "DUE") if name in todo)
            for name in names:
                todo[name].dt += step
            lines = [str(todo.content_line(name, todo[name])) for name in names]
        else:
            names = ("STATUS", "COMPLETED", "PERCENT-COMPLETE")
            stamp = f"{self._now.astimezone(UTC):%Y%m%dT%H%M%SZ}"
            lines = ["STATUS:COMPLETED", f"COMPLETED:{stamp}", "PERCENT-COMPLETE:100"]
        records.swap(self._workspace, reminder.record, [revised(text, lines, names, self._now)])
        return local_time(todo["DUE"].dt, self._now) if step else None

    def _open(self) -> list[Record]:
        return [
            record
            for record in records.scan(self._workspace, self._workspace.folders.calendar, ".ics", "VTODO")
            if records.value(record.text, "STATUS").upper() not in ("COMPLETED", "CANCELLED")
            and not records.value(record.text, "COMPLETED")
        ]

    def _parse(self, chosen: list[Record]) -> list[Reminder]:
        by_file = defaultdict(list)
        for record in chosen:
            by_file[record.path].append(record)
        found = []
        for path, members in by_file.items():
            try:
                todos = parse(self._workspace, members).todos
                found += [self._reminder(*pair) for pair in zip(todos, members, strict=True)]
            except PARSE_ERRORS as error:
                self._workspace.skip(path, f"a reminder can't be read ({str(error)[:80]})")
        return sorted(found, key=lambda each: (each.due is None, each.due or self._now, each.text))

    def _reminder(self, todo: icalendar.Todo, record: Record) -> Reminder:
        due = todo.DUE
        text = str(todo.get("SUMMARY") or "(no title)")
        return Reminder(text, due and local_time(due, self._now), isinstance(due, datetime), record)


def _until_next(todo: icalendar.Todo) -> timedelta | None:
    if "RRULE" not in todo or "DUE" not in todo or "COUNT" in todo["RRULE"]:
        return None
    due = todo["DUE"].dt
    start = due.replace(tzinfo=None) if isinstance(due, datetime) else datetime(due.year, due.month, due.day)
    following = rrulestr(todo["RRULE"].to_ical().decode(), dtstart=start, ignoretz=True).after(start)
    return following - start if following else None
