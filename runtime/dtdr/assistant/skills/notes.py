"""Writing, reading and searching notes."""

import re
from pathlib import Path
from typing import Annotated

from dtdr.assistant import accounting, wording
from dtdr.assistant.focus import Document
from dtdr.assistant.matching import fold, is_vague, key_words, unmatched, words
from dtdr.assistant.skills import targets
from dtdr.assistant.storage.documents import NOTE_SUFFIXES, find_notes, text_of, title_of
from dtdr.assistant.task import MAX_OPTIONS, Task
from dtdr.errors import DtdrError
from dtdr.files import plain_name
from dtdr.text.answers import yes_or_no
from dtdr.text.dates import find_times
from dtdr.text.schedules import is_only_time
from dtdr.text.wholes import list_topic

Title = Annotated[str, "The note's title"]

MAX_SHOWN_CHARACTERS = 4000
MAX_TITLE_BYTES = 200
LEAD_IN = "saying|that says|which says|with the text"
_NAMED = re.compile(
    r"(?i)\b(?:note|list) (?:called|named|titled) (.+?)(?= (?:with|that|saying|and)\b|[:,.?!]|$)"
)
TASK_LIST = re.compile(
    r"(?i)(?:my |the )?(?:whole |entire )?(?:to[ -]?dos?|tasks?|reminders?|(?:list of )?things to do)(?: list)?"
)


def create_note(task: Task, title: Title = "", text: Annotated[str, "What the note says"] = "") -> str:
    """Create a new note."""
    # In "a list of books to order", no part of the topic is an item.
    if (
        (topic := list_topic(task.request))
        and task.is_only_call
        and all(each in topic for each in (title, text))
    ):
        title, text = topic, ""
    elif not text:
        title = accounting.run_on(task, title)
    if not title and is_only_time(text, task.now) and find_times(text, task.now):  # When to make it.
        text = ""
    text = task.text(text, LEAD_IN)
    if not title and (named := _NAMED.search(task.request)):
        title = named[1]
    title = wording.tidy(title, task.request, "called|titled|named").removesuffix(".md")
    if not title and not text and "list" in words(task.request):
        title = task.ask("What should the list be called?")
    if not title:
        text = text or task.ask("What should the note say?")
    name = _file_name(title or wording.headline(text))
    taken = {
        fold(title_of(path)): path
        for path in task.workspace.paths(task.workspace.folders.notes, NOTE_SUFFIXES)
    }
    if not title:
        names = (f"{name} {number}" if number > 1 else name for number in range(1, len(taken) + 2))
        name = next(each for each in names if fold(each) not in taken)
    while fold(name) in taken:
        answer = task.ask(
            f'A note called "{name}" already exists. Should I add to it? Or give another title.'
        )
        if yes_or_no(answer):
            return append(task, taken[fold(name)], text)
        name = _file_name(answer)
    content = f"{text}\n" if text else ""
    task.speak_of(Document(task.workspace.create(task.folders.notes, f"{name}.md", content.encode())))
    details = f'the note "{name}"' + (f": {_preview(text)}" if text else ", empty.")
    return task.changed("Create", "Created", details, task.seal("text", text))


def delete(task: Task, path: str) -> str:
    if not is_note(task, path):
        raise DtdrError("I don't delete files, so nothing was changed.")
    lines = wording.count(len(text_of(task.workspace, path).splitlines()), "line")
    task.confirm(f'Should I delete the whole note "{title_of(path)}", with its {lines}?')
    task.workspace.remove(path)
    task.speak_of()
    return task.changed("Delete", "Deleted", f'the note "{title_of(path)}".')


def rename(task: Task, path: str, title: str) -> str:
    if not is_note(task, path):
        raise DtdrError("I don't rename files, so nothing was changed.")
    name, content = _file_name(title), task.workspace.read_bytes(path)
    if any(
        fold(title_of(each)) == fold(name) for each in task.workspace.paths(task.folders.notes, NOTE_SUFFIXES)
    ):
        raise DtdrError(f'A note called "{name}" already exists, so nothing was changed.')
    task.speak_of(Document(task.workspace.create(Path(path).parent, name + Path(path).suffix, content)))
    task.workspace.remove(path)
    return task.changed("Rename", "Renamed", f'the note "{title_of(path)}" to "{name}".')


def search_notes(task: Task, query: Annotated[str, "Words to look for; none lists every note"] = "") -> str:
    """Search the notes by content, or list them."""
    query = wording.tidy(query, task.request, "about|for|mentioning")
    if not query:
        titles = [
            title_of(path) for path in task.workspace.paths(task.workspace.folders.notes, NOTE_SUFFIXES)
        ]
        listing = wording.bullets(titles)
        return task.tell(
            f"Your notes:\n{listing}" if titles else "You have no notes.", task.seal("notes", listing)
        )
    found = saying(task, query, partly=True) or saying(task, query, folder=task.folders.files)
    if not found:
        raise DtdrError(f'I couldn\'t find "{query}" in your notes.')
    task.speak_of(*map(Document, found[:10]))
    lines = [f"{title_of(path)}: {_excerpt(task, path, query)}" for path in found[:10]]
    listing = wording.bullets(lines + found[10:], 10)
    heading = f'Found "{query}" in {wording.count(len(found), "note")}'
    return task.tell(f"{heading}:\n{listing}", task.seal("notes", listing))


