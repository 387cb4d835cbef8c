"""Reads the shape of a request: its clauses, its quotations, and whether it asks for an action at all."""

import re

from dtdr.assistant.matching import FILLER, GENERIC, word_set, words

_COMMAND = (
    r"(?:add|append|attach|book|calculate|cancel|check|complete|compose|create|delete|draft|e-?mail|find|give"
    r"|jot|list|look|mail|make|mark|move|note|open|push|put|read|remind|remove|reschedule|save|schedule|search"
    r"|send|set|shift|show|start|tell|tick|write)\b"
)
_SOFTENER = r"(?:(?:please|pls|just|also|then|now|instead|only|(?:can|could|would) you)\s+)*"
_BREAK = re.compile(
    rf"(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)(?<![ap]\.m)[.;?!]\s+|\n+"
    rf"|(?:,|\s[-–—]|,?\s(?:and|then|but|so|plus|also))\s+(?={_SOFTENER}(?:{_COMMAND}|what|when|don['’]?t\b))",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|(?<!\w)['‘](\S.*?)['’](?!\w)", re.DOTALL)
_OPENER = r"(?:(?:please|pls|actually|no|wait|oh|ok|okay|hey|hi|so|and|but|just|whatever you do)\b[\s,!]*)*"
_NEGATED = re.compile(
    rf"{_OPENER}(?:(?:i|you) )?(?:really )?(?:don['’]?t|do not|never|no need|there['’]?s no need|hold off"
    r"|(?:i['’]?d |would )?rather (?:you )?(?:not|didn['’]?t)|(?:should|must|need)(?: not|n['’]?t))\b"
    r"(?! (?:let me |want to |wanna )?(?:forget|miss)\b)",
    re.IGNORECASE,
)
_ABOUT_ACTION = re.compile(
    rf"{_OPENER}(?:(?:did|didn['’]?t|have|haven['’]?t|has|had) (?:i|you|we)\b|should i\b|why\b(?! don)"
    r"|how (?:do|does|did|can|could|would|should|to)\b|what (?:would|will|happens|if)\b|if i (?:asked|were)\b)",
    re.IGNORECASE,
)
_RETRACTED = re.compile(
    r"[,.;!–—-]\s*(?:(?:actually|wait|no|oh|on second thoughts?)[\s,]+)+"
    r"(?:never ?mind|don['’]?t(?: bother| do (?:it|that))?|forget (?:it|that)|scratch that|no)[\s.!]*$",
    re.IGNORECASE,
)
_PRONOUNS = word_set("it that this them him her he she they his their its one same there")


def clauses(request: str) -> list[tuple[int, int]]:
    """The (begin, end) of each sentence or joined command."""
    quoted = [match.span() for match in _QUOTED.finditer(request)]
    breaks = [gap for gap in _BREAK.finditer(request) if not any(a < gap.start() < b - 1 for a, b in quoted)]
    edges = [0, *(edge for gap in breaks for edge in gap.span()), len(request)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def locate(span: str, request: str) -> tuple[int, int] | None:
    pattern = re.escape(span.strip())
    match = re.search(rf"(?<!\w){pattern}(?!\w)", request, re.I) or re.search(pattern, request, re.I)
    return match.span() if match and span.strip() else None


def clause_around(span: str, request: str) -> tuple[int, int]:
    """The clauses that hold `span`, or the whole request if it isn't there."""
    begin, end = locate(span, request) or (0, len(request))
    touched = [(a, b) for a, b in clauses(request) if a < end and begin < b] or [(0, len(request))]
    return touched[0][0], touched[-1][1]


def quotation(span: str, request: str) -> str | None:
    """The quoted text that `span` mostly covers. Quotation marks are surer edges than a model's."""
    begin, end = locate(span, request) or (0, 0)
    for match in _QUOTED.finditer(request):
        shared = min(end, match.end()) - max(begin, match.start())
        if shared > 0 and shared >= 0.7 * (end - begin):
            return match[match.lastindex or 0]
    return None


def tidy(span: str, request: str, lead_in: str = "") -> str:
    """The user's own text, less quotation marks and any `lead_in` words that came along with it."""
    if (quoted := quotation(span, request)) is not None:
        return quoted.strip()
    text = re.sub(rf"^(?:(?:{lead_in})[\s:,]+)+", "", span.strip(), flags=re.I) if lead_in else span
    return re.sub(r",\s*(?:please|pls|thanks|thx)$", "", text.strip(" \t\n,;:"), flags=re.IGNORECASE)


def is_pronoun(span: str) -> bool:
    """Whether `span` only points back: "it", "that meeting", "the note"."""
    said = words(span)
    rest = [word for word in said if word not in _PRONOUNS and word not in FILLER]
    return bool(said) and len(rest) <= 1 and all(word in GENERIC - {"next"} for word in rest)


def is_yes(answer: str) -> bool:
    return bool(
        re.match(r"\s*(?:y|yes|yeah|yep|sure|ok|okay|go ahead|do it|please do(?! not))\b", answer, re.I)
    )


def answers(text: str, *, open: bool) -> bool:
    """Whether `text` answers a question, and is neither a new request nor a way out."""
    if re.fullmatch(r"(?:no|nope|never ?mind|forget it|cancel|stop)\W*", text.strip(), re.IGNORECASE):
        return False
    is_request = re.match(rf"{_OPENER}{_SOFTENER}(?:{_COMMAND}|what|when)", text.strip(), re.IGNORECASE)
    return open or is_yes(text) or not (is_request and len(text.split()) > 2)


def held_back(request: str) -> str:
    """Why the request may change nothing: "refusal", "question", or "" if it may."""
    if _RETRACTED.search(request):
        return "refusal"
    reason = ""
    for begin, end in clauses(request):
        clause = request[begin:end].strip()
        if _NEGATED.match(clause):
            reason = reason or "refusal"
        elif _ABOUT_ACTION.match(clause):
            reason = reason or "question"
        elif re.match(rf"{_OPENER}{_SOFTENER}{_COMMAND}", clause, re.IGNORECASE):
            # "How do I make a note and email it?" stays a question.
            if not (reason and re.search(r"\band\s+$", request[:begin])):
                return ""
        elif not reason and len(clause.split()) > 3 and not _NEGATED.match(request[end:].lstrip(" .,;!?")):
            return ""
    return reason


def forbids(request: str, verbs: str) -> bool:
    """Whether these verbs occur only in clauses such as "don't cancel it"."""
    texts = [request[begin:end].strip() for begin, end in clauses(request)]
    using = [text for text in texts if re.search(rf"\b(?:{verbs})\b", text, re.IGNORECASE)]
    return bool(using) and all(_NEGATED.match(text) for text in using)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def joined(items: list[str], link: str = "and") -> str:
    return f"{', '.join(items[:-1])} {link} {items[-1]}" if len(items) > 1 else "".join(items)


def bullets(lines: list[str], limit: int = 40) -> str:
    more = [f"... and {len(lines) - limit} more"] if len(lines) > limit else []
    return "\n".join([f"- {line}" for line in lines[:limit]] + more)


def shortened(text: str, limit: int) -> str:
    return (
        text if len(text) <= limit else f"{text[:limit].rstrip()} [... {len(text) - limit} more characters]"
    )


def headline(text: str, max_words: int = 6) -> str:
    """A title or a subject, for text that came without one."""
    sentence = re.split(r"[.!?:]\s|\n", re.sub(r"^\s*(?:[-*•]|#+)\s", "", text).strip())[0]
    first = " ".join(sentence.split()[:max_words])[:60].rstrip(".,;:")
    return first[:1].upper() + first[1:]
