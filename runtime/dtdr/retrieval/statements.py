"""How a request, a tool, a call and a result's item are put to the verifier. It is trained on these same texts."""

import re
from collections.abc import Iterator
from typing import Any

from dtdr.text.numbers import in_digits
from dtdr.text.words import spaced
from dtdr.tools.schema import choices_of, parameter_schema
from dtdr.tools.tool import Tool

# Stands for a value that code vouches for, and that the request can't: a looked-up id, or a converted date.
KNOWN = "known"

_MAX_DESCRIPTION_WORDS, _MAX_VALUE_WORDS = 24, 8
_MAX_PARAMETERS, _MAX_CHOICES = 6, 6
_MAX_READ_CHARS = 400
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*")


def of_request(request: str, earlier: str = "") -> str:
    """Numbers are put in digits, as a call has them."""
    return in_digits(
        f"Before: {_cut(earlier, _MAX_DESCRIPTION_WORDS)} Now: {request}" if earlier else request
    )


def of_tool(tool: Tool) -> str:
    """With the names of what it needs, and short lists of values."""
    parts = []
    for name in tool.required[:_MAX_PARAMETERS]:
        choices = choices_of(parameter_schema(tool, name))
        listed = " or ".join(_said(choice) for choice in choices[:_MAX_CHOICES])
        parts.append(listed if 0 < len(choices) <= _MAX_CHOICES else spaced(name))
    return f"{_purpose(tool)} Takes {', '.join(parts)}" if parts else _purpose(tool)


def of_call(tool: Tool, arguments: dict[str, Any]) -> str:
    parts = [f"{spaced(name)}: {_said(value)}" for name, value in _flat(arguments)][:_MAX_PARAMETERS]
    return f"{_purpose(tool)} {', '.join(parts)}".strip()


def of_item(look_up: str, item: str) -> str:
    return f"{spaced(look_up)}. {item[:_MAX_READ_CHARS]}"


def of_member(phrase: str) -> str:
    return f"It is among {phrase}"


def of_meant(request: str) -> str:
    return f"It is meant by: {request}"


def _purpose(tool: Tool) -> str:
    """Its name, its first sentence, and further ones while they are short."""
    text, *more = _SENTENCE_END.split(tool.description.strip()[:_MAX_READ_CHARS])
    for sentence in more:
        if len(f"{text} {sentence}".split()) > _MAX_DESCRIPTION_WORDS:
            break
        text = f"{text} {sentence}"
    return f"{_cut(spaced(tool.name), _MAX_VALUE_WORDS)}: {_cut(text, _MAX_DESCRIPTION_WORDS).rstrip('.')}."


def _flat(arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in arguments.items():
        if isinstance(value, dict):
            yield from _flat(value)
        elif value is not None:
            yield name, value


def _said(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " and ".join(map(_said, value[:_MAX_CHOICES]))
    if isinstance(value, dict):
        return " ".join(_said(part) for _, part in _flat(value))
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    is_code_word = text.replace("_", "").isalpha()
    return _cut(text.replace("_", " ") if is_code_word else in_digits(text), _MAX_VALUE_WORDS)


def _cut(text: str, words: int) -> str:
    return " ".join(text[:_MAX_READ_CHARS].split()[:words])
