"""One request in progress: what its tools share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

from dtdr.assistant import wording
from dtdr.assistant.focus import Focus, Thing
from dtdr.assistant.hints import Hints
from dtdr.assistant.matching import best_matches, unmatched
from dtdr.assistant.sparing import spared_in
from dtdr.assistant.storage.calendar import Calendar
from dtdr.assistant.storage.contacts import AddressBook
from dtdr.assistant.storage.drafts import Outbox
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.reminders import Reminders
from dtdr.assistant.storage.workspace import Changes, Workspace
from dtdr.errors import DtdrError, NeedsInput
from dtdr.text import mentions
from dtdr.text.answers import without_lead_in, yes_or_no
from dtdr.text.clauses import clauses_around
from dtdr.tools.references import map_strings

Item = TypeVar("Item")

MAX_OPTIONS = 8


class Action(NamedTuple):
    skill: Callable[..., Any]
    arguments: dict[str, Any]


@dataclass
class Line:
    """A part of the reply. A change has a `proposal`, which is shown before it is made."""

    text: str
    proposal: str = ""
    result: str = ""
    lasting: bool = False  # an added tool's work, which stays even if staged changes are dropped


@dataclass
class Served:
    """An earlier request, with all that it takes to serve it again. `focus` is the one that it began with."""

    request: str
    actions: list[Action]
    answers: list[tuple[str, str]]
    focus: Focus
    summary: str
    changes: Changes = field(default_factory=dict)


class Fit(Enum):
    """How a call fares. It `MISSES` if it fails, or if what it names isn't there."""

    WORKS = auto()
    ASKS = auto()
    MISSES = auto()


class Trial(NamedTuple):
    fit: Fit
    proposal: str = ""


