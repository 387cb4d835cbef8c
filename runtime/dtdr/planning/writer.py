"""Writing a call's arguments, one at a time, with the model asked only what code can't tell."""

from dataclasses import dataclass, field
from typing import Any

from dtdr.llm.decoding import Completion, CutOff
from dtdr.planning.cards import parameter_order
from dtdr.planning.conversation import Conversation
from dtdr.planning.date_values import date_layout, date_value
from dtdr.planning.evidence import Evidence, stems
from dtdr.planning.prompt import written
from dtdr.tools.references import escape, map_strings, mentioned, resolve, sole_reference, strings_in
from dtdr.tools.schema import choices_of, parameter_schema, problems, types_of, value_problems
from dtdr.tools.tool import Call, Schema, Tool

MAX_VALUE_TOKENS = 1024
MAX_WEIGHED_OPTIONALS = 24
MAX_UNGROUNDED_OPTIONALS = 2
MIN_OPTIONAL_SUPPORT = 0.5
# Log-odds added to an optional parameter that the request seems to name, or has a number left for.
NAMED_BONUS = 3.0
NUMBER_BONUS = 2.0

_CLOSERS = (",", ")")
_WHOLE_OBJECT_KEYWORDS = {"anyOf", "oneOf", "allOf", "patternProperties", "minProperties"}


@dataclass
class Written:
    """`missing` names the required parameters whose value is nowhere in the conversation."""

    arguments: dict[str, Any] = field(default_factory=dict)
    needs: list[int] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def write_arguments(
    completion: Completion,
    tool: Tool,
    conversation: Conversation,
    known: dict[str, Any],
    wanted: list[str] | None,
) -> Written:
    """Go on from the tool's name. Raises CutOff rather than return arguments that are unfinished or invalid.

    `known` values are shown as they are, and not returned. With `wanted`, exactly those are written.
    Without, the required ones are, and the optional ones that the conversation gives.
    """
    return _Writer(completion, tool, conversation, known).write(wanted)


