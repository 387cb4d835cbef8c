"""Words that make an order depend on something, in English."""

import re

_CONDITION = re.compile(r"\b(?:if|unless|in case|provided|as long as|only when|otherwise)\b", re.IGNORECASE)


def states_a_condition(text: str) -> bool:
    return bool(_CONDITION.search(text))
