"""Whether to believe the teacher's label. In doubt, no: a wrong example teaches a wrong write."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dateutil.parser import isoparse

from dtdr.errors import DtdrError
from dtdr.text.dates import find_times
from dtdr.text.numbers import find_quantities
from dtdr.text.units import unit_of
from dtdr.text.words import holds, is_identifier, roots, spaced
from dtdr.tools.demonstrations import parse_demonstration
from dtdr.tools.references import mentioned, sole_reference
from dtdr.tools.schema import alternatives, choices_of, problems, simplified
from dtdr.tools.standalone import stands_alone
from dtdr.tools.tool import Call, Schema, Tool
from dtdr.tools.transcripts import Exchange, exchange_record
from dtdr_export.labelling.prompts import Topic

# Each goes on from a count, as in "3 had a value that the request doesn't give".
OTHER_CALLS = "got other calls than they were written for"
INVALID = "broke a schema"
UNSAID = "had a value that the request doesn't give"

_JARGON = roots("function parameter assistant json")
_PRONOUNS = ("i", "me", "my", "you", "it", "him", "her", "them", "this", "that")


class Rejected(Exception):
    """Its text is the reason."""


def checked_record(
    exchange: Exchange, topic: Topic, tools: Mapping[str, Tool], now: datetime
) -> dict[str, Any]:
    """The exchange in the demonstration format, or Rejected."""
    try:
        record = exchange_record(exchange)
        calls = parse_demonstration(record, tools.keys()).calls
    except (DtdrError, RecursionError) as error:
        raise Rejected(INVALID) from error
    if not _fits_topic(calls, exchange.reply, topic) or (calls and not stands_alone(exchange, [], tools)):
        raise Rejected(OTHER_CALLS)
    for call, entry in zip(calls, record["calls"], strict=True):
        tool = tools[call.name]
        entry["arguments"] = arguments = _without_defaults(call, tool, exchange.request)
        if problems(tool, arguments, call.needs):
            raise Rejected(INVALID)
        if not _Said(exchange.request, call.needs, now, tool).gives(
            arguments, "", simplified(tool.parameters)
        ):
            raise Rejected(UNSAID)
    return record


def check_wording(request: str, topic: Topic, tools: Mapping[str, Tool]) -> None:
    """People don't speak of a tool as its programmer does, and don't echo the teacher's task."""
    jargon = _JARGON - roots(f"{topic.tool.name} {topic.tool.description}")
    names = [name for name in [*tools, *topic.tool.properties] if "_" in name]
    names.append("made-up")
    if not roots(request) or roots(request) & jargon or any(name in request for name in names):
        raise Rejected("weren't worded as a person would")


def _fits_topic(calls: list[Call], reply: str, topic: Topic) -> bool:
    """Writing and labelling must agree. Another tool may be called only for its result."""
    if not topic.wants_call:
        # A question back means that a call was wanted, and lacked a value.
        return not calls and bool(reply) and not reply.endswith(("?", "？"))
    passed_on = {number for call in calls for number in mentioned(call.arguments) if number in call.needs}
    wanted = [call for number, call in enumerate(calls, 1) if number not in passed_on]
    repeats = any(call.arguments == other.arguments for n, call in enumerate(wanted) for other in wanted[:n])
    return {call.name for call in wanted} == {topic.tool.name} and not repeats


def _without_defaults(call: Call, tool: Tool, request: str) -> dict[str, Any]:
    """Models spell out optional values that nobody gave, and dtdr leaves those out."""

    def is_idle(name: str, value: Any) -> bool:
        default = tool.properties.get(name, {}).get("default")
        return value in (None, "", []) or (value == default and not _names(request, value))

    return {k: v for k, v in call.arguments.items() if k in tool.required or not is_idle(k, v)}


def _names(request: str, value: Any) -> bool:
    words = roots(str(value))
    return holds(request, str(value)) or (bool(words) and words <= roots(request))


class _Said:
    """The values that a request gives."""

    def __init__(self, request: str, needs: list[int], now: datetime, tool: Tool) -> None:
        self._request, self._needs, self._now = request, needs, now
        # "Find a customer" names nobody, though a weak model gives "customer" as the name.
        self._placeholders = roots(" ".join([tool.name, *tool.properties]))

    def gives(self, value: Any, name: str, schema: Schema, is_required: bool = True) -> bool:
        node = next(iter(alternatives(schema)), {}) if "'$ref'" not in repr(schema) else {}
        if isinstance(value, dict):
            parts, required = node.get("properties", {}), node.get("required", [])
            return all(self.gives(v, k, _schema(parts.get(k)), k in required) for k, v in value.items())
        if isinstance(value, list):
            return all(self.gives(item, name, _schema(node.get("items")), is_required) for item in value)
        if value is None or isinstance(value, bool) or sole_reference(value) in self._needs:
            return True
        if node and value in (choices := choices_of(schema)):
            # "Hotter" may mean `high`, but not where the request names another choice.
            is_inferred = is_required and not any(_names(self._request, other) for other in choices)
            return is_inferred or _names(self._request, value) or self._gives_number(value, name, schema)
        if isinstance(value, str):
            return self._gives_text(value, name)
        return self._gives_number(value, name, schema)

    def _gives_text(self, text: str, name: str) -> bool:
        for number in sorted(self._needs, reverse=True):
            text = text.replace(f"${number}", " ")
        if text.casefold() in _PRONOUNS or (roots(text) and roots(text) <= self._placeholders):
            return False
        # A name in an id's place is a look-up that the teacher skipped.
        if spaced(name).split()[-1:] in (["id"], ["ids"]):
            return is_identifier(text) and holds(self._request, text)
        if holds(self._request, text) or self._gives_time(text):
            return True
        return not is_identifier(text) and _names(self._request, text)

    def _gives_number(self, number: Any, name: str, schema: Schema) -> bool:
        unit = unit_of(name, schema.get("description", ""))
        for said in find_quantities(self._request):
            value = said.value
            if unit and said.unit and unit.dimension == said.unit.dimension:
                value = said.unit.convert(value, unit)
            if isinstance(number, int | float) and round(number, 2) == round(value, 2):
                return True
        return False

    def _gives_time(self, text: str) -> bool:
        """A date, a clock time or both, written as ISO 8601."""
        phrases, is_clock = find_times(self._request, self._now), text[2:3] == ":"
        try:
            written = isoparse(f"{self._now:%Y-%m-%d}T{text}" if is_clock else text)
        except (ValueError, OverflowError):
            return False
        moments = [moment for phrase in phrases for moment in (phrase.start, phrase.until) if moment]
        return any(
            (is_clock or written.date() == moment.date())
            and (":" not in text or written.time() == moment.time())
            for moment in moments
        )


def _schema(node: Any) -> Schema:
    return node if isinstance(node, dict) else {}
