"""What a tool's message says. No API has a mark for a failed call, so each client library words its own."""

import re
from typing import Any

from dtdr.planning.conversation import Result
from dtdr.planning.recovery import Final, Unexplained
from dtdr.tools.references import as_text
from dtdr.tools.transcripts import parsed

_OPENINGS = (
    r"\w*(?:error|exception)\s*(?::|executing|calling|invoking)",  # most loops, LangGraph and MCP servers
    r"Traceback \(most recent call last\)",
    r"An error occurred while ",  # the OpenAI Agents SDK
    r"Tool '[^']*' (?:timed out after|not found|failed after)",  # the same, and LangChain's retries
    r"Tool (?:execution error|input validation error)",
    r'\{\s*"error"\s*:\s*"[^"]',  # JSON that was cut short
)
_FAILED = re.compile("|".join(_OPENINGS), re.IGNORECASE)
_REFUSED = re.compile(
    r"Tool (?:execution was not approved|call limit exceeded)"  # the OpenAI Agents SDK, and LangChain
    r"|User rejected the tool call"  # LangChain
    r"|The tool call was (?:denied|interrupted)",  # pydantic-ai
    re.IGNORECASE,
)
_NO_CAUSE = "An error occurred while running the tool."  # the OpenAI Agents SDK's default
# pydantic-ai puts this after the tool's own words, where it doesn't wrap them in {"error": ...}.
_RETRY_ADVICE = "\n\nFix the errors and try again."
# Libraries add these whatever the cause, so they don't show that it is temporary.
_STOCK_ADVICE = re.compile(
    r"(?<=running the tool\.) Please try again\.|\n Please fix (?:the error and try again|your mistakes)\.\Z"
)
_LANGCHAIN = re.compile(r"Tool '[^']*' failed after \d+ attempts? with (.*)\. Please try again\.", re.DOTALL)
_OPENING_CHARS = 300


def read_result(text: str | None) -> Result:
    """None is a call that no message answers."""
    if text is None:
        return Final("not run", failed=True)
    value = parsed(text)
    if isinstance(value, dict):
        return _from_object(value)
    if isinstance(value, str):
        return _from_text(value)
    # "007" and "1.50" would lose digits as numbers.
    return Result(value if isinstance(value, list) or as_text(value) == text else text)


def _from_text(text: str) -> Result:
    opening = text.lstrip()[:_OPENING_CHARS]
    if _REFUSED.match(opening):
        return Final(text, failed=True)
    if text == _NO_CAUSE:
        return Unexplained(text, failed=True)
    if wrapped := _LANGCHAIN.fullmatch(text):
        return Result(wrapped[1], failed=True)
    if text.endswith(_RETRY_ADVICE) or _FAILED.match(opening):
        return Result(_STOCK_ADVICE.sub("", text.removesuffix(_RETRY_ADVICE)), failed=True)
    return Result(text)


def _from_object(value: dict[str, Any]) -> Result:
    match value:
        case {"data": dict(data), "error": bool(has_failed), **rest} if not rest:  # Home Assistant's wrapper
            return Result(_cause(data), failed=True) if has_failed else _from_object(data)
        case {"response_type": "error", "speech": {"plain": {"speech": str(said)}}}:  # and its intents
            return Result(said, failed=True)
        case {"response_type": "action_done", "data": {"failed": [_, *_] as targets}}:
            names = (target.get("name") if isinstance(target, dict) else target for target in targets)
            return Final(f"It did not work for {', '.join(map(as_text, names))}", failed=True)
        case {"error": True} | {"isError": True} | {"success": False} | {"ok": False, "error": _}:
            return Result(_cause(value), failed=True)
        # Further down, "error" is more likely a field of a record that was looked up.
        case {"error": str() | dict() | list() as error} if error and next(iter(value)) == "error":
            return Result(_cause(value), failed=True)
    return Result(value)


def _cause(failure: dict[str, Any]) -> Any:
    """Its own words if that loses nothing, since they may be spoken to the user."""
    match failure:
        case {"error": str(), "error_text": str(words), **rest} if not rest:
            return words
        case {"error": str(words), **rest} if rest.keys() <= {"success", "ok"}:
            return words
    return as_text(failure)
