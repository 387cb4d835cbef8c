"""A conversation with the assistant. A request's changes are made together at its end, or not at all."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import tzlocal

from dtdr.assistant import accounting, talk, wording
from dtdr.assistant.focus import Focus
from dtdr.assistant.hints import Hints
from dtdr.assistant.learning import Counts, Forced, Lessons, Plan
from dtdr.assistant.recorded import withdraw_recorded
from dtdr.assistant.situation import Situated
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.journal import Journal
from dtdr.assistant.storage.workspace import in_turn
from dtdr.assistant.task import Action, Line, Served, Task, Trial
from dtdr.assistant.toolbox import SKILLS, action_for, builtin_tools
from dtdr.errors import DtdrError, NeedsInput
from dtdr.paths import assistant_bundle, home
from dtdr.planning.agent import Agent
from dtdr.planning.trace import Outcome
from dtdr.retrieval.retriever import check_request
from dtdr.text.dictation import with_dots
from dtdr.tools.catalogue import ToolSource, close_tools, load_tools
from dtdr.tools.references import as_text, call_text
from dtdr.tools.timeouts import TimedOut
from dtdr.tools.tool import Call, Tool

_KEPT_REQUESTS = 20
_MAX_RESULT_CHARACTERS = 2000

log = logging.getLogger(__name__)


class Assistant:
    """`approve` is shown each change first, as text. `tools` are added to the built-in ones.

    `folder` takes the place of DTDR_HOME for the person's data. Other options are the Agent's.
    """

    def __init__(
        self,
        approve: Callable[[str], bool],
        tools: ToolSource | None = None,
        bundle: str | os.PathLike[str] | None = None,
        folder: Path | None = None,
        clock: Callable[[], datetime] = datetime.now,
        **options: Any,
    ) -> None:
        self.folders = Folders.under(folder or home())
        self._approve, self._lessons = approve, Lessons(self.folders.state)
        self._clock = clock
        self._task: Task
        builtin = builtin_tools(lambda: self._task)
        with ExitStack() as resources:
            catalogue = load_tools([*builtin, *load_tools(tools or [])])
            resources.callback(close_tools, catalogue)
            self.agent = resources.enter_context(
                Agent(
                    map(self._adopted, catalogue),
                    bundle or assistant_bundle(),
                    screen=False,  # Its bundle has learnt refusals, corrections and follow-ups.
                    approve=self._approve_call,
                    compose_reply=lambda _: "\n".join(line.text for line in self._task.lines) or talk.NO_TOOL,
                    **options,
                )
            )
            self._resources = resources.pop_all()
        self.start_over()

    def close(self) -> None:
        self._resources.close()

    @property
    def request(self) -> str:
        """The latest one, which `correct` serves again."""
        return self._request

    @property
    def is_waiting(self) -> bool:
        """Whether the latest request waits for an answer."""
        return self._session.is_waiting

    def plan(self, request: str) -> Outcome:
        self._situate(request, ())
        return self._session.plan(request)

    def run(self, text: str, *, on_text: Callable[[str], None] | None = None) -> Outcome:
        """Serve a request or, if `text` answers the last reply's question, go on with that one."""
        check_request(text)
        if not self._session.is_answer(text := with_dots(text)):
            self._begin(text, use=())
        return self._serve(text, on_text)

    def correct(self, tools: Sequence[str], *, on_text: Callable[[str], None] | None = None) -> Outcome:
        """Serve the last request again with these tools, and remember that if it is approved."""
        if not self._request:
            raise DtdrError("There is no request to correct yet.")
        if not tools or not set(tools) <= self.agent.retriever.tools.keys():
            raise DtdrError(f"Name one or more of: {', '.join(self.agent.retriever.tools)}.")
        self._begin(self._request, tools)
        return self._serve(self._request, on_text)

    def start_over(self) -> None:
        """Forget the conversation, and so what "it" means."""
        self._session, self._focus, self._request = self.agent.session(), Focus(), ""
        self._earlier: list[Served] = []

    def forget_question(self) -> None:
        self._session.forget_question()

    def _begin(self, request: str, use: Sequence[str]) -> None:
        if self._session.is_waiting and not self._task.has_failed:  # "Forget that" is about this one now.
            self._remember(replace(self._task.served, summary=""))
        self._session.forget_question()
        self._task, self._request, self._use = self._situate(request, use), request, use

    def _serve(self, text: str, on_text: Callable[[str], None] | None) -> Outcome:
        outcome, task = self._session.send(text), self._task
        doubted = _doubted(task, outcome)
        if doubted and not doubted.proposal:
            # It can change nothing yet, and its own question says more. The yes is asked for after that.
            task.is_doubted, outcome = True, self._session.send("yes")
        if outcome.stop == "done" and not task.lines:
            outcome.reply = talk.reply(
                self._request, self.agent, outcome.steps[-1], on_text or (lambda _: None)
            )
            return outcome
        if outcome.stop in ("done", "repeated_call"):
            self._finish(task, outcome)
        else:
            reason = outcome.reply.removeprefix("\n".join(line.text for line in task.lines)).strip()
            if doubted and doubted.proposal:  # One question is enough.
                reason, task.is_unsure, task.check = f"{doubted.proposal}\nShall I?", False, lambda _: None
            is_dropped = task.workspace.has_changes and not self._session.is_waiting
            is_dropped &= not reason.endswith("nothing was changed.")
            outcome.reply = "\n".join([*_findings(task), reason, *(["Nothing was changed."] * is_dropped)])
            if task.has_failed:  # "I meant the dentist" may still mend it.
                self._remember(replace(task.served, summary=""))
        outcome.reply = "\n".join(
            [outcome.reply, *(f"Skipped: {why}" for why in task.workspace.skipped.values())]
        )
        if on_text:
            on_text(outcome.reply)
        return outcome

    def _finish(self, task: Task, outcome: Outcome) -> None:
        served = replace(task.served, summary=task.proposal)
        if task.workspace.has_changes and not self._approve(served.summary):
            outcome.stop = "declined"
            outcome.reply = "\n".join([*_findings(task), "That was not approved, so nothing was changed."])
            if not (task.amended or task.taken_back):
                self._remember(served)
            with suppress(DtdrError):
                self._lessons.reject(self._request, outcome.calls)
            return
        changes = task.workspace.commit(self._request) if task.workspace.has_changes else {}
        self._focus, undone = task.focus, task.amended or task.taken_back
        self._earlier = [each for each in self._earlier if each is not undone]
        if task.amended:
            changes = in_turn(task.amended.changes, changes)
        self._remember(replace(served, changes={} if task.taken_back and not task.amended else changes))
        # The change is made, so trouble with the lessons must not look like its failure.
        with suppress(DtdrError):
            if task.taken_back:
                _forget(self.folders, task.taken_back.request)
            elif self._use or served.summary:
                self._lessons.approve(Plan(self._request, outcome.calls, corrected=bool(self._use)))

    def _remember(self, served: Served) -> None:
        self._earlier = [*self._earlier[-_KEPT_REQUESTS:], served]

    def _situate(self, request: str, use: Sequence[str]) -> Task:
        """Its task. The retriever is told what was learned, and what fits the files and the conversation."""
        retriever, hints = self.agent.retriever, Hints(self.agent.retriever, request)
        now = self._clock().astimezone(tzlocal.get_localzone()).replace(microsecond=0)
        task = Task(request, now, self.folders, self._focus, self._earlier, hints)
        task.check = accounting.check
        try:
            plans = self._lessons.read().plans
        except DtdrError as error:
            log.warning("%s", error)
            plans = []
        retriever.learned = Forced(use) if use else Counts(plans, retriever.embed)
        retriever.learned = Situated(retriever.learned, task, hints)
        return task

    def _adopted(self, tool: Tool) -> Tool:
        if tool.name in SKILLS or tool.function is None:
            return tool
        return replace(tool, function=partial(self._run_added, tool))

    def _approve_call(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        """Built-in changes are only staged here. An added tool acts at once, so it is approved at once."""
        if tool.name in SKILLS:
            return True
        return self._approve(call_text(Call(tool.name, self._task.unseal(arguments))))

    def _run_added(self, tool: Tool, /, **arguments: Any) -> Any:
        """It acts only once. If the request runs again after an answer, only its line is repeated."""
        assert tool.function
        try:
            result = tool.function(**self._task.unseal(arguments))
        except NeedsInput:
            raise
        except (Exception, TimedOut) as error:
            self._task.call(Action(_add_line, {"line": Line(f"{tool.name} failed: {error}", lasting=True)}))
            raise
        text = "done" if result is None else as_text(result)
        shown = f"{tool.name}: {wording.shortened(text, _MAX_RESULT_CHARACTERS)}"
        self._task.call(Action(_add_line, {"line": Line(shown, result=text, lasting=True)}))
        return result


def undo(folders: Folders, *, skip: bool = False) -> str:
    """Take back the latest request's changes, and what was learned from it. Returns what to tell the user."""
    request = Journal(folders.state).undo(skip=skip)
    if skip:
        return "That change stays, and can no longer be undone."
    _forget(folders, request)
    return f"Undid: {request}"


def _forget(folders: Folders, request: str) -> None:
    with suppress(DtdrError):
        Lessons(folders.state).reject(request)
    withdraw_recorded(folders.state, request)


def _doubted(task: Task, outcome: Outcome) -> Trial | None:
    """Where the planner asks before a write, how it would fare. The user is shown the change, and not the call."""
    step = outcome.steps[-1]
    call = step.proposed if outcome.stop == "needs_input" and step.held_back else None
    if call is None or call.name not in SKILLS or call.needs:
        return None
    return task.trial(action_for(task, SKILLS[call.name], call.arguments))


def _add_line(task: Task, line: Line) -> None:
    task.lines.append(line)


def _findings(task: Task) -> list[str]:
    """What is true although the staged changes were dropped. After one, a look-up may have seen it."""
    lines = []
    for line in task.lines:
        if line.proposal:
            break
        lines.append(line.text)
    return lines + [line.text for line in task.lines[len(lines) :] if line.lasting]
