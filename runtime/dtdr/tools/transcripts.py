"""OpenAI chat messages: reading them, and finding the plans in a logged chat."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dtdr.errors import DtdrError
from dtdr.text.words import holds
from dtdr.tools.references import as_text, escape, map_strings

# Shorter results ("ok", "1") turn up inside other text by chance.
MIN_EMBEDDED_CHARS = 4


@dataclass
class LoggedCall:
    """`round` counts the assistant's messages: calls that share one were made without each other's results."""

    id: str
    name: str
    arguments: dict[str, Any]
    round: int
    result: str | None = None


@dataclass
class Exchange:
    request: str
    calls: list[LoggedCall] = field(default_factory=list)
    reply: str = ""


def read_messages(messages: Any) -> tuple[str, list[Exchange]]:
    """The system text, and an exchange for each thing that the user asked."""
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise DtdrError('"messages" must be a list of objects.')
    system: list[str] = []
    exchanges: list[Exchange] = []
    unanswered: dict[str, list[LoggedCall]] = {}
    for index, message in enumerate(messages):
        role, text = message.get("role"), _text(message.get("content"), index)
        if role in ("system", "developer"):
            system.append(text)
        elif role == "user" and index and messages[index - 1].get("role") == "user":
            exchanges[-1].request += "\n" + text
        elif role == "user":
            exchanges.append(Exchange(text))
        elif role == "assistant":
            exchanges = exchanges or [Exchange("")]
            calls = _calls(message, index)
            exchanges[-1].calls += calls
            exchanges[-1].reply = "" if calls else text
            unanswered = {} if calls else unanswered
            for call in calls:
                unanswered.setdefault(call.id, []).append(call)
        elif role in ("tool", "function"):
            if not (waiting := unanswered.get(str(message.get("tool_call_id") or ""))):
                raise DtdrError(f"messages[{index}] is a tool's result, but answers no earlier tool call.")
            waiting.pop(0).result = text
        else:
            raise DtdrError(f"messages[{index}] has the unknown role {str(role)[:40]!r}.")
    return "\n".join(system), exchanges


def transcript_records(messages: Any) -> list[dict[str, Any]]:
    """Each request of a chat in the demonstration format, unless the log ends before its answer."""
    _, exchanges = read_messages(messages)
    return [_record(each) for each in exchanges if each.request.strip() and (each.calls or each.reply)]


def parsed(result: str) -> Any:
    """A result's JSON value, or its text."""
    try:
        return json.loads(result)
    except (ValueError, RecursionError):
        return result


def leaves(value: Any) -> Iterator[str]:
    """The strings and numbers in a value, as text."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield as_text(value)


def _text(content: Any, index: int) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text", part.get("refusal")) if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise DtdrError(f"messages[{index}].content must be text, or a list of text parts.")
    return "\n".join(texts)  # type: ignore[arg-type]


def _calls(message: dict[str, Any], index: int) -> list[LoggedCall]:
    legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
    entries, calls = message.get("tool_calls") or legacy, []
    for entry in entries if isinstance(entries, list) else [None]:
        function = entry.get("function") if isinstance(entry, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise DtdrError(f"messages[{index}].tool_calls must list calls, each with a function's name.")
        arguments = function.get("arguments") or {}
        arguments = parsed(arguments) if isinstance(arguments, str) else arguments
        if not isinstance(arguments, dict):
            raise DtdrError(f"messages[{index}]: the arguments of {function['name']} are not a JSON object.")
        calls.append(LoggedCall(str((entry or {}).get("id") or ""), function["name"], arguments, index))
    return calls


def _record(exchange: Exchange) -> dict[str, Any]:
    calls = [_linked(call, exchange) for call in exchange.calls]
    if not any(call["needs"] for call in calls):
        rounds = [call.round for call in exchange.calls]
        for call, own in zip(calls, rounds, strict=True):
            previous = max((other for other in rounds if other < own), default=None)
            call["needs"] = [number for number, other in enumerate(rounds, 1) if other == previous]
            call["arguments"] = escape(call["arguments"], call["needs"])
    return {"query": exchange.request, "calls": calls}


def _linked(call: LoggedCall, exchange: Exchange) -> dict[str, Any]:
    """A whole result that reappears becomes `$N`. A part of one stays as it is, and only adds to `needs`."""
    wholes: dict[str, int] = {}
    parts: dict[str, int] = {}
    for number, earlier in enumerate(exchange.calls, 1):
        if earlier.round < call.round and earlier.result and earlier.result.strip():
            value = parsed(earlier.result.strip())
            wholes[as_text(value)] = wholes[earlier.result.strip()] = number
            parts |= dict.fromkeys(leaves(value), number)
    wholes = {text: number for text, number in wholes.items() if not holds(exchange.request, text)}
    needs = set()
    for text in [*leaves(call.arguments), *map(as_text, call.arguments.values())]:
        needs |= {number for whole, number in wholes.items() if text == whole or _embeds(text, whole)}
        if not holds(exchange.request, text):
            needs |= {parts[text]} if text in parts else set()
            needs |= {number for whole, number in wholes.items() if _embeds(whole, text)}
    if not needs:
        return {"name": call.name, "arguments": call.arguments, "needs": []}

    def refer(text: str) -> str:
        whole = next((whole for whole in wholes if text == whole or _embeds(text, whole)), None)
        if whole is None:
            return escape(text, sorted(needs))
        return f"${wholes[whole]}".join(escape(rest, sorted(needs)) for rest in text.split(whole))

    arguments = {
        name: f"${wholes[as_text(value)]}" if as_text(value) in wholes else map_strings(value, refer)
        for name, value in call.arguments.items()
    }
    return {"name": call.name, "arguments": arguments, "needs": sorted(needs)}


def _embeds(text: str, part: str) -> bool:
    return len(part) >= MIN_EMBEDDED_CHARS and holds(text, part)
