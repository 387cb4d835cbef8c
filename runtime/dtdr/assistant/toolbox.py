"""The built-in tools, as the Agent sees them."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from dtdr.assistant import accounting
from dtdr.assistant.skills import (
    agenda,
    contacts,
    corrections,
    details,
    drafts,
    edits,
    events,
    files,
    inbox,
    lists,
    notes,
    numbers,
    people,
    reading,
    reminder_edits,
    reminders,
)
from dtdr.assistant.task import Action, Fit, Task
from dtdr.assistant.wording import quotation
from dtdr.text.clauses import phrases
from dtdr.text.leftovers import says_something
from dtdr.text.wholes import has_later_sentence, whole_item, whole_message, whole_name, whole_task, whole_text
from dtdr.tools.tool import Tool

Skill = Callable[..., str]

_READING: list[Skill] = [
    people.find_email, people.find_phone, people.find_contact, agenda.list_events, agenda.find_event,
    agenda.check_free, agenda.find_free_time, edits.edit_event, reminders.list_reminders, reminders.list_alarms,
    reminders.list_timers, reading.read_note, notes.search_notes, lists.list_remaining, inbox.search_mail,
    inbox.read_mail, drafts.read_draft, files.find_file, reading.read_file, files.answer_from_file,
    numbers.calculate, numbers.current_time, numbers.convert_time, numbers.convert_units,
]  # fmt: skip
_WRITING: list[Skill] = [
    contacts.add_contact, contacts.change_contact, events.create_event, events.copy_event, edits.move_event,
    edits.rename_event, edits.repeat_event, edits.stop_repeating, edits.cancel_event, details.set_event_place,
    details.clear_event_place, details.resize_event, details.add_invitees, details.remove_invitees,
    reminders.create_reminder, reminders.set_alarm, reminders.set_timer, edits.change_reminder,
    reminder_edits.reword_reminder, reminder_edits.snooze, reminder_edits.delete_reminder,
    lists.complete_reminder, notes.create_note, lists.delete_note, lists.append_note, lists.remove_from_list,
    lists.tick_item, lists.replace_item, lists.clear_list, drafts.draft_email, inbox.reply_to_mail,
    drafts.change_draft, drafts.add_to_draft, drafts.remove_from_draft, drafts.delete_draft,
    corrections.correct_last, corrections.ask_again, corrections.take_back,
]  # fmt: skip
SKILLS = {skill.__name__: skill for skill in [*_READING, *_WRITING]}
# The parameter that takes dictated text, which is kept whole.
_DICTATED: dict[Skill, tuple[str, Callable[[str, str, list[str]], str]]] = {
    notes.create_note: ("text", whole_text),
    lists.append_note: ("text", whole_item),
    drafts.draft_email: ("body", whole_message),
    inbox.reply_to_mail: ("body", whole_message),
    edits.rename_event: ("title", whole_name),
    reminders.create_reminder: ("text", whole_task),
    reminder_edits.reword_reminder: ("text", whole_text),
}
_LIKELY = 0.25


def builtin_tools(current: Callable[[], Task]) -> list[Tool]:
    """`current` gives the task of the request that is running."""
    return [
        Tool(
            skill.__name__,
            skill.__doc__ or "",
            _schema(skill),
            partial(_run, skill, current),
            skill in _WRITING,
        )
        for skill in SKILLS.values()
    ]


def _schema(skill: Skill) -> dict[str, Any]:
    """Nothing is required: a tool asks for what it lacks, in better words than the planner has."""
    parameters = list(inspect.signature(skill).parameters.values())[1:]
    properties = {
        each.name: {"type": "string", "description": get_args(each.annotation)[1]} for each in parameters
    }
    return {"type": "object", "properties": properties, "required": []}


def _run(skill: Skill, current: Callable[[], Task], /, **arguments: str) -> str:
    task = current()
    if skill.__name__ in accounting.MAKING and _opens_by_taking_back(task):
        task.call(Action(corrections.take_back, {}))
    return task.call(_completed(task, _reread(task, action_for(task, skill, arguments))))


def _opens_by_taking_back(task: Task) -> bool:
    """For "forget that, remind me to ...", where the bundle hears the opening only if it stands alone."""
    opening, *rest = phrases(task.request)
    if not (rest and task.hints and task.earlier and task.earlier[-1].changes) or task.called:
        return False
    return task.hints.on(opening).is_sure_of(corrections.take_back.__name__)


def action_for(task: Task, skill: Skill, arguments: dict[str, str]) -> Action:
    name, complete = _DICTATED.get(skill, ("", whole_text))
    is_unquoted = name in arguments and quotation(arguments[name], task.request) is None
    if not (is_unquoted and task.hints):
        return Action(skill, arguments)
    others = [value for other, value in arguments.items() if other != name]
    whole = complete(arguments[name], task.request, others)
    # A later sentence of a dictated text is no second order, unless the bundle is sure that it is.
    has_sentences = has_later_sentence(whole.removeprefix(arguments[name]))
    if whole != arguments[name] and task.hints.ends_after([*task.called, skill.__name__], has_sentences):
        task.is_whole = has_sentences
        return Action(skill, arguments | {name: whole})
    return Action(skill, arguments)


def _reread(task: Task, action: Action) -> Action:
    """A correction with its whole phrase, or with the pointer's next guess where its first corrects nothing."""
    skill, given = action
    if skill is not corrections.correct_last or not task.hints or "right" not in given:
        return action
    spans = task.hints.other_spans(skill.__name__, task.called)
    others = {words: chance for name, words, chance in spans if name == "right" and words != given["right"]}
    longer = [
        words for words, chance in others.items() if chance >= _LIKELY and words.startswith(given["right"])
    ]
    tries = [Action(skill, given | {"right": words}) for words in [*longer, given["right"], *others]]
    return next((each for each in tries if task.trial(each).fit != Fit.MISSES), action) if others else action


def _completed(task: Task, action: Action) -> Action:
    """With a value that the pointer thought less likely than none, if the tool would otherwise ask for one."""
    skill, given = action
    passed_over = task.hints.passed_over(skill.__name__, task.called) if task.hints else []
    fuller = [
        action_for(task, skill, given | {name: words})
        for name, words in passed_over
        if name not in given and words not in given.values() and (name == "event" or says_something(words))
    ]
    if not fuller or task.trial(action).fit != Fit.ASKS:
        return action
    return next((each for each in fuller if task.trial(each).fit == Fit.WORKS), action)
