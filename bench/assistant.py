"""The assistant on freely written requests: each must leave exactly the right files and reply.

    python bench/assistant.py bench/requests/held-out.txt

Each request gets fresh sample files, at 09:00 on Wednesday 10 March 2027, with every change approved.
A line is `request => expectation ;; ...`. One that starts with `says` is text that the reply must hold.
Each other is a pattern for one changed record, as `records` spells it, and nothing else may change.
"""

import argparse
import email
import email.policy
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import closing
from datetime import date, datetime
from fnmatch import fnmatchcase
from itertools import permutations
from pathlib import Path

import icalendar
import vobject

from dtdr.assistant.samples import write_samples
from dtdr.assistant.session import Assistant
from dtdr.tools.references import call_text

NOW = datetime(2027, 3, 10, 9).astimezone()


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
            found[f"{path} {card.fn.value}"] = f"contact {card.fn.value}: {' '.join(reach)}"
    for path in data.glob("calendar/*"):
        calendar = icalendar.Calendar.from_ical(path.read_bytes())
        for event in calendar.events:
            text = f"event {event['SUMMARY']} @ {_moment(event.start)}"
            text += f" at {event['LOCATION']}" if "LOCATION" in event else ""
            text += f" with {','.join(sorted(a.email for a in event.attendees))}" if event.attendees else ""
            text += " repeats" * ("RRULE" in event) + " except" * ("EXDATE" in event)
            found[f"{event['UID']} {'RECURRENCE-ID' in event}"] = text
        for todo in calendar.todos:
            due = f" @ {_moment(todo.DUE)}" if todo.DUE else ""
            found[todo["UID"]] = f"todo {todo['SUMMARY']}{due}{' done' * ('COMPLETED' in todo)}"
    return found


def _moment(moment: date) -> str:
    return f"{moment.astimezone():%m-%d %H:%M}" if isinstance(moment, datetime) else f"{moment:%m-%d}"


def changes(before: dict[str, str], after: dict[str, str]) -> list[str]:
    gone = [f"gone {text}" for key, text in before.items() if key not in after]
    return gone + [text for key, text in after.items() if before.get(key) != text]


def is_right(expected: list[str], changed: list[str], reply: str) -> bool:
    said = [each.removeprefix("says ").lower() for each in expected if each.startswith("says ")]
    patterns = [each.lower() for each in expected if not each.startswith("says ")]
    return (
        all(text in reply.lower() for text in said)
        and len(patterns) == len(changed)
        and any(all(map(fnmatchcase, order, patterns)) for order in permutations(map(str.lower, changed)))
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("requests", type=Path)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--bundle", type=Path)
    options = parser.parse_args()
    results, times_ms, section = defaultdict(list), [], ""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = {"bundle": options.bundle, "model": options.model, "clock": lambda: NOW}
        with closing(Assistant(lambda _: True, folder=folder, **settings)) as assistant:
            for line in filter(None, options.requests.read_text(encoding="utf-8").splitlines()):
                if line.startswith("#"):
                    section = line.lstrip("# ")
                    continue
                shutil.rmtree(folder)
                write_samples(folder / "data", NOW.date())
                assistant.start_over()
                request, _, expected = map(str.strip, line.partition("=>"))
                before, outcome = records(folder / "data"), assistant.run(request)
                changed = changes(before, records(folder / "data"))
                right = is_right([each for each in expected.split(" ;; ") if each], changed, outcome.reply)
                results[section].append(right)
                times_ms.append(sum(step.total_ms for step in outcome.steps))
                if not right:
                    print(
                        f"WRONG {request}\n  {list(map(call_text, outcome.calls))}\n  {changed} {outcome.reply!r}"
                    )
    summary = {name: f"{sum(rights)} of {len(rights)}" for name, rights in results.items()}
    print(json.dumps({**summary, "median_ms": round(sorted(times_ms)[len(times_ms) // 2])}))


if __name__ == "__main__":
    main()
