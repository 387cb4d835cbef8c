"""The items of a list, which are the lines of a note. "My to-do list" is the reminders, unless a note has that name."""

import re
from collections.abc import Callable
from typing import Annotated

from dtdr.assistant import accounting, wording
from dtdr.assistant.focus import Document
from dtdr.assistant.matching import best_matches, is_vague, strangers, unmatched, words
from dtdr.assistant.skills import details, drafts, notes, people, reminder_edits, reminders, targets
from dtdr.assistant.skills.notes import Title
from dtdr.assistant.sparing import spared_in
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.documents import NOTE_SUFFIXES, find_notes, text_of, title_of
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text import cues, mentions
from dtdr.text.answers import yes_or_no
from dtdr.text.clauses import without
from dtdr.text.leftovers import telling_words
from dtdr.text.wholes import item_for

Item = Annotated[str, "The item, or several joined by commas or 'and'"]
# Gives the lines that take an item's place.
Rewrite = Callable[[re.Match[str]], list[str]]

_LINE = re.compile(r"(?P<indent>\ufeff?\s*)(?P<mark>(?:[-*+•]|\d+[.)]) )?(?P<box>\[[ xX]\] )?(?P<text>.*)")
# A line with this many more words than were named is prose, and not an item.
_PROSE_WORDS = 4


def append_note(task: Task, title: Title = "", text: Annotated[str, "What to add"] = "") -> str:
    """Add text to the end of an existing note or list."""
    if done := _append_to_two(task):
        return done
    title = wording.tidy(title, task.request)
    # After a note, the "Dad" of "add a book for Dad" is no title.
    if not text and not notes.notes_called(task, title) and notes.notes_called(task, ""):
        text = item_for(title, accounting.topic(task), task.request)
        title = "" if text else title
    spoken = targets.spoken_of(task, title, Document) if not title or mentions.points_back(title) else None
    # "And Ben too", after an event or a draft.
    if spoken and isinstance(spoken[0], Event | Draft) and people.is_someone(task, text):
        return details.invite(task, targets.Meant(spoken), text)
    if spoken and isinstance(spoken[0], Draft):
        return drafts.add_to(task, spoken[0], text=text)
    while not (found := _fully_called(task, title)):
        if notes.TASK_LIST.fullmatch(title):
            return reminders.create_reminder(task, text)
        if is_vague(title):
            title = task.ask(
                f"Which note should I add to?{notes.on_offer(task)}", lambda said: notes.is_title(task, said)
            )
            continue
        question = f'I couldn\'t find a note called "{title}". Should I create it? Or name another.'
        answer = task.ask(question, lambda said: yes_or_no(said) or notes.is_title(task, said))
        if yes_or_no(answer):
            return notes.create_note(task, title, text)
        title = answer
    path = task.choose("Which note do you mean?", found, title_of)
    return notes.append(task, path, task.text(text, notes.LEAD_IN))


def remove_from_list(task: Task, title: Title = "", item: Item = "") -> str:
    """Remove an item from a list, or a line from a note."""
    title = "" if title == item else title
    if _means_all(task, item):
        return clear_list(task, title)
    if _means_reminders(task, title, item):
        return reminder_edits.delete_reminder(task, item)
    if title and item and not notes.notes_called(task, title) and task.calendar.find(title):
        return details.remove_invitees(task, title, item)
    return _edit(task, title, item, lambda line: [], "Remove", "Removed", "from")


def tick_item(task: Task, title: Title = "", item: Item = "") -> str:
    """Tick an item off a list, and leave it there."""
    undo = cues.means_untick(task.clause(item))
    if not undo and _means_reminders(task, title, item):
        return _complete(task, "all reminders" if _means_all(task, item) else item)

    def ticked(line: re.Match[str]) -> list[str]:
        return [f"{line['indent']}{line['mark'] or '- '}[{' ' if undo else 'x'}] {line['text']}"]

    verbs = ("Untick", "Unticked") if undo else ("Tick off", "Ticked off")
    if not _means_all(task, item):
        return _edit(task, title, item, ticked, *verbs, "on")
    path = notes.note_called(task, title)
    lines = [line for line in _unspared(task, path) if _is_ticked(line) == undo]
    return _edit_all(task, path, lines, ticked, *verbs, "on")


def replace_item(
    task: Task, title: Title = "", item: Item = "", text: Annotated[str, "The new item"] = ""
) -> str:
    """Put another item in the place of one on a list."""
    new = task.text(text) or task.ask("What should it be instead?")
    return _edit(
        task, title, item, lambda line: [_with_text(line, new)], "Replace", "Replaced", f"with {new} on"
    )


def complete_reminder(task: Task, reminder: reminder_edits.WhichReminder = "") -> str:
    """Mark a reminder or task as done."""
    is_an_item = not is_vague(reminder) and not task.reminders.find(reminder) and _holding(task, reminder)
    return tick_item(task, "", reminder) if is_an_item else _complete(task, reminder)


