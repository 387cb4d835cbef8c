"""Replies written by code, for endings where the model has nothing true to add or no time to add it."""

from dtdr.planning.conversation import Turn
from dtdr.text.words import spaced
from dtdr.tools.references import as_text

_MAX_RESULT_CHARS = 200


def question(tool: str, missing: list[str]) -> str:
    return f"To {spaced(tool)}, I need the {' and the '.join(map(spaced, missing))}. What should I use?"


def summary(turn: Turn) -> str:
    if not turn.calls:
        return "I made no calls."
    if not turn.results:
        return f"I would call {', then '.join(call.name for call in turn.calls)}. Nothing was run."
    sentences = []
    for call, result in zip(turn.calls, turn.results, strict=False):
        text = (
            "" if result.value is None else " ".join(as_text(result.value)[: 2 * _MAX_RESULT_CHARS].split())
        )
        text = text if len(text) <= _MAX_RESULT_CHARS else f"{text[:_MAX_RESULT_CHARS]} [cut]"
        sentences.append(
            f"{call.name} {'failed' if result.failed else 'ran'}{text and ': '}{text.rstrip('.')}."
        )
    return " ".join(sentences)


def only_planned(subject: str) -> str:
    return f"{subject} no implementation, and can only be planned with: use --dry-run, or Agent.plan."
