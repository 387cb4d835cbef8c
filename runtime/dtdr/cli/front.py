"""What `run` and `chat` talk to: the built-in assistant, or an Agent over the user's own tools."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtdr.cli.display import call_text, printable
from dtdr.planning.conversation import Turn
from dtdr.planning.trace import Outcome
from dtdr.tools.tool import Call

if TYPE_CHECKING:
    from dtdr.assistant.session import Assistant
    from dtdr.planning.agent import Agent

_KEPT_TURNS = 50


class OwnTools:
    """An Agent that remembers the conversation."""

    def __init__(self, agent: "Agent") -> None:
        self.plan, self.close = agent.plan, agent.close
        self._agent = agent
        self._turns: list[Turn] = []
        self._unanswered = ""

    def run(self, text: str, *, on_text: Callable[[str], None] | None = None) -> Outcome:
        request, self._unanswered = f"{self._unanswered} {text}".strip(), ""
        outcome = self._agent.run(request, earlier=self._turns, on_text=on_text)
        # Going on from the start is safe only while nothing has been changed.
        tools = self._agent.retriever.tools
        if outcome.stop == "needs_input" and not any(tools[call.name].writes for call in outcome.calls):
            self._unanswered = request if request == text.strip() else ""
        else:
            self._turns = [
                *self._turns[-_KEPT_TURNS:],
                Turn(request, outcome.calls, outcome.results, outcome.reply),
            ]
        return outcome

    def forget_question(self) -> None:
        self._unanswered = ""


def open_front(
    tools: list[Path] | None, bundle: Path | None, assistant: bool, yes: bool, **options: Any
) -> "Assistant | OwnTools":
    def approve(change: str) -> bool:
        return yes or _ask(change)

    if assistant or not (tools or bundle):
        from dtdr.assistant.session import Assistant

        return Assistant(approve, tools, bundle, **options)
    from dtdr.planning.agent import Agent

    return OwnTools(
        Agent(
            tools or None,
            bundle,
            approve=lambda tool, given: approve(call_text(Call(tool.name, given))),
            **options,
        )
    )


def _ask(change: str) -> bool:
    print(printable(change), file=sys.stderr)
    if not sys.stdin.isatty():
        print("There is no terminal to approve this on. --yes approves every change.", file=sys.stderr)
        return False
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
