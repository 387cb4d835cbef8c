"""Events, in iCalendar files."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from itertools import islice

from dtdr.assistant.matching import best_matches
from dtdr.assistant.storage import alarms, entries, records
from dtdr.assistant.storage.entries import DAY, REPEATING, Notation, Occurrence, Series, revised, title_of
from dtdr.assistant.storage.event import Event, event_of, new_span, occurrence_line, original_start
from dtdr.assistant.storage.event_edits import SeriesMove, Span, with_guests, with_rule, with_span
from dtdr.assistant.storage.folders import Person
from dtdr.assistant.storage.records import Record
from dtdr.assistant.storage.workspace import Workspace
from dtdr.errors import DtdrError

MAX_MATCHES = 30
MAX_EVERY = 500
_TEN_YEARS = 3650 * DAY
_NOT_COPIED = (*REPEATING, "RECURRENCE-ID", "SEQUENCE", "CREATED", "LAST-MODIFIED", "X-MOZ-LASTACK")


class Calendar:
    def __init__(self, workspace: Workspace, now: datetime) -> None:
        self._workspace, self._now = workspace, now

    @property
    def _records(self) -> list[Record]:
        return records.scan(self._workspace, self._workspace.folders.calendar, ".ics", "VEVENT")

    def between(self, start: datetime, end: datetime) -> list[Event]:
        first, last = f"{start - 2 * DAY:%Y%m%d}", f"{end + 2 * DAY:%Y%m%d}"
        near = [record for record in self._records if entries.may_fall(record.text, first, last)]
        return self._events(near, lambda series: series.between(start, end))

    def find(self, phrase: str, past: bool = False, every: bool = False) -> list[Event]:
        """The next occurrence of each event that `phrase` fits best or, with `every`, at all.

        With `past`, the last occurrence before today.
        """
        today = datetime.combine(self._now, time(), self._now.tzinfo)
        pool = best_matches(phrase, self._records, title_of, _about, sift=_unfolded, ties=False)
        if not past:
            pool = [each for each in pool if entries.may_fall(each.text, f"{today - DAY:%Y%m%d}", "99999999")]
        pool = pool if every else best_matches(phrase, pool, title_of, _about, sift=_unfolded)
        pool = sorted(pool, key=lambda record: records.value(record.text, "DTSTART"), reverse=past)
        pool = pool[: MAX_EVERY if every else MAX_MATCHES]

        def occurrence(series: Series) -> list[Occurrence]:
            # One occurrence may have been given a title of its own.
            if past:
                return [each for each in series.between(today - _TEN_YEARS, today) if each.record in pool][
                    -1:
                ]
            may_never_fit = series.master is not None and series.master not in pool
            coming = series.between(today, today + _TEN_YEARS) if may_never_fit else series.after(today)
            over_today = []
            for each in (each for each in coming if each.record in pool):
                if series.local(each.part.end) > self._now:
                    return [each]
                over_today.append(each)
            return over_today[:1]

        chosen = {member: None for record in pool for member in entries.members_of(self._records, record)}
        return self._events(chosen, occurrence)[:: -1 if past else 1]

    def titles(self) -> list[str]:
        """Of the events that may be still to come, each once."""
        first = f"{self._now - DAY:%Y%m%d}"
        coming = (record for record in self._records if entries.may_fall(record.text, first, "99999999"))
        return list(dict.fromkeys(filter(None, map(title_of, coming))))

    def again(self, event: Event) -> Event | None:
        """The same occurrence as it is now, or None if it is gone."""
        members = entries.with_uid(self._records, event.uid, event.record.path)
        if event.record in members and not event.repeats or not event.uid:
            return event if event.record in self._records else None

        def near(series: Series) -> list[Occurrence]:
            starts = [
                series.local(series.part(each).start) for each in series.members if each != series.master
            ]
            days = [event.original, *starts]
            return [each for day in days for each in series.between(day - DAY, day + DAY)]

        found = self._events(members, near)
        same = [each for each in found if each.original == event.original]
        # Its series may have moved to another hour, or it may be no series.
        return next(
            iter(
                same
                or [
                    each
                    for each in found
                    if not each.repeats or each.original.date() == event.original.date()
                ]
            ),
            None,
        )

    def add(
        self,
        title: str,
        start: date,
        end: date,
        *,
        location: str = "",
        guests: Sequence[Person] = (),
        rule: str = "",
    ) -> Event:
        """All-day events take dates, and end on the day after their last. A series begins on its rule's first day."""
        text = self._with_details("BEGIN:VEVENT\r\nEND:VEVENT", title, location, guests)
        span, notation = Span.checked(start, end), Notation.own(self._now, repeats=bool(rule))
        return self._create(
            with_rule(text, rule, span, notation) if rule else with_span(text, span, notation), span
        )

    def copy(self, event: Event, start: date, end: date) -> Event:
        span = Span.checked(start, end)
        text = alarms.copied(records.with_lines(event.record.text, [], _NOT_COPIED))
        text = alarms.moved(text, self.local(start) - event.start)
        text = with_guests(text, event.guests, self._workspace.folders.me)
        return self._create(with_span(text, span, Notation.own(self._now, repeats=False)), span)

    def change(
        self,
        event: Event,
        *,
        whole_series: bool,
        title: str | None = None,
        location: str | None = None,
        start: date | None = None,
        end: date | None = None,
        guests: Sequence[Person] | None = None,
        rule: str | None = None,
    ) -> Event:
        """None keeps, and "" or [] clears. A `start` alone keeps the length. Returns the changed occurrence.

        A `rule` is always for the whole series, and clearing it leaves this occurrence only.
        """
        event, series = self._current(event)
        span = new_span(event, start, end)
        one_of_many = series.master is not None and not whole_series and rule is None
        members = [event.record] if one_of_many or rule == "" or not series.master else series.members
        texts = {
            each: self._with_details(entries.identified(each.text), title, location, guests)
            for each in members
        }
        if one_of_many:
            return self._change_occurrence(event, series, texts[event.record], span)
        if series.master and rule != "":
            return self._change_series(event, series, texts, span, rule)
        notation = series.notation(event.record, repeats=bool(rule))
        text = alarms.moved(texts[event.record], self.local(span.start) - event.start)
        if series.master:
            text = records.with_lines(text, [], (*REPEATING, "RECURRENCE-ID"))
            for record in set(series.members) - {event.record}:
                records.swap(self._workspace, record, [])
        if rule:
            text = with_rule(text, rule, span, notation)
        elif series.master or span != event.span:
            text = with_span(text, span, notation)
        entries.save(self._workspace, event.record, [revised(text, self._now)], self._now)
        return self._first_from(Record(event.record.path, text), span)

    def cancel(self, event: Event, *, whole_series: bool) -> None:
        event, series = self._current(event)
        master = None if whole_series else series.master
        for record in series.members if whole_series else {event.record} - {master}:
            records.swap(self._workspace, record, [])
        if master:
            text = records.with_lines(master.text, [occurrence_line("EXDATE", event, series)])
            records.swap(self._workspace, master, [revised(text, self._now)])

    def local(self, moment: date) -> datetime:
        return entries.local_time(moment, self._now)

    def _change_occurrence(self, event: Event, series: Series, text: str, span: Span) -> Event:
        text = with_span(text, span, series.notation(event.record, repeats=False))
        text, kept = alarms.moved(text, self.local(span.start) - event.start), []
        if event.record == series.master:
            uid = records.own_lines(text, "UID")
            kept = [event.record.text if event.uid else records.with_lines(event.record.text, uid)]
            text = records.with_lines(text, [occurrence_line("RECURRENCE-ID", event, series)], REPEATING)
        text = revised(text, self._now)
        records.swap(self._workspace, event.record, [*kept, text])
        return self._first_from(Record(event.record.path, text), span, event.original)

    def _change_series(
        self, event: Event, series: Series, texts: dict[Record, str], span: Span, rule: str | None
    ) -> Event:
        master = series.master
        assert master
        old = original_start(event, series)
        new = span.start
        if new == event.span.start:
            new = old
        elif isinstance(new, datetime) and self.local(new).date() == event.start.date():
            new = datetime.combine(event.original, self.local(new).timetz())  # only the hour is new
        is_same_kind = isinstance(old, datetime) == isinstance(new, datetime)
        length = None if is_same_kind and span.length == event.span.length else span.length
        move = SeriesMove(series, old, new, length)
        if span != event.span:
            texts = {record: move.rewrite(record, text) for record, text in texts.items()}
            if event.record != master:
                notation = series.notation(event.record, repeats=False)
                texts[event.record] = with_span(texts[event.record], span, notation)
        if rule:
            texts[master] = with_rule(texts[master], rule, move.span(master), move.notation)
        entries.save(self._workspace, master, [revised(texts[master], self._now)], self._now)
        for record in texts.keys() - {master}:
            is_left_out = rule and not move.has_occurrence(rule, record)
            records.swap(self._workspace, record, [] if is_left_out else [revised(texts[record], self._now)])
        return self._first_from(Record(master.path, texts[master]), span)

    def _with_details(
        self, text: str, title: str | None, location: str | None, guests: Sequence[Person] | None
    ) -> str:
        text = entries.with_text(entries.with_text(text, "SUMMARY", title), "LOCATION", location)
        if location is not None:  # Phones would show the old place on a map.
            text = records.with_lines(text, [], ["GEO", "X-APPLE-STRUCTURED-LOCATION"])
        return with_guests(text, guests, self._workspace.folders.me)

    def _create(self, text: str, span: Span) -> Event:
        folder = records.collection(
            self._workspace, "events", self._workspace.folders.calendar, self._records
        )
        record = entries.create(self._workspace, folder, text, self._now)
        return self._events([record], lambda series: islice(series.after(self.local(span.start)), 1))[0]

    def _current(self, event: Event) -> tuple[Event, Series]:
        """An earlier change of this request may have rewritten the event's series."""
        if (current := self.again(event)) is None:
            raise DtdrError(f'"{event.title}" is no longer in your calendar.')
        return current, Series(entries.members_of(self._records, current.record), self._now)

    def _first_from(self, written: Record, span: Span, original: datetime | None = None) -> Event:
        """The occurrence at `span` or, if a new rule has none there, the next or else the last."""
        start = self.local(span.start)

        def nearest(series: Series) -> list[Occurrence]:
            coming = [
                each for each in islice(series.after(start), 40) if series.local(each.part.start) >= start
            ]
            return coming or series.between(start - _TEN_YEARS, start)[-1:]

        found = self._events(entries.with_uid(self._records, entries.uid_of(written), written.path), nearest)
        if not found:
            raise DtdrError("That would leave the event with no date.")
        return next((each for each in found if each.original == original), found[0])

    def _events(self, chosen: Iterable[Record], ask: Callable[[Series], Iterable[Occurrence]]) -> list[Event]:
        def events(series: Series) -> list[Event]:
            return [event_of(series, occurrence) for occurrence in ask(series)]

        found = entries.read(self._workspace, chosen, self._now, events)
        return sorted(found, key=lambda event: (event.start, event.title))


def _unfolded(record: Record) -> str:
    return records.unfold(record.text)


def _about(record: Record) -> str:
    return " ".join(re.findall(r"(?i)\n(?:LOCATION|ATTENDEE|ORGANIZER)([^\r\n]*)", _unfolded(record)))
