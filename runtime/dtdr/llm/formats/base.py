"""What every format offers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from dtdr.llm.opening import Prompt
from dtdr.tools.tool import Call, Tool


@dataclass(frozen=True)
class Message:
    """An assistant's message has text or calls. A tool's has one result."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class CallSyntax:
    """A call is `opener`, `before_name`, its name, `before_arguments`, a JSON object, `after_arguments`, `closer`."""

    opener: list[int]
    before_name: str
    before_arguments: str
    after_arguments: str
    closer: list[int]
    between_calls: list[int]
    before_reply: list[int]
    reply_stops: tuple[str, ...] = ()

    def text(self, call: Call) -> str:
        """What stands between `opener` and `closer`."""
        return f"{self.before_name}{call.name}{self.before_arguments}{to_json(call.arguments)}{self.after_arguments}"


class Format(Protocol):
    syntax: CallSyntax

    def card(self, tool: Tool) -> list[int]:
        """The tool as the model sees it."""
        ...

    def prompt(self, system: str, cards: Sequence[list[int]] | None, messages: Sequence[Message]) -> Prompt:
        """It ends where the assistant starts to write or, if the last message is its own, goes on writing.

        With None for `cards`, it is ordinary chat.
        """
        ...


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
