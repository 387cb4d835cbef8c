"""Cuts a request into the parts that may each ask for a call. The word lists are English."""

import re
from dataclasses import dataclass

MAX_CLAUSES = 24

_QUOTED = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)")
_BREAK = re.compile(
    r"(?P<sentence>(?<=[.!?][\"'”])\s+(?=[A-Z])|(?<!\b[A-Z][a-z]\.)(?<!\b\w\.)(?<=[.!?;])\s+|(?<=[。！？])|\n+)"
    r"|(?:,\s+|\s+(?=(?:and|then)\s))(?:(?:and|then|also|but|finally|lastly|next|afterwards),?\s+)*"
)
# After a comma or "and", these words go on with the same thought.
_GOES_ON = re.compile(
    r"(?:the|an?|my|our|your|his|her|its|their|this|that|these|those|some|all|any|with|without|for|from|to|in"
    r"|on|at|by|of|as|or|about|which|who|whose|where|such|because|since|so|if|it|is|are|\w+ing|\w+ly|\w+[^e]ed)\b"
    r"(?<!\bbring)(?<!\bring)(?<!\bping)(?<!\breply)(?<!\bapply)(?<!\bmultiply)"
)
_STATEMENT = re.compile(
    r"(?:the|it|its|this|these|they|my|our|his|her|their|here|there|i have|i am|i'm)\b", re.I
)
_MIN_WORDS = 2


@dataclass(frozen=True)
class Clause:
    text: str
    # "The price is 20" gives a detail, and seldom asks for a call of its own.
    is_statement: bool


def split_clauses(request: str) -> list[Clause]:
    masked = _QUOTED.sub(lambda quote: quote[0][0] + "Q" * (len(quote[0]) - 4) + quote[0][1:][-3:], request)
    masked = masked if len(masked) == len(request) else request
    breaks = list(_BREAK.finditer(masked))
    ends = [match.start() for match in breaks[1:]] + [len(masked)]
    texts, begin = [], 0
    for match, end in zip(breaks, ends, strict=False):
        before, after = masked[begin : match.start()], masked[match.end() : end]
        if match["sentence"] is not None or _starts_clause(before, after):
            texts.append(request[begin : match.start()])
            begin = match.end()
    texts = [text.strip() for text in [*texts, request[begin:]] if text.strip()] or [request]
    texts[MAX_CLAUSES - 1 :] = [" ".join(texts[MAX_CLAUSES - 1 :])] if len(texts) >= MAX_CLAUSES else []
    return [Clause(text, bool(_STATEMENT.match(text))) for text in texts]


def _starts_clause(before: str, after: str) -> bool:
    if len(before.split()) < _MIN_WORDS + 1 or len(after.split()) < _MIN_WORDS:
        return False
    return (after[0].islower() or after.startswith(("I ", "I'"))) and not _GOES_ON.match(after)
