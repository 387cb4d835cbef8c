"""Writing one parameter's value: by code where it can tell, else by the model, checked against the evidence."""

import math
import re
from dataclasses import replace
from typing import Any

from dtdr.llm.decoding import Completion, CutOff
from dtdr.planning.conversation import Conversation
from dtdr.planning.date_values import date_layout, date_value, time_words
from dtdr.planning.earlier_results import EarlierResults
from dtdr.planning.evidence import Evidence, stems
from dtdr.planning.prompt import written
from dtdr.planning.quotations import quotations
from dtdr.tools.references import as_text, mentioned, sole_reference, strings_in
from dtdr.tools.schema import choices_of, parameter_schema, types_of, value_problems
from dtdr.tools.tool import Schema, Tool
from dtdr.tools.transcripts import leaves

MAX_VALUE_TOKENS = 1024
MAX_WEIGHED_CHOICES = 64
# Log-odds added to a listed choice that the request names.
CHOICE_BONUS = 6.0
# How much harder to pull towards the request once the model has echoed an example from the schema.
ECHO_PULL = 8.0
# The same once it has made a required value up. Pulling harder would fill in values that nobody gave.
SECOND_LOOK_PULL = 2.5

_EXAMPLE = re.compile(r"(?<!\w)['\"]([^'\"]{2,60})['\"]|e\.g\.,? ([A-Z][\w ,]{2,40})")
_MESSAGE_NAME = re.compile(r"(?:\w+_)?(?:message|body|text|content|comment)", re.IGNORECASE)
_TEXT_NAME = re.compile(rf"{_MESSAGE_NAME.pattern}|context|notes?|description", re.IGNORECASE)
_TWO_PART = re.compile(r"[A-Z][^,]*, [A-Z][^,]*")


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def _wants_two_parts(schema: Schema) -> bool:
    """Small models copy "Lyon" where every example in the description is like "Paris, France"."""
    examples = ["".join(found).strip() for found in _EXAMPLE.findall(schema.get("description", ""))]
    return bool(examples) and all(_TWO_PART.fullmatch(example) for example in examples)


