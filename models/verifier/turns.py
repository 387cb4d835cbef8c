"""The dialogues' turns as requests and findings, with each value as the planner would show it to the verifier."""

import re
from collections.abc import Iterator
from typing import Any

import corpus
import dialogues
from corpus import Finding, Request
from dialogues import Turn

from dtdr.planning.items import items_of
from dtdr.retrieval.statements import KNOWN
from dtdr.text.numbers import find_quantities, plain
from dtdr.text.words import holds
from dtdr.tools.references import as_text
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

# The planner takes a condition apart before the verifier reads it. The calls also don't show a branch not taken.
_CONDITION = re.compile(
    r"\b(if|unless|provided|providing|long as|only when|in case|assuming|otherwise|supposing|on condition)\b|^should\b",
    re.IGNORECASE,
)
# After any other request, a read alone is a look-up that found nothing, and the wanted write isn't known.
_QUESTION = re.compile(
    r"^(wh|how|is |are |am |was |were |do |does |did |has |have |any|show|list|check|tell me|look up|search|find)",
    re.IGNORECASE,
)
_DICTATED_WORDS, _MAX_ITEMS = 6, 8


def read() -> tuple[list[corpus.Catalogue], list[list[Finding]]]:
    """The catalogues, and the findings of each."""
    catalogues, findings = [], []
    for path in sorted((corpus.HERE / "dialogues").glob("*.txt")):
        for catalogue in dialogues.read(path)[0]:
            tools, turns = catalogue.tools, [one.turns for one in catalogue.dialogues if not one.system]
            requests = (_request(all_[: at + 1], tools) for all_ in turns for at in range(len(all_)))
            if kept := list(filter(None, requests)):
                catalogues.append(corpus.Catalogue(tools, kept))
                findings.append([one for first, *_ in turns for one in _findings(first, tools)])
    return catalogues, findings


def _request(turns: list[Turn], tools: dict[str, Tool]) -> Request | None:
    """For the last of the turns. None if its calls don't show what it asks for."""
    *earlier, turn = turns
    before = earlier[-1] if earlier else Turn("")
    writes = [call for call in turn.calls if tools[call.name].writes]
    only_computes = not any(tool.writes for tool in tools.values())
    is_question = only_computes or _QUESTION.match(turn.request) or (earlier and turn.request.endswith("?"))
    if not _is_whole(turn) or _CONDITION.search(turn.request) or (turn.calls and not (writes or is_question)):
        return None
    if earlier and not turn.calls and is_question:
        return None  # An earlier result answers it.
    shown = [_shown(call, tools[call.name], turns) for call in writes or turn.calls]
    right = [call for at, call in enumerate(shown) if call not in shown[:at]]
    done = [_shown(call, tools[call.name], earlier) for call in before.calls[-1:] if _is_whole(before)]
    tempting = [call for call in done if call not in right and KNOWN not in call.arguments.values()]
    return Request(turn.request, before.request, right, tempting, looks_up=len(shown) < len(turn.calls))


def _is_whole(turn: Turn) -> bool:
    return "Ellipsis" not in repr(turn.calls) and "error" not in as_text(turn.results).lower()


def _shown(call: Call, tool: Tool, turns: list[Turn]) -> Call:
    words = "\n".join(turn.request for turn in turns[-2:])
    results = as_text([turn.results for turn in turns])

    def shown(name: str, value: Any) -> Any:
        schema = tool.properties[name]
        if isinstance(value, bool | dict) or "enum" in schema.get("items", schema):
            return value
        if isinstance(value, int | float):
            return _number(name, value, call, turns)
        return KNOWN if any(_is_vouched_for(leaf, words, results) for leaf in leaves(value)) else value

    return Call(call.name, {name: shown(name, value) for name, value in call.arguments.items()})


def _is_vouched_for(text: str, words: str, results: str) -> bool:
    """A dictated text, a value from a result, or a date or a time that was worked out."""
    if len(text.split()) >= _DICTATED_WORDS:
        return True
    return not holds(words, text) and (holds(results, text) or bool(re.match(r"\d+[:-]\d", text)))


def _number(name: str, value: float, call: Call, turns: list[Turn]) -> str:
    said = [quantity.value for quantity in find_quantities(turns[-1].request)]
    if value in said:
        return str(plain(value))
    before = turns[-2] if len(turns) > 1 else Turn("")
    levels = [one.arguments.get(name) for one in before.calls[-1:] if one.name == call.name]
    levels = levels or [one.value for one in find_quantities(as_text([before.results, turns[-1].results]))]
    for level in (level for level in levels if isinstance(level, int | float)):
        if (step := plain(round(abs(value - level), 6))) in said and not name.lower().endswith(("id", "no")):
            return f"{'up' if value > level else 'down'} by {step}"
    return str(plain(value)) if value in (one.value for one in find_quantities(before.request)) else KNOWN


def _findings(turn: Turn, tools: dict[str, Tool]) -> Iterator[Finding]:
    """Where one write takes the id of one of a look-up's items: that item, and another."""
    if [tools[call.name].writes for call in turn.calls] != [False, True] or _CONDITION.search(turn.request):
        return
    (look_up, write), items = turn.calls, items_of(turn.results[0])
    ids = {leaf for leaf in leaves(write.arguments) if not holds(turn.request, leaf)}
    meant = [item for item in items if ids & set(leaves(list(item.fields.values())[:1]))]
    # One item alone can't show that it is the cheapest, or the latest.
    is_compared = re.search(
        r"\w{3}(est|er one)\b|\b(most|least|last|first|next|best|worst|top)\b", turn.request
    )
    if len(meant) == 1 and 1 < len(items) <= _MAX_ITEMS and not is_compared:
        other = next(item for item in items if item is not meant[0])
        for item, answer in ((meant[0], "yes"), (other, "no")):
            yield Finding(look_up.name, str(item), "one", turn.request, answer)
