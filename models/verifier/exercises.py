"""Draws what the verifier learns to fill forms from: the next call of a request, and tools that it doesn't ask for."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from corpus import Unwritten
from dialogues import Catalogue, Dialogue, Turn

from dtdr.retrieval.readings import Need
from dtdr.retrieval.statements import Passage
from dtdr.text.words import holds, roots
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

JOINS = (" and ", " and ", ", ", ". ", ", then ", ". Also ", " and then ", " ")
# How often each is drawn for a request.
JOINED, NEIGHBOUR, NEIGHBOUR_AFTERWARDS, AGAIN, AGAIN_AMONG_SEVERAL = 0.09, 0.62, 0.16, 0.14, 0.45
FOREIGN, OUT_OF_ORDER, NO_SUCH_CHOICE = 0.04, 0.15, 0.15
MAX_OF_ONE_TOOL = 3

CONDITION = re.compile(
    r"\b(if|unless|provided|providing|long as|only when|in case|assuming|otherwise|supposing|on condition)\b|^should\b",
    re.IGNORECASE,
)
# After any other request, a read alone is a look-up that found nothing, and the wanted write isn't known.
QUESTION = re.compile(
    r"^(wh|how|is |are |am |was |were |do |does |did |has |have |any|show|list|check|tell me|look up|search|find)",
    re.IGNORECASE,
)
UNWANTED, WANTED, LOOK_UP = (frozenset([need]) for need in Need)


@dataclass(frozen=True)
class Exercise:
    """Any of the `needs` is a right answer. With a `call`, its values are to be found too."""

    kind: str
    passage: Passage
    tool: Tool
    needs: frozenset[Need]
    call: Call | None = None


def of_catalogues(catalogues: list[Catalogue], rng: random.Random) -> Iterator[Exercise]:
    for catalogue in catalogues:
        for dialogue in catalogue.dialogues:
            for at in (at for at, turn in enumerate(dialogue.turns) if turn.is_labelled):
                turn = dialogue.turns[at] if at else _maybe_joined(dialogue, catalogue, rng)
                passage = _passage(turn, dialogue.turns[:at], dialogue.system, rng)
                if "error" not in repr([one.results for one in dialogue.turns[: at + 1]]).lower():
                    yield from _Drawer(passage, turn, catalogue.tools, rng).exercises()
                other = rng.choice(catalogues)
                if rng.random() < FOREIGN and other.tools and other is not catalogue:
                    yield Exercise(
                        "foreign", passage, _near(turn.request, list(other.tools.values()), rng), UNWANTED
                    )


def _maybe_joined(dialogue: Dialogue, catalogue: Catalogue, rng: random.Random) -> Turn:
    def is_one_order(turn: Turn) -> bool:
        is_write = len(turn.calls) == 1 and catalogue.tools[turn.calls[0].name].writes
        return is_write and not CONDITION.search(turn.request)

    turn, other = dialogue.turns[0], rng.choice(catalogue.dialogues).turns[0]
    if not (is_one_order(turn) and is_one_order(other)) or turn.calls == other.calls:
        return turn
    if rng.random() > 2 * JOINED:  # Only about half of the draws get this far.
        return turn
    request = turn.request.rstrip(".?!") + rng.choice(JOINS) + other.request[0].lower() + other.request[1:]
    return Turn(request, turn.calls + other.calls, turn.results + other.results)


def _passage(turn: Turn, earlier: list[Turn], system: str, rng: random.Random) -> Passage:
    before = earlier[-1] if earlier else Turn("")
    made = [call for call in before.calls if "Ellipsis" not in repr(call)]
    older = [[one.request, [call.arguments for call in one.calls]] for one in earlier[:-1]]
    seen = "\n".join(leaves([system, older, [one.results for one in earlier]]))
    return Passage(_as_typed(turn.request, rng), before.request, made, seen=seen)


def _as_typed(text: str, rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.1:
        return re.sub(r"[,.;:!?]+(?= |$)", "", text).lower() or text
    return text[0].upper() + text[1:] + "." * text[-1].isalnum() if draw < 0.2 else text


@dataclass(frozen=True)
class _Drawer:
    passage: Passage
    turn: Turn
    tools: dict[str, Tool]
    rng: random.Random

    def exercises(self) -> Iterator[Exercise]:
        yield from self._wanted()
        yield from self._unwanted() if self.turn.calls else self._for_no_call()
        if len(self.turn.calls) == 1 and self.rng.random() < NO_SUCH_CHOICE:
            yield from self._without_its_choice(self.turn.calls[0])
        called = {call.name for call in self.turn.calls}
        tempting = {call.name for call in [*self.turn.tempting, *self.passage.earlier_calls[-1:]]} - called
        for tool in (self.tools[name] for name in sorted(tempting)):
            if self._is_judged(tool) and (self.turn.tempting or self.rng.random() < NEIGHBOUR):
                yield Exercise("tempting", self.passage, tool, UNWANTED)

    def _wanted(self) -> Iterator[Exercise]:
        """Each call, once those to its tool that come before it are done."""
        calls = self.turn.calls
        for at, call in enumerate(calls):
            same = [one for one in calls[:at] if one.name == call.name]
            if len(same) >= MAX_OF_ONE_TOOL:
                continue
            needs, draw = self._needs(at), self.rng.random()
            if draw < OUT_OF_ORDER and needs == WANTED:
                done = calls[:at] + calls[at + 1 :]
            else:
                done = same if draw < 3 * OUT_OF_ORDER else calls[:at]
            kind = "look-up" if needs != WANTED else "later call" if done else "call"
            yield self._exercise(kind, self.tools[call.name], done, needs, call)

    def _unwanted(self) -> Iterator[Exercise]:
        calls, rng = self.turn.calls, self.rng
        if not self._is_whole:
            return
        if rng.random() < (AGAIN if len(calls) == 1 else AGAIN_AMONG_SEVERAL):
            yield self._exercise("again", self.tools[rng.choice(calls).name], calls, UNWANTED)
        called = [self.tools[call.name] for call in calls]
        others = [tool for tool in self.tools.values() if tool not in called and self._is_judged(tool)]
        topic = f"{self.turn.request} {called[-1].name} {' '.join(called[-1].required)}"
        if others and rng.random() < NEIGHBOUR:
            yield self._exercise("neighbour", _near(topic, others, rng), [], UNWANTED)
        if others and rng.random() < NEIGHBOUR_AFTERWARDS:
            yield self._exercise(
                "afterwards", _near(topic, others, rng), calls[: rng.randint(1, len(calls))], UNWANTED
            )

    def _without_its_choice(self, call: Call) -> Iterator[Exercise]:
        """The tool as it would be if its schema had no place for what the request names."""
        tool = self.tools[call.name]
        for name in tool.required:
            value, schema = call.arguments.get(name), tool.properties[name]
            if len(schema.get("enum", [])) > 2 and holds(self.turn.request, str(value)):
                fewer = schema | {"enum": [choice for choice in schema["enum"] if choice != value]}
                parameters = tool.parameters | {"properties": tool.properties | {name: fewer}}
                yield Exercise("no such choice", self.passage, replace(tool, parameters=parameters), UNWANTED)

    def _for_no_call(self) -> Iterator[Exercise]:
        others = list(filter(self._is_judged, self.tools.values()))
        if others and not self.turn.tempting:
            yield Exercise("no call", self.passage, _near(self.turn.request, others, self.rng), UNWANTED)

    def _exercise(
        self, kind: str, tool: Tool, done: list[Call], needs: frozenset[Need], call: Call | None = None
    ) -> Exercise:
        """As in planning, a write is read without the reads before it."""
        shown = [one for one in done if self.tools[one.name].writes or not tool.writes]
        shown = [one for one in shown if "Ellipsis" not in repr(one)]
        results = self.turn.results[: self.turn.calls.index(call)] if call else []
        seen = "\n".join([self.passage.seen, *leaves(results)])
        return Exercise(kind, replace(self.passage, done=shown, seen=seen), tool, needs, call)

    def _needs(self, at: int) -> frozenset[Need]:
        call, later = self.turn.calls[at], self.turn.calls[at + 1 :]
        if self.tools[call.name].writes:
            return WANTED
        taken = [
            leaf for one in later for leaf in leaves(one.arguments) if not holds(self.passage.said, leaf)
        ]
        result = "\n".join(leaves([self.turn.results[at]]))
        feeds = Unwritten() in [value for one in later for value in one.arguments.values()]
        feeds = feeds or any(holds(result, leaf) for leaf in taken)
        if feeds or (self._is_conditional and not self._is_question):
            return LOOK_UP
        return WANTED if self._is_question and not self._has_write else WANTED | LOOK_UP

    def _is_judged(self, tool: Tool) -> bool:
        """Whether the calls show that the tool is unwanted. An earlier result may have answered a question."""
        if tool.writes:
            return self._has_write or self._is_question or not (self.turn.calls or self.passage.earlier)
        return bool(self.turn.calls or not self.passage.earlier)

    @property
    def _has_write(self) -> bool:
        return any(self.tools[call.name].writes for call in self.turn.calls)

    @property
    def _is_whole(self) -> bool:
        return "Ellipsis" not in repr(self.turn.calls)

    @property
    def _is_conditional(self) -> bool:
        return bool(CONDITION.search(self.turn.request))

    @property
    def _is_question(self) -> bool:
        request = self.turn.request
        only_computes = not any(tool.writes for tool in self.tools.values())
        asks = QUESTION.match(request) or (self.passage.earlier and request.endswith("?"))
        return only_computes or bool(asks and not self._is_conditional)


def _near(text: str, tools: list[Tool], rng: random.Random) -> Tool:
    """Mostly one that shares words with the text, as those in a mask do."""
    words = roots(text)
    weights = [
        (1 + len(words & _roots(tool.name, tool.description, *tool.properties))) ** 2 for tool in tools
    ]
    return rng.choices(tools, weights)[0]


@cache
def _roots(*texts: str) -> set[str]:
    return roots(" ".join(texts))
