"""Writing, reading and searching notes."""

import re
from pathlib import Path
from typing import Annotated

from dtdr.assistant import wording
from dtdr.assistant.matching import fold, key_words
from dtdr.assistant.skills import reminders
from dtdr.assistant.storage.documents import NOTE_SUFFIXES, find_files, find_notes, text_of, title_of
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError

Title = Annotated[str, "The note's title"]

MAX_SHOWN_CHARACTERS = 4000
MAX_TITLE_BYTES = 200
_LEAD_IN = "saying|that says|which says|with the text"
_NAMED = re.compile(
    r"(?i)\b(?:note|list) (?:called|named|titled) (.+?)(?= (?:with|that|saying|and)\b|[:,.?!]|$)"
)
_TWO_ADDITIONS = re.compile(
    r"(?i)\b(?:add|put) (.+?) (?:to|on) (.+?),? and (?!e?mail|send)(.+?) (?:to|on) (.+)"
)
_TASK_LIST = re.compile(r"(?i)(?:my |the )?(?:to[ -]?dos?|tasks?|reminders?)(?: list)?")


def create_note(task: Task, title: Title = "", text: Annotated[str, "What the note says"] = "") -> str:
    """Create a new note."""
    text = task.text(text, _LEAD_IN)
    if not title and (named := _NAMED.search(task.request)):
        title = named[1]
    title = wording.tidy(title, task.request, "called|titled|named").removesuffix(".md")
    if not title:
        text = text or task.ask("What should the note say?", open=True)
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
        if wording.is_yes(answer):
            return _append(task, taken[fold(name)], text)
        name = _file_name(answer)
    content = f"{text}\n" if text else ""
    task.focus["document"] = task.workspace.create(
        task.workspace.folders.notes, f"{name}.md", content.encode()
    )
    details = f'the note "{name}"' + (f": {_preview(text)}" if text else ", empty.")
    return task.changed("Create", "Created", details, task.seal("text", text))


def append_note(task: Task, title: Title = "", text: Annotated[str, "What to add"] = "") -> str:
    """Add text to the end of an existing note or list."""
    if both := _TWO_ADDITIONS.search(task.clause(text)):
        targets = [find_notes(task.workspace, both[2]), find_notes(task.workspace, both[4])]
        if all(len(paths) == 1 for paths in targets):
            # The planner may see one call here, or two.
            if both[0] not in task.served:
                task.served.add(both[0])
                _append(task, targets[0][0], task.text(both[1]))
                _append(task, targets[1][0], task.text(both[3]))
            return task.seal("text", text_of(task.workspace, targets[1][0]))
    title = wording.tidy(title, task.request) or ("it" if task.focus.get("document") else "")
    while not (found := _notes_called(task, title)):
        if _TASK_LIST.fullmatch(title):
            return reminders.create_reminder(task, text)
        if not title or wording.is_pronoun(title):
            title = task.ask("Which note should I add to?")
            continue
        answer = task.ask(f'I couldn\'t find a note called "{title}". Should I create it? Or name another.')
        if wording.is_yes(answer):
            return create_note(task, title, text)
        title = answer
    return _append(task, task.choose("Which note do you mean?", found, title_of), task.text(text, _LEAD_IN))


def read_note(task: Task, title: Title) -> str:
    """Read a note or list."""
    if _TASK_LIST.fullmatch(title) and not _notes_called(task, title):
        return reminders.list_reminders(task)
    while not (
        found := _notes_called(task, title) or find_files(task.workspace, title) or _saying(task, title)
    ):
        missing = "" if wording.is_pronoun(title) else f'I couldn\'t find a note called "{title}". '
        title = task.ask(f"{missing}Which note do you mean?")
    return show(task, task.choose("Which note do you mean?", found, title_of))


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
    found = _saying(task, query, partly=True)
    if not found:
        raise DtdrError(f'I couldn\'t find "{query}" in your notes.')
    task.focus["document"] = found[0] if len(found) == 1 else ""
    lines = [f"{title_of(path)}: {_excerpt(task, path, query)}" for path in found[:10]]
    listing = wording.bullets(lines + found[10:], 10)
    heading = f'Found "{query}" in {wording.count(len(found), "note")}'
    return task.tell(f"{heading}:\n{listing}", task.seal("notes", listing))


def show(task: Task, path: str) -> str:
    text = text_of(task.workspace, path)
    task.focus["document"] = path
    name = title_of(path) if is_note(task, path) else Path(path).name
    shown = f"{name}:\n{wording.shortened(text, MAX_SHOWN_CHARACTERS)}" if text else f"{name} is empty."
    return task.tell(shown, task.seal("text", text))


def is_note(task: Task, path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES) and Path(path).is_relative_to(task.workspace.folders.notes)


def _notes_called(task: Task, title: str) -> list[str]:
    focus = task.focus.get("document", "")
    if wording.is_pronoun(title) and is_note(task, focus):
        return [focus]
    found = find_notes(task.workspace, title)
    # The request may spell out more of a title than the argument caught.
    return [path for path in found if fold(title_of(path)) in fold(task.request)] or found


def _saying(task: Task, query: str, *, partly: bool = False) -> list[str]:
    """The notes that hold every word of `query` or, if none does and `partly` allows, most of them."""
    wanted = key_words(query)
    patterns = [re.compile(rf"\b{re.escape(word)}" if word.isascii() else re.escape(word)) for word in wanted]
    hits = {}
    for path, text in task.workspace.texts(task.workspace.folders.notes, NOTE_SUFFIXES):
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


def _append(task: Task, path: str, text: str) -> str:
    text = text or task.ask(f'What should I add to "{title_of(path)}"?', open=True)

    def extend(old: str) -> str:
        newline = "\r\n" if "\r\n" in old else "\n"
        bullet = re.match(r"[-*+•] (\[.\] )?", old.rstrip().rpartition("\n")[2])
        mark = bullet[0][:2] + ("[ ] " if bullet[1] else "") if bullet and not text.startswith("- ") else ""
        gap = newline if old.strip("\ufeff") and not old.endswith("\n") else ""
        return old + gap + mark + text.replace("\n", newline) + newline

    task.workspace.change(path, extend)
    task.focus["document"] = path
    whole = task.seal("text", text_of(task.workspace, path))
    return task.changed("Add", "Added", f'to the note "{title_of(path)}": {_preview(text)}', whole)


def _preview(text: str) -> str:
    return ("\n" if "\n" in text else "") + wording.shortened(text, 600)


def _file_name(title: str) -> str:
    name = " ".join(re.sub(r'[<>:"|?*\x00-\x1f]', " ", re.sub(r"[/\\]+", "-", title)).split()).strip(" .-")
    if len(name.encode()) > MAX_TITLE_BYTES:
        raise DtdrError(f"That title is longer than the limit of {MAX_TITLE_BYTES} bytes.")
    return name or "Note"
