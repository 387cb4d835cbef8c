"""Quoted text: to be copied whole, and no sign of what its sender wants."""

import re

QUOTED = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)")


def quotations(text: str) -> list[tuple[int, int]]:
    """Where each begins and ends, without its marks or a comma that belongs to the sentence around it."""
    return [(quote.start() + 1, quote.end() - 1 - (quote[0][-2] == ",")) for quote in QUOTED.finditer(text)]


def without_quotations(text: str) -> str:
    return QUOTED.sub('"X"', text)
