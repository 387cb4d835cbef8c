"""A tool as the model sees it. Cards are read again on every step, so each token counts."""

import json
import re
from collections.abc import Callable

from dtdr.planning.date_values import states_date_layout
from dtdr.tools.schema import alternatives, choices_of, types_of
from dtdr.tools.tool import Schema, Tool

MAX_CARD_CHARS = (160, 300, 1200)
MAX_SUMMARY_CHARS = (0, 120, 240)
MAX_NOTE_CHARS = 130
MAX_CHOICES = 8

_SENTENCE_END = re.compile(r"(?<=[^\s.][^\s.][.!?])\s+(?=[A-Z])")
_VALUE = re.compile(r"\d|(?<!\w)['\"`]|\b(?:e\.g|such as|one of|format)\b")
_CLOSING_DEFAULT = re.compile(r"\bdefaults? (?:to|is) \S+?(?=\. |$)")


def card(tool: Tool, detail: int = 1) -> str:
    """Detail 0 is the name and parameters, 1 adds a short description, and 2 a note on each parameter."""
    names = [name + "?" * (name not in tool.required) for name in parameter_order(tool)]
    text = f"{tool.name}({_clipped(', '.join(names), MAX_CARD_CHARS[0])})"
    if detail and (
        summary := _summary(
            tool.description, MAX_SUMMARY_CHARS[detail], _shows_values if detail > 1 else None
        )
    ):
        text += f": {summary}"
    for name in parameter_order(tool) if detail > 1 else ():
        note = _note(tool.properties[name], tool.parameters)
        if note and len(text) + len(name) + len(note) < MAX_CARD_CHARS[detail]:
            text += f"\n{name}: {note}"
    return text


def helps_to_write(tool: Tool) -> bool:
    """With one parameter and no note on it, the start of the call says all that the card would."""
    return len(tool.properties) != 1 or card(tool, 2) != card(tool, 1)


def parameter_order(tool: Tool) -> list[str]:
    """Required parameters first, as the writer fills them."""
    required = set(tool.required)
    return sorted(tool.properties, key=lambda name: name not in required)


def _note(schema: Schema, root: Schema) -> str:
    shape = alternatives(schema, root)[:1] or [{}]
    inner = shape[0].get("items") or shape[0]
    choices = [] if "boolean" in types_of(inner, root) else choices_of(inner, root)
    listed = "|".join(c if isinstance(c, str) else json.dumps(c) for c in choices[:MAX_CHOICES])
    description = _summary(schema.get("description", ""), MAX_NOTE_CHARS, None if choices else bool)
    return " ".join(filter(None, (description, _clipped(listed, MAX_NOTE_CHARS))))


def _shows_values(sentence: str) -> bool:
    """Such a sentence says what to write. Dates are left to code, and defaults are left out."""
    return bool(_VALUE.search(_CLOSING_DEFAULT.sub("", sentence))) and not states_date_layout(sentence)


def _summary(description: str, max_chars: int, is_wanted: Callable[[str], bool] | None) -> str:
    """The first sentence, without which a small model misreads the parameters, and as many wanted ones as fit."""
    first, *rest = _SENTENCE_END.split(" ".join(description[: 2 * max_chars].split()))
    for sentence in filter(is_wanted, rest) if is_wanted else ():
        if len(first) + len(sentence) >= max_chars:
            break
        first += " " + sentence
    return _clipped(first.rstrip("."), max_chars)


def _clipped(text: str, max_chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_chars else text[:max_chars].rsplit(" ", 1)[0]
