"""The built-in tools, as the Agent sees them."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from dtdr.assistant import wording
from dtdr.assistant.skills import events, files, mail, notes, numbers, people, reminders
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError, NeedsInput
from dtdr.tools.tool import Tool

Skill = Callable[..., str]

NOT_ASKED_FOR = "not done, as the user didn't ask for it"

_READING: list[Skill] = [
    people.find_email, people.find_phone, people.find_contact, events.list_events, events.find_event,
    reminders.list_reminders, notes.read_note, notes.search_notes, files.find_file, files.read_file,
    files.answer_from_file, numbers.calculate, numbers.current_time,
]  # fmt: skip
# With the verbs by which a "don't" rules each one out.
_WRITING: dict[Skill, str] = {
    people.add_contact: "add|save",
    events.create_event: "schedule|book|add|put|create|set up",
    events.move_event: "move|reschedule|push|change|shift",
    events.cancel_event: "cancel|delete|remove|drop",
    reminders.create_reminder: "remind|reminder",
    reminders.complete_reminder: "mark|tick|complete|check off",
    notes.create_note: "note|jot|write",
    notes.append_note: "add|append|put",
    mail.draft_email: "e-?mail|send|draft|write|mail",
}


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
        for skill in [*_READING, *_WRITING]
    ]


def _schema(skill: Skill) -> dict[str, Any]:
    parameters = list(inspect.signature(skill).parameters.values())[1:]
    return {
        "type": "object",
        "properties": {
            each.name: {"type": "string", "description": get_args(each.annotation)[1]} for each in parameters
        },
        "required": [each.name for each in parameters if each.default is each.empty],
    }


def _run(skill: Skill, current: Callable[[], Task], /, **arguments: str) -> str:
    task = current()
    if skill in _WRITING and (
        wording.held_back(task.request) or wording.forbids(task.request, _WRITING[skill])
    ):
        return NOT_ASKED_FOR
    try:
        return skill(task, **arguments)
    except (DtdrError, OverflowError) as error:
        # A failure ends the request here, where the model would otherwise improvise around it.
        raise NeedsInput(str(error)) from error
