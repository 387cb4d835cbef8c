"""Most values are copied from the request or from a result. This keeps copies exact, and drafts them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice

from dtdr.text.quotations import quotations
from dtdr.text.words import holds

MAX_SOURCE_CHARS = 6000
MAX_MATCHES = 32

# What leaving a copy costs, in logits: a model that means to write something else still can.
START_COST = 2.0
UNNAMED_CHOICE_COST = 4.0
WORD_COST = 2.0
MIDWORD_COST = 4.0
CASE_COST = 1.0
# Small models spell other scripts byte by byte, and badly, or would rather escape them.
SCRIPT_COST = 9.0
FOREIGN_WORD_COST = 30.0

_LITERAL = re.compile(rb'"((?:[^"\\]|\\.)*\\?)("?)|-?[0-9][0-9.]*', re.DOTALL)
# Thai and East Asian scripts don't space their words, so each character is a place to start or stop.
_WORD = re.compile(r"\\.|[0-9]+(?:\.[0-9]+)?|[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]+|.", re.DOTALL)
_QUOTES = {b'\\"': b'\\"', b"'": b"'", "“".encode(): "”".encode(), "‘".encode(): "’".encode(), b"`": b"`"}
_REST_OF_WORD = re.compile(rb"[^\s\\,;]*[^\s\\,;.!?:')]")
_CLAUSE_END = re.compile(rb'[.!?]?(?:\n|$)|\\\\"|[.!?] ')
_REST_OF_CLAUSE = re.compile(rb"[^\n\\,;.!?]*")


class Copier:
    """Follows the JSON being written, one string or number at a time."""

    def __init__(self, sources: Sequence[str], listed: Mapping[str, Sequence[str]] | None = None) -> None:
        """The request is the first source. `listed` has the values that the schema allows some members."""
        self._request = sources[0][:MAX_SOURCE_CHARS] if sources else ""
        self._named = tuple(
            f'"{_escaped(name)}": "'.encode(errors="replace")
            for name, values in (listed or {}).items()
            if any(holds(self._request, value) for value in values)
        )
        self._joined = "\n".join(_escaped(text[:MAX_SOURCE_CHARS]) for text in sources)
        self._text = self._joined.encode(errors="replace")
        self._lower = self._text.lower()

    @cached_property
    def _edges(self) -> set[int]:
        """The byte offsets at which a word begins or ends. A quotation in the request is one word."""
        edges = {0, *accumulate(_size(word) for word in _WORD.findall(self._joined))}
        for span in quotations(self._request):
            begin, end = (_size(_escaped(self._request[:at])) for at in span)
            edges -= set(range(begin + 1, end))
        return edges

    def holds(self, text: bytes) -> bool:
        return text.lower() in self._lower

    def costs(self, written: bytes, pieces: Sequence[bytes]) -> list[float]:
        """What each piece loses for taking the open literal away from the sources."""
        opened = _open_literal(written)
        head, content = (written[opened.start() :], _content(opened)) if opened else (b"", b"")
        starts = self._starts(content)
        if not self._text or (content and not starts):
            return [0.0] * len(pieces)
        midword = bool(content) and not any(start + len(content) in self._edges for start in starts)
        whole = b" " in content and any(_CLAUSE_END.match(self._text, at + len(content)) for at in starts)
        leaving = START_COST if not content else MIDWORD_COST if midword or whole else WORD_COST
        leaving = UNNAMED_CHOICE_COST if written.endswith(self._named) else leaving
        exact = content in self._text
        following = [self._text[start + len(content) :][:1] for start in starts]
        is_foreign_next = bool(following) and not any(map(bytes.isascii, following))
        costs = []
        for piece in pieces:
            match = _LITERAL.search(head + piece)
            longer = _content(match) if match else b""
            closed = bool(match and (match[2] or match.end() < len(head + piece)))
            ends = [start + len(longer) for start in self._starts(longer)]
            if not longer and not closed:
                costs.append(0.0)
            elif not ends or (closed and not any(end in self._edges for end in ends)):
                foreign = midword and (is_foreign_next or not (content[-1:] + piece[:1]).isascii())
                strays = not closed and not content[-1:].isascii()
                costs.append(FOREIGN_WORD_COST if foreign else SCRIPT_COST if strays else leaving)
            else:
                costs.append(CASE_COST if exact and longer not in self._text else 0.0)
        return costs

    def continuations(self, written: bytes) -> Iterator[bytes]:
        """Ways to go on with a copy that the model may rank too low to be seen, as in other scripts."""
        opened = _open_literal(written)
        if opened is None or self._text.isascii():
            return
        content = _content(opened)
        starts = self._starts(content) if content else sorted(self._edges)
        rests = (self._text[start + len(content) :][:12] for start in starts)
        hidden = (rest for rest in rests if not rest[:2].isascii())
        yield from islice(hidden, 4 * MAX_MATCHES)

    def draft(self, written: bytes) -> bytes:
        """The likely rest of the copy. A wrong guess costs a batch, so it reaches only as far as the signs do."""
        opened = _open_literal(written)
        content = _content(opened) if opened else b""
        starts = self._starts(content)
        if not starts:
            return b""
        for start in starts:
            for opening, closing in _QUOTES.items():
                end = self._text.find(closing, start + len(content))
                if end >= 0 and self._text.endswith(b" " + opening, 0, start):
                    return self._text[start + len(content) : end]
        rest = _REST_OF_CLAUSE if content.count(b" ") >= 3 else _REST_OF_WORD
        guesses = {match[0] if (match := rest.match(self._text, at + len(content))) else b"" for at in starts}
        return guesses.pop() if len(guesses) == 1 else b""

    def _starts(self, content: bytes) -> list[int]:
        starts: list[int] = []
        at, lower = -1, content.lower()
        while content and len(starts) < MAX_MATCHES and (at := self._lower.find(lower, at + 1)) >= 0:
            starts += [at] * (at in self._edges)
        return starts


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _open_literal(written: bytes) -> re.Match[bytes] | None:
    last = None
    for last in _LITERAL.finditer(written):  # noqa: B007
        pass
    return last if last and last.end() == len(written) and not last[2] else None


def _content(literal: re.Match[bytes]) -> bytes:
    return literal[0] if literal[1] is None else literal[1]
