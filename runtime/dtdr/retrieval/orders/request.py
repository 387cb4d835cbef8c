"""One request, cut into words and searched for numbers once, however many tools are tried on it."""

import re
from datetime import datetime
from functools import cached_property

from dtdr.retrieval.orders.patterns import Lexicon
from dtdr.retrieval.orders.words import FINISH, START, Word, read_words
from dtdr.text.numbers import Quantity, find_quantities
from dtdr.text.quotations import quotations

Span = tuple[int, int]  # of characters

# What stands between spaces, less the marks around it and a final 's.
_CHUNK = re.compile(r"(?:[\w/~@+$£€]|(?<!\S)\.(?=[\w./]))(?:[^\s,;\"“”()]*[\w/%])?")
_POSSESSIVE = re.compile(r"['’]s$")


class Request:
    def __init__(self, text: str, lexicon: Lexicon, now: datetime) -> None:
        self.text, self.lexicon, self.now = text, lexicon, now
        self.words = read_words(text)
        self.quotations = quotations(text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text)

    @cached_property
    def chunks(self) -> list[Span]:
        """Runs that a value never starts or ends inside, such as IT-42 or ana@example.org."""
        found = _CHUNK.finditer(self.text)
        return [(match.start(), match.start() + len(_POSSESSIVE.sub("", match[0]))) for match in found]

    def within(self, begin: int, end: int) -> list[Word]:
        return [word for word in self.words if begin <= word.begin and word.end <= end]

    def is_quoted(self, begin: int, end: int) -> bool:
        return any(first <= begin and end <= last for first, last in self.quotations)

    def before(self, position: int) -> str:
        """The word that leads up to a value: "from", in "from my savings"."""
        skipped = {*self.lexicon.articles, *"\"“'#"}
        earlier = (word.key for word in reversed(self.words) if word.end <= position)
        return next((key for key in earlier if key not in skipped), START)

    def after(self, position: int) -> str:
        later = [word.key for word in self.words if word.begin >= position and word.key not in "\"”'"]
        return later[0] if any(key not in ".!?" for key in later) else FINISH
