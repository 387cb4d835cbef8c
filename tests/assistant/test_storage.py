"""Other programs' exports, damaged files, links, and writers that clash or die."""

import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dtdr import DtdrError, NeedsInput
from dtdr.assistant.focus import Focus
from dtdr.assistant.skills import (
    agenda,
    drafts,
    edits,
    files,
    lists,
    notes,
    numbers,
    people,
    reading,
    reminders,
)
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.journal import Journal
from dtdr.assistant.task import Task

NOW = datetime(2027, 3, 10, 9, tzinfo=ZoneInfo("Europe/Lisbon"))
CARDS = """\
BEGIN:VCARD
VERSION:3.0
FN:José Núñez
N:Núñez;José;;;
item1.EMAIL;type=INTERNET;type=pref:jose@exam
 ple.org
item1.X-ABLabel:_$!<Other>!$_
PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ
END:VCARD
BEGIN:VCARD
VERSION:2.1
N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;Zo=C3=AB
FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Zo=C3=AB M=C3=BCller
TEL;CELL;VOICE:555 0105
X-MS-OL-DEFAULT-POSTAL-ADDRESS:0
END:VCARD
BEGIN:VCARD
VERSION:4.0
FN:Li Wei
TEL;VALUE=uri:tel:+1-555-0107
END:VCARD
"""
CALENDAR = """\
BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:standup
SUMMARY;LANGUAGE=en-us:Standup
DTSTART;TZID=Eastern Standard Time:20270301T090000
DTEND;TZID=Eastern Standard Time:20270301T091500
RRULE:FREQ=WEEKLY;BYDAY=MO,TH
EXDATE;TZID=Eastern Standard Time:20270318T090000
X-MICROSOFT-CDO-BUSYSTATUS:BUSY
END:VEVENT
BEGIN:VEVENT
UID:fair
SUMMARY:Book fair
DTSTART;VALUE=DATE:20270312
DTEND;VALUE=DATE:20270314
END:VEVENT
BEGIN:VEVENT
UID:dentist
SUMMARY:Dentist
DTSTART:20270311T100000Z
DURATION:PT30M
X-APPLE-TRAVEL-DURATION;VALUE=DURATION:PT15M
BEGIN:VALARM
TRIGGER:-PT10M
DURATION:PT5M
END:VALARM
END:VEVENT
BEGIN:VTODO
UID:bins
SUMMARY:Take out the bins
DUE:20270311T070000Z
END:VTODO
END:VCALENDAR
"""
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "trailing spaces": lambda text: text.replace("00\n", "00 \n").replace("Z\n", "Z \n"),
    "blank lines": lambda text: "\n" + text.replace("\nBEGIN", "\n\nBEGIN"),
    "lower case": lambda text: (
        text.replace("BEGIN:", "begin:").replace("END:V", "end:V").replace("\nFN", "\nfn")
    ),
}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def folders(home):
    return Folders.under(home)


@pytest.fixture
def use(folders):
    def run(request, skill, *arguments, **named):
        task = Task(request, NOW, folders, Focus())
        skill(task, *arguments, **named)
        if task.workspace.has_changes:
            task.workspace.commit(request)
        return "\n".join([*(line.text for line in task.lines), *task.workspace.skipped.values()])

    return run


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_exports_read_alike_however_they_were_saved(use, folders, saved):
    put(folders.contacts / "All.VCF", saved(CARDS))
    put(folders.calendar / "all.ics", saved(CALENDAR))
    assert use("", people.find_email, "NUNEZ") == "José Núñez's email is jose@example.org."
    assert use("", people.find_phone, "zoe and li").count("555") == 2
    assert (
        use("from 11 March to 18 March", agenda.list_events, "from 11 March to 18 March").splitlines()[1:]
        == [
            "- Dentist, Thursday 11 March 2027 at 10:00 to 10:30",
            "- Standup, Thursday 11 March 2027 at 14:00 to 14:15",
            "- Book fair, Friday 12 March 2027 to Saturday 13 March 2027",
            "- Standup, Monday 15 March 2027 at 13:00 to 13:15",  # New York's clocks have changed, and Lisbon's not
        ]
    )
    assert "Take out the bins" in use("", reminders.list_reminders)


def test_an_edit_keeps_every_other_line_and_undo_restores_every_byte(use, folders):
    path = put(folders.calendar / "all.ics", SAVED["windows"](CALENDAR))
    before = path.read_bytes()
    use("Move the dentist to 4", edits.move_event, "dentist", "4")
    lost = set(before.splitlines()) - set(path.read_bytes().splitlines())
    assert lost == {b"DTSTART:20270311T100000Z", b"DURATION:PT30M"}
    assert "11 March 2027 at 16:00 to 16:30" in use("", agenda.find_event, "dentist")
    Journal(folders.state).undo()
    assert path.read_bytes() == before


def test_one_occurrence_moves_or_goes_and_the_series_stays(use, folders):
    put(folders.calendar / "all.ics", CALENDAR)
    use("Cancel tomorrow's standup", edits.cancel_event, "tomorrow's standup")
    use("Move Monday's standup to 5pm", edits.move_event, "Monday's standup", "5pm")
    listed = use("the next 12 days", agenda.list_events, "the next 12 days").splitlines()
    assert [line.split(", ")[1][:29] for line in listed if "Standup" in line] == [
        "Monday 15 March 2027 at 17:00",
        "Monday 22 March 2027 at 13:00",
    ]


