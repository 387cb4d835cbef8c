"""Tools, a retriever and a model, loaded once and shared by every conversation."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from dtdr.errors import DtdrError
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.execution import Runner
from dtdr.planning.session import DEFAULT_MAX_STEPS, Session
from dtdr.planning.settings import DEFAULT_CAUTION, Settings
from dtdr.planning.starting import load_planner
from dtdr.planning.trace import Outcome
from dtdr.retrieval.retriever import Retriever, check_request
from dtdr.tools.catalogue import Catalogue, ToolSource
from dtdr.tools.tool import Call, Tool


class Agent:
    """Serves requests with `tools`, ranked by a `bundle` if there is one.

    `system` holds the developer's own instructions and context.
    `caution` is the confidence that a write needs. Below it, the request ends in a question.
    `screen=False` is for a bundle that was taught refusals and follow-ups too. It then plans every request.
    `approve` is asked before each call to a tool that writes; without it, every call runs.
    `tool_timeout_s` ends a Python tool that takes longer; 0 is no limit. By default it is five minutes.
    `compose_reply` may word the reply in place of the model, or return None to leave it to the model.
    """

    def __init__(
        self,
        tools: ToolSource | None = None,
        bundle: str | os.PathLike[str] | None = None,
        model: str | Path | None = None,
        profile: str | Path | None = None,
        *,
        system: str = "",
        memory_mb: float | None = None,
        step_ms: float | None = None,
        mask: str = "hard",
        select: str = "auto",
        caution: float = DEFAULT_CAUTION,
        screen: bool = True,
        max_steps: int = DEFAULT_MAX_STEPS,
        approve: Callable[[Tool, dict[str, Any]], bool] | None = None,
        compose_reply: Callable[[Turn], str | None] | None = None,
        tool_timeout_s: float | None = None,
        **retrieval: Any,
    ) -> None:
        settings = Settings(select, mask, step_ms, caution, screen)
        if max_steps < 1:
            raise DtdrError(f"The step limit must be at least 1, not {max_steps}.")
        if not isinstance(system, str):
            raise DtdrError(f"`system` must be text, not {type(system).__name__}.")
        if tool_timeout_s is not None and not (
            isinstance(tool_timeout_s, int | float) and tool_timeout_s >= 0
        ):
            raise DtdrError(f"A tool's timeout must be seconds, or 0 for none, not {tool_timeout_s!r}.")
        self._system, self._max_steps = system, max_steps
        self._runner, self._compose_reply = Runner(approve, tool_timeout_s), compose_reply
        self._catalogue = Catalogue([] if tools is None else tools)
        with ExitStack() as resources:
            resources.callback(self._catalogue.close)
            catalogue = None if tools is None else self._catalogue.tools
            self.retriever = Retriever.load(bundle, tools=catalogue, **retrieval)
            self.planner = load_planner(self.retriever, settings, model, profile, memory_mb)
            resources.callback(self.planner.model.engine.close)
            if self.planner.settings.step_ms:
                self.planner.warm_up(self.retriever, system)
            self._resources = resources.pop_all()

    def close(self) -> None:
        """Free the model, and end any MCP sessions."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def session(self, earlier: Sequence[Turn] = ()) -> Session:
        """A conversation, which remembers its turns."""
        return Session(
            self.planner,
            self.retriever,
            self._system,
            earlier,
            max_steps=self._max_steps,
            runner=self._runner,
            compose_reply=self._compose_reply,
            current_retriever=self._current_retriever,
        )

    def run(
        self, request: str, *, earlier: Sequence[Turn] = (), on_text: Callable[[str], None] | None = None
    ) -> Outcome:
        """`on_text` gets the reply piece by piece, as it is written."""
        return self.session(earlier).send(request, on_text=on_text)

    def plan(self, request: str, *, earlier: Sequence[Turn] = ()) -> Outcome:
        """Like `run`, but nothing runs: results are `$1`, `$2` and so on."""
        return self.session(earlier).plan(request)

    def next_call(self, request: str, done: Sequence[Call] = (), tool: str | None = None) -> Call | None:
        """The call after those `done`, to `tool` if one is named, or None at the end of the plan."""
        check_request(request)
        calls = [Call(call.name, call.arguments or {}, list(call.needs or ())) for call in done]
        conversation = Conversation([Turn.planned(request, calls)], self._system)
        with self.planner.lock:
            decision = self.planner.step(conversation, self._current_retriever(), tool=tool, insist=True)
        if decision.cut_off:
            raise DtdrError(f"No valid call could be written: {decision.cut_off}.")
        return decision.call

    def _current_retriever(self) -> Retriever:
        with self.planner.lock:
            if self._catalogue.refresh():
                self.retriever = self.retriever.with_tools(self._catalogue.tools)
            return self.retriever
