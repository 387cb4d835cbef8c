"""Where dictated text ends. A pointer head tends to stop at the first place where it could."""

import re
from collections.abc import Iterable

from dtdr.text.clauses import locate

_CLOSER = re.compile(
    r"(?:[\s,.!?]{1,4}(?:please|pls|thanks(?: in advance| a lot)?|thank you|thx|cheers"
    r"|for me|ok|will you|would you)){1,4}[\s.!?]*$",
    re.IGNORECASE,
)
_OPENS_A_TEXT = re.compile(
    r"(?::|\b(?:saying|says|reads|text)|, (?:add|append|write))\s+$|[.]\s+$", re.IGNORECASE
)
_OPENS_A_TASK = re.compile(r"(?::|\b(?:to|that|about))\s+$", re.IGNORECASE)
_ENDS_A_TASK = re.compile(
    r"[,;!?]|\.(?:\s|$)|\s-\s|\s(?:and |so )?(?:\w+ ){0,3}(?:remind\w*|list)\b", re.IGNORECASE
)
_LEADS_ON = re.compile(r"(?: (?:at|on|for|by|in|due|the|my|when|before|after)){0,4} ?$", re.IGNORECASE)
_RUNS_ON = re.compile(
    r" (?!(?:to|in|as|on|for|from|about|with|and|then|instead|rather|not|cc|subject|attach\w*)\b)\w"
)
_CAPITALS = re.compile(r"(?<= )(?:[A-Z][a-z]+ )+$")
_OWNER = re.compile(r"\b(?!(?:it|let|that|there|here|what|s?he|who)['’])\w+['’]s $", re.IGNORECASE)
# A blanked time is a comma and spaces.
_PLACE = re.compile(
    r"(?:(?: (?:on|for|at|from))? , +)* at (?!(?:some|the same|all|least|once|that|this)\b|\d+\W*$)(\w.*)",
    re.IGNORECASE,
)
_ENDS_A_PLACE = re.compile(
    r"[,;!?]|\.(?:\s|$)|\s(?:and|with|to|into|[io]n (?:my|the) (?:calend[ae]r|diary|schedule))\b",
    re.IGNORECASE,
)


def whole_text(span: str, request: str, others: Iterable[str]) -> str:
    """After a colon or "saying", all the rest of the request, unless another value stands there."""
    begin, end = locate(span, request) or (0, 0)
    if not (end and _OPENS_A_TEXT.search(request[:begin])) or _next_value(end, request, others) < len(
        request
    ):
        return span
    rest = _CLOSER.sub("", request[end:])
    return request[begin:end] + rest if re.search(r"\w", rest) else span


def whole_message(span: str, request: str, others: Iterable[str]) -> str:
    """Like `whole_text`, and also where the words run on with no mark and no link to the order."""
    begin, end = locate(span, request) or (0, 0)
    rest = _CLOSER.sub("", request[end:])
    is_reported = (
        request[:begin].lower().endswith(" that ") and rest.startswith(", ") and _RUNS_ON.match(rest, 1)
    )
    if end and (is_reported or _RUNS_ON.match(rest)) and _next_value(end, request, others) == len(request):
        return request[begin:end] + rest
    return whole_text(span, request, others)


def whole_name(span: str, request: str, others: Iterable[str]) -> str:
    """With the capitalised words before it that are in no other value."""
    begin, end = locate(span, request) or (0, 0)
    taken = [place[1] for other in others if (place := locate(other, request[:begin]))]
    capitals = _CAPITALS.search(request, max(taken), begin) if taken else None
    return request[capitals.start() : end] if capitals else span


def has_later_sentence(text: str) -> bool:
    return bool(re.search(r"[.!?]\s+\w", text))


def with_its_owner(title: str, request: str) -> str:
    """The whole of "Jane's birthday party". The times in `request` must have been blanked."""
    owner = _OWNER.search(request[: (locate(title, request) or (0, 0))[0]])
    return f"{owner[0]}{title}" if owner else title


def whole_task(span: str, request: str, others: Iterable[str]) -> str:
    """After "remind me to", the rest of the clause, up to another value."""
    begin, end = locate(span, request) or (0, 0)
    if not (end and _OPENS_A_TASK.search(request[:begin])):
        return span
    stop = _next_value(end, request, others)
    rest = _ENDS_A_TASK.split(_CLOSER.sub("", request[end:stop]))[0]
    # The words that lead to the other value are not the task's.
    rest = _LEADS_ON.sub("", rest) if stop < len(request) else rest
    return request[begin:end] + rest.rstrip()


def place_after(title: str, request: str, others: Iterable[str]) -> str:
    """The "at the mall" that follows an event's title. The times in `request` must have been blanked."""
    end = (locate(title, request) or (0, 0))[1]
    found = _PLACE.match(_CLOSER.sub("", request[: _next_value(end, request, others)]), end) if end else None
    return _LEADS_ON.sub("", _ENDS_A_PLACE.split(found[1])[0].rstrip()) if found else ""


def _next_value(end: int, request: str, others: Iterable[str]) -> int:
    places = (locate(other, request[end:]) for other in others if not locate(other, request[:end]))
    return min((end + place[0] for place in places if place), default=len(request))
