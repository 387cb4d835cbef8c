"""Quoted text: to be copied whole, and no sign of what its sender wants."""

import re

QUOTED = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)")
_DICTATED = re.compile(
    r"\b(?:text|tell|message|email|notify)\b(?: \S+){1,4}? (?:that|saying) (.+)", re.IGNORECASE
)
_MAX_DICTATED_CHARS = 1000
_BEFORE_A_SPAN = " \t\n\"'“”‘’,;:!?"
_REST_OF_WORD = re.compile(r"(?:[-_./@]?\w)*")
_OPENS_OR_CLOSES = re.compile(r"[\"“”()\[\]{}]")


def quotations(text: str) -> list[tuple[int, int]]:
    """Where each begins and ends, without its marks or a comma that belongs to the sentence around it."""
    return [(quote.start() + 1, quote.end() - 1 - (quote[0][-2] == ",")) for quote in QUOTED.finditer(text)]


def whole_span(text: str, begin: int, end: int) -> str:
    """These characters, with the rest of their last word, or the whole quotation that they open.

    Empty if they would cut into a quotation or a bracket.
    """
    begin += len(text[begin:end]) - len(text[begin:end].lstrip(_BEFORE_A_SPAN))
    if quoted := [text[first:last] for first, last in quotations(text) if first == begin]:
        return quoted[0]
    rest = _REST_OF_WORD.match(text, end) if text[end - 1 : end].isalnum() else None
    span = text[begin : rest.end() if rest else end].rstrip(_BEFORE_A_SPAN + ".")
    return "" if _OPENS_OR_CLOSES.search(span) or text[begin + len(span) :].startswith("(") else span


def dictated(text: str) -> str:
    """The message of "text Ana that I'm late", which has no quotation marks."""
    found = _DICTATED.search(text[:_MAX_DICTATED_CHARS])
    return found[1].strip() if found and not QUOTED.search(found[1]) else ""


def without_quotations(text: str) -> str:
    return QUOTED.sub('"X"', text)
