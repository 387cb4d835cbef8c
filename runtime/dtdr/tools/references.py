"""`$N` in a call's arguments: the result of call N, but only when N is in the call's `needs`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from dtdr.tools.tool import Call

_MARK = re.compile(r"\$(\$|[1-9][0-9]{0,3}(?![0-9]))")


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def mentioned(value: Any) -> list[int]:
    """Every N written as `$N` in `value`, in rising order."""
    return sorted({int(mark) for text in strings_in(value) for mark in _MARK.findall(text) if mark != "$"})


def sole_reference(value: Any) -> int | None:
    """N, if `value` is `$N` and nothing else."""
    match = _MARK.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match and match[1] != "$" else None


def escape(value: Any, needs: Sequence[int]) -> Any:
    """Protect copied text, so that `resolve` gives it back unchanged in a call with these `needs`."""

    def protect(text: str) -> str:
        at_risk = "$$" in text or any(number in needs for number in mentioned(text))
        return text.replace("$", "$$") if at_risk else text

    return map_strings(value, protect)


def as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)


def resolve(call: Call, results: Sequence[Any]) -> dict[str, Any]:
    """The arguments with results put in. A reference that stands alone keeps its result's type."""

    def replace(match: re.Match[str]) -> str:
        if match[1] == "$":
            return "$"
        return as_text(results[int(match[1]) - 1]) if int(match[1]) in call.needs else match[0]

    def substitute(text: str) -> Any:
        number = sole_reference(text)
        return results[number - 1] if number and number in call.needs else _MARK.sub(replace, text)

    return map_strings(call.arguments, substitute)


def renumbered(call: Call, numbers: Mapping[int, int]) -> Call:
    """For a plan whose calls have these new `numbers`. A reference to a call without one becomes text."""
    needs = sorted(numbers[need] for need in call.needs if need in numbers)

    def replace(match: re.Match[str]) -> str:
        if match[1] == "$":
            return match[0]
        if (number := int(match[1])) in call.needs and number in numbers:
            return f"${numbers[number]}"
        return f"${match[0]}" if number in needs else match[0]

    return Call(call.name, map_strings(call.arguments, lambda text: _MARK.sub(replace, text)), needs)


def call_text(call: Call) -> str:
    """For people: `send(to="Ana")`."""
    pairs = (f"{name}={json.dumps(v, ensure_ascii=False, default=str)}" for name, v in call.arguments.items())
    return f"{call.name}({', '.join(pairs)})"
