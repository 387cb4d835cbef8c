"""One request, cut into words and searched for numbers once, however many tools are tried on it."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache, cached_property

from dtdr.retrieval.orders.patterns import Lexicon
from dtdr.retrieval.orders.words import FINISH, MARKS, START, Phrase, Word, find_phrases, read_words
from dtdr.text.dates import find_times
from dtdr.text.numbers import Quantity, find_quantities
from dtdr.text.quotations import quotations

Span = tuple[int, int]  # of characters

# What stands between spaces, less the marks around it and a final 's.
_CHUNK = re.compile(r"(?:[\w/~@+$£€]|(?<!\S)\.(?=[\w./]))(?:[^\s,;\"“”()]*[\w/%])?")
_PAUSE = re.compile(r"[,;.!?]+\s|\s[-–—]\s|—|\s(?=(?:so|because|cos|since)\s)", re.IGNORECASE)
_CAUSES = ("so", "becaus", "cos", "sinc")
_POSSESSIVE = re.compile(r"['’]s$")


class Request:
    def __init__(self, text: str, lexicon: Lexicon, now: datetime) -> None:
        self.text, self.lexicon, self.now = text, lexicon, now
        self.words = read_words(text)
        self.quotations = quotations(text)
        # Free text may be any span, so these are asked thousands of times.
        self.before, self.after = cache(self._before), cache(self._after)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text)

    @cached_property
    def chunks(self) -> list[Span]:
        """Runs that a value never starts or ends inside, such as IT-42 or ana@example.org."""
        found = _CHUNK.finditer(self.text)
        return [(match.start(), match.start() + len(_POSSESSIVE.sub("", match[0]))) for match in found]

    @cached_property
    def courteous(self) -> set[Word]:
        return self.among([*self.lexicon.courtesy, *self.lexicon.wanting])

    @cached_property
    def unfit_for_text(self) -> set[Word]:
        lexicon = self.lexicon
        return self.among([*lexicon.wary, *lexicon.negating, *lexicon.pointing, *lexicon.joining])

    @cached_property
    def asides(self) -> set[Word]:
        """The words of clauses that only give a reason: "it's dark", in "it's dark, turn the light on"."""
        pauses = [match.span() for match in _PAUSE.finditer(self.text) if not self.is_quoted(*match.span())]
        begins, ends = [0, *(end for _, end in pauses)], [*(begin for begin, _ in pauses), len(self.text)]
        clauses = [
            [w for w in self.within(*span) if w.key not in MARKS] for span in zip(begins, ends, strict=True)
        ]
        # After an order, a negation may take it back.
        possible = clauses[:1] + [
            words for words in clauses[1:] if not self.among(self.lexicon.negating, words)
        ]
        found = {word for words in possible if self._is_aside(words) for word in words}
        return found if any(set(words) - found - self.courteous for words in clauses) else set()

    @property
    def without_asides(self) -> str:
        kept = (
            c if all(not w.begin <= at < w.end for w in self.asides) else "" for at, c in enumerate(self.text)
        )
        return " ".join("".join(kept).split()).strip(" ,;.!")

    def _is_aside(self, words: list[Word]) -> bool:
        lexicon, own = self.lexicon, [w for w in words if w not in self.courteous and w.key not in _CAUSES]
        if not own or self.among(lexicon.wary, own) or self._opens_an_order(own):
            return False
        if own[0].key not in lexicon.subjects and not self.among(lexicon.stating, own):
            return False
        begin, end = words[0].begin, words[-1].end
        asks = own[0].key in ("is", "are", "was", "were", "has") or self.text[end : end + 1] == "?"
        wants = self.among({*lexicon.wanting, "can", "could", "pleas", "let"} - {"get"}, words)
        has_time = any(time.has_clock or time.has_day for time in find_times(self.text[begin:end], self.now))
        return not (asks or wants or has_time)

    def _opens_an_order(self, words: list[Word]) -> bool:
        """Many verbs are nouns too, as in "tests are green"."""
        lexicon, first, second = self.lexicon, words[0].key, words[1].key if words[1:] else ""
        if first in lexicon.stating or second in lexicon.stating:
            return False
        openers = (*lexicon.verbs, *lexicon.doing, *lexicon.vague, *lexicon.glue, *lexicon.joining)
        return first in openers or second in lexicon.articles

    def among(self, phrases: Iterable[Phrase], words: list[Word] | None = None) -> set[Word]:
        """The words that are part of any of these phrases."""
        return {
            word
            for _, found in find_phrases(self.words if words is None else words, phrases)
            for word in found
        }

    def spelling(self, word: Word) -> str:
        return self.text[word.begin : word.end]

    def within(self, begin: int, end: int) -> list[Word]:
        return [word for word in self.words if begin <= word.begin and word.end <= end]

    def is_quoted(self, begin: int, end: int) -> bool:
        return any(first <= begin and end <= last for first, last in self.quotations)

    def _before(self, position: int) -> str:
        """The word that leads up to a value: "from", in "from my savings"."""
        skipped = {*self.lexicon.articles, "me", "us", *"\"“'#"}
        earlier = (word.key for word in reversed(self.words) if word.end <= position)
        return next((key for key in earlier if key not in skipped), START)

    def _after(self, position: int) -> str:
        later = [word.key for word in self.words if word.begin >= position and word.key not in "\"”'"]
        return later[0] if any(key not in ".!?" for key in later) else FINISH
