"""The loop: plan a call, run it, feed its result back."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from dtdr.budget.device import peak_rss_mb
from dtdr.budget.loading import load_model
from dtdr.errors import DtdrError, NeedsInput
from dtdr.llm.decoding import Sampling
from dtdr.planning import replies
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.execution import bind, execute, refusal
from dtdr.planning.planner import Planner, repeats
from dtdr.planning.prompt import TooLong
from dtdr.planning.settings import Settings
from dtdr.planning.trace import Outcome, Step, Stop
from dtdr.retrieval.retriever import Retriever, check_request
from dtdr.tools.catalogue import ToolSource, close_tools, load_tools
from dtdr.tools.schema import problems
from dtdr.tools.tool import END, Call, Tool

DEFAULT_MAX_STEPS = 12
_MAX_REPLY_TOKENS = 200
_MIN_REPLY_TOKENS = 24


class _Stopped(Exception):
    def __init__(self, stop: Stop, reason: str) -> None:
        self.stop, self.reason = stop, reason


class Agent:
    """Serves requests with `tools`, ranked by a `bundle` if there is one.

    `approve` is asked before each call to a tool that writes; without it, every call runs.
    `compose_reply` may word the reply in place of the model, or return None to leave it to the model.
    """

    def __init__(
        self,
        tools: ToolSource | None = None,
        bundle: str | os.PathLike[str] | None = None,
        model: str | Path | None = None,
        profile: str | Path | None = None,
        *,
        memory_mb: float | None = None,
        step_ms: float | None = None,
        mask: str = "hard",
        select: str = "auto",
        max_steps: int = DEFAULT_MAX_STEPS,
        approve: Callable[[Tool, dict[str, Any]], bool] | None = None,
        compose_reply: Callable[[Turn], str | None] | None = None,
        **retrieval: Any,
    ) -> None:
        settings = Settings(select, mask, step_ms)
        if max_steps < 1:
            raise DtdrError(f"The step limit must be at least 1, not {max_steps}.")
        self._max_steps, self._approve, self._compose_reply = max_steps, approve, compose_reply
        self._lock = threading.RLock()
        catalogue = None if tools is None else load_tools(tools)
        with ExitStack() as resources:
            resources.callback(close_tools, catalogue or [])
            self.retriever = Retriever.load(bundle, tools=catalogue, **retrieval)
            # Everything that loads lazily loads now, so that the memory plan counts it.
            self.retriever.warm_up()
            problems(Tool(END), {})
            self.planner = Planner(load_model(model, profile, memory_mb=memory_mb), settings)
            resources.callback(self.planner.model.engine.close)
            self._resources = resources.pop_all()

    def close(self) -> None:
        """Free the model, and end any MCP sessions."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self, request: str, *, earlier: Sequence[Turn] = (), on_text: Callable[[str], None] | None = None
    ) -> Outcome:
        """`on_text` gets the reply piece by piece, as it is written."""
        if not any(tool.function for tool in self.retriever.tools.values()) and self.retriever.tools:
            raise DtdrError(_only_planned("These tools have"))
        return self._serve(request, earlier, runs=True, on_text=on_text)

    def plan(self, request: str, *, earlier: Sequence[Turn] = ()) -> Outcome:
        """Like `run`, but nothing runs: results are `$1`, `$2` and so on."""
        return self._serve(request, earlier, runs=False, on_text=None)

    def next_call(self, request: str, done: Sequence[Call] = (), tool: str | None = None) -> Call | None:
        """The call after those `done`, to `tool` if one is named, or None at the end of the plan."""
        check_request(request)
        calls = [Call(call.name, call.arguments or {}, list(call.needs or ())) for call in done]
        with self._lock:
            decision = self.planner.step(
                Conversation([Turn(request, calls)]), self.retriever, tool=tool, insist=True
            )
        if decision.cut_off:
            raise DtdrError(f"No valid call could be written: {decision.cut_off}.")
        return decision.call

    def _serve(
        self, request: str, earlier: Sequence[Turn], runs: bool, on_text: Callable[[str], None] | None
    ) -> Outcome:
        check_request(request)
        turn, model = Turn(request), self.planner.model
        conversation = Conversation([*earlier, turn])
        outcome = Outcome("", "done", model.name, turn.calls, turn.results, [], model.planned_mb)
        with self._lock:
            try:
                while self._advance(conversation, outcome.steps, runs):
                    pass
            except _Stopped as stopped:
                said = [stopped.reason] if stopped.stop == "needs_input" and not turn.results else []
                outcome.stop = stopped.stop
                outcome.reply = " ".join(said or [self._account(turn, stopped.stop), stopped.reason]).strip()
            else:
                outcome.reply = (self._compose(turn) if runs else replies.summary(turn)) or ""
            if not outcome.reply:
                outcome.reply = self._write_reply(conversation, outcome.steps[-1], on_text)
            elif on_text:
                on_text(outcome.reply)
        outcome.peak_rss_mb = peak_rss_mb()
        return outcome

    def _advance(self, conversation: Conversation, steps: list[Step], runs: bool) -> bool:
        """Take one step. False at the end of the plan."""
        turn = conversation.current
        try:
            decision = self.planner.step(conversation, self.retriever)
        except TooLong as error:
            if not turn.results:
                raise
            steps.append(Step([END]))
            raise _Stopped("budget", "I stopped there: the model's context is full.") from error
        steps.append(decision.step)
        if decision.cut_off:
            raise _Stopped("budget", f"I stopped there: {decision.cut_off}.")
        if (call := decision.call) is None:
            return False
        if decision.missing:
            raise _Stopped("needs_input", replies.question(call.name, decision.missing))
        if repeats(call, turn):
            raise _Stopped("repeated_call", f"I stopped before repeating the same call to {call.name}.")
        if len(turn.calls) >= self._max_steps:
            raise _Stopped("step_limit", f"I stopped at the limit of {self._max_steps} steps.")
        if runs:
            turn.results.append(self._run_call(call, turn, decision.step))
        turn.calls.append(call)
        return True

    def _run_call(self, call: Call, turn: Turn, step: Step) -> Result:
        tool = self.retriever.tools[call.name]
        if tool.function is None:
            return Result(_only_planned(f"{tool.name} has"), failed=True)
        arguments = bind(tool, call, turn.results)
        if refused := refusal(tool, arguments):
            return refused
        if tool.writes and self._approve and not self._approve(tool, arguments):
            raise _Stopped("declined", f"{call.name} was not approved, so I didn't run it.")
        started = time.perf_counter()
        try:
            return execute(tool, arguments)
        except NeedsInput as question:
            raise _Stopped("needs_input", str(question)) from question
        finally:
            step.tool_ms = (time.perf_counter() - started) * 1000
            step.total_ms += step.tool_ms

    def _compose(self, turn: Turn) -> str | None:
        return self._compose_reply(turn) if self._compose_reply else None

    def _account(self, turn: Turn, stop: Stop) -> str:
        """What was done before an early stop. A front end that words its own replies gets a question bare."""
        if not turn.calls or (stop == "needs_input" and self._compose_reply):
            return ""
        return (self._compose(turn) if turn.results else None) or replies.summary(turn)

    def _write_reply(
        self, conversation: Conversation, step: Step, on_text: Callable[[str], None] | None
    ) -> str:
        pieces: list[str] = []
        try:
            tokens = self.planner.reply_tokens(conversation, step, _MAX_REPLY_TOKENS)
            if tokens >= _MIN_REPLY_TOKENS or not conversation.current.calls:
                sampling = Sampling(max_tokens=max(tokens, _MIN_REPLY_TOKENS))
                for piece in self.planner.reply(conversation, step, sampling):
                    pieces.append(piece if pieces else piece.lstrip())
                    if on_text:
                        on_text(pieces[-1])
        except TooLong:
            if not conversation.current.calls:
                raise
        if not "".join(pieces).strip():
            pieces = [replies.summary(conversation.current)]
            if on_text:
                on_text(pieces[0])
        return "".join(pieces).strip()


def _only_planned(subject: str) -> str:
    return f"{subject} no implementation, and can only be planned with: use --dry-run, or Agent.plan."
