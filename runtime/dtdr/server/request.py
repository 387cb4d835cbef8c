"""A chat completion request, checked and turned into the Planner's terms."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from dtdr.errors import DtdrError
from dtdr.llm.sampling import Sampling
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.server.errors import ApiError
from dtdr.tools.references import as_text, escape
from dtdr.tools.repair import BrokenSchema, repair_schema
from dtdr.tools.tool import Call, Schema
from dtdr.tools.transcripts import Exchange, parsed, read_messages

MAX_TOOLS = 10_000
MAX_MESSAGES = 10_000

_FAILURE = re.compile(
    r'\s*(?:\{\s*"error"\s*:\s*[{"t]|\w*(?:error|exception)\s*(?::|executing|calling))', re.I
)

StopText = Annotated[str, Field(max_length=256)]


class _StreamOptions(BaseModel):
    include_usage: bool | None = False


class _Body(BaseModel):
    """Other fields, `model` among them, are ignored. A null is the same as leaving a field out."""

    messages: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_MESSAGES)
    tools: list[dict[str, Any]] = Field([], max_length=MAX_TOOLS)
    tool_choice: Any = "auto"
    parallel_tool_calls: bool = True
    response_format: dict[str, Any] = {"type": "text"}
    temperature: float = Field(0.0, ge=0, le=2)
    top_p: float = Field(1.0, ge=0, le=1)
    seed: int | None = None
    stop: StopText | Annotated[list[StopText], Field(max_length=16)] = []
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    n: Literal[1] = 1
    logprobs: Literal[False] = False


@dataclass(frozen=True)
class ToolChoice:
    """`names`, when given, are the only tools that may be called. A `forced` tool is called once."""

    mode: Literal["none", "auto", "required", "forced"]
    names: tuple[str, ...] | None = None


@dataclass(frozen=True)
class ChatRequest:
    conversation: Conversation
    definitions: list[dict[str, Any]]
    choice: ToolChoice
    parallel: bool
    sampling: Sampling
    reply_schema: Schema | None
    stream: bool
    stream_usage: bool


def parse_request(content: bytes) -> ChatRequest:
    try:
        fields = from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise ApiError(400, f"The body is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise ApiError(400, "The body must be a JSON object.")
    if fields.get("functions"):
        raise ApiError(400, "`functions` is not supported. Send `tools`.", "functions")
    try:
        body = _Body.model_validate({key: value for key, value in fields.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise ApiError(400, f"{first['loc'][0]}: {first['msg']}.", str(first["loc"][0])) from error
    stops = [body.stop] if isinstance(body.stop, str) else body.stop
    limit = body.max_completion_tokens or body.max_tokens
    return ChatRequest(
        _conversation(body.messages),
        body.tools,
        _tool_choice(body.tool_choice),
        body.parallel_tool_calls,
        Sampling(body.temperature, body.top_p, body.seed, tuple(stops), limit),
        _reply_schema(body.response_format),
        body.stream,
        bool(body.stream_options.include_usage),
    )


def _conversation(messages: list[dict[str, Any]]) -> Conversation:
    try:
        system, exchanges = read_messages(messages)
    except DtdrError as error:
        raise ApiError(400, str(error), "messages") from error
    if not exchanges:
        system, exchanges = "", [Exchange(system)]
    if waiting := next((call for call in exchanges[-1].calls if call.result is None), None):
        raise ApiError(400, f"No tool message answers the call {waiting.id or waiting.name}.", "messages")
    return Conversation([_turn(exchange) for exchange in exchanges], system)


def _turn(exchange: Exchange) -> Turn:
    calls = [Call(call.name, escape(call.arguments, ())) for call in exchange.calls]
    results = [_result(call.result) for call in exchange.calls]
    pairs = enumerate(pairwise(exchange.calls), 2)
    joined = {number for number, (before, call) in pairs if before.round == call.round}
    return Turn(exchange.request, calls, results, exchange.reply, joined)


def _result(text: str | None) -> Result:
    """The API has no mark for a failed call, but clients spell one in few ways."""
    if text is None or _FAILURE.match(text[:200]):
        return Result(text or "not run", failed=True)
    value = parsed(text)
    return Result(value if isinstance(value, list | dict | str) or as_text(value) == text else text)


def _tool_choice(choice: Any) -> ToolChoice:
    match choice:
        case "none" | "auto" | "required":
            return ToolChoice(choice)
        case {"function": {"name": str(name)}} | {"type": "function", "name": str(name)}:
            return ToolChoice("forced", (name,))
        case {"allowed_tools": {"mode": "auto" | "required" as mode, "tools": list(tools)}} | {
            "type": "allowed_tools",
            "mode": "auto" | "required" as mode,
            "tools": list(tools),
        }:
            named = [_tool_choice(tool) for tool in tools]
            if all(each.mode == "forced" for each in named):
                return ToolChoice(mode, tuple(name for each in named for name in each.names or ()))  # type: ignore[arg-type]
    raise ApiError(
        400, "tool_choice must be none, auto, required, a function, or allowed_tools.", "tool_choice"
    )


def _reply_schema(response_format: dict[str, Any]) -> Schema | None:
    match response_format:
        case {"type": "text"}:
            return None
        case {"type": "json_object"}:
            schema = response_format.get("schema")
        case {"type": "json_schema", "json_schema": dict(described)}:
            schema = described.get("schema")
        case _:
            raise ApiError(
                400, "response_format must be text, json_object or json_schema.", "response_format"
            )
    try:
        return repair_schema(schema or {"type": "object"}, "response_format's schema")[0]
    except BrokenSchema as fault:
        raise ApiError(400, f"{fault}.", "response_format") from fault
