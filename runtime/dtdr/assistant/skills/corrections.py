"""Tools that speak of the request before: "no, Thursday", "and Friday?", "scrap that"."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from dtdr.assistant import wording
from dtdr.assistant.matching import unmatched, words
from dtdr.assistant.skills import (
    agenda,
    contacts,
    details,
    drafts,
    edits,
    events,
    lists,
    people,
    reminder_edits,
    reminders,
    targets,
)
from dtdr.assistant.skills.revision import revised, without_item
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.storage.reminders import Reminder
from dtdr.assistant.task import Action, Served, Task
from dtdr.errors import DtdrError
from dtdr.text import cues
from dtdr.text.date_words import DURATION
from dtdr.text.dates import find_duration, find_times
from dtdr.text.moves import direction_in, is_comparative, is_only_a_step, is_relative, moved
from dtdr.text.repeats import find_repeat
from dtdr.text.schedules import is_only_length, is_only_time

_SETS_A_TIME = (
    events.create_event, events.copy_event, edits.move_event, edits.change_reminder, reminders.create_reminder,
    reminders.set_alarm,
)  # fmt: skip
# "And jam" asks for these once more.
_ADDS_UP = (
    lists.append_note, lists.remove_from_list, lists.tick_item, lists.complete_reminder, reminders.set_alarm,
    reminders.set_timer, edits.cancel_event, reminder_edits.delete_reminder, reminders.create_reminder,
    details.remove_invitees, drafts.remove_from_draft, events.copy_event,
)  # fmt: skip
# The tool that makes each kind of entry, with its parameters for what and when.
_MAKERS: dict[str, tuple[Callable[..., str], str, str]] = {
    "event": (events.create_event, "title", "when"),
    "reminder": (reminders.create_reminder, "text", "due"),
    "alarm": (reminders.set_alarm, "label", "when"),
}


def correct_last(
    task: Task,
    right: Annotated[str, "What was meant"] = "",
    wrong: Annotated[str, "What was said in its place, if the user repeats that"] = "",
) -> str:
    """Amend the request before this one: another time, person or word."""
    if not task.earlier:
        raise DtdrError("There is no earlier request to correct, so nothing was changed.")
    last = task.earlier[-1]
    if wrong and wording.tidy(right, "", "the|a|an|my") == wording.tidy(
        wrong, "", "the|a|an|my"
    ):  # "Not Ana."
        if fewer := without_item(last, wrong):
            return _instead(task, last, fewer)
        right = ""
    right = "" if cues.is_a_question_word(right) else right
    right = wording.tidy(right, task.request) or task.ask("What should it be instead?")
    right = _with_its_unit(right, last)
    if amendment := _amendment(task, last, right, wrong):
        if not last.changes:  # It was declined.
            _serve_again(task, last)
            task.lines.clear()
        done = amendment.skill(task, **amendment.arguments)
        task.amend(last, replace(last, actions=[*last.actions, amendment]))
        return done
    is_a_detail = people.ADDRESS.fullmatch(right) or people.PHONE.fullmatch(right)
    if last.actions[-1].skill in (people.find_email, people.find_phone, people.find_contact) and is_a_detail:
        return contacts.change_contact(task, **{"email" if "@" in right else "phone": right})
    if last.actions[-1].skill is agenda.find_event and not task.calendar.find(right) and task.focus.things:
        # "Where is the dentist?", then "change that to the new clinic".
        if "where" in words(last.request):
            return details.set_event_place(task, "", right)
        return edits.move_event(task, "", right) if is_only_time(right, task.now) else edits.edit_event(task)
    return _instead(task, last, _as_another_kind(last, right) or revised(task, last, right, wrong))


def _instead(task: Task, last: Served, as_meant: Served) -> str:
    if last.changes and (as_meant.actions, as_meant.answers) == (last.actions, last.answers):
        raise DtdrError("That is what I did already, so nothing was changed.")
    if last.changes:
        task.take_back(last)
    done = _serve_again(task, as_meant)
    task.amend(last, task.served)
    return done


def ask_again(task: Task, about: Annotated[str, "The other day, person, place or item"] = "") -> str:
    """Serve the request before this one again, for something else as well."""
    last = task.earlier[-1] if task.earlier else None
    is_removing = last and last.actions[-1].skill in (details.remove_invitees, drafts.remove_from_draft)
    spoken = targets.spoken_of(task, "", Event) if last and last.changes and not is_removing else None
    if spoken and isinstance(spoken[0], Event | Draft) and people.is_someone(task, about):
        return details.invite(task, targets.Meant(spoken), about)
    if last and last.changes and (action := _anew(task, last, about)):
        return task.perform(action)
    if last and last.changes and _is_another_entry(task, last, about):
        return _serve_again(task, replace(revised(task, last, about, ""), focus=task.focus))
    if last and last.changes and last.actions[-1].skill in _SETS_A_TIME and _is_a_new_time(task, about):
        return correct_last(task, about)
    is_another_time = last and last.actions[-1].skill is events.create_event and is_only_time(about, task.now)
    if last and about and (not last.summary or is_another_time or last.actions[-1].skill in _ADDS_UP):
        return _serve_again(task, replace(revised(task, last, about, ""), focus=task.focus))
    if find_times(about, task.now):
        return task.perform(Action(agenda.list_events, {"when": about}))
    raise DtdrError(f'I can\'t tell what to do about "{about}". Please say the whole request.')


def take_back(task: Task) -> str:
    """Undo the last change of this conversation."""
    last = next((each for each in reversed(task.earlier) if each.changes), None)
    if last is None:
        raise DtdrError("This conversation has changed nothing yet. `dtdr undo` reaches earlier changes.")
    if last is not task.earlier[-1]:
        task.confirm(f'Should I take back "{last.request}"?')
    task.focus = last.focus
    return task.take_back(last)


def _anew(task: Task, last: Served, about: str) -> Action | None:
    """The last tool, where the request gives it all its values: "and the team meeting to 4"."""
    skill, given = last.actions[-1]
    values = task.hints.values(skill.__name__) if task.hints else {}
    is_whole = len(set(values.values())) >= max(2, len(given)) and values.keys() >= given.keys()
    return Action(skill, values) if is_whole and about in values.values() else None


def _is_another_entry(task: Task, last: Served, about: str) -> bool:
    """For "and the boiler service", after an edit of some other event or reminder."""
    given = last.actions[-1].arguments
    is_an_event = "event" in given and any(
        not unmatched(about, each.title) for each in task.calendar.find(about)
    )
    return len(last.actions) == 1 and bool(
        is_an_event or ("reminder" in given and task.reminders.find(about))
    )


def _is_a_new_time(task: Task, about: str) -> bool:
    """Instead of the last one, as in "the week after", and not as well."""
    if cues.means_one_more(task.request) and not cues.means_an_end(task.request):
        return False
    return bool(about and moved(task.now, True, about, task.now))


def _as_another_kind(last: Served, right: str) -> Served | None:
    """For "make it a reminder instead"."""
    kind = cues.kind_named(right) or next((word for word in words(right) if word in _MAKERS), "")
    *before, (skill, given) = last.actions
    old = next((names for maker, *names in _MAKERS.values() if maker is skill), None)
    if not (old and kind in _MAKERS) or unmatched(cues.without_kind(right, cues.kind_named(right))):
        return None
    maker, *new = _MAKERS[kind]
    renamed = zip([*old, "repeat"], [*new, "repeat"], strict=True)
    return replace(
        last, actions=[*before, Action(maker, {to: given[name] for name, to in renamed if name in given})]
    )


def _with_its_unit(right: str, last: Served) -> str:
    """After "a timer for 10 minutes", a bare "15" is minutes too."""
    given = last.actions[-1].arguments
    old = DURATION.search(given.get("when") or given.get("due") or given.get("length", ""))
    return f"{right} {old['unit']}" if old and is_only_length(f"{right} {old['unit']}") else right


def _amendment(task: Task, last: Served, right: str, wrong: str) -> Action | None:
    """A change to what `last` made, where that needs no second serving."""
    skills = [
        action.skill
        for action in last.actions
        if action.skill not in (_retime, _end_at, _invite, _place, _readdress)
    ]
    is_time = is_only_time(right, task.now) or is_only_a_step(right, task.now)
    is_an_event = last.summary and task.focus.things and isinstance(task.focus.things[0], Event)
    if is_an_event and is_time and cues.means_an_end(task.request) and not find_repeat(right, task.now):
        return Action(_end_at, {"words": right})
    if skills[-1] is events.create_event and is_an_event and not wrong:
        if _is_a_first_guest(task, last, right):
            return Action(_invite, {"names": right})
        if not is_time and _is_a_place(task, last, right):
            return Action(_place, {"location": right})
    if last.summary and skills[-1] in _SETS_A_TIME and is_comparative(right) and find_duration(right):
        return Action(_retime, {"words": right})
    if last.summary and skills[-1] in _SETS_A_TIME and not is_relative(right):
        is_a_length = is_only_length(right) and not find_times(right, task.now)
        if (is_time and not is_a_length) or (is_a_length and skills[-1] is events.create_event):
            return Action(_retime, {"words": right})
    is_for_a_draft = last.changes and task.focus.things and isinstance(task.focus.things[0], Draft)
    is_addressed = re.search(rf"(?i)\b(?:to|for|email|tell) {re.escape(right)}", task.request)
    if (
        is_for_a_draft
        and skills[-1] is not drafts.add_to_draft
        and (people.is_someone(task, right) or is_addressed)
    ):
        return Action(_readdress, {"names": right, "wrong": wrong})
    return None


def _is_a_first_guest(task: Task, last: Served, name: str) -> bool:
    """After "a run on Sunday", "with Ben" replaces nobody."""
    has_company = "with" in words(last.request) or "invitees" in last.actions[-1].arguments
    return people.is_someone(task, name) and not has_company


def _is_a_place(task: Task, last: Served, words: str) -> bool:
    """Whether the bundle would have taken them for one, at the end of the last request."""
    values = task.hints.on(f"{last.request} {words}").values("create_event") if task.hints else {}
    return values.get("location") == words


def _last_entries(task: Task) -> targets.Meant:
    meant = targets.Meant(targets.spoken_of(task, "", Event) or [], task.focus.is_series)
    if not any(isinstance(each, Event | Reminder) for each in meant.things):
        raise DtdrError("That is no longer there, so nothing was changed.")
    return meant


def _end_at(task: Task, words: str) -> str:
    return details.resize(task, _last_entries(task), words)


def _invite(task: Task, names: str) -> str:
    return details.invite(task, _last_entries(task), names)


def _place(task: Task, location: str) -> str:
    return details.set_event_place(task, "", location)


def _retime(task: Task, words: str) -> str:
    meant = _last_entries(task)
    if find_repeat(words, task.now):
        return edits.repeated(task, meant, words)
    if is_only_length(words) and not find_times(words, task.now):
        return details.resize(task, meant, words)
    return edits.move(task, meant, words, direction_in(words))


def _readdress(task: Task, names: str, wrong: str) -> str:
    draft = next(iter(targets.spoken_of(task, "", Draft) or []), None)
    if not isinstance(draft, Draft):
        raise DtdrError("That draft is no longer there, so nothing was changed.")
    gone = people.named_among(task, wrong, draft.to + draft.cc) if wrong else []
    new = people.mailboxes(task, names)
    if gone and gone[0] in draft.cc:
        return drafts.changed(task, draft, cc=[each for each in draft.cc if each not in gone] + new)
    return drafts.changed(task, draft, to=[each for each in draft.to if gone and each not in gone] + new)


def _serve_again(task: Task, served: Served) -> str:
    task.begin_as(served)
    return [task.perform(action) for action in served.actions][-1]
