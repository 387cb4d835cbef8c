"""Runs one line of bench/requests, and says whether it left the right files and reply.

A line is `request >> next request => expectation ;; ...`. An expectation that starts with `says` is text that
the last reply must hold. Each other is a pattern for one changed record, as `records` spells it, and nothing
else may change. ` || ` parts outcomes that are each right.
"""

import email
import email.policy
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import islice, permutations
from pathlib import Path

import icalendar
import recurring_ical_events
import vobject

import busy_home
from dtdr.assistant.samples import write_samples
from dtdr.assistant.session import Assistant
from dtdr.planning.trace import Outcome
from dtdr.tools.references import call_text

NOW = datetime(2027, 3, 10, 9).astimezone()


@dataclass
class Result:
    is_right: bool
    outcomes: list[Outcome]
    changed: list[str]

    def __str__(self) -> str:
        turns = [f"  {list(map(call_text, each.calls))} {each.reply[:200]!r}" for each in self.outcomes]
        return "\n".join([*turns, f"  {self.changed}"])


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each case, after the heading of its section."""
    section = ""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            section = line.lstrip("# ")
        else:
            yield section, line


def reset(assistant: Assistant, is_busy: bool) -> Path:
    """A new conversation, on fresh sample files. Returns their folder."""
    data = assistant.folders.notes.parent
    shutil.rmtree(data.parent)
    write_samples(data, NOW.date())
    if is_busy:
        busy_home.add_to(data, NOW.date())
    assistant.start_over()
    return data


def run_line(assistant: Assistant, line: str, is_busy: bool) -> Result:
    data = reset(assistant, is_busy)
    requests, _, expected = map(str.strip, line.partition("=>"))
    before = records(data)
    outcomes = [assistant.run(request) for request in requests.split(" >> ")]
    changed = changes(before, records(data))
    return Result(is_right(expected, changed, outcomes[-1].reply), outcomes, changed)


def records(data: Path) -> dict[str, str]:
    """Everything in the folders, read by the formats' own libraries."""
    found = {}
    for path in data.glob("notes/*"):
        found[str(path)] = f"note {path.stem}: {' / '.join(path.read_text().splitlines())}"
    for path in data.glob("outbox/*"):
        mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        heads = [
            f" {name} {','.join(sorted(box.addr_spec for box in mail[name].addresses))}"
            for name in ("to", "cc")
            if mail[name]
        ]
        heads += [f" att {part.get_filename()}" for part in mail.iter_attachments()]
        body = " / ".join(mail.get_body().get_content().splitlines())
        found[str(path)] = f"draft{''.join(heads)}: {mail['subject']} | {body}"
    for path in data.glob("contacts/*"):
        for card in vobject.readComponents(path.read_text()):
            reach = [line.value for key in ("tel", "email") for line in card.contents.get(key, [])]
            reach += [" ".join(str(line.value).split()) for line in card.contents.get("adr", [])]
            found[f"{path} {card.fn.value}"] = f"contact {card.fn.value}: {' '.join(reach)}"
    for path in data.glob("calendar/*"):
        calendar = icalendar.Calendar.from_ical(path.read_bytes())
        for event in calendar.events:
            text = f"event {event['SUMMARY']} @ {_moment(event.start)}"
            is_usual = event.end - event.start in (timedelta(hours=1), timedelta(days=1))
            text += "" if is_usual else f" to {_moment(event.end).split()[-1]}"
            text += f" at {event['LOCATION']}" if "LOCATION" in event else ""
            text += f" with {','.join(sorted(a.email for a in event.attendees))}" if event.attendees else ""
            text += _repeats(event) + " except" * ("EXDATE" in event)
            found[f"{event['UID']} {'RECURRENCE-ID' in event}"] = text
        for todo in calendar.todos:
            first = todo.start if "RRULE" in todo else todo.DUE
            due = f" @ {_moment(first)}" if first else ""
            kind = str(todo.get("X-DTDR-KIND", "todo")).lower()
            found[todo["UID"]] = (
                f"{kind} {todo['SUMMARY']}{due}{_repeats(todo)}{' done' * ('COMPLETED' in todo)}"
            )
    return found


def _repeats(entry: icalendar.Component) -> str:
    """Its second and third days, and how many times it happens if that is known."""
    if "RRULE" not in entry:
        return ""
    calendar = icalendar.Calendar()
    calendar.add_component(entry)
    times = list(islice(recurring_ical_events.of(calendar, components=[entry.name]).all(), 200))
    later = ",".join(f"{each.start:%m-%d}" for each in times[1:3])
    return f" repeats {later}" + (f" x{len(times)}" if len(times) < 200 else "")


def _moment(moment: date) -> str:
    return f"{moment.astimezone():%m-%d %H:%M}" if isinstance(moment, datetime) else f"{moment:%m-%d}"


def changes(before: dict[str, str], after: dict[str, str]) -> list[str]:
    gone = [f"gone {text}" for key, text in before.items() if key not in after]
    return gone + [text for key, text in after.items() if before.get(key) != text]


def is_right(expected: str, changed: list[str], reply: str) -> bool:
    ways = [[each.strip() for each in way.split(" ;; ") if each.strip()] for way in expected.split("||")]
    return any(_is_met(way, changed, reply) for way in ways)


def _is_met(expected: list[str], changed: list[str], reply: str) -> bool:
    said = [each.removeprefix("says ").lower() for each in expected if each.startswith("says ")]
    patterns = [each.lower() for each in expected if not each.startswith("says ")]
    return (
        all(text in reply.lower() for text in said)
        and len(patterns) == len(changed)
        and any(all(map(fnmatchcase, order, patterns)) for order in permutations(map(str.lower, changed)))
    )
