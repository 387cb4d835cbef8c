"""What has been said and done so far: all that the Planner knows."""

from dataclasses import dataclass, field
from typing import Any

from dtdr.tools.tool import Call


@dataclass(frozen=True)
class Result:
    """What a tool returned or, if it `failed`, the error's message."""

    value: Any
    failed: bool = False


@dataclass
class Turn:
    """One request. Calls past the end of `results` are planned, and have not run."""

    request: str
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    reply: str = ""


@dataclass
class Conversation:
    """The last turn is the open one. `system` holds the developer's own instructions."""

    turns: list[Turn]
    system: str = ""

    @property
    def current(self) -> Turn:
        return self.turns[-1]