def list_remaining(task: Task, title: Title = "") -> str:
    """Say what is left on a list: the items that aren't ticked."""
    found = notes.notes_called(task, title)
    if not title:  # "What's left to pack?"
        named = [path for path in _lists(task) if not unmatched(title_of(path), task.request)]
        found = named or found or _lists(task)
    if not found and (notes.TASK_LIST.fullmatch(title) or not title):
        return reminders.list_reminders(task)
    path = (
        task.choose("Which list do you mean?", found, title_of) if found else notes.note_called(task, title)
    )
    task.speak_of(Document(path))
    left = wording.bullets([line["text"] for line in _items(task, path) if not _is_ticked(line)])
    text = f'Left on "{title_of(path)}":\n{left}' if left else f'Nothing is left on "{title_of(path)}".'
    return task.tell(text, task.seal("text", left))


def clear_list(task: Task, title: Title = "") -> str:
    """Remove every item from a list, and keep the list."""
    if _is_the_reminders(task, title):
        return reminder_edits.delete_reminder(task, "all reminders")
    path, spared = notes.note_called(task, title), spared_in(task.request)
    order = without(task.clause(title), title)
    only = cues.means_ticked(spared.cut_from(order) if spared else order)
    gone = [line for line in _unspared(task, path) if not only or _is_ticked(line)]
    if gone and not only:
        count = wording.count(len(gone), "line")
        what = wording.joined([line["text"] for line in gone]) if spared else f"all {count}"
        task.confirm(f'Should I remove {what} from "{title_of(path)}"?')
    return _edit_all(task, path, gone, lambda line: [], "Remove", "Removed", "from")


def delete_note(task: Task, title: Title = "") -> str:
    """Delete a whole note or list."""
    if _is_the_reminders(task, title) or spared_in(task.request):
        return clear_list(task, title)
    return notes.delete(task, notes.note_called(task, title))


def _is_the_reminders(task: Task, title: str) -> bool:
    return bool(notes.TASK_LIST.fullmatch(title)) and not notes.notes_called(task, title)


def _means_all(task: Task, item: str) -> bool:
    """In "everything except the towel", the bundle may point at the towel."""
    spared = spared_in(task.request)
    if spared and (spared.holds(item) or spared.marker in item):
        return mentions.means_many(spared.cut_from(task.request))
    return mentions.is_all(item) if item else "everything" in words(task.request)


def _unspared(task: Task, path: str) -> list[re.Match[str]]:
    def named(said: str) -> list[re.Match[str]]:
        found = {line.string for line in _lines_with(task, path, said)}
        return [line for line in items if line.string in found]

    items = _items(task, path)
    if spared := spared_in(task.request):
        items, task.is_whole = spared.others(items, named)
    return items


def _edit_all(
    task: Task, path: str, lines: list[re.Match[str]], rewrite: Rewrite, proposal: str, done: str, link: str
) -> str:
    if not lines:
        raise DtdrError(f'"{title_of(path)}" has no items to {proposal.lower()}.')
    for line in lines:
        _swap(task, path, line.string, rewrite(line))
    return task.changed(proposal, done, f'{wording.count(len(lines), "item")} {link} "{title_of(path)}".')


def _fully_called(task: Task, title: str) -> list[str]:
    """A "party shopping" list is not the one called Shopping."""
    named = "" if is_vague(title) else " ".join(telling_words(title))
    return [path for path in notes.notes_called(task, title) if not strangers(named, title_of(path))]


def _append_to_two(task: Task) -> str:
    """For "add flour to shopping and Rome to trip ideas", which the bundle takes for one call."""
    if not (task.hints and len(task.called) == 1 and task.hints.ends_after(task.called)):
        return ""
    for calls in task.hints.two_calls(append_note.__name__, "text"):
        named = [each for each in calls if "text" in each and notes.is_title(task, each.get("title", ""))]
        paths = [path for each in named for path in find_notes(task.workspace, each["title"])]
        if len(named) == len(paths) == len(set(paths)) == 2:
            return [
                notes.append(task, path, task.text(each["text"]))
                for path, each in zip(paths, named, strict=True)
            ][-1]
    return ""


def _complete(task: Task, reminder: str) -> str:
    for each in reminder_edits.named(task, reminder, "mark as done", reminder):
        following = task.reminders.complete(each)
        again = f" It is next due {wording.moment(following, each.has_clock)}." if following else ""
        done = task.changed("Mark", "Marked", f'"{each.text}" as done.{again}')
        task.speak_of(each)
    return done


def _means_reminders(task: Task, title: str, item: str) -> bool:
    return _is_the_reminders(task, title) or (
        is_vague(title)
        and not is_vague(item)
        and not _holding(task, item)
        and bool(task.reminders.find(item))
    )


