"""Cuts a request into the parts that may each ask for a call. The word lists are English."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dtdr.text.quotations import QUOTED
from dtdr.text.words import spaced

MAX_CLAUSES = 24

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
_PHRASE_END = re.compile(r"(?:[,;.!?]\s|\s(?:and|but|then)\s)(?:(?:and|but|then)\s)*")
_JOINING = re.compile(r"\b(?:and(?! a half)|or|then|plus|also|as well)\b|[;&+]", re.IGNORECASE)
_MIN_WORDS = 2
# Where a new demand starts with no mark before it, as in dictation. Words of asking count only in text that has no
# marks at all, and not after "saying": there they are part of a message.
_NEXT = r"(?:finally|lastly|additionally|afterwards|after that|firstly|secondly)(?! \w+ed\b| (?:here|done|in|on)\b)"
_ASKING = "also|please|(?:can|could|would) you|i(?: also)?(?: need| want| would like|'d like)"
_SIGN = re.compile(rf" (?=(?:next |first )?(?:(?P<next>{_NEXT})|{_ASKING}) )", re.IGNORECASE)
_SAYING = re.compile(
    r"\b(?:say|says|saying|tell|telling|ask|asking|text|message|note|remind)\b", re.IGNORECASE
)
_MARK = re.compile(r"[.,;!?]\s")
_RUN_ON_WORDS, _WORDS_BEFORE_SIGN, _WORDS_AFTER_SIGN = 12, 5, 3
_LITERALS = [
    (QUOTED, ""),
    (re.compile(r"(?<!\S)(?=\S*\w://)\S+"), "the URL"),
    (re.compile(r"(?<!\S)(?=[^\s@]+@\S+\.\w)\S+"), "the email address"),
    (re.compile(r"(?<!\S)(?=\S*\w\.[a-z]\w{1,3}\b)\S+"), "the file"),
    # Identifiers such as acme/api or A-1042. Numbers stay, with or without a unit: they hint at the tool.
    (re.compile(r"(?<!\S)(?![\d:.]+[A-Za-z]{1,3}\b)(?=\S*[A-Za-z])(?=\S*(?:[/\\_=#]\S|\d))[!-~]+(?!\S)"), ""),
]
_DESCRIPTION_END = re.compile(r"(?<=[.!?])\s|\n")
_VERBS = re.compile(r"(?:\w+(?: on| off)?(?:/| or ))*\w+(?: on\b| off\b)?")
_THIRD_PERSON = re.compile(r"(?:(?<=ss|ch|sh)es|(?<!s)s)\b")
_QUOTED_VERB = re.compile(r"(?<!\w)['\"]([a-z]+(?: [a-z]+)?)['\"]")
_MAX_DESCRIPTION_CHARS, _MAX_STATED_ORDERS = 400, 10
_ARITHMETIC = re.compile(r"\d(?: ?[*×÷^] ?|\+| [+/] |% of | (?:plus|minus|times|divided by) )\(?\d")


@dataclass(frozen=True)
class Clause:
    text: str
    # "The price is 20" gives a detail, and seldom asks for a call of its own.
    is_statement: bool

    @property
    def gist(self) -> str:
        """What is embedded. Quotations, paths and addresses would pull the vector away from the tool meant."""
        text = self.text
        for literal, kind in _LITERALS:
            text = literal.sub(kind, text)
        text = " ".join(words) if len(words := text.split()) >= _MIN_WORDS else self.text
        return f"Calculate: {text}" if _ARITHMETIC.search(text) else text


def split_clauses(request: str) -> list[Clause]:
    masked = QUOTED.sub(lambda quote: quote[0][0] + "Q" * (len(quote[0]) - 4) + quote[0][1:][-3:], request)
    masked = masked if len(masked) == len(request) else request
    breaks = list(_BREAK.finditer(masked))
    ends = [match.start() for match in breaks[1:]] + [len(masked)]
    spans, begin = [], 0
    for match, end in zip(breaks, ends, strict=False):
        before, after = masked[begin : match.start()], masked[match.end() : end]
        if match["sentence"] is not None or _starts_clause(before, after):
            spans.append((begin, match.start()))
            begin = match.end()
    spans.append((begin, len(request)))
    has_marks = bool(_MARK.search(masked))
    parts = (request[first:last] for span in spans for first, last in _cut_run_on(masked, *span, has_marks))
    texts = [part.strip() for part in parts if part.strip()] or [request]
    texts[MAX_CLAUSES - 1 :] = [" ".join(texts[MAX_CLAUSES - 1 :])] if len(texts) >= MAX_CLAUSES else []
    return [Clause(text, bool(_STATEMENT.match(text))) for text in texts]


def locate(span: str, request: str) -> tuple[int, int] | None:
    """Where these words stand, as whole words if they do so anywhere."""
    pattern = re.escape(span.strip())
    match = re.search(rf"(?<!\w){pattern}(?!\w)", request, re.I) or re.search(pattern, request, re.I)
    return match.span() if match and span.strip() else None


def without(text: str, span: str) -> str:
    begin, end = locate(span, text) or (0, 0)
    return f"{text[:begin]}, {text[end:]}" if end else text


def clauses_around(spans: Iterable[str], request: str) -> tuple[int, int]:
    """From the first clause that holds one of `spans` to the last. The whole request, if none does."""
    places = [place for span in spans if (place := locate(span, request))]
    touched, end = [], 0
    for clause in split_clauses(request):
        begin = max(request.find(clause.text, end), end)
        end = begin + len(clause.text)
        if any(first < end and begin < last for first, last in places):
            touched += [begin, end]
    return (touched[0], touched[-1]) if touched else (0, len(request))


def around_each_and(text: str) -> list[tuple[str, str]]:
    return [(text[: link.start()], text[link.end() :]) for link in re.finditer(",? and ", text)]


def phrases(request: str) -> list[str]:
    """Cut finer than clauses: at every comma and "and"."""
    return [request[begin:end] for begin, end in phrase_spans(request)]


def may_join_orders(request: str) -> bool:
    return bool(_JOINING.search(request))


def phrase_spans(request: str) -> list[tuple[int, int]]:
    cuts = [0, *(at for mark in _PHRASE_END.finditer(request) for at in mark.span()), len(request)]
    spans = [
        (begin, end) for begin, end in zip(cuts[::2], cuts[1::2], strict=True) if request[begin:end].strip()
    ]
    return spans or [(0, len(request))]


def stated_orders(description: str) -> list[str]:
    """What a description would have the user say: "Opens/closes a door" is two orders, and a quotation is one."""
    sentence = _DESCRIPTION_END.split(description.strip()[:_MAX_DESCRIPTION_CHARS])[0].rstrip(".")
    opening = _VERBS.match(sentence)
    verbs = re.split("/| or ", opening[0].lower()) if opening else []
    orders = [_THIRD_PERSON.sub("", verb, count=1) + sentence[opening.end() :] for verb in verbs if opening]
    quoted = _QUOTED_VERB.findall(description[:_MAX_DESCRIPTION_CHARS])
    return [*orders, *(f"{verb} it" for verb in quoted)][:_MAX_STATED_ORDERS]


def says_verb_of(order: str, name: str, description: str) -> bool:
    """Whether the order has the very verb that a tool's description states, with its "on" or "off", or its name."""
    said = set(re.findall(r"\w+", order.lower()))
    verbs = filter(None, map(_VERBS.match, stated_orders(description)))
    is_called_so = spaced(order).split()[:1] == spaced(name).split()[-1:]
    return is_called_so or any(said.issuperset(verb[0].split()) for verb in verbs)


def _cut_run_on(text: str, begin: int, end: int, has_marks: bool) -> Iterator[tuple[int, int]]:
    if len(text[begin:end].split()) >= _RUN_ON_WORDS:
        for match in _SIGN.finditer(text, begin, end):
            before, after = text[begin : match.start()], text[match.end() : end]
            if not match["next"] and (has_marks or _SAYING.search(before)):
                continue
            if len(before.split()) >= _WORDS_BEFORE_SIGN and len(after.split()) >= _WORDS_AFTER_SIGN:
                yield begin, match.start()
                begin = match.end()
    yield begin, end


def _starts_clause(before: str, after: str) -> bool:
    if len(before.split()) < _MIN_WORDS + 1 or len(after.split()) < _MIN_WORDS:
        return False
    return (after[0].islower() or after.startswith(("I ", "I'"))) and not _GOES_ON.match(after)
