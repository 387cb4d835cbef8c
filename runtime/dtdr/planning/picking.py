"""Which of a result's items a call is for: the one that the request singles out, or each of a set."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.intent import Intent
from dtdr.planning.items import LABEL, MAX_ITEMS, Item, by_key, column_for, items_of
from dtdr.planning.judge import Judge, background_of
from dtdr.planning.opinion import Findings, Opinion
from dtdr.planning.options import Options
from dtdr.planning.past_calls import may_have_written
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever
from dtdr.retrieval.suppliers import is_handle
from dtdr.text import conditions
from dtdr.text.clauses import split_clauses
from dtdr.text.nouns import says_all
from dtdr.text.words import holds, identifiers, roots, spaced
from dtdr.tools.references import as_text
from dtdr.tools.schema import choices_of, simplified, types_of
from dtdr.tools.tool import Call, Schema, Tool
from dtdr.tools.transcripts import leaves

# In the verifier's log-odds, and as its chance.
_STILL_WANTED, _SURELY_SAID = 1.0, 0.7


@dataclass(frozen=True)
class Slot:
    """A required parameter that names a thing. For a list, `schema` is an item's."""

    name: str
    schema: Schema
    is_list: bool = False


@dataclass(frozen=True)
class Pick:
    """The `values` that are left for the slot. None, for a set whose members aren't known.

    A set takes all of them. Otherwise the model takes one, and it `is_guess` if nothing speaks for any.
    """

    slot: Slot
    values: list[Any] | None
    is_set: bool = False
    is_guess: bool = False

    def put_in(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """With the set's next member in the slot, or all of them if it is a list."""
        assert self.values
        value = self.values if self.slot.is_list else self.values[0]
        if self.slot.name in arguments:
            return arguments | {self.slot.name: value}
        return {
            name: self.put_in(part) if isinstance(part, dict) else part for name, part in arguments.items()
        }


class Picker:
    def __init__(
        self,
        conversation: Conversation,
        retriever: Retriever,
        intent: Intent,
        looked_for: Collection[str] = (),
        opinion: Opinion | None = None,
    ) -> None:
        """A look-up has just been made for the parameters in `looked_for`."""
        self._looked_for, self._opinion = looked_for, opinion
        self._turns, self._turn = conversation.turns, conversation.current
        self._retriever, self._intent = retriever, intent

    def pick(self, tool: Tool) -> Pick | None:
        slots = self._slots_of(tool, [self._intent.each, *self._looked_for])
        if self._intent.each and may_write(tool) and (pick := self._set(tool, slots)):
            return pick
        picks = (self._one(tool, slot) for slot in slots if self._is_looked_up(tool, slot))
        return next(filter(None, picks), None)

    def has_served_all(self, tool: Tool) -> bool:
        """Whether the request singles out items of a result, and the tool has been called for each."""
        slots = [slot for slot in self._slots_of(tool, []) if self._is_looked_up(tool, slot)]
        for slot in slots[:1] if len(tool.required) == 1 else ():
            for call, items, column in self._tables(self._turn, slot):
                meant = self._judge(tool, call).meant(self._turn.request, items)
                values = [value for item, value in zip(items, column, strict=True) if item in meant]
                return bool(values) and not self._unserved(tool, values) and not self._has_own_id(tool, items)
        return False

    def _slots_of(self, tool: Tool, things: list[str]) -> list[Slot]:
        suppliers = self._retriever.descriptions.suppliers
        ids = [name for name in tool.required if suppliers.takes_an_id(name, "")]
        return list(_slots(simplified(tool.parameters), roots(" ".join([*things, *ids]))))

    def _is_looked_up(self, tool: Tool, slot: Slot) -> bool:
        description, suppliers = slot.schema.get("description", ""), self._retriever.descriptions.suppliers
        is_named = suppliers.takes_an_id(slot.name, description) or suppliers.of_parameter(
            tool, slot.name, description
        )
        return bool(is_named or slot.name in self._looked_for) and not choices_of(slot.schema)

    def _one(self, tool: Tool, slot: Slot) -> Pick | None:
        request = self._turn.request
        for turn in reversed(self._turns[-2:]):
            for call, items, column in self._tables(turn, slot):
                if slot.name not in self._looked_for and self._has_own_id(tool, items):
                    return None
                is_named = any(roots(request) & item.words for item in items)
                if turn is not self._turn and not (is_named or conditions.refers_back(request)):
                    continue
                meant = self._judge(tool, call).meant(request, items)
                values = [
                    value for item, value in zip(items, column, strict=True) if item in meant or not meant
                ]
                if turn is self._turn and len(meant) > 1 and self._wants_another(tool, slot, values[0]):
                    return Pick(slot, self._unserved(tool, values), is_set=True)
                if unserved := self._unserved(tool, values):
                    return Pick(slot, unserved, is_guess=len(values) > 1 and not _each_named(request, meant))
                if turn is self._turn and 0 < len(meant) < len(items):
                    return Pick(slot, values)  # Left free, the model would go on down the list.
        return None

    def _wants_another(self, tool: Tool, slot: Slot, value: Any) -> bool:
        """As "delete the played episodes" does after one call. "Cancel Smith's booking" doesn't."""
        if not (self._opinion and may_write(tool)):
            return False
        return self._opinion.after(Call(tool.name, {slot.name: value})).of_tool(tool) > _STILL_WANTED

    def _has_own_id(self, tool: Tool, items: list[Item]) -> bool:
        """The user's own value beats a result's."""
        takes_amounts = any(
            types_of(schema, tool.parameters) & {"integer", "number", "object"} and not is_handle(name, "")
            for name, schema in tool.properties.items()
        )
        seen = " ".join(map(str, items))
        return any(not holds(seen, word) for word in identifiers(self._turn.request, not takes_amounts))

    def _set(self, tool: Tool, slots: list[Slot]) -> Pick | None:
        open_slots = [slot for slot in slots if not self._names_a_member(tool, slot)]
        for slot, turn in product(open_slots, self._fresh_turns()):
            for call, items, column in self._tables(turn, slot):
                return self._members(tool, slot, self._judge(tool, call), items, column)
        if not open_slots or (slot := open_slots[0]) is not slots[0]:
            return None
        if not (choices := choices_of(slot.schema)):
            return Pick(slot, None, is_set=True)
        if len(tool.required) == 1 and not roots(slot.name) & roots(self._intent.each):
            return None  # The only parameter of "close all the blinds" may be their position.
        others = roots(" ".join(name for name in tool.properties if name != slot.name))
        about = roots(f"{tool.name} {slot.name} {tool.description[:200]}") - others
        judge = Judge(self._retriever.descriptions.encoder, {w for w in about if not conditions.opposites(w)})
        return self._members(tool, slot, judge, [Item({LABEL: spaced(str(c))}) for c in choices], choices)

    def _fresh_turns(self) -> list[Turn]:
        """This one, and the one before if nothing was changed after its look-up."""
        tools = self._retriever.tools
        earlier = [turn for turn in self._turns[-2:-1] if not may_have_written(turn.calls, tools)]
        return [self._turn, *earlier]

    def _names_a_member(self, tool: Tool, slot: Slot) -> bool:
        request = self._turn.request
        if choices := choices_of(slot.schema):
            return any(holds(request, spaced(str(choice))) for choice in choices)
        if self._is_said(tool, slot):
            return True
        # "A1 and A2 are fine, approve both."
        is_summing_up = len(identifiers(request, False)) > 1 or conditions.sums_up(request)
        return is_summing_up or bool(identifiers(self._intent.each, False))

    def _is_said(self, tool: Tool, slot: Slot) -> bool:
        """In "send things to 18 Alder Road", the things are no set of addresses."""
        if not self._opinion:
            return False
        options = Options(tool, self._opinion.conversation, self._opinion.after())
        found = (options.found(place) for place in options.places if place.name == slot.name)
        best = next(iter(next(found, [])), None)
        return bool(
            best
            and best.spot
            and best.chance > _SURELY_SAID
            and not holds(self._intent.each, str(best.value))
        )

    def _members(self, tool: Tool, slot: Slot, judge: Judge, items: list[Item], column: list[Any]) -> Pick:
        phrase = self._intent.each
        if conditions.refers_back(phrase):  # "See which are running, and stop each of them."
            phrase = split_clauses(self._turn.request)[0].text.partition(" and ")[0]
            judge = replace(judge, background=judge.background | roots(phrase.split()[0]))
        verdicts = judge.each(phrase, items, self._opinion.request if self._opinion else "")
        if None in verdicts or len(items) > MAX_ITEMS:
            return Pick(slot, None, is_set=True)
        if all(verdicts) and not says_all(phrase) and (named := judge.named(self._turn.request, items)):
            # The phrase is only a part of what singles them out.
            verdicts = [item in named for item in items]
        spared = judge.named(self._intent.spared, items)
        rows = zip(items, column, verdicts, strict=True)
        values = [value for item, value, is_member in rows if is_member and item not in spared]
        return Pick(slot, self._unserved(tool, values), is_set=True)

    def _tables(self, turn: Turn, slot: Slot) -> Iterator[tuple[Call, list[Item], list[Any]]]:
        """The results that have a column for the slot, the latest first."""
        for call, result in reversed(list(zip(turn.calls, turn.results, strict=False))):
            tool = self._retriever.tools.get(call.name)
            if result.failed or tool is None or may_write(tool):
                continue
            items = items_of(result.value)
            if not items:
                yield call, [], []
            for rows in [items, by_key(items[0])] if len(items) == 1 and choices_of(slot.schema) else [items]:
                if column := column_for(slot.name, slot.schema, rows):
                    yield call, rows, column

    def _judge(self, tool: Tool, look_up: Call) -> Judge:
        background = background_of(self._retriever.tools[look_up.name], look_up) | roots(tool.name)
        findings = Findings(self._opinion.verifier, look_up) if self._opinion else None
        return Judge(self._retriever.descriptions.encoder, background, findings)

    def _unserved(self, tool: Tool, values: list[Any]) -> list[Any]:
        served = set(leaves([call.arguments for call in self._turn.calls if call.name == tool.name]))
        return [value for value in dict.fromkeys(values) if as_text(value) not in served]


def _slots(schema: Schema, members: set[str]) -> Iterator[Slot]:
    """A number names a thing if it is an id, or is called as the set's `members` are."""
    for name in schema.get("required", []):
        part = schema.get("properties", {}).get(name)
        if not isinstance(part, dict) or "$ref" in repr(part):
            continue
        description = part.get("description", "")
        if "properties" in part:
            yield from _slots(part, members)
        elif isinstance(items := part.get("items"), dict) and types_of(items) == {"string"}:
            yield Slot(name, {"description": description} | items, is_list=True)
        elif (
            types_of(part) == {"string"}
            and "format" not in part
            or types_of(part) == {"integer"}
            and (is_handle(name, "") or choices_of(part) or roots(name) & members)
        ):
            yield Slot(name, part)


def _each_named(request: str, items: list[Item]) -> bool:
    """Whether the request has a word for each that the others lack, as in "cancel Netflix and Spotify"."""
    own = [frozenset(item.words & roots(request)) for item in items]
    return len(set(own)) == len(own) > 1