def test_a_plural_finds_every_yearly_event_the_nearest_first(use, folders):
    days = {"My birthday": "19900611", "Maria's birthday": "19850419", "Susan's birthday": "20010401"}
    events = (
        f"BEGIN:VEVENT\nUID:{day}\nSUMMARY:{title}\nDTSTART;VALUE=DATE:{day}\nRRULE:FREQ=YEARLY\nEND:VEVENT\n"
        for title, day in days.items()
    )
    put(folders.calendar / "days.ics", f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n")
    lines = use("have I any birthdays coming", agenda.find_event, "birthdays").splitlines()
    assert [line.partition(",")[0] for line in lines] == [f"- {title}" for title in reversed(days)]


def test_undo_spares_later_work(use, folders):
    use("", notes.create_note, "Plan", "one")
    put(folders.notes / "Plan.md", "mine")
    with pytest.raises(DtdrError, match="has changed since"):
        Journal(folders.state).undo()
    assert (folders.notes / "Plan.md").read_text() == "mine"


@pytest.mark.parametrize("text", [CARDS[:60], ""], ids=["cut", "empty"])
def test_a_damaged_file_is_named_skipped_and_left(use, folders, text):
    put(folders.contacts / "good.vcf", CARDS)
    damaged = put(folders.contacts / "cut.vcf", text)
    reply = use("", people.find_phone, "Li")
    assert "555-0107" in reply and "cut.vcf is damaged" in reply
    assert damaged.read_bytes() == text.encode()


def test_nothing_outside_the_folders_is_read_or_written(use, folders, tmp_path):
    secret = put(tmp_path / "secret.md", "hidden")
    for folder in (folders.files, folders.notes):
        put(folder / "plain.md", "shown")
        (folder / "secret.md").symlink_to(secret)
        (folder / "away").symlink_to(tmp_path)
    for name in ("secret.md", "away/secret.md", "../secret.md", str(secret)):
        with pytest.raises((DtdrError, NeedsInput)):
            use(f"Read {name}", reading.read_file, name)
    with pytest.raises(DtdrError):
        use("", notes.create_note, "secret", "overwritten")
    use("", notes.create_note, "../../up", "text")
    assert secret.read_text() == "hidden" and (folders.notes / "up.md").exists()


def test_folders_can_point_at_existing_ones(home, tmp_path):
    put(home / "assistant.toml", f"\ufeff[folders]\r\nnotes = '{tmp_path}'\r\n")
    assert Folders.under(home).notes == tmp_path


def test_a_subject_stays_one_header(use, folders):
    use("", drafts.draft_email, "a@example.org", "Hi\r\nBcc: b@example.org", "Text")
    assert "\nBcc" not in next(folders.outbox.iterdir()).read_text()


def test_a_question_is_answered_from_a_pdf(use, folders):
    from matplotlib.figure import Figure

    figure = Figure()
    lines = [
        "The deposit is 900 euros.",
        *["Keep the stairs tidy at all times."] * 8,
        "Parking costs 40 euros.",
    ]
    figure.text(0, 0, "\n".join(lines))
    folders.files.mkdir(parents=True)
    figure.savefig(folders.files / "Lease.pdf")
    reply = use("What does parking cost in the lease?", files.answer_from_file, "lease", "parking cost")
    assert "40 euros" in reply and "900" not in reply


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.1 + 0.2", "0.3"), ("15% of 80", "12"), ("two hundred and five minus 6", "199"), ("2^10", "1024")],
)
def test_arithmetic(use, text, value):
    assert use(text, numbers.calculate, text).endswith(f"= {value}")


@pytest.mark.parametrize("text", ["1/0", "9**9**9**9", "__import__('os').getpid() + 1"])
def test_what_is_not_arithmetic_is_refused(use, text):
    with pytest.raises(DtdrError):
        use(text, numbers.calculate, text)


APPENDER = """
import os, sys
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.workspace import Workspace
from dtdr.paths import home

name, count, last_sync = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
syncs = iter(range(1, 10**6))
os.fsync = lambda _: next(syncs) == last_sync and os._exit(9)
for number in range(count):
    workspace = Workspace(Folders.under(home()))
    workspace.change(str(workspace.folders.notes / "Log.md"), lambda text: f"{text}{name}{number}\\n")
    workspace.commit("append")
"""


def test_two_writers_lose_nothing(folders):
    log = put(folders.notes / "Log.md", "")
    writers = [subprocess.Popen([sys.executable, "-c", APPENDER, name, "30", "0"]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert sorted(log.read_text().split()) == sorted(f"{name}{n}" for name in "ab" for n in range(30))


@pytest.mark.parametrize("last_sync", ["3", "4"], ids=["saving the undo entry", "saving the note"])
def test_dying_during_a_write_loses_nothing(use, folders, last_sync):
    log = put(folders.notes / "Log.md", "first\n")
    assert subprocess.run([sys.executable, "-c", APPENDER, "a", "2", last_sync]).returncode == 9
    use("", lists.append_note, "Log", "last")
    assert log.read_text() == "first\na0\nlast\n"
