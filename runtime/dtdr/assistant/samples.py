"""A made-up person's files, for the demo."""

from datetime import date, timedelta
from pathlib import Path

from dtdr.files import write_atomically

_PEOPLE = [
    ("Ana Silva", "ana.silva@example.org", "+1 202 555 0101"),
    ("Ben Okafor", "ben@example.com", "+1 202 555 0102"),
    ("Sam Lee", "sam.lee@example.com", "+1 202 555 0103"),
    ("Sam Patel", "sam.patel@example.net", "+1 202 555 0104"),
    ("Zoë Müller", "zoe@example.org", "+1 202 555 0105"),
    ("Priya Raman", "priya@example.net", "+1 202 555 0106"),
]
# Days from today, the hour, the title and further lines.
_EVENTS = [
    (1, 10, "Dentist", ["LOCATION:Elm Street Clinic"]),
    (2, 14, "Budget review", ["LOCATION:Room 4"]),
    (3, 18, "Yoga", ["RRULE:FREQ=WEEKLY"]),
    (5, 12, "Lunch with Priya", []),
]
_REMINDERS = [(1, "Pay the electricity bill"), (4, "Renew passport")]
_TEXTS = {
    "notes/Shopping.md": "- lentils\n- oat milk\n- coffee\n",
    "notes/Trip ideas.md": "Lisbon in May.\nThe night train to Vienna.\n",
    "notes/House.md": "The wifi password is tulip-42.\nThe boiler was serviced in March.\n",
    "files/lease.txt": "The monthly rent is 1,150 euros. The deposit is 2,300 euros. "
    "The notice period is three months. Pets are not allowed.\n",
    "files/quarterly-report.txt": "Revenue rose to 84,000 euros. We hired two engineers.\n",
}


def write_samples(data: Path, today: date) -> None:
    cards = [
        f"BEGIN:VCARD\nVERSION:3.0\nFN:{name}\nN:{';'.join(name.split()[::-1])};;;\n"
        f"EMAIL:{email}\nTEL:{phone}\nEND:VCARD"
        for name, email, phone in _PEOPLE
    ]
    entries = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//dtdr//samples//EN"]
    for days, hour, title, more in _EVENTS:
        day = f"{today + timedelta(days):%Y%m%d}"
        times = [f"DTSTART:{day}T{hour}0000", f"DTEND:{day}T{hour + 1}0000"]
        entries += ["BEGIN:VEVENT", f"UID:event-{days}", f"SUMMARY:{title}", *times, *more, "END:VEVENT"]
    for days, title in _REMINDERS:
        due = f"DUE:{today + timedelta(days):%Y%m%d}T090000"
        entries += ["BEGIN:VTODO", f"UID:todo-{days}", f"SUMMARY:{title}", due, "END:VTODO"]
    for name, lines in (
        ("contacts/people.vcf", cards),
        ("calendar/personal.ics", [*entries, "END:VCALENDAR"]),
    ):
        write_atomically(data / name, "\n".join([*lines, ""]).replace("\n", "\r\n").encode())
    for name, text in _TEXTS.items():
        write_atomically(data / name, text.encode())