class _Writer:
    def __init__(self, completion: Completion, tool: Tool, conversation: Conversation, known: dict[str, Any]):
        self._completion = completion
        self._tool = tool
        self._conversation = conversation
        self._known = known
        self._evidence = Evidence(conversation)
        turn = conversation.current
        failed = {number for number, result in enumerate(turn.results, 1) if result.failed}
        self._usable = [number for number in range(1, len(turn.calls) + 1) if number not in failed]
        self._pending = [number for number in self._usable if number > len(turn.results)]
        self._results = [result.value for result in turn.results]
        self._sources = [*self._evidence.sources, " ".join(f"${number}" for number in self._usable)]
        self._shown: dict[str, Any] = {}
        self._worked_out: set[str] = set()

    def write(self, wanted: list[str] | None) -> Written:
        tool, start = self._tool, self._completion.mark()
        for name, value in self._known.items():
            self._show(name, value)
        for name in parameter_order(tool):
            if name not in self._known and name in (tool.required if wanted is None else wanted):
                self._fill(name)
        if wanted is None:
            self._add_optionals()
        if wanted is None and not self._known and (self._problems() or self._is_free_form()):
            self._completion.rewind(start)
            self._write_whole_object()
        if not self._known and wanted is None and (faults := self._problems()):
            raise CutOff(f"no valid call to {tool.name} was written: {faults[0]}")
        arguments = {name: value for name, value in self._shown.items() if name not in self._known}
        missing = [name for name in tool.required if wanted is None and self._is_made_up(name)]
        return Written(arguments, self._references(arguments), missing)

    def _add_optionals(self) -> None:
        waiting = [name for name in self._tool.properties if name not in self._shown]
        for name in list(waiting):
            if (value := self._evident(name)) is not None:
                self._show(name, value)
                waiting.remove(name)
        misses = 0
        while misses < MAX_UNGROUNDED_OPTIONALS:
            odds = {name: bonus for name in waiting if (bonus := self._bonus(name)) is not None}
            names = sorted(odds, key=lambda name: -odds[name])[:MAX_WEIGHED_OPTIONALS]
            if not names:
                return
            ending, *scores = self._completion.weigh([")" if self._shown else "()", *map(self._lead, names)])
            score, name = max((score + odds[name], name) for score, name in zip(scores, names, strict=True))
            if score < ending:
                return
            waiting.remove(name)
            if not self._try_optional(name):
                misses += 1

    def _evident(self, name: str) -> Any:
        """An optional value that needs no model: a date, or the one listed choice that the request names."""
        if date := self._date(name):
            return date
        spare = self._evidence.spare_words([self._tool.name, *self._shown.values()])
        choices = choices_of(self._tool.properties[name], self._tool.parameters)
        named = [c for c in choices if isinstance(c, str) and len(c) > 2 and stems(c) and stems(c) <= spare]
        return named[0] if len(named) == 1 and not self._value_problems(name, named[0]) else None

    def _bonus(self, name: str) -> float | None:
        """How much the request favours this optional parameter, or None if it can't have asked for it."""
        schema, root = self._tool.properties[name], self._tool.parameters
        types = types_of(schema, root) - {"null"}
        named = self._evidence.asks_about(name, besides=self._tool.name)
        if date_layout(self._tool, name) and not named:
            return None
        if types <= {"integer", "number"}:
            spare = self._evidence.spare_numbers(self._shown.values())
            return NUMBER_BONUS + NAMED_BONUS * named if spare else None
        if choices_of(schema, root):
            return NAMED_BONUS * named if named else None
        return NAMED_BONUS * named

    def _try_optional(self, name: str) -> bool:
        mark, others = self._completion.mark(), list(self._shown.values())
        try:
            self._fill(name)
        except CutOff:
            if self._completion.tokens_left is not None and self._completion.tokens_left <= 0:
                raise
        else:
            value = self._shown[name]
            listed = choices_of(self._tool.properties[name], self._tool.parameters)
            given = self._references(value) or self._evidence.support(value) >= MIN_OPTIONAL_SUPPORT
            if value is not None and (listed or (given and value not in others)):
                return True
        self._shown.pop(name, None)
        self._completion.rewind(mark)
        return False

    def _fill(self, name: str) -> None:
        schema = parameter_schema(self._tool, name)
        if (date := self._date(name)) is not None:
            return self._show(name, date)
        mark = self._completion.mark()
        # Without a result to pass on or a price to copy, a dollar sign could only be a false reference.
        attempts = ["", "$"] if "$" in "".join(self._sources) else ["$"]
        for banned in attempts:
            grammar = schema if banned else self._with_references(schema)
            value, _ = self._completion.value(
                grammar, self._lead(name), _CLOSERS, MAX_VALUE_TOKENS, self._sources, banned
            )
            if not self._value_problems(name, value):
                self._shown[name] = value
                return None
            self._completion.rewind(mark)
        for candidate in self._stand_ins(schema, value):
            if not self._value_problems(name, candidate):
                return self._show(name, candidate)
        raise CutOff(f"no valid {name} was written: {self._value_problems(name, value)[0]}")

    def _stand_ins(self, schema: Schema, value: Any) -> list[Any]:
        """For what the grammar can't express: the value mended, a word of the request, or the schema's own."""
        mended: list[Any] = []
        if isinstance(value, list):
            mended = [
                [item for at, item in enumerate(value) if item not in value[:at]][: schema.get("maxItems")]
            ]
        words = [word.strip("\"'.,;:!?()") for word in self._evidence.request.split()[:200]]
        own = [schema["default"]] if "default" in schema else []
        return [*mended, *sorted(words, key=len, reverse=True), *own, *choices_of(schema)]

    def _write_whole_object(self) -> None:
        """For schemas whose parameters depend on each other, or have no names."""
        value, _ = self._completion.value(
            self._tool.parameters, "(**", (")",), MAX_VALUE_TOKENS, self._sources, "" if self._usable else "$"
        )
        self._shown = value

    def _is_free_form(self) -> bool:
        root = self._tool.parameters
        return not self._tool.properties and bool(
            root.keys() & _WHOLE_OBJECT_KEYWORDS or root.get("additionalProperties")
        )

    def _with_references(self, schema: Schema) -> Schema:
        """Free strings can hold `$N` as they are. Other values may be one instead, while it is yet to run."""
        if not self._pending or (
            types_of(schema) <= {"string", "null"} and not {"format", "pattern"} & set(schema)
        ):
            return schema
        references = {"enum": [f"${number}" for number in self._pending]}
        if isinstance(schema.get("items"), dict):
            return {**schema, "items": {"anyOf": [schema["items"], references]}}
        rest = {key: value for key, value in schema.items() if key != "$defs"}
        return {"anyOf": [rest, references], "$defs": schema.get("$defs", {})}

    def _date(self, name: str) -> str | None:
        date = date_value(self._tool, name, self._conversation, {**self._known, **self._shown})
        if date is None or self._value_problems(name, date):
            return None
        self._worked_out.add(name)
        return date

    def _show(self, name: str, value: Any) -> None:
        self._completion.force(self._lead(name) + written(value))
        self._shown[name] = value

    def _lead(self, name: str) -> str:
        return f"{', ' if self._shown else '('}{name}="

    def _references(self, value: Any) -> list[int]:
        """`$N` is money, not a result, when it is part of text that the conversation holds."""
        found = set()
        for text in strings_in(value):
            money = [] if sole_reference(text) else mentioned(self._evidence.sources)
            found |= {number for number in mentioned(text) if number in self._usable and number not in money}
        return sorted(found)

    def _resolved(self, value: Any) -> Any:
        """With the results that are in, so that they are checked too."""
        ready = [number for number in self._references(value) if number not in self._pending]
        marked = map_strings(value, lambda text: text if self._references(text) else escape(text, ready))
        return resolve(Call("", {"value": marked}, ready), self._results)["value"]

    def _value_problems(self, name: str, value: Any) -> list[str]:
        for text in strings_in(value):
            if (
                sole_reference(text)
                and not self._references(text)
                and text not in "".join(self._evidence.sources)
            ):
                return [f"{text} is no earlier result"]
        return value_problems(parameter_schema(self._tool, name), self._resolved(value), self._pending)

    def _problems(self) -> list[str]:
        return problems(self._tool, self._resolved(self._shown), self._pending)

    def _is_made_up(self, name: str) -> bool:
        value, schema = self._shown.get(name), self._tool.properties[name]
        if name in self._known or name in self._worked_out or "default" in schema or self._references(value):
            return False
        return not choices_of(schema, self._tool.parameters) and not self._evidence.support(value)
