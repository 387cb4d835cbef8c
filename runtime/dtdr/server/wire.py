"""Answers as OpenAI spells them, whole or in chunks."""

import json
import secrets
import time
from typing import Any

from dtdr.server.chat import Answer, ToolCall


class Spelling:
    """One response's spelling: its chunks share an id."""

    def __init__(self, model: str) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._calls_sent = 0

    def whole(self, answer: Answer) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": None if answer.calls else answer.text}
        if answer.calls:
            message["tool_calls"] = [_tool_call(call) for call in answer.calls]
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": answer.finish}
        rest = {"choices": [choice], "usage": _usage(answer), "dtdr": _trace(answer)}
        return {**self._head, "object": "chat.completion", **rest}

    def opening(self) -> str:
        return self._delta({"role": "assistant"})

    def part(self, part: str | ToolCall) -> str:
        if isinstance(part, str):
            return self._delta({"content": part})
        self._calls_sent += 1
        return self._delta({"tool_calls": [{"index": self._calls_sent - 1, **_tool_call(part)}]})

    def ending(self, answer: Answer, with_usage: bool) -> str:
        usage = self._chunk([], usage=_usage(answer)) if with_usage else ""
        return self._delta({}, answer.finish, dtdr=_trace(answer)) + usage + "data: [DONE]\n\n"

    def _delta(self, delta: dict[str, Any], finish: str | None = None, **extra: Any) -> str:
        return self._chunk([{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}], **extra)

    def _chunk(self, choices: list[Any], **extra: Any) -> str:
        return event({**self._head, "object": "chat.completion.chunk", "choices": choices, **extra})


def event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _tool_call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}


def _usage(answer: Answer) -> dict[str, Any]:
    return {
        "prompt_tokens": answer.prompt_tokens,
        "completion_tokens": answer.completion_tokens,
        "total_tokens": answer.prompt_tokens + answer.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": answer.cached_tokens},
    }


def _trace(answer: Answer) -> dict[str, Any]:
    return {"steps": [step.as_dict() for step in answer.steps], "warnings": answer.warnings}
