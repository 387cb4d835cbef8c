"""Replies to requests that needed no tool. None may claim an action, since none happened."""

import re
from collections.abc import Iterable, Iterator

from dtdr.assistant import wording

ABILITIES = "I can help with contacts, your calendar, reminders, notes, email drafts, files and arithmetic."
NO_TOOL = f"I can't do that, or didn't understand it, so nothing was changed. {ABILITIES}"

_STOCK = [
    (r"\b(?:thanks?|thx|cheers|appreciate)", "You're welcome."),
    (r"\b(?:bye|goodbye|good ?night|see you)\b", "Goodbye."),
    (r"\b(?:what can you|who are you|what are you|can you help)\b|^help\b", ABILITIES),
    (
        r"^(?:hi|hello|hey|hiya|good|morning|evening)\b(?!.*\b(?:can|could|would|please)\b)",
        "Hello! What can I do for you?",
    ),
    (r"^(?:ok|okay|cool|great|nice|never ?mind|no|yes|lol)\b\W*$", "OK."),
]
_GENERAL = re.compile(r"(?:what|who|why|how|where|when|which|explain|define|describe|tell me an?)\b", re.I)
# An offline model would invent the answer to these.
_UNKNOWABLE = re.compile(
    r"\b(?:my|our|i|weather|forecast|temperature|traffic|news|score|price|today|tonight|tomorrow|yesterday|now"
    r"|last|next|nearest|latest|password|code|number|address)\b",
    re.IGNORECASE,
)
_CLAIM = re.compile(
    r"\b(?:i|we)(?:['’]ve| have|['’]ll| will| just)+ \w|\bi (?:\w+ed|sent|made|set|put|wrote|found)\b"
    r"|\b(?:has|have) been\b|^\s*done\b",
    re.IGNORECASE,
)


def stock_reply(request: str) -> str | None:
    """None for a general question, which the model may answer."""
    if (reason := wording.held_back(request)) == "refusal":
        return "OK, I changed nothing."
    for pattern, reply in _STOCK:
        if re.search(pattern, request.strip(), re.IGNORECASE) and len(request.split()) <= 12:
            return reply
    if reason:
        return f"I changed nothing. {ABILITIES} Ask when you want something done."
    return None if _GENERAL.match(request.strip()) and not _UNKNOWABLE.search(request) else NO_TOOL


def is_question(request: str) -> bool:
    return bool(_GENERAL.match(request.strip())) and not wording.held_back(request)


def without_claims(pieces: Iterable[str]) -> Iterator[str]:
    """The model's text a sentence at a time, up to the first that claims an action."""
    held = ""
    for piece in pieces:
        if re.search(r"[.!?:]$", held) and piece[:1].isspace():
            if _CLAIM.search(held):
                return
            yield held
            held = ""
        held += piece
    if held.strip() and not _CLAIM.search(held):
        yield held
