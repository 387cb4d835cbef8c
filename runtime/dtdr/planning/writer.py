"""Writing a call's arguments: which parameters to fill, and whether the conversation gave their values."""

from dataclasses import dataclass, field
from typing import Any

from dtdr.llm.decoding import Completion, CutOff
from dtdr.planning.cards import parameter_order
from dtdr.planning.conversation import Conversation
from dtdr.planning.date_values import date_layout
from dtdr.planning.evidence import stems
from dtdr.planning.values import ValueWriter
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of, problems, types_of
from dtdr.tools.tool import Tool
from dtdr.tools.transcripts import leaves

MAX_WEIGHED_OPTIONALS = 24
MAX_UNGROUNDED_OPTIONALS = 2
MAX_MADE_UP_WORDS = 5
# Log-odds added to an optional parameter that the request names, or has a number or a name left for.
NAMED_BONUS = 4.0
LEFTOVER_BONUS = 3.0

_ASKING_WORDS = stems(
    "also then just now please called named titled new create make open show get find check send set up look"
)
_FREE_FORM_KEYWORDS = ("anyOf", "oneOf", "allOf", "patternProperties", "additionalProperties")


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
    part: str | None = None,
) -> Written:
    """Go on from the tool's name. Raises CutOff rather than return arguments that are unfinished or invalid.

    `known` values are shown as they are, and not returned. With `wanted`, exactly those are written.
    Without, the required ones are, and the optional ones that the conversation gives.
    `part` is what the request says about this call, if it asks for others too.
    """
    values, start = ValueWriter(completion, tool, conversation, part), completion.mark()

    def faults() -> list[str]:
        return problems(tool, values.results.resolved(values.shown), values.results.pending)

    for name, value in known.items():
        values.show(name, value)
    names = [n for n in parameter_order(tool) if n not in known and n in (wanted or tool.required)]
    # What code can fill goes first, so that the model doesn't spend those words on another parameter.
    for name in [name for name in names if not values.fill_evident(name)]:
        values.fill(name)
    if wanted is None:
        _Optionals(completion, tool, values).add()
    if wanted is None and not known:
        if faults() or (not tool.properties and any(map(tool.parameters.get, _FREE_FORM_KEYWORDS))):
            completion.rewind(start)
            values.fill_whole_object()
        if remaining := faults():
            raise CutOff(f"no valid call to {tool.name} was written: {remaining[0]}")
    arguments = {name: value for name, value in values.shown.items() if name not in known}
    asked = [name for name in tool.required if name in arguments and wanted is None]
    return Written(
        arguments, values.results.references(arguments), [n for n in asked if _is_made_up(n, tool, values)]
    )


def _is_made_up(name: str, tool: Tool, values: ValueWriter) -> bool:
    value, schema = values.shown[name], tool.properties[name]
    if name in values.sure or "default" in schema or values.results.references(value):
        return False
    return not choices_of(schema, tool.parameters) and not values.everything.support(value)


class _Optionals:
    """The model proposes them in any order, and one stays only if the conversation bears its value out."""

    def __init__(self, completion: Completion, tool: Tool, values: ValueWriter) -> None:
        self._completion, self._tool, self._values = completion, tool, values
        self._evidence = values.evidence

    def add(self) -> None:
        values = self._values
        optional = [name for name in self._tool.properties if name not in values.shown]
        waiting = [
            name for name in optional if not values.fill_evident(name) and not self._fill_named_choice(name)
        ]
        misses = 0
        while misses < MAX_UNGROUNDED_OPTIONALS:
            odds = {name: bonus for name in waiting if (bonus := self._bonus(name)) is not None}
            names = sorted(odds, key=lambda name: -odds[name])[:MAX_WEIGHED_OPTIONALS]
            if not names or not (any(odds.values()) or self._has_words_left()):
                return
            ending, *scores = self._completion.weigh(
                [")" if values.is_open else "()", *map(values.lead, names)]
            )
            score, name = max((score + odds[name], name) for score, name in zip(scores, names, strict=True))
            if score < ending:
                return
            waiting.remove(name)
            misses += not self._try(name)

    def _spare_words(self) -> set[str]:
        return self._evidence.spare_words(self._values.spent)

    def _has_words_left(self) -> bool:
        """Whether the request says more than the call so far accounts for, or an earlier turn or result might."""
        tool = self._tool
        accounted = stems(" ".join([tool.description[:300], *self._values.shown])) | _ASKING_WORDS
        return bool(self._spare_words() - accounted or any(map(str.strip, self._evidence.sources[1:])))

    def _fill_named_choice(self, name: str) -> bool:
        """The one listed choice that the request names needs no model."""
        choices = choices_of(self._tool.properties[name], self._tool.parameters)
        spare = self._spare_words() if choices else set()
        named = [c for c in choices if isinstance(c, str) and len(c) > 1 and stems(c) and stems(c) <= spare]
        if len(named) != 1 or self._values.problems(name, named[0]):
            return False
        self._values.show(name, named[0])
        return True

    def _bonus(self, name: str) -> float | None:
        """How much the request favours this parameter, or None if it can't have asked for it."""
        schema, root, taken = self._tool.properties[name], self._tool.parameters, self._values.spent
        named = NAMED_BONUS * self._evidence.asks_about(name, besides=self._tool.name)
        if date_layout(self._tool, name) or choices_of(schema, root):
            return named or None
        if types_of(schema, root) <= {"integer", "number", "null"}:
            return named + LEFTOVER_BONUS if self._evidence.spare_numbers(taken) else None
        return named + LEFTOVER_BONUS * bool(self._evidence.spare_names(taken))

    def _try(self, name: str) -> bool:
        mark, others = self._completion.mark(), self._values.spent
        self._completion.is_hopeless = self._strays
        try:
            self._values.fill(name)
            if self._is_given(name, others):
                return True
        except CutOff:
            if self._completion.tokens_left is not None and self._completion.tokens_left <= 0:
                raise
        finally:
            self._completion.is_hopeless = None
        self._values.shown.pop(name, None)
        self._completion.rewind(mark)
        return False

    def _strays(self, text: str) -> bool:
        """Text that is mostly made up won't be kept, and a small model may go on for hundreds of tokens."""
        if "$" in text or "{" in text:  # References and an object's keys aren't the user's words.
            return False
        made_up = self._evidence.unsaid_words(text)
        return len(made_up) > max(MAX_MADE_UP_WORDS, len(stems(text) - made_up))

    def _is_given(self, name: str, others: list[Any]) -> bool:
        tool, value = self._tool, self._values.shown[name]
        if (
            value is None
            or value in others
            or (isinstance(value, list) and {*leaves(value)} <= {*leaves(others)})
        ):
            return False
        if name in self._values.sure:
            return True
        if self._values.results.references(value):
            return self._values.takes_result(name, value)
        # Words that the tool or another argument accounts for are no sign that this parameter was meant.
        accounted = stems(" ".join([tool.description[:300], name, *map(as_text, others)]))
        fresh = not isinstance(value, str) or value.isdigit() or not stems(value) <= accounted
        return fresh and self._evidence.support(value) > 0.5
