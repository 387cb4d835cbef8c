"""Requests that lean on what came before: "make that 4", an answer to a question, or the next item of a list."""

import re

from dtdr.planning.conversation import Conversation, Turn
from dtdr.tools.references import as_text
from dtdr.tools.tool import Call
from dtdr.tools.transcripts import leaves

_MAX_FOLLOW_UP_WORDS = 10
_REVISES = re.compile(
    r"\d|\b(?:instead|again|too|as well|same|(?:what|how) about|make (?:it|that))\b|^and\b", re.I
)
_CLOSES = re.compile(r"\b(?:thanks?|no|never ?mind|forget|don['’]?t|bye)\b", re.IGNORECASE)
_ITEM = r"(?:\"[^\"]{1,60}\"|'[^']{1,60}'|[A-Z][\w-]*(?: [A-Z][\w-]*){0,3}|\d+(?:\.\d+)?)"
_LIST = re.compile(rf"(?<![\w'\"]){_ITEM}(?:, {_ITEM}){{0,20}},? and {_ITEM}(?![\w'’])")
# These make one value of two things.
_PAIRING = re.compile(r"\b(?:between|numbers|sides|values|of|compare|both)\W*$", re.IGNORECASE)


def with_context(conversation: Conversation) -> str | None:
    """The open request behind those that it goes on from, if it reads as a follow-up."""
    *earlier, current = conversation.turns
    words = len(current.request.split())
    if not earlier or words > _MAX_FOLLOW_UP_WORDS or _CLOSES.search(current.request):
        return None
    last = earlier[-1]
    if last.calls and _REVISES.search(current.request):
        return f"{last.calls[-1].name} {last.request}"
    return (
        f"{last.request} {current.request}" if not last.calls and last.reply.rstrip().endswith("?") else None
    )


def next_of_list(turn: Turn) -> Call | None:
    """After a call for Paris in "the weather in Paris and Tokyo", the same call for Tokyo."""
    if not turn.calls or any(result.failed for result in turn.results[-1:]):
        return None
    last = turn.calls[-1]
    used = {leaf for call in turn.calls if call.name == last.name for leaf in leaves(call.arguments)}
    for listed in _LIST.finditer(turn.request):
        items = [item.strip("\"'") for item in re.findall(_ITEM, listed[0])]
        names = [name for name, value in last.arguments.items() if as_text(value) in items]
        waiting = [item for item in items if item not in used]
        if len(names) != 1 or not waiting:
            continue
        value = last.arguments[names[0]]
        if isinstance(value, str) and not re.search(r"between\W*$", turn.request[: listed.start()]):
            if value[0].isdigit() == waiting[0][0].isdigit() and "$" not in waiting[0]:
                return Call(last.name, {**last.arguments, names[0]: waiting[0]}, last.needs)
        elif waiting[0].replace(".", "", 1).isdecimal() and not _PAIRING.search(
            turn.request[: listed.start()]
        ):
            number = int(waiting[0]) if waiting[0].isdecimal() else float(waiting[0])
            return Call(last.name, {**last.arguments, names[0]: number}, last.needs)
    return None
