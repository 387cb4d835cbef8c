"""Where dictated text ends. A pointer head tends to stop at the first place where it could."""

import re
from collections.abc import Iterable
from itertools import takewhile

from dtdr.text.clauses import locate
from dtdr.text.leftovers import phrase_end, says_something

_CLOSER = re.compile(
    r"(?:[\s,.!?]{1,4}(?:please|pls|thanks(?: in advance| a lot)?|thank you|thx|cheers"
    r"|for me|ok|will you|would you)){1,4}[\s.!?]*$",
    re.IGNORECASE,
)
_OPENS_A_TEXT = re.compile(
    r"(?::|\b(?:saying|says|reads|text)|, (?:add|append|write))\s+$|[.]\s+$", re.IGNORECASE
)
_OPENS_A_TASK = re.compile(r"(?::|\b(?:to|that|about|reminder for))\s+$", re.IGNORECASE)
_ENDS_A_TASK = re.compile(
    r"[,;!?]|\.(?:\s|$)|\s-\s|\s(?:and |so )?(?:\w+ ){0,3}(?:remind\w*|list)\b"
    r"|\s(?:and |so )?(?:put|add) (?:it|that)\b|\si(?: would|'d) appreciate"
    r"|\s(?:[io]n|to) (?:my|the) (?:calend[ae]r|diary|(?:\w+ ){0,4}list)\b",
    re.IGNORECASE,
)
_LEADS_ON = re.compile(r"(?: (?:at|on|for|by|in|due|the|my|end|when|before|after)){0,4} ?$", re.IGNORECASE)
_RUNS_ON = re.compile(
    r" (?!(?:to|in|as|on|for|from|about|with|and|then|instead|rather|not|cc|subject|attach\w*)\b)\w"
)
_CAPITALS = re.compile(r"(?<= )(?:[A-Z][a-z]+ )+$")
# A blanked time is a comma and spaces.
_PLACE = re.compile(
    r"(?:(?: (?:on|for|at|from))? , +)* at (?!(?:some|the same|all|least|once|that|this)\b|\d+\W*$)(\w.*)",
    re.IGNORECASE,
)
_ENDS_A_PLACE = re.compile(
    r"[,;!?]|\.(?:\s|$)|\s(?:(?<!hundred )and|with|to|into|[io]n (?:my|the) (?:calend[ae]r|diary|schedule))\b",
    re.IGNORECASE,
)
_MORE_OF_A_NAME = re.compile(r"(?: [^\W\d]+(?= |[,.!?]*$)){1,2}")
_AFTER_A_PLACE = re.compile(r"\s(?:about|for|with|to|and|re|regarding)\b", re.IGNORECASE)
_TO_A_LIST = re.compile(r"\s(?:to|on|in|onto|into|under|and)\b", re.IGNORECASE)
_LIST_TOPIC = re.compile(
    r"\blist (?:of|for|about) (?!me\b)(?:(?:all|my|the) )*"
    r"((?:(?!,| and | with | called | containing |[:;.!?]).)+)[.!?]?$",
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


def whole_item(span: str, request: str, others: Iterable[str]) -> str:
    """Like `whole_text`, and with what describes the item: "a scarf for Gran". "To" and "on" lead to its list."""
    if (text := whole_text(span, request, others)) != span or not (place := locate(span, request)):
        return text
    stop = _next_value(place[1], request, others)
    rest = _TO_A_LIST.split(request[place[1] : stop])[0]
    return request[place[0] : phrase_end(request[: place[1]] + rest, place[1], ())]


def item_for(name: str, phrase: str, request: str) -> str:
    """`phrase` with its article, if it says that a thing is for `name`."""
    found = re.search(rf"(?i)\b(?:an? |some )?{re.escape(phrase)}", request)
    return found[0] if found and phrase.endswith(f" for {name}") else ""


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


def list_topic(request: str) -> str:
    """The "books to order" of "a list of books to order", where nothing follows it and it names no items."""
    found = _LIST_TOPIC.search(_CLOSER.sub("", request))
    return found[1] if found else ""


def has_later_sentence(text: str) -> bool:
    return bool(re.search(r"[.!?]\s+\w", text))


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


def with_surname(name: str, request: str) -> str:
    """The whole of "john doe", where a word that is no part of the order follows the first name."""
    end = (locate(name, request) or (0, 0))[1]
    following = _MORE_OF_A_NAME.match(request, end) if end and " " not in name else None
    more = list(takewhile(says_something, following[0].split())) if following else []
    return " ".join([name, *more])


def whole_place(span: str, request: str, others: Iterable[str]) -> str:
    """All of "Goshen New York". What follows "with" is company. The times in `request` must have been blanked."""
    begin, end = locate(span, request) or (0, 0)
    if not end or request[:begin].lower().endswith(" with "):
        return "" if end else span
    rest = _AFTER_A_PLACE.split(request[end : _next_value(end, request, others)])[0]
    return request[begin : phrase_end(request[:end] + rest, end, ())]


def place_after(title: str, request: str, others: Iterable[str]) -> str:
    """The "at the mall" that follows an event's title. The times in `request` must have been blanked."""
    end = (locate(title, request) or (0, 0))[1]
    found = _PLACE.match(_CLOSER.sub("", request[: _next_value(end, request, others)]), end) if end else None
    return _LEADS_ON.sub("", _ENDS_A_PLACE.split(found[1])[0].rstrip()) if found else ""


def _next_value(end: int, request: str, others: Iterable[str]) -> int:
    places = (locate(other, request[end:]) for other in others if not locate(other, request[:end]))
    return min((end + place[0] for place in places if place), default=len(request))
