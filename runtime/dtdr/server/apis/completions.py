"""OpenAI's chat completions."""

import json
import time
from typing import Any, Literal

from pydantic import Field

from dtdr.llm.sampling import Sampling
from dtdr.server.apis.spelling import arguments_text, new_id, trace
from dtdr.server.chat import Answer, ToolCall
from dtdr.server.errors import ApiError
from dtdr.server.request import (
    ChatRequest,
    Definitions,
    Fields,
    Messages,
    Share,
    Stops,
    Temperature,
    conversation_of,
    read_body,
    reply_schema_of,
    stop_texts,
    tool_choice_of,
)


class _StreamOptions(Fields):
    include_usage: bool = False


class _Body(Fields):
    messages: Messages = Field(min_length=1)
    tools: Definitions = []
    tool_choice: Any = "auto"
    parallel_tool_calls: bool = True
    response_format: dict[str, Any] = {"type": "text"}
    temperature: Temperature = 0.0
    top_p: Share = 1.0
    seed: int | None = None
    stop: Stops = []
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    n: Literal[1] = 1
    logprobs: Literal[False] = False


def translate(model: str, content: bytes) -> tuple[ChatRequest, "Completion"]:
    body = read_body(content, _Body, {"functions": "Send `tools`."})
    limit = body.max_completion_tokens or body.max_tokens
    request = ChatRequest(
        conversation_of(body.messages),
        body.tools,
        tool_choice_of(body.tool_choice),
        body.parallel_tool_calls,
        Sampling(body.temperature, body.top_p, body.seed, stop_texts(body.stop), limit),
        reply_schema_of(body.response_format, "response_format"),
        body.stream,
    )
    return request, Completion(model, body.stream_options.include_usage)


class Completion:
    stream_type = "text/event-stream"

    def __init__(self, model: str, streams_usage: bool) -> None:
        self._head = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": model}
        self.streams_usage, self._calls_sent = streams_usage, 0

    def whole(self, answer: Answer) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": None if answer.calls else answer.text}
        if answer.calls:
            message["tool_calls"] = [_tool_call(call) for call in answer.calls]
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": answer.finish}
        rest = {"choices": [choice], "usage": _usage(answer), "dtdr": trace(answer)}
        return {**self._head, "object": "chat.completion", **rest}

    def opening(self) -> str:
        return self._delta({"role": "assistant"})

    def part(self, part: str | ToolCall) -> str:
        if isinstance(part, str):
            return self._delta({"content": part})
        self._calls_sent += 1
        return self._delta({"tool_calls": [{"index": self._calls_sent - 1, **_tool_call(part)}]})

    def ending(self, answer: Answer) -> str:
        usage = self._chunk([], usage=_usage(answer)) if self.streams_usage else ""
        return self._delta({}, answer.finish, dtdr=trace(answer)) + usage + "data: [DONE]\n\n"

    def failure(self, error: ApiError) -> str:
        return event(error.body())

    def _delta(self, delta: dict[str, Any], finish: str | None = None, **extra: Any) -> str:
        return self._chunk([{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}], **extra)

    def _chunk(self, choices: list[Any], **extra: Any) -> str:
        return event({**self._head, "object": "chat.completion.chunk", "choices": choices, **extra})


def event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _tool_call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": arguments_text(call)}
    return {"id": new_id("call_"), "type": "function", "function": function}


def _usage(answer: Answer) -> dict[str, Any]:
    return {
        "prompt_tokens": answer.prompt_tokens,
        "completion_tokens": answer.completion_tokens,
        "total_tokens": answer.prompt_tokens + answer.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
    }
