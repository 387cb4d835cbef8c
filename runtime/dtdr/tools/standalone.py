"""Whether a served request is true as a demonstration, which shows neither earlier turns nor results.

In doubt it is not: one demonstration fewer costs little, and a misleading one teaches a wrong write.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dtdr.text.conditions import states_a_condition
from dtdr.text.numbers import find_quantities
from dtdr.text.quotations import without_quotations
from dtdr.text.words import holds, roots, spaced
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import Exchange, LoggedCall, leaves, parsed


def stands_alone(exchange: Exchange, earlier: Sequence[Exchange], tools: Mapping[str, Tool]) -> bool:
    if _depends_on_results(exchange):
        return False
    if not earlier:
        return True
    answers_a_question = not earlier[-1].calls and earlier[-1].reply.rstrip().endswith("?")
    return not (
        answers_a_question or _borrows_a_value(exchange, earlier) or _borrows_a_tool(exchange, earlier, tools)
    )


def unsaid_values(call: LoggedCall, exchange: Exchange) -> Iterator[str]:
    """The call's strings and numbers that are neither in the request nor in a result before it."""
    results = [_result_text(other) for other in exchange.calls if other.round < call.round]
    numbers = {str(quantity.value) for quantity in find_quantities(exchange.request)}
    for value in leaves(call.arguments):
        if value.removesuffix(".0") not in numbers and not any(
            holds(text, value) for text in [exchange.request, *results]
        ):
            yield value


def _depends_on_results(exchange: Exchange) -> bool:
    """Other results would have given other calls: a condition's other branch, or one for each item of a list."""
    if states_a_condition(_frame(exchange)):
        return True
    for source in exchange.calls:
        if isinstance(parsed(source.result or ""), list | dict):
            fed = [call.name for call in exchange.calls if _takes_a_part(call, source, exchange.request)]
            if len(fed) > len(set(fed)):
                return True
    return False


def _takes_a_part(call: LoggedCall, source: LoggedCall, request: str) -> bool:
    parts = set(leaves(parsed(source.result or "")))
    taken = parts.intersection(leaves(call.arguments))
    return source.round < call.round and any(not holds(request, part) for part in taken)


def _borrows_a_value(exchange: Exchange, earlier: Sequence[Exchange]) -> bool:
    """As "refund it" does."""
    earlier_calls = [call for past in earlier for call in past.calls]
    said_before = "\n".join(
        [
            *(f"{past.request}\n{past.reply}" for past in earlier),
            *(_result_text(call) for call in earlier_calls),
            *(value for call in earlier_calls for value in leaves(call.arguments)),
        ]
    )
    if any(holds(said_before, value) for call in exchange.calls for value in unsaid_values(call, exchange)):
        return True
    # A switch is in no text. One that stays as the last turn set it, unnamed, came from there.
    carried = _switches(exchange) & _switches(earlier[-1])
    return any(not holds(exchange.request, spaced(name)) for name, _ in carried)


def _switches(exchange: Exchange) -> set[tuple[str, Any]]:
    pairs = (pair for call in exchange.calls for pair in call.arguments.items())
    return {(name, value) for name, value in pairs if isinstance(value, bool)}


def _borrows_a_tool(exchange: Exchange, earlier: Sequence[Exchange], tools: Mapping[str, Tool]) -> bool:
    """As "and the porch" does: a tool is in the air, and the request has no word of its own for it."""
    last = exchange.calls[-1].name
    was_used = any(call.name == last for past in earlier for call in past.calls)
    was_discussed = not earlier[-1].calls or earlier[-1].reply.rstrip().endswith("?")
    tool = tools[last]
    action = roots(f"{tool.name} {tool.description}") - roots(" ".join(tool.properties))
    return (was_used or was_discussed) and not action & roots(_frame(exchange))


def _frame(exchange: Exchange) -> str:
    """The request without its values."""
    text = without_quotations(exchange.request)
    values = {value for call in exchange.calls for value in leaves(call.arguments) if value.strip()}
    for value in sorted(values, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", text, flags=re.IGNORECASE)
    return text


def _result_text(call: LoggedCall) -> str:
    return "\n".join([call.result or "", *leaves(parsed(call.result or ""))])
