"""Replies written by code, for endings where the model has nothing true to add or no time to add it."""

import re
from collections.abc import Callable, Iterable, Iterator

from dtdr.planning.conversation import Result, Turn
from dtdr.retrieval.moods import claim_chance
from dtdr.text.words import spaced
from dtdr.tools.references import as_text, resolve
from dtdr.tools.tool import Call

_MAX_RESULT_CHARS = 200
# "Yes, the light is on" is near to a claim, and is what a question wants.
_CLAIMS, _CLAIMS_IN_AN_ANSWER = 0.5, 0.97
_SENTENCE_END = re.compile(r"(?<=[.!?:])(?=\s)")

LEFT_ALONE = "All right, I'll leave it as it is."
NO_TOOL = "None of my tools seems to do that, so I changed nothing."
CANNOT_LOOK = "I have no tool that can look that up."
NOTHING_CHANGED = "I changed nothing."


def question(tool: str, missing: list[str]) -> str:
    return f"To {_spoken(tool)}, I need the {' and the '.join(map(spaced, missing))}. What should I use?"


def confirmation(call: Call) -> str:
    values = ", ".join(f"{spaced(name)}: {as_text(value)}" for name, value in resolve(call, []).items())
    return f"Shall I {_spoken(call.name)}{values and f' ({values})'}?"


def cannot_tell(condition: str, result: Result | None) -> str:
    found = f"The look-up {'failed' if result.failed else 'gave'}: {_brief(result)}. " if result else ""
    return f'{found}I can\'t tell whether "{condition}" is true. Shall I go ahead?'


def decided(condition: str, verdict: bool, result: Result) -> str:
    return f'"{condition}" is {"true" if verdict else "not true"}, so I changed nothing. I found: {_brief(result)}.'


def nothing_fits(phrase: str) -> str:
    return f'I found nothing that fits "{phrase}".'


def which(labels: list[str], most: int) -> str:
    if len(labels) > most:
        return f"Several fit, such as {labels[0]} and {labels[1]}. Which do you mean?"
    *others, last = labels
    return f"Which do you mean: {', '.join(others)} or {last}?" if others else f"Do you mean {last}?"


def after_failure(turn: Turn) -> str:
    """A small model would say that it was done. Empty unless a call failed, and no later one made up for it."""
    # By each tool's latest call.
    has_failed = {call.name: result.failed for call, result in zip(turn.calls, turn.results, strict=False)}
    return summary(turn) if any(has_failed.values()) else ""


def without_claims(pieces: Iterable[str], is_answer: bool = False) -> Iterator[str]:
    """The model's reply where nothing was changed, up to a sentence that says that something was."""
    limit = _CLAIMS_IN_AN_ANSWER if is_answer else _CLAIMS
    return while_true(pieces, lambda sentence: claim_chance(sentence) < limit, NOTHING_CHANGED)


def while_true(pieces: Iterable[str], is_true: Callable[[str], bool], instead: str) -> Iterator[str]:
    """The model's reply up to its first untrue sentence, and then ours."""
    for place, sentence in enumerate(_sentences(pieces)):
        if not is_true(sentence):
            yield " " * bool(place) + instead
            return
        yield sentence


def summary(turn: Turn, going_on: str = "") -> str:
    """Without a result that the reply is `going_on` to give."""
    if not turn.calls:
        return "I made no calls."
    if not turn.results:
        return f"I would call {', then '.join(call.name for call in turn.calls)}. Nothing was run."
    sentences = []
    for call, result in zip(turn.calls, turn.results, strict=False):
        text = "" if f": {_brief(result)}." in going_on else _brief(result)
        sentences.append(f"{call.name} {'failed' if result.failed else 'ran'}{text and ': '}{text}.")
    return " ".join(sentences)


def only_planned(subject: str) -> str:
    return f"{subject} no implementation, and can only be planned with: use --dry-run, or Agent.plan."


def _spoken(tool: str) -> str:
    """Without the server's or the plug-in's name that some clients put before it."""
    return spaced(tool.rpartition("__")[2] or tool)


def _brief(result: Result) -> str:
    text = "" if result.value is None else " ".join(as_text(result.value)[: 2 * _MAX_RESULT_CHARS].split())
    return text.rstrip(".") if len(text) <= _MAX_RESULT_CHARS else f"{text[:_MAX_RESULT_CHARS]} [cut]"


def _sentences(pieces: Iterable[str]) -> Iterator[str]:
    text = ""
    for piece in pieces:
        *whole, text = _SENTENCE_END.split(text + piece)
        yield from filter(None, whole)
    if text:
        yield text
