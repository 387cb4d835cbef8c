"""The assistant's look-ups among 10,000 contacts, events and notes, against a step in which the model writes.

python bench/lookups.py
"""

import json
import statistics
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from faker import Faker

from dtdr.assistant.samples import write_samples
from dtdr.assistant.session import Assistant

COUNT = 10_000
REQUESTS = [
    "What is Priya Raman's email?",
    "What's on my calendar tomorrow?",
    "When is the dentist?",
    "Read my trip ideas note",
    "Search my notes for boiler",
]


def fill(data: Path) -> None:
    Faker.seed(0)
    fake, cards, events = Faker(), [], []
    for number in range(COUNT):
        cards.append(f"BEGIN:VCARD\nVERSION:3.0\nFN:{fake.name()}\nEMAIL:{fake.email()}\nEND:VCARD\n")
        day = f"{date.today() + timedelta(number // 4 - 2000):%Y%m%d}"
        times = f"DTSTART:{day}T100000Z\nDTEND:{day}T110000Z"
        events.append(f"BEGIN:VEVENT\nUID:{number}\nSUMMARY:{fake.bs()}\n{times}\nEND:VEVENT\n")
        (data / "notes" / f"{fake.word()} {number}.md").write_text(fake.text(400))
    (data / "contacts" / "many.vcf").write_text("".join(cards))
    (data / "calendar" / "many.ics").write_text(
        f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_samples(Path(scratch) / "data", date.today())
        fill(Path(scratch) / "data")
        options = {"folder": Path(scratch), "model": "smollm2-360m", "select": "model"}
        with closing(Assistant(lambda _: False, **options)) as assistant:
            steps = {request: [] for request in REQUESTS}
            for request in REQUESTS * 3:
                steps[request].append(assistant.run(request).steps[0])
    for request, taken in steps.items():
        look_up_ms = statistics.median(step.tool_ms for step in taken)
        model_ms = statistics.median(step.total_ms - step.tool_ms for step in taken)
        print(
            json.dumps(
                {"request": request, "look_up_ms": round(look_up_ms), "model_step_ms": round(model_ms)}
            )
        )


if __name__ == "__main__":
    main()