class ValueWriter:
    """`shown` holds the arguments so far. `sure` names those that were not the model's guess.

    `evidence` leaves out what the request says about other calls. Only a required value may come from there.
    """

    def __init__(
        self, completion: Completion, tool: Tool, conversation: Conversation, part: str | None = None
    ) -> None:
        self.shown: dict[str, Any] = {}
        self.sure: set[str] = set()
        self._unseen: set[str] = set()
        turn = conversation.current
        self._own = replace(
            conversation, turns=[*conversation.turns[:-1], replace(turn, request=part or turn.request)]
        )
        self.evidence, self.everything = Evidence(self._own), Evidence(conversation)
        self._completion = completion
        self._tool = tool
        self._conversation = conversation
        self.results = EarlierResults(tool, turn, self.evidence, self.everything)
        self._sources = [*self.evidence.sources, " ".join(f"${number}" for number in self.results.usable)]

    @property
    def is_open(self) -> bool:
        """Whether the model has seen an argument yet."""
        return bool(self.shown.keys() - self._unseen)

    def lead(self, name: str) -> str:
        return f"{', ' if self.is_open else '('}{name}="

    @property
    def spent(self) -> list[Any]:
        """What the call accounts for: its name, its values, and the words that its dates came from."""
        dated = any(date_layout(self._tool, name) for name in self.sure)
        keys = [
            self._conversation.current.calls[number - 1].arguments
            for number in self.results.references(self.shown)
        ]
        return [self._tool.name, *self.shown.values(), *keys, *(time_words(self._own) if dated else [])]

    def show(self, name: str, value: Any) -> None:
        # A date with its time takes twenty tokens to read, and tells the model nothing that the request doesn't.
        if isinstance(value, str) and ":" in value and date_layout(self._tool, name):
            self._unseen.add(name)
        else:
            self._completion.force(self.lead(name) + written(value))
        self.shown[name] = value

    def fill_evident(self, name: str) -> bool:
        """Fill in a date, a message, or a value that the request labels, without the model."""
        value: Any = date_value(self._tool, name, self._own, self.shown)
        if value is None and name in self._tool.required:
            value = date_value(self._tool, name, self._conversation, self.shown)
        switch = {
            as_text(c).lower(): c for c in choices_of(self._tool.properties[name], self._tool.parameters)
        }
        if {"true", "false"} <= switch.keys():
            value = switch.get(as_text(self.evidence.affirms(name, besides=self._tool.name)))
        elif _MESSAGE_NAME.fullmatch(name):
            value = self.evidence.message(self._earlier_values())
        elif self._is_numeric(name) and (number := self.evidence.number_of(name)) is not None:
            value = _plain(number)
        elif value is None and not switch and not _wants_two_parts(self._tool.properties[name]):
            value = self.results.looked_up(name, self.shown) or self._labelled(name)
        if value is None or self.problems(name, value):
            return False
        self.show(name, value)
        self.sure.add(name)
        return True

    def _labelled(self, name: str) -> str | None:
        taken = set(leaves(self._earlier_values()))
        quoted = [text for text, names in quotations(self.evidence.request, self._tool) if names == [name]]
        spare = [text for text in quoted if text not in taken]
        value = spare[0] if len(spare) == 1 else self.evidence.name_after(name)
        return None if value in taken or self.results.meant(name, value, self.shown) else value

    def _earlier_values(self) -> list[Any]:
        calls = self._conversation.current.calls
        return [self.shown, *(call.arguments for call in calls if call.name == self._tool.name)]

    def _is_numeric(self, name: str) -> bool:
        return types_of(self._tool.properties[name], self._tool.parameters) <= {"integer", "number", "null"}

    def fill(self, name: str) -> None:
        if self.fill_evident(name):
            return
        schema, mark = parameter_schema(self._tool, name), self._completion.mark()
        if choices := self._all_choices(name, schema):
            self.show(name, self._choose(name, choices))
            return
        value = draft = self._write(name, schema)
        if self._ignores_request(name, value, schema):
            self._completion.rewind(mark)
            value = draft = self._write(name, schema, ECHO_PULL)
        elif self._may_be_in_request(name, value):
            self._completion.rewind(mark)
            draft = self._write(name, schema, SECOND_LOOK_PULL)
            value = draft if stems(as_text(draft)) & self._spare_words() else value
        if _wants_two_parts(schema) and isinstance(value, str) and re.fullmatch(r"[^,$]{1,59}", value):
            self._completion.rewind(mark)
            prefix = re.sub(r"([\\.^$|?*+()\[\]{}])", r"\\\1", value)
            value = draft = self._write(name, {"type": "string", "pattern": f"^{prefix}, [A-Z][^,]{{1,24}}$"})
        if (
            self._is_numeric(name)
            and not self.results.references(value)
            and not self.everything.support(value)
        ):
            self._completion.rewind(mark)
            value, draft = self._said_number(name, value), None
        if isinstance(value, str) and not self.problems(name, spelt := self.evidence.as_spelt(value)):
            value = spelt
        candidates = [*self.results.meant(name, value, self.shown), self._without_stutter(value), value]
        valid = (c for c in [*candidates, *self._stand_ins(schema, value)] if not self.problems(name, c))
        if (value := next(valid, ...)) is ...:
            raise CutOff(f"no valid {name} was written: {self.problems(name, candidates[-1])[0]}")
        if draft is not None and value == draft:
            self.shown[name] = value
        else:
            self._completion.rewind(mark)
            self.show(name, value)

    def fill_whole_object(self) -> None:
        """For schemas whose parameters depend on each other, or have no names."""
        self._unseen.clear()
        self.shown, _ = self._completion.value(
            self._tool.parameters,
            "(**",
            (")",),
            MAX_VALUE_TOKENS,
            self._sources,
            "" if self.results.usable else "$",
        )

    def problems(self, name: str, value: Any) -> list[str]:
        for text in strings_in(value):
            if sole_reference(text) and not self.results.references(text) and not self.everything.says(text):
                return [f"{text} is no earlier result"]
        return value_problems(
            parameter_schema(self._tool, name), self.results.resolved(value), self.results.pending
        )

    def _write(self, name: str, schema: Schema, insistence: float = 0) -> Any:
        mark, lead = self._completion.mark(), self.lead(name)
        sources, pull = self._sources, 1.0
        if messages := [self.shown[key] for key in self.sure if _MESSAGE_NAME.fullmatch(key)]:
            sources, pull = [self.evidence.unused_text(messages), *sources[1:]], 2.0
        if insistence:
            sources, pull = [self.evidence.unused_text(self.shown.values())], insistence
        # With no result to pass on and no price to copy, a dollar sign could only be a false reference.
        if "$" in "".join(sources):
            grammar = self.results.allowed_in(schema)
            value, _ = self._completion.value(grammar, lead, (",", ")"), MAX_VALUE_TOKENS, sources, "", pull)
            if not mentioned(value) or not self.problems(name, value):
                return value
            self._completion.rewind(mark)
        return self._completion.value(schema, lead, (",", ")"), MAX_VALUE_TOKENS, sources, "$", pull)[0]

    def _all_choices(self, name: str, schema: Schema) -> list[Any]:
        """The valid values, if the schema lists them all and they are few."""
        choices = choices_of(schema)
        closed = "enum" in schema or "const" in schema or types_of(schema) - {"null"} == {"boolean"}
        if not closed or len(choices) > MAX_WEIGHED_CHOICES:
            return []
        return [choice for choice in choices if not self.problems(name, choice)]

    def _choose(self, name: str, choices: list[Any]) -> Any:
        scores = self._completion.weigh([self.lead(name) + written(choice) for choice in choices])
        best = max(
            range(len(choices)), key=lambda at: scores[at] + CHOICE_BONUS * self.evidence.support(choices[at])
        )
        if scores[best] > math.log(0.9):
            self.sure.add(name)
        return choices[best]

    def _said_number(self, name: str, made_up: Any) -> Any:
        """For a required number, one that the request has left over beats the model's own."""
        spare = sorted(self.evidence.spare_numbers(self._earlier_values()))[:MAX_WEIGHED_CHOICES]
        fitting = [_plain(number) for number in spare if not self.problems(name, _plain(number))]
        return self._choose(name, fitting) if fitting and name in self._tool.required else made_up

    def _spare_words(self) -> set[str]:
        return self.evidence.spare_words([self._tool.name, self._tool.description[:300], self.shown])

    def _may_be_in_request(self, name: str, value: Any) -> bool:
        if not isinstance(value, str) or name not in self._tool.required or self.results.references(value):
            return False
        return not self.everything.support(value) and not self.results.pending and bool(self._spare_words())

    def _ignores_request(self, name: str, value: Any, schema: Schema) -> bool:
        """The value echoes the schema's example or default, while a name in the request is still unused."""
        evidence = self.evidence
        if (
            not isinstance(value, str)
            or self.results.references(value)
            or self.everything.support(value) > 0.5
        ):
            return False
        echo = evidence.unsaid_words(value) & stems(f"{schema.get('description')} {schema.get('default')}")
        optional = name not in self._tool.required
        suspect = evidence.asks_about(name, besides=self._tool.name) if optional else echo
        return bool(suspect and evidence.spare_names([self._tool.name, *self.shown.values()]))

    def takes_result(self, name: str, value: Any) -> bool:
        named = self.evidence.asks_about(name, besides=self._tool.name)
        return self.results.suit(name, value, takes_any=bool(named or _TEXT_NAME.fullmatch(name)))

    def _without_stutter(self, value: Any) -> Any:
        """A list holds an item no more often than the conversation says it."""
        if not isinstance(value, list):
            return value
        return [
            item
            for at, item in enumerate(value)
            if value[:at].count(item) < max(self.everything.count(item), 1)
        ]

    def _stand_ins(self, schema: Schema, value: Any) -> list[Any]:
        """For what the grammar can't express: the value mended, a word of the request, or the schema's own."""
        unique = (
            [item for at, item in enumerate(value) if item not in value[:at]]
            if isinstance(value, list)
            else None
        )
        words = [word.strip("\"'.,;:!?()") for word in self.evidence.request.split()[:200]]
        own = [schema["default"]] if "default" in schema else []
        return [
            *([unique] if unique else []),
            *sorted(words, key=len, reverse=True),
            *own,
            *choices_of(schema),
        ]