def _edit(task: Task, title: str, item: str, rewrite: Rewrite, proposal: str, done: str, link: str) -> str:
    item = wording.tidy(item, task.request, "the")
    if mentions.points_back(item) and task.earlier:  # What was just added.
        item = task.earlier[-1].actions[-1].arguments.get("text", "")
    path = _list_for(task, title, item)
    item = (
        item
        if not is_vague(item)
        else task.ask(f'Which item of "{title_of(path)}"?', lambda said: _lines_with(task, path, said))
    )
    names = [item] if _lines_with(task, path, item) else mentions.listed_items(item)
    edited = [_edit_one(task, path, name, rewrite) for name in names]
    whole = task.seal("text", text_of(task.workspace, path))
    return task.changed(proposal, done, f'{wording.joined(edited)} {link} "{title_of(path)}".', whole)


def _edit_one(task: Task, path: str, name: str, rewrite: Rewrite) -> str:
    if not (found := _lines_with(task, path, name)):
        raise DtdrError(f'"{name}" is not on "{title_of(path)}".')
    unticked = list({line.string: line for line in found if not _is_ticked(line)}.values())
    line = task.choose("Which one do you mean?", unticked or found[:1], lambda each: each["text"])
    parts = mentions.listed_items(line["text"])
    own = [part for part in parts if not unmatched(name, part) and len(part.split()) < _PROSE_WORDS]
    if len(parts) > 1 and own:  # One of "eggs and bread".
        others = _with_text(line, ", ".join(part for part in parts if part != own[0]))
        alone = _LINE.fullmatch(_with_text(line, own[0]))
        assert alone
        _swap(task, path, line.string, [others, *rewrite(alone)])
        return own[0]
    is_prose = len(unmatched(line["text"], name)) >= _PROSE_WORDS and not line["mark"]
    if not rewrite(line) and (is_prose or (task.is_unsure and not task.earlier)):
        task.confirm(f'Should I remove the whole line "{wording.shortened(line["text"], 200)}"?')
    _swap(task, path, line.string, rewrite(line))
    return line["text"]


def _list_for(task: Task, title: str, item: str) -> str:
    """The list that is named or else, of those that hold the item, the one last spoken of."""
    holding = _holding(task, item) if is_vague(title) and not is_vague(item) else []
    spoken = [path for path in notes.notes_called(task, title) if path in holding]
    if is_vague(title) and not is_vague(item) and not holding and not notes.notes_called(task, title):
        raise DtdrError(f'I couldn\'t find "{item}" on any list, so nothing was changed.')
    return (
        task.choose("From which list?", spoken or holding, title_of)
        if holding
        else notes.note_called(task, title)
    )


def _holding(task: Task, item: str) -> list[str]:
    first = next(iter(mentions.listed_items(item)), "")
    if mentions.place_in_list(item, 99) is not None:
        return []
    spoken = notes.notes_called(task, "")
    return [path for path in dict.fromkeys([*spoken, *_lists(task)]) if _lines_with(task, path, first)]


def _lists(task: Task) -> list[str]:
    """The notes that look like lists: with marked lines, or with short ones only."""
    texts = task.workspace.texts(task.folders.notes, NOTE_SUFFIXES)
    return [
        path
        for path, text in texts
        if re.search(r"(?m)^\s*[-*+•] ", text) or (text.strip() and not re.search(r"(?:\S+ ){4}\S", text))
    ]


def _items(task: Task, path: str) -> list[re.Match[str]]:
    lines = (_LINE.fullmatch(line) for line in task.workspace.read(path).splitlines())
    return [line for line in lines if line and line["text"].strip() and not line["text"].startswith("#")]


def _lines_with(task: Task, path: str, name: str) -> list[re.Match[str]]:
    items = _items(task, path)
    if (place := mentions.place_in_list(name, len(items))) is not None:
        return [items[place]]
    return [
        line
        for line in best_matches(name, items, lambda each: each["text"])
        if not unmatched(name, line["text"])
    ]


def _is_ticked(line: re.Match[str]) -> bool:
    return "x" in (line["box"] or "").lower()


def _with_text(line: re.Match[str], text: str) -> str:
    return line.string[: line.start("text")] + text


def _swap(task: Task, path: str, old: str, new: list[str]) -> None:
    def rewrite(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        found = re.search(rf"(?m)(?:^|(?<=^\ufeff)){re.escape(old)}(?:\r?\n|\Z)", text)
        if found is None:
            raise DtdrError(f"{path} was changed in the meantime. Ask again.")
        return text[: found.start()] + "".join(line + newline for line in new) + text[found.end() :]

    task.workspace.change(path, rewrite)
    task.speak_of(Document(path))