class Task:
    """The built-in tools only read files and stage edits, so running them again is harmless.

    That is how an answer resumes the request, and how a correction serves an earlier one anew.
    """

    def __init__(
        self,
        request: str,
        now: datetime,
        folders: Folders,
        focus: Focus,
        earlier: Sequence[Served] = (),
        hints: Hints | None = None,
    ) -> None:
        self.now, self.earlier, self.folders, self.hints = now, earlier, folders, hints
        self.is_whole = False  # whether a call has taken all the rest of the request
        self.is_unsure = False  # whether other tools were as likely as the first
        self.is_doubted = False  # whether the planner wants a yes before anything is changed
        self.check: Callable[[Task], None] = lambda _: None  # runs after each call, and may ask
        self._asked = Served(request, [], [], focus, "")
        self._start()

    def _start(self) -> None:
        self.workspace = Workspace(self.folders)
        self.contacts, self.calendar = AddressBook(self.workspace), Calendar(self.workspace, self.now)
        self.reminders, self.outbox = Reminders(self.workspace, self.now), Outbox(self.workspace, self.now)
        self.lines: list[Line] = []
        self.taken_back: Served | None = None
        self.amended: Served | None = None
        self.has_failed = self.has_missed = self.is_confirmed = False
        self.begin_as(replace(self._asked, answers=[]))

    def begin_as(self, served: Served) -> None:
        """From here on, this is that request, before any of its actions."""
        self.served = replace(served, actions=[], answers=served.answers + self._asked.answers, changes={})
        self.request, self.focus, self._answers = served.request, served.focus, list(self.served.answers)
        self.used_times: list[tuple[int, int]] = []
        self._sealed: dict[str, str] = {}

    @property
    def called(self) -> list[str]:
        return [action.skill.__name__ for action in self._asked.actions]

    @property
    def is_last_call(self) -> bool:
        """Whether the request asks for nothing after the tools that have been called."""
        if not self.hints or self.is_whole:
            return True
        names = (action.skill.__name__ for action in self.served.actions)
        return self.hints.on(self.request).ends_after(
            [name for name in names if name in self.hints.retriever.tools]
        )

    @property
    def is_only_call(self) -> bool:
        return len(self.served.actions) == 1 and self.is_last_call

    def trial(self, action: Action, *, alone: bool = False) -> Trial:
        """How `action` would fare as the next call, on a copy. If `alone`, the copy has no conversation before it."""
        focus, earlier = (Focus(), ()) if alone else (self._asked.focus, self.earlier)
        copy = Task(self._asked.request, self.now, self.folders, focus, earlier, self.hints)
        copy._asked.answers += self._asked.answers
        copy._start()
        try:
            for each in [*self._asked.actions, action]:
                copy.call(each)
        except NeedsInput:
            return Trial(Fit.MISSES if copy.has_failed or copy.has_missed else Fit.ASKS)
        except Exception:  # The fault of a tool that is only tried must not end the request.
            return Trial(Fit.MISSES)
        return Trial(Fit.MISSES if copy.has_missed else Fit.WORKS, copy.proposal)

    @property
    def proposal(self) -> str:
        """The staged changes, as they are shown for approval."""
        return "\n".join(line.proposal for line in self.lines if line.proposal)

    def call(self, action: Action) -> Any:
        """What the planner asked for."""
        self._asked.actions.append(action)
        try:
            result = self.perform(action)
            self.check(self)
            return result
        except (DtdrError, OverflowError) as error:
            # A failure ends the request here, where the model would otherwise improvise around it.
            self.has_failed = True
            raise NeedsInput(str(error)) from error

    def perform(self, action: Action) -> Any:
        self.served.actions.append(action)
        return action.skill(self, **action.arguments)

    def ask(self, question: str, fits: Callable[[str], object] | None = None) -> str:
        """Stop and ask. After the answer the request runs again from its start, and this returns the answer.

        `fits` says whether a text is surely an answer. Without it, any text can be one.
        """
        for entry in self._answers:
            if entry[0] == question:
                self._answers.remove(entry)
                return without_lead_in(entry[1]) if fits and yes_or_no(entry[1]) is None else entry[1].strip()
        raise NeedsInput(
            question,
            resume=partial(self._resume, question),
            fits=fits and (lambda text: bool(fits(text) or fits(without_lead_in(text)))),
        )

    def _resume(self, question: str, answer: str) -> Any:
        self._asked.answers.append((question, answer))
        actions, self._asked.actions = self._asked.actions, []
        self._start()
        return [self.call(action) for action in actions][-1]

    def confirm(self, question: str) -> None:
        """Returns only after a yes. A no ends the request."""
        while not yes_or_no(self.ask(question, yes_or_no)):
            pass
        self.is_confirmed = True

    def confirm_if_unsure(self, question: str, is_a_guess: bool = False) -> None:
        """Before something is removed: if the tool was a close choice, or the thing `is_a_guess`."""
        if is_a_guess or (self.is_unsure and len(self._asked.actions) == 1):
            self.confirm(question)

    def choose(self, question: str, options: list[Item], label: Callable[[Item], str]) -> Item:
        while len(options) > 1:
            picks = partial(_picked, options=options, label=label)
            options = picks(self.ask(f"{question}\n{_numbered(options, label)}", picks)) or options
        return options[0]

    def choose_some(
        self, question: str, options: list[Item], label: Callable[[Item], str], *, is_offer: bool
    ) -> list[Item]:
        """All of them, or those that the answer names. To an offer of all, a yes is enough."""

        def picks(answer: str) -> list[Item]:
            if mentions.is_all(answer) or (is_offer and yes_or_no(answer)):
                return options
            if spared := spared_in(answer):  # "All but the dentist."
                kept = picks(spared.names)
                return [each for each in options if kept and each not in kept]
            parts = [_picked(part, options, label) for part in mentions.listed_items(answer)]
            is_each_clear = all(len(part) == 1 for part in parts)
            return [part[0] for part in parts] if is_each_clear else _picked(answer, options, label)

        while not (chosen := picks(answer := self.ask(f"{question}\n{_numbered(options, label)}", picks))):
            pass
        is_narrowed_only = not (chosen is options or spared_in(answer) or mentions.listed_items(answer)[1:])
        return [self.choose(question, chosen, label)] if is_narrowed_only else chosen

    def speak_of(self, *things: Thing, is_series: bool = False) -> None:
        self.focus = self.focus.on(*things, is_series=is_series)

    def name_person(self, name: str) -> None:
        self.focus = replace(self.focus, person=name)

    def clause(self, *spans: str) -> str:
        return self.request[slice(*clauses_around(spans, self.request))]

    def tell(self, text: str, result: str) -> str:
        self.lines.append(Line(text, result=result))
        return result

    def changed(self, proposal: str, done: str, details: str, result: str = "") -> str:
        """A later call that takes the result, as in "and email it to Bo", gets `result` or what was done."""
        self.lines.append(Line(f"{done} {details}", f"{proposal} {details}"))
        return result or self.seal("done", f"{done} {details}")

    def take_back(self, served: Served) -> str:
        self.workspace.take_back(served.changes)
        self.taken_back = served
        self.lines.append(Line(f'Took back "{served.request}".', f"Take back: {served.summary}"))
        return "taken back"

    def amend(self, old: Served, new: Served) -> None:
        """From now on, `new` stands for the earlier request and this correction together."""
        self.amended, self.served = old, new

    def seal(self, kind: str, text: str) -> str:
        """A stand-in for stored text. Planning sees only this, so nothing in a file can start an action."""
        mark = f"[{kind} #{len(self._sealed) + 1}]"
        self._sealed[mark] = text
        return mark

    def unseal(self, value: Any) -> Any:
        def put_back(text: str) -> str:
            return re.sub(r"\[\w+ #\d+\]", lambda mark: self._sealed.get(mark[0], mark[0]), text)

        return map_strings(value, put_back)

    def text(self, span: str, lead_in: str = "") -> str:
        """Free text for a note or a message: stored text exactly as it is, or the user's words."""
        if span in self._sealed or any(span == line.result for line in self.lines):
            return self.unseal(span)
        return self.unseal(wording.tidy(span, self.request, lead_in))


def _numbered(options: list[Item], label: Callable[[Item], str]) -> str:
    listed = [f"{number}. {label(item)}" for number, item in enumerate(options[:MAX_OPTIONS], 1)]
    return "\n".join(
        listed + ([f"... and {len(options) - MAX_OPTIONS} more"] if options[MAX_OPTIONS:] else [])
    )


def _picked(answer: str, options: list[Item], label: Callable[[Item], str]) -> list[Item]:
    """Those that a short answer names. A longer one that holds a name is a request about it."""
    if (place := mentions.place_in_list(answer, min(len(options), MAX_OPTIONS))) is not None:
        return [options[place]]
    found = best_matches(answer, options, label)
    return found if len(found) < len(options) and not unmatched(answer, *map(label, found)) else []