def show(task: Task, path: str) -> str:
    text = text_of(task.workspace, path)
    task.speak_of(Document(path))
    name = title_of(path) if is_note(task, path) else Path(path).name
    shown = f"{name}:\n{wording.shortened(text, MAX_SHOWN_CHARACTERS)}" if text else f"{name} is empty."
    return task.tell(shown, task.seal("text", text))


def is_note(task: Task, path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES) and Path(path).is_relative_to(task.workspace.folders.notes)


def note_called(task: Task, title: str) -> str:
    """Asks where that isn't clear."""
    while not (found := notes_called(task, title)):
        task.has_missed = not is_vague(title)
        missing = f'I couldn\'t find a note called "{title}". ' * task.has_missed
        title = task.ask(
            f"{missing}Which note do you mean?{on_offer(task)}", lambda text: is_title(task, text)
        )
    return task.choose("Which note do you mean?", found, title_of)


def on_offer(task: Task) -> str:
    """A sentence that names the notes, if they are few."""
    titles = [title_of(path) for path in task.workspace.paths(task.folders.notes, NOTE_SUFFIXES)]
    return f" You have {wording.joined(titles)}." if 0 < len(titles) <= MAX_OPTIONS else ""


def is_title(task: Task, text: str) -> bool:
    """Whether `text` names a note, and says nothing more."""
    return any(
        not unmatched(text, title_of(path)) for path in find_notes(task.workspace, text)
    ) and not is_vague(text)


def notes_called(task: Task, title: str) -> list[str]:
    if (pointed := targets.spoken_of(task, title or "the note", Document)) is not None:
        return [each.path for each in pointed if isinstance(each, Document) and is_note(task, each.path)]
    if is_vague(title):
        return []
    found = find_notes(task.workspace, title)
    # The request may spell out more of a title than the argument caught.
    return [path for path in found if fold(title_of(path)) in fold(task.request)] or found


def saying(task: Task, query: str, *, partly: bool = False, folder: Path | None = None) -> list[str]:
    """The notes that hold every word of `query` or, if none does and `partly` allows, most of them."""
    wanted = key_words(query)
    patterns = [re.compile(rf"\b{re.escape(word)}" if word.isascii() else re.escape(word)) for word in wanted]
    hits = {}
    for path, text in task.workspace.texts(folder or task.folders.notes, NOTE_SUFFIXES):
        plain = fold(f"{title_of(path)}\n{text}").replace("wi-fi", "wifi wi-fi")
        hits[path] = sum(
            word in plain and bool(each.search(plain)) for word, each in zip(wanted, patterns, strict=True)
        )
    best = max(hits.values(), default=0)
    enough = best and best >= (len(wanted) / 2 if partly else len(wanted))
    return [path for path, number in hits.items() if number == best] if enough else []


def _excerpt(task: Task, path: str, query: str) -> str:
    text = text_of(task.workspace, path)
    lines = [line.strip(" -*#\t") for line in text.splitlines() if line.strip()]
    matching = [line for line in lines if any(word in fold(line) for word in key_words(query))]
    return wording.shortened(" / ".join(lines if len(text) < 200 or not matching else matching[:3]), 400)


def append(task: Task, path: str, text: str) -> str:
    text = text or task.ask(f'What should I add to "{title_of(path)}"?')

    def extend(old: str) -> str:
        newline = "\r\n" if "\r\n" in old else "\n"
        bullet = re.match(r"[-*+•] (\[.\] )?", old.rstrip().rpartition("\n")[2])
        mark = bullet[0][:2] + ("[ ] " if bullet[1] else "") if bullet and not text.startswith("- ") else ""
        gap = newline if old.strip("\ufeff") and not old.endswith("\n") else ""
        return old + gap + mark + text.replace("\n", newline) + newline

    task.workspace.change(path, extend)
    task.speak_of(Document(path))
    whole = task.seal("text", text_of(task.workspace, path))
    return task.changed("Add", "Added", f'to the note "{title_of(path)}": {_preview(text)}', whole)


def _preview(text: str) -> str:
    return ("\n" if "\n" in text else "") + wording.shortened(text, 600)


def _file_name(title: str) -> str:
    name = plain_name(title)
    if len(name.encode()) > MAX_TITLE_BYTES:
        raise DtdrError(f"That title is longer than the limit of {MAX_TITLE_BYTES} bytes.")
    return name or "Note"
