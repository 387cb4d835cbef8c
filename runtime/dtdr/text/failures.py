"""What a tool's error says about calling it again."""

import re

_PASSING = re.compile(
    r"""temporar|transient|momentar|\bbusy|overload|unavailable|unreachable|deadlock|database[ ]is[ ]locked
    |restarting|starting[ ]up|not[ ]ready|maintenance|\bre-?send|\bin[ ]a[ ](?:moment|second|minute)
    |rate.?limit|throttl|too[ ]many[ ](?:requests|connections)|\b(?:429|502|503|504)\b
    |timed[ ]?out|timeout|connection.?(?:error|refused|reset|closed|lost|aborted)
    |(?<!and[ ])(?<!then[ ])\b(?:try(?:[ ]\w+)?[ ]again|retry)\b(?![ ](?:with|using|without))""",
    re.IGNORECASE | re.VERBOSE,
)
_LASTING = re.compile(
    r"(?:n['’]t|\bnot|\bnever|\bno)[ -](?:\w+ )?(?:re)?tr(?:y|ied)|non-?retry|permanent", re.I
)
_UNANSWERED = re.compile(
    r"""timed[ ]?out|timeout|deadline|no[ ](?:answer|response|reply)|interrupt|gateway|internal|\b50[024]\b
    |connection.?(?:error|reset|closed|lost|aborted)|disconnect|broken[ ]pipe
    |partial|partly|already|(?:may|might)[ ](?:not[ ])?have|unconfirmed|not[ ]confirm""",
    re.IGNORECASE | re.VERBOSE,
)
_ADVICE = re.compile(
    r"\b(?:must|should|use|using|give|specify|provide|expect|requir|missing|invalid|format|instead|did you mean)",
    re.IGNORECASE,
)


def is_temporary(error: str) -> bool:
    return bool(_PASSING.search(error)) and not _LASTING.search(error)


def may_have_acted(error: str) -> bool:
    """Whether it leaves open that the call was carried out, as a timeout does."""
    return bool(_UNANSWERED.search(error))


def gives_advice(error: str) -> bool:
    return bool(_ADVICE.search(error))
