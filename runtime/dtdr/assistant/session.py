"""A conversation with the assistant. A request's changes are made together at its end, or not at all."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import tzlocal

from dtdr.assistant import talk, wording
from dtdr.assistant.learning import Counts, Forced, Lessons, Plan
from dtdr.assistant.recorded import withdraw_recorded
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.journal import Journal
from dtdr.assistant.storage.workspace import Workspace
from dtdr.assistant.task import Line, Question, Task
from dtdr.assistant.toolbox import builtin_tools
from dtdr.errors import DtdrError
from dtdr.llm.sampling import Sampling
from dtdr.paths import assistant_bundle, home
from dtdr.planning.agent import Agent
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.trace import Outcome
from dtdr.tools.catalogue import ToolSource, close_tools, load_tools
from dtdr.tools.references import as_text, call_text
from dtdr.tools.tool import Call, Tool

_LOOK_UPS = ("find_contact", "find_event", "search_notes", "answer_from_file")
_MAX_TALK_TOKENS = 120
_MAX_RESULT_CHARACTERS = 2000

log = logging.getLogger(__name__)


@dataclass
class _Request:
    """After an answer, the request runs again from its start. `ran` keeps added tools from acting twice."""

    text: str
    use: Sequence[str] = ()
    answers: list[tuple[str, str]] = field(default_factory=list)
    ran: dict[str, Any] = field(default_factory=dict)
    question: Question | None = None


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
        self.start_over()
        builtin = builtin_tools(lambda: self._task)
        self._builtin = {tool.name for tool in builtin}
        with ExitStack() as resources:
            catalogue = load_tools([*builtin, *load_tools(tools or [])])
            resources.callback(close_tools, catalogue)
            self.agent = resources.enter_context(
                Agent(
                    map(self._adopted, catalogue),
                    bundle or assistant_bundle(),
                    screen=False,  # Its bundle has learnt refusals, and it handles corrections itself.
                    approve=self._approve_call,
                    compose_reply=lambda _: "\n".join(line.text for line in self._task.lines) or talk.NO_TOOL,
                    **options,
                )
            )
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    @property
    def request(self) -> str:
        """The latest one, which `correct` serves again."""
        return self._request.text

    def plan(self, request: str) -> Outcome:
        self._recall(_Request(request))
        return self.agent.plan(request)

    def run(self, text: str, *, on_text: Callable[[str], None] | None = None) -> Outcome:
        """Serve a request or, if `text` answers the last reply's question, go on with that one."""
        request, question = self._request, self._request.question
        if question and wording.answers(text, open=question.open):
            request.answers.append((str(question), text.strip()))
            if question is not self._task.question:  # The planner asked, and it reads only the request.
                request.text += f" {text}"
            return self._serve(request, on_text)
        return self._serve(_Request(text), on_text)

    def correct(self, tools: Sequence[str], *, on_text: Callable[[str], None] | None = None) -> Outcome:
        """Serve the last request again with these tools, and remember that if it is approved."""
        if not self._request.text:
            raise DtdrError("There is no request to correct yet.")
        if not tools or not set(tools) <= self.agent.retriever.tools.keys():
            raise DtdrError(f"Name one or more of: {', '.join(self.agent.retriever.tools)}.")
        return self._serve(_Request(self._request.text, tools), on_text)

    def start_over(self) -> None:
        """Forget the conversation, and so what "it" means."""
        self._focus: dict[str, Any] = {}
        self._request = _Request("")

    def forget_question(self) -> None:
        self._request.question = None

    def _serve(self, request: _Request, on_text: Callable[[str], None] | None) -> Outcome:
        self._request, request.question = request, None
        self._recall(request)
        outcome = self._attempt()
        if not outcome.calls and outcome.stop == "done" and talk.is_question(request.text):
            outcome = self._looked_up() or outcome
        task = self._task
        if outcome.stop == "done" and not task.lines:
            outcome.reply = self._talk(request.text, outcome, on_text)
            return outcome
        if outcome.stop in ("done", "repeated_call"):
            self._finish(task, outcome)
        else:
            request.question = task.question or (
                Question(outcome.reply) if outcome.reply.endswith("?") else None
            )
            reason = outcome.reply.removeprefix("\n".join(line.text for line in task.lines)).strip()
            unchanged = ["Nothing was changed."] if task.workspace.has_changes and not task.question else []
            outcome.reply = "\n".join([*_findings(task), reason, *unchanged])
        outcome.reply = "\n".join(
            [outcome.reply, *(f"Skipped: {why}" for why in task.workspace.skipped.values())]
        )
        if on_text:
            on_text(outcome.reply)
        return outcome

    def _attempt(self) -> Outcome:
        request, now = self._request, self._clock().astimezone(tzlocal.get_localzone()).replace(microsecond=0)
        self._task = Task(
            request.text, now, Workspace(self.folders), dict(self._focus), list(request.answers)
        )
        return self.agent.run(request.text)

    def _looked_up(self) -> Outcome | None:
        """A question may not say where its answer is. Looking changes nothing, so the likeliest places are tried."""
        retriever, unanswered = self.agent.retriever, self._task
        for name in [name for name, _ in retriever.rank(self._request.text) if name in _LOOK_UPS][:2]:
            retriever.learned = Forced([name])
            outcome = self._attempt()
            if outcome.stop == "done" and outcome.calls and all(call.arguments for call in outcome.calls):
                return outcome
        self._task = unanswered
        return None

    def _finish(self, task: Task, outcome: Outcome) -> None:
        use = self._request.use
        if task.workspace.has_changes:
            if not self._approve("\n".join(line.proposal for line in task.lines if line.proposal)):
                outcome.stop = "declined"
                outcome.reply = "\n".join(
                    [*_findings(task), "That was not approved, so nothing was changed."]
                )
                with suppress(DtdrError):
                    self._lessons.reject(task.request, outcome.calls)
                return
            task.workspace.commit(task.request)
        self._focus = task.focus
        if use or any(line.proposal for line in task.lines):
            # The change is made, so trouble with the lessons must not look like its failure.
            with suppress(DtdrError):
                self._lessons.approve(Plan(task.request, outcome.calls, corrected=bool(use)))

    def _recall(self, request: _Request) -> None:
        retriever = self.agent.retriever
        try:
            plans = self._lessons.read().plans
        except DtdrError as error:
            log.warning("%s", error)
            plans = []
        retriever.learned = Forced(request.use) if request.use else Counts(plans, retriever.embed)

    def _talk(self, request: str, outcome: Outcome, on_text: Callable[[str], None] | None) -> str:
        said, stock = "", talk.stock_reply(request)
        if stock is None:
            sampling = Sampling(max_tokens=_MAX_TALK_TOKENS)
            reply = self.agent.planner.reply(Conversation([Turn(request)]), outcome.steps[-1], sampling)
            for sentence in talk.without_claims(reply):
                said += sentence
                if on_text:
                    on_text(sentence)
        if not said and on_text:
            on_text(stock or talk.NO_TOOL)
        return said or stock or talk.NO_TOOL

    def _adopted(self, tool: Tool) -> Tool:
        if tool.name in self._builtin or tool.function is None:
            return tool
        return replace(tool, function=partial(self._run_added, tool))

    def _approve_call(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        """Built-in changes are only staged here. An added tool acts at once, so it is approved at once."""
        if tool.name in self._builtin:
            return True
        shown = call_text(Call(tool.name, self._task.unseal(arguments)))
        return shown in self._request.ran or (
            not wording.held_back(self._task.request) and self._approve(shown)
        )

    def _run_added(self, tool: Tool, /, **arguments: Any) -> Any:
        assert tool.function
        task, ran = self._task, self._request.ran
        arguments = task.unseal(arguments)
        if (shown := call_text(Call(tool.name, arguments))) not in ran:
            try:
                ran[shown] = tool.function(**arguments)
            except Exception as error:
                task.lines.append(Line(f"{tool.name} failed: {error}", lasting=True))
                raise
        text = "done" if ran[shown] is None else as_text(ran[shown])
        shortened = wording.shortened(text, _MAX_RESULT_CHARACTERS)
        task.lines.append(Line(f"{tool.name}: {shortened}", result=text, lasting=True))
        return ran[shown]


def undo(folders: Folders, *, skip: bool = False) -> str:
    """Take back the latest request's changes, and what was learned from it. Returns what to tell the user."""
    request = Journal(folders.state).undo(skip=skip)
    if skip:
        return "That change stays, and can no longer be undone."
    with suppress(DtdrError):
        Lessons(folders.state).reject(request)
    withdraw_recorded(folders.state, request)
    return f"Undid: {request}"


def _findings(task: Task) -> list[str]:
    """What is true although the staged changes were dropped. After one, a look-up may have seen it."""
    lines = []
    for line in task.lines:
        if line.proposal:
            break
        lines.append(line.text)
    return lines + [line.text for line in task.lines[len(lines) :] if line.lasting]
