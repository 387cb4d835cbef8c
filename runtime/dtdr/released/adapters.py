"""Functions and methods of release 0.1.0, in terms of what replaced them."""

import json
import math
from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from dtdr.errors import NeedsInput
from dtdr.llm.sampling import Sampling, log_sum
from dtdr.planning.conversation import Result, Turn
from dtdr.text.answers import yes_or_no
from dtdr.text.clauses import clauses_around
from dtdr.text.date_words import unit_seconds
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Schema, Tool

if TYPE_CHECKING:
    from dtdr.assistant.storage.calendar import Calendar
    from dtdr.assistant.storage.event import Event
    from dtdr.llm.decoding import Completion
    from dtdr.llm.engine import Engine
    from dtdr.llm.formats.chat import ChatFormat
    from dtdr.tools.mcp_servers import RemoteFunction
    from dtdr.tools.mcp_session import Session


def unit_minutes(unit: str) -> int:
    return max(unit_seconds(unit) // 60, 1)


def show(moment: datetime, has_clock: bool = True) -> str:
    from dtdr.assistant import wording

    return wording.moment(moment, has_clock)


def show_window(start: datetime, end: datetime) -> str:
    from dtdr.assistant import wording

    return wording.stretch(start, end)


def clause_around(span: str, request: str) -> tuple[int, int]:
    return clauses_around([span], request)


def is_yes(answer: str) -> bool:
    return yes_or_no(answer) is True


def repeats(call: Call, turn: Turn) -> bool:
    return turn.repeats(call)


def refusal(tool: Tool, arguments: dict[str, Any]) -> Result | None:
    faults = problems(tool, arguments)
    return Result(f"Invalid arguments: {'; '.join(faults[:3])}", failed=True) if faults else None


def execute(tool: Tool, arguments: dict[str, Any]) -> Result:
    assert tool.function
    try:
        return Result(tool.function(**arguments))
    except NeedsInput:
        raise
    except (Exception, SystemExit) as error:
        return Result(str(error) or type(error).__name__, failed=True)


def definitions(self: "Session") -> list[dict[str, Any]]:
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.parameters,
            "annotations": {"readOnlyHint": not tool.writes},
        }
        for tool in self.list_tools()
    ]


@property  # type: ignore[misc]
def session(self: "RemoteFunction") -> "Session":
    return self.mcp_session


@property  # type: ignore[misc]
def server_name(self: "RemoteFunction") -> str:
    return self.mcp_session.name


def close_session(self: "RemoteFunction") -> None:
    self.mcp_session.close()


def move(self: "Calendar", event: "Event", start: date, end: date, *, whole_series: bool) -> None:
    self.change(event, whole_series=whole_series, start=start, end=end)


def keep_prefix(self: "Engine", tokens: Sequence[int]) -> None:
    from dtdr.llm.opening import Prompt, put_in_cache

    put_in_cache(self, Prompt([list(tokens)], []))


@property  # type: ignore[misc]
def chat(self: "Engine") -> "ChatFormat":
    from dtdr.llm.formats.chat import CHATML, ChatFormat

    return ChatFormat(self.template or CHATML, self.tokenize_markup, self.bos, self.eos)


def opening(self: "ChatFormat", system: Sequence[int]) -> list[int]:
    return [*self.system_start, *system, *self.system_end]


def mark(self: "Completion") -> tuple[int, str]:
    return len(self._tokens), self._waiting


def rewind(self: "Completion", mark: tuple[int, str]) -> None:
    del self._tokens[mark[0] :]
    self._waiting = mark[1]


def weigh(self: "Completion", options: Sequence[str]) -> list[float]:
    """Each continuation's log-probability among these, scored at the tokens where they part."""
    from dtdr.llm.generation import Draft

    paths = [self._engine.tokenize(self._waiting + option) for option in options]

    def score(path: list[int]) -> float:
        total = -math.log(paths.count(path))
        for depth, token in enumerate(path):
            rivals = {other[depth] for other in paths if other[depth:] and other[:depth] == path[:depth]}
            if len(rivals) > 1:
                logits = self._logits(path[:depth], Draft)
                total += float(logits[token] - log_sum(logits[list(rivals)]))
        return total

    return list(map(score, paths))


def value(
    self: "Completion",
    schema: Schema,
    before: str,
    after: Sequence[str],
    max_tokens: int,
    sources: Sequence[str] = (),
    banned: str = "",
    pull: float = 1.0,
) -> tuple[Any, str]:
    """A JSON value, and which of `after` would close it. The last three arguments no longer lean the model."""
    from dtdr.llm.decoding import CutOff

    self.force(before)
    text = "".join(self.text(Sampling(max_tokens=max_tokens), schema))
    if self.finish != "stop":
        raise CutOff(f"the value didn't end within {max_tokens} tokens")
    return json.loads(text), after[self.choose(after, [0.0] * len(after))] if after else ""
