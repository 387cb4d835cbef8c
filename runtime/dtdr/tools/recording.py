"""`--record`: finished requests, kept as demonstrations."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from dtdr.errors import DtdrError
from dtdr.text.words import holds
from dtdr.tools.demonstrations import parse_demonstration
from dtdr.tools.record_file import RecordFile
from dtdr.tools.references import as_text, resolve
from dtdr.tools.schema import problems
from dtdr.tools.standalone import stands_alone, unsaid_values
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import Exchange, LoggedCall, exchange_record

# The most that `dtdr run` takes. A server's clients may send whole documents.
MAX_QUERY_CHARS = 8000
_RECALLED_TURNS = 8

log = logging.getLogger(__name__)


class ServedTurn(Protocol):
    """What recording reads of the planner's Turn."""

    request: str
    calls: list[Call]
    results: list[Any]
    reply: str
    joined: set[int]


class Recorder:
    """Refuses a bad path at once. After that it never raises: a reply matters more than its record."""

    def __init__(self, path: Path) -> None:
        self.file = RecordFile(path)
        self.file.prepare()
        self._has_warned = False

    def keep(self, turns: Sequence[ServedTurn], tools: Mapping[str, Tool], system: str, model: str) -> None:
        """Record the last of these turns, which ended `done`, if it makes a true demonstration."""
        try:
            if record := _demonstration(turns, tools, system):
                self.file.add(record, model)
                self._has_warned = False
        except RecursionError:
            return
        except OSError as error:
            self.warn(f"Can't record to {self.file.path}: {error.strerror}.")
        except DtdrError as error:
            self.warn(str(error))

    def withdraw(self, request: str) -> None:
        try:
            self.file.withdraw(request)
        except OSError as error:
            self.warn(f"Can't change {self.file.path}: {error.strerror}.")

    def warn(self, cause: str) -> None:
        if not self._has_warned:
            log.warning("%s Requests are still served, but not recorded until that is mended.", cause)
        self._has_warned = True


def _demonstration(
    turns: Sequence[ServedTurn], tools: Mapping[str, Tool], system: str
) -> dict[str, Any] | None:
    if not _is_served(turns[-1], tools):
        return None
    *earlier, exchange = map(_exchange, turns[-_RECALLED_TURNS:])
    if not stands_alone(exchange, earlier, tools):
        return None
    record = exchange_record(exchange)
    for entry, call in zip(record["calls"], exchange.calls, strict=True):
        # The system text may differ next time, or for the next user. The tool and its place still hold.
        if any(holds(system, value) for value in unsaid_values(call, exchange)):
            del entry["arguments"]
    try:
        parse_demonstration(record, tools.keys())
    except DtdrError:
        return None
    return record


def _is_served(turn: ServedTurn, tools: Mapping[str, Tool]) -> bool:
    """A request with no call is not: the model may have missed its tool, and would be taught to miss it."""
    if not turn.calls or len(turn.results) < len(turn.calls) or len(turn.request) > MAX_QUERY_CHARS:
        return False
    if any(result.failed for result in turn.results):
        return False
    # On the server, the calls are the client's account of them.
    return all(
        call.name in tools and not problems(tools[call.name], call.arguments, call.needs)
        for call in turn.calls
    )


def _exchange(turn: ServedTurn) -> Exchange:
    """The turn as a chat log shows it, with results in place of `$N`."""
    values = [result.value for result in turn.results]
    exchange, message = Exchange(turn.request, reply=turn.reply), 0
    for number, (call, value) in enumerate(zip(turn.calls, values, strict=False), 1):
        waits = any(exchange.calls[need - 1].round == message for need in call.needs)
        message += waits or number not in turn.joined
        exchange.calls.append(LoggedCall("", call.name, resolve(call, values), message, as_text(value)))
    return exchange
