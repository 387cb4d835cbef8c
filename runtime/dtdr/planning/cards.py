"""A tool as the model sees it. Cards are read again on every step, so each token counts."""

import json
import re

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
    """Detail 0 is the name and parameters. 1 adds what the tool is for, and 2 instead what to write in it."""
    names = [name + "?" * (name not in tool.required) for name in parameter_order(tool)]
    text = f"{tool.name}({_clipped(', '.join(names), MAX_CARD_CHARS[0])})"
    most = MAX_SUMMARY_CHARS[detail]
    sentences = _sentences(tool.description, most)
    kept = [s for s in sentences if len(s) < most and _shows_values(s)] if detail > 1 else sentences[:1]
    if summary := _joined(kept, most):
        text += f": {summary}"
    for name in parameter_order(tool) if detail > 1 else ():
        note = _note(tool.properties[name], tool.parameters)
        if note and len(text) + len(name) + len(note) < MAX_CARD_CHARS[detail]:
            text += f"\n{name}: {note}"
    return text


def helps_to_write(tool: Tool) -> bool:
    """With one parameter and no note on it, the start of the call says all that the card would."""
    return len(tool.properties) != 1 or card(tool, 2) != card(tool, 0)


def parameter_order(tool: Tool) -> list[str]:
    """Required parameters first, as the writer fills them."""
    required = set(tool.required)
    return sorted(tool.properties, key=lambda name: name not in required)


def _note(schema: Schema, root: Schema) -> str:
    shape = alternatives(schema, root)[:1] or [{}]
    inner = shape[0].get("items") or shape[0]
    choices = [] if "boolean" in types_of(inner, root) else choices_of(inner, root)
    listed = "|".join(c if isinstance(c, str) else json.dumps(c) for c in choices[:MAX_CHOICES])
    sentences = _sentences(schema.get("description", ""), MAX_NOTE_CHARS)
    description = _joined(sentences[:1] if choices else sentences, MAX_NOTE_CHARS)
    return " ".join(filter(None, (description, _clipped(listed, MAX_NOTE_CHARS))))


def _shows_values(sentence: str) -> bool:
    """Such a sentence says what to write. Dates are left to code, and defaults are left out."""
    return bool(_VALUE.search(_CLOSING_DEFAULT.sub("", sentence))) and not states_date_layout(sentence)


def _sentences(description: str, max_chars: int) -> list[str]:
    return _SENTENCE_END.split(" ".join(description[: 2 * max_chars].split()))


def _joined(sentences: list[str], max_chars: int) -> str:
    """The first, and as many more as fit."""
    first, *rest = sentences or [""]
    for sentence in rest:
        if len(first) + len(sentence) >= max_chars:
            break
        first += " " + sentence
    return _clipped(first.rstrip("."), max_chars)


def _clipped(text: str, max_chars: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_chars else text[:max_chars].rsplit(" ", 1)[0]
