"""What the teacher is asked: to write requests on a topic, and then, afresh, to serve each one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dtdr.text.words import spaced
from dtdr.tools.references import as_text
from dtdr.tools.schema import simplified
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import Exchange, LoggedCall, parsed
from dtdr_export.labelling.client import ChatClient

MAX_REQUEST_CHARS = 400
MAX_ROUNDS = 4

# Room for a model that thinks before it writes.
_MAX_TOKENS = 2048
_MAX_SHOWN_REQUESTS = 8
_MAX_LINE_CHARS = 3000
# No tool runs. A number fits most parameters, and wherever this one comes back, a result was passed on.
_FIRST_RESULT, _RESULT_STEP = 70391, 1117
_THOUGHTS = re.compile(r"<think>.*?</think>", re.DOTALL)

# What to write, each with a worked example: a small model that is only told describes the tool instead.
_SAMPLE_TOOL = Tool(
    "book_table",
    "Book a table at a restaurant.",
    {"properties": {"restaurant": {"type": "string"}, "guests": {"type": "integer"}}},
)
_WANTS_CALL = (
    (
        "ask for it, each in other words and with other specific, made-up details",
        ["Book a table for 4 at Luigi's", "Can you get the 2 of us into Golden Lotus?"],
    ),
    (
        "ask for it briefly and casually, with specific, made-up details",
        ["table for 6, Blue Door", "need 3 seats at Casa Pepe"],
    ),
    (
        "ask for it politely, with specific, made-up details, and names where a person wouldn't know an id",
        ["I'd like to reserve Chez Marie for 5, please.", "Could you find room for 8 at The Anchor?"],
    ),
)
_WANTS_NO_CALL = (
    ("say NOT to do it", ["Don't book Luigi's for 4", "No need to reserve the Blue Door any more"]),
    (
        "only remark that it was done in the past, and ask for nothing",
        ["I booked Casa Pepe for 3 last week", "My sister already got us a table at The Anchor"],
    ),
    (
        "ask for something else in the same field, which it can't do",
        ["Order a pizza from Luigi's to my door", "Leave a review for Golden Lotus"],
    ),
    ("are small talk, and have nothing to do with it", ["Thanks, that's all", "Who painted the Mona Lisa?"]),
)


@dataclass(frozen=True)
class Topic:
    """Requests about `tool`: that want it called or, if not `wants_call`, that must make no call at all."""

    tool: Tool
    wants_call: bool
    variant: int


def write_requests(
    client: ChatClient, topic: Topic, count: int, known: Sequence[str], seed: int
) -> list[str]:
    """`known` requests lend their language, and are not to be repeated."""
    kinds = _WANTS_CALL if topic.wants_call else _WANTS_NO_CALL
    kind, samples = kinds[topic.variant % len(kinds)]
    messages = [
        {"role": "user", "content": _task(_SAMPLE_TOOL, len(samples), kind, [])},
        {"role": "assistant", "content": json.dumps({"messages": samples})},
        {"role": "user", "content": _task(topic.tool, count, kind, known)},
    ]
    options = {"temperature": 1, "seed": seed, "response_format": _list_format(count)}
    reply = client.ask({"messages": messages}, options | {"max_completion_tokens": _MAX_TOKENS})
    return _requests_in(reply.text)[:count]


def serve(client: ChatClient, request: str, tools: Sequence[Tool], now: datetime) -> Exchange | None:
    """The teacher's calls, made without being told what the request was written for. None if it didn't finish."""
    system = (
        f"Today is {now:%A, %Y-%m-%d}. Call tools only for what the user asks to have done or looked up. "
        "Ask if a required value is missing. Otherwise end with one short sentence, and no question."
    )
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": system},
        {"role": "user", "content": request},
    ]
    exchange, definitions = Exchange(request), [tool.definition() for tool in tools]
    for round_ in range(MAX_ROUNDS + 1):
        options = {"temperature": 0, "max_completion_tokens": _MAX_TOKENS}
        reply = client.ask({"messages": messages, "tools": definitions}, options)
        if not reply.is_whole:
            return None
        if not reply.calls:
            exchange.reply = _THOUGHTS.sub("", reply.text).strip()
            return exchange
        for number, call in enumerate(reply.calls, len(exchange.calls)):
            call.id, call.round = call.id or f"call{number:05}", round_
            call.result = str(_FIRST_RESULT + _RESULT_STEP * number)
        exchange.calls += reply.calls
        messages.append({"role": "assistant", "content": "", "tool_calls": list(map(_as_sent, reply.calls))})
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": call.result} for call in reply.calls
        ]
    return None


def _task(tool: Tool, count: int, kind: str, known: Sequence[str]) -> str:
    parameters = simplified(tool.parameters).get("properties", {})
    details = [_detail(name, schema) for name, schema in parameters.items()]
    lines = [
        f"An assistant can {spaced(tool.name)}: {tool.description}",
        f"Details: {'; '.join(details) or 'none'}",
    ]
    if known:
        shown = json.dumps(known[-_MAX_SHOWN_REQUESTS:], ensure_ascii=False)
        lines.append(f"Use the language of these earlier requests, and copy none: {shown}")
    order = f"Write {count} messages from its users that {kind}. Answer in JSON."
    return "\n".join([*(line[:_MAX_LINE_CHARS] for line in lines), order])


def _detail(name: str, schema: Any) -> str:
    """In words where they say it all, since JSON in the prompt ends up in the requests."""
    notes = (
        {key: value for key, value in schema.items() if key != "title"} if isinstance(schema, dict) else {}
    )
    words = [notes.pop("description", ""), " or ".join(map(str, notes.pop("enum", [])))]
    words += [f"{key} {as_text(value)}" for key, value in notes.items() if value != "string"]
    return f"{spaced(name)} ({', '.join(filter(None, words))})".removesuffix(" ()")


def _as_sent(call: LoggedCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function}


def _list_format(count: int) -> dict[str, Any]:
    texts = {"type": "array", "items": {"type": "string"}, "minItems": count, "maxItems": count}
    schema = {"type": "object", "properties": {"messages": texts}, "required": ["messages"]}
    described = {"name": "messages", "schema": schema | {"additionalProperties": False}}
    return {"type": "json_schema", "json_schema": described}


def _requests_in(text: str) -> list[str]:
    """A server that enforces no format lets the model put a code fence or a sentence around its list."""
    text = _THOUGHTS.sub("", text)
    found = parsed(text[text.find("[") : text.rfind("]") + 1])
    texts = (
        [" ".join(item.split()) for item in found if isinstance(item, str)] if isinstance(found, list) else []
    )
    return [text for text in texts if 0 < len(text) <= MAX_REQUEST_CHARS and text.isprintable()]
