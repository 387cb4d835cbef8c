"""One request in progress: what its tools share."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from dtdr.assistant import wording
from dtdr.assistant.matching import best_matches, words
from dtdr.assistant.storage.calendar import Calendar
from dtdr.assistant.storage.contacts import AddressBook
from dtdr.assistant.storage.reminders import Reminders
from dtdr.assistant.storage.workspace import Workspace
from dtdr.errors import NeedsInput
from dtdr.tools.references import map_strings

Item = TypeVar("Item")

MAX_OPTIONS = 8
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]


class Question(NeedsInput):
    """A question whose answer lets the request go on. If it is `open`, any text can be the answer."""

    def __init__(self, text: str, *, open: bool = False) -> None:
        super().__init__(text)
        self.open = open


@dataclass
class Line:
    """A part of the reply. A change has a `proposal`, which is shown before it is made."""

    text: str
    proposal: str = ""
    result: str = ""
    lasting: bool = False  # an added tool's work, which stays even if staged changes are dropped


@dataclass
class Task:
    """`focus` holds what "it" and "her" may mean. `answers` has the user's replies to earlier questions."""

    request: str
    now: datetime
    workspace: Workspace
    focus: dict[str, Any] = field(default_factory=dict)
    answers: list[tuple[str, str]] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    question: Question | None = None
    used_times: set[int] = field(default_factory=set)
    served: set[str] = field(default_factory=set)
    _sealed: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.contacts = AddressBook(self.workspace)
        self.calendar = Calendar(self.workspace, self.now)
        self.reminders = Reminders(self.workspace, self.now)

    def ask(self, question: str, *, open: bool = False) -> str:
        """Stop and ask. The request then runs again from the start, and this returns the answer."""
        for entry in self.answers:
            if entry[0] == question:
                self.answers.remove(entry)
                return entry[1]
        self.question = Question(question, open=open)
        raise self.question

    def choose(self, question: str, options: list[Item], label: Callable[[Item], str]) -> Item:
        while len(options) > 1:
            listed = [f"{number}. {label(item)}" for number, item in enumerate(options[:MAX_OPTIONS], 1)]
            more = [f"... and {len(options) - MAX_OPTIONS} more"] if options[MAX_OPTIONS:] else []
            answer = self.ask("\n".join([question, *listed, *more]))
            said = words(answer)
            for place, item in enumerate(options[:MAX_OPTIONS]):
                if said == [str(place + 1)] or _ORDINALS[place] in said:
                    return item
            options = best_matches(answer, options, label) or options
        return options[0]

    def clause(self, span: str) -> str:
        begin, end = wording.clause_around(span, self.request)
        return self.request[begin:end]

    def tell(self, text: str, result: str) -> str:
        self.lines.append(Line(text, result=result))
        return result

    def changed(self, proposal: str, done: str, details: str, result: str = "") -> str:
        """A later call that takes the result, as in "and email it to Bo", gets `result` or what was done."""
        self.lines.append(Line(f"{done} {details}", f"{proposal} {details}"))
        return result or self.seal("done", f"{done} {details}")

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
