"""Which parameter a quotation in the request is for, where the words around it tell."""

import re
from collections.abc import Iterator

from dtdr.llm.copying import MAX_SOURCE_CHARS
from dtdr.planning.evidence import QUOTE, stems
from dtdr.retrieval.terms import spaced
from dtdr.tools.tool import Tool

_TITLES = ("name", "title", "topic", "subject")
_ORIGIN = re.compile(r"(?:start|from|origin|source)\b(?! (?:date|time))")
_GOAL = re.compile(r"(?:end|to|destination|target)\b(?! (?:date|time))")
_NOUN_BEFORE = re.compile(r"(\w+)(?:,? (called|named|titled|entitled)| of| is| as|:)? $")
_NOUN_AFTER = re.compile(r" (\w+)")
_NEARBY_CHARS = 60


def quotations(request: str, tool: Tool) -> Iterator[tuple[str, list[str]]]:
    """Each quoted text, with the parameters that the words around it point to."""
    for quote in re.finditer(QUOTE, request[:MAX_SOURCE_CHARS]):
        before = request[max(quote.start() - _NEARBY_CHARS, 0) : quote.start()].lower()
        after = request[quote.end() : quote.end() + _NEARBY_CHARS].lower()
        # A comma before the closing mark belongs to the sentence.
        text = quote[quote.lastindex or 0].removesuffix(",")
        yield text, [name for name in tool.properties if _points_to(tool, name, before, after)]


def _points_to(tool: Tool, name: str, before: str, after: str) -> bool:
    """As in `the folder "Work"`, `the "Work" folder`, `a note titled "Plan"` or `from "Home"`."""
    words = spaced(name).lower()
    noun, called = match.groups() if (match := _NOUN_BEFORE.search(before)) else ("", None)
    if noun in ("the", "my", "our") and (match := _NOUN_AFTER.match(after)):
        noun = match[1]
    if noun in ("from", "to"):
        return bool((_ORIGIN if noun == "from" else _GOAL).match(words))
    if words in _TITLES and noun not in tool.properties and stems(noun) & stems(tool.name):
        return bool(called) or words == "name"
    return bool(noun) and words.removesuffix(" name").split()[-1:] == [noun]
