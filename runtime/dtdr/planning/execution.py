"""Running one call: results put in, arguments checked, and any exception turned into a result."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dtdr.errors import NeedsInput, Unanswered
from dtdr.planning import replies
from dtdr.planning.conversation import Result
from dtdr.planning.recovery import Final
from dtdr.planning.trace import Step, Stop
from dtdr.tools.catalogue import session_of
from dtdr.tools.references import as_text, resolve, sole_reference
from dtdr.tools.schema import parameter_schema, problems, value_problems
from dtdr.tools.timeouts import TimedOut, run_within
from dtdr.tools.tool import Call, Tool


def bind(tool: Tool, call: Call, results: Sequence[Result]) -> dict[str, Any]:
    """The arguments that the tool gets. A result is reshaped if only that keeps it from fitting."""
    arguments = resolve(call, [result.value for result in results])
    for name, value in arguments.items() if call.needs else ():
        given = call.arguments[name]
        items = given if isinstance(given, list) else [given]
        if name in tool.properties and any(sole_reference(item) in call.needs for item in items):
            schema = parameter_schema(tool, name)
            fitting = (shape for shape in _shapes(value) if not value_problems(schema, shape))
            arguments[name] = next(fitting, value)
    return arguments


def _shapes(value: Any) -> list[Any]:
    if value is None:
        return [value]
    if not isinstance(value, list):
        return [value, [value], as_text(value)]
    flat = [part for item in value for part in (item if isinstance(item, list) else [item])]
    return [value, flat, *flat[: len(flat) == 1], [as_text(item) for item in flat], as_text(value)]


class Stopped(Exception):
    """A request ends before its plan does. `question` is a tool's own, and `doubted` is a call that needs a yes."""

    def __init__(
        self, stop: Stop, reason: str, question: NeedsInput | None = None, doubted: Call | None = None
    ) -> None:
        self.stop, self.reason, self.question, self.doubted = stop, reason, question, doubted


@dataclass(frozen=True)
class Runner:
    """`approve` is asked before each call to a tool that writes. Without it, every call runs."""

    approve: Callable[[Tool, dict[str, Any]], bool] | None = None
    timeout_s: float | None = None

    def run(self, tool: Tool, call: Call, results: Sequence[Result], step: Step) -> Result:
        if tool.function is None:
            return Final(replies.only_planned(f"{tool.name} has"), failed=True)
        arguments = bind(tool, call, results)
        if faults := problems(tool, arguments):
            return Final(f"Invalid arguments: {'; '.join(faults[:3])}", failed=True)
        if tool.writes and self.approve and not self.approve(tool, arguments):
            raise Stopped("declined", f"{call.name} was not approved, so I didn't run it.")
        # An MCP server has a timeout in its own settings.
        timeout_s = 0 if session_of(tool) else self.timeout_s
        started = time.perf_counter()
        try:
            return Result(run_within(timeout_s, partial(tool.function, **arguments)))
        except NeedsInput as question:
            raise Stopped("needs_input", str(question), question) from question
        except (TimedOut, Unanswered) as error:
            return Final(str(error), failed=True)
        except (Exception, SystemExit) as error:
            return Result(str(error) or type(error).__name__, failed=True)
        finally:
            step.tool_ms = (time.perf_counter() - started) * 1000
            step.total_ms += step.tool_ms
