"""A bare yes or no, in English."""

import re

_COURTESY = r"(?:[\s,.!]+(?:please|thanks|thank you))?[\s.!]*"
_YES = (
    "yes|yeah|yep|yup|y|ok|okay|sure|correct|right|that's right|go ahead|go on|do it|please do|confirm(?:ed)?"
)
_NO = "no|nope|nah|n|don't|do not|stop|cancel|never ?mind|forget it|leave it"
_ANSWER = re.compile(
    rf"\s*(?:(?P<yes>(?:[\s,.!]*\b(?:{_YES})\b){{1,3}})|(?:[\s,.!]*\b(?:{_NO})\b){{1,3}}){_COURTESY}"
)
_MAX_CHARS = 60


def yes_or_no(text: str) -> bool | None:
    """None if it says anything more."""
    found = _ANSWER.fullmatch(text.lower().replace("’", "'")) if len(text) <= _MAX_CHARS else None
    return bool(found["yes"]) if found else None
