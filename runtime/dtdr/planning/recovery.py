"""A failed call's one second try: corrected if its error says what to change, or the same if that is temporary.

All of it is read from the turn, so a server's client needs to send nothing more.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.corrections import Correction
from dtdr.planning.questions import plain_call
from dtdr.planning.step import Decision
from dtdr.planning.trace import Step
from dtdr.retrieval.moods import may_write
from dtdr.text.date_layouts import stated_now
from dtdr.text.failures import gives_advice, is_temporary, may_have_acted
from dtdr.tools.references import as_text, escape, renumbered, resolve
from dtdr.tools.schema import problems
from dtdr.tools.tool import Call, Tool

RETRY, CORRECTION = "retry", "correction"
# Past this many in one request, something is down that a second try won't mend.
MAX_FAILURES = 8
_MAX_ERROR_CHARS, _MAX_SHOWN_ERROR_CHARS = 2000, 400
_COSTS = ("generated_tokens", "forced_tokens", "retrieve_ms", "prefill_ms", "decode_ms", "total_ms")


@dataclass(frozen=True)
class Final(Result):
    """A failure that gets no second try: the call was refused unrun, or may be half done."""


@dataclass(frozen=True)
class Unexplained(Result):
    """A failure whose cause the client kept to itself. Only a read is tried again."""


class Recovery:
    """Of a conversation's open turn, which may grow meanwhile."""

    def __init__(self, conversation: Conversation, tools: Mapping[str, Tool]) -> None:
        self._conversation, self._turn, self._tools = conversation, conversation.current, tools
        self._considered: set[int] = set()
        self._fruitless: list[Step] = []

    def second_try(
        self, write: Callable[..., Decision], allowed: Collection[str] | None = None
    ) -> Decision | None:
        """For a call of the latest message with results. `write` takes a conversation and a `tool`."""
        turn = self._turn
        if not 0 < len(turn.failed) <= MAX_FAILURES:
            return None
        latest = next(message for message in turn.messages if len(turn.results) in message)
        tries = self._second_tries()
        for number in sorted(turn.failed.intersection(latest) - {*tries, *tries.values(), *self._considered}):
            self._considered.add(number)
            is_allowed = allowed is None or turn.calls[number - 1].name in allowed
            if is_allowed and (decision := self._try(number, write)):
                decision.joined = bool(turn.pending)
                return self._charged(decision)
        return None

    def seen(self) -> Conversation:
        """Without the calls that have had a second try. A small model stops at a failure, or undoes its order."""
        return self._with(self._only(self._seen_numbers())) if self._turn.failed else self._conversation

    def step(self, decide: Callable[[Conversation], Decision]) -> Decision:
        """The decision for what is `seen`, with its call numbered as in the whole turn."""
        decision, numbers = decide(self.seen()), self._seen_numbers()
        if decision.call and len(numbers) < len(self._turn.calls):
            decision.call = renumbered(decision.call, dict(enumerate(numbers, 1)))
        return self._charged(decision)

    def _charged(self, decision: Decision) -> Decision:
        """A correction that came to nothing has no step of its own, so the next one shows what it cost."""
        step = decision.step
        while self._fruitless:
            lost = self._fruitless.pop()
            step.prompt_tokens += lost.prompt_tokens - lost.cached_tokens
            for cost in _COSTS:
                setattr(step, cost, getattr(step, cost) + getattr(lost, cost))
        return decision

    def _try(self, number: int, write: Callable[..., Decision]) -> Decision | None:
        failed, result = self._turn.calls[number - 1], self._turn.results[number - 1]
        if isinstance(result, Final) or (correction := self._correction(number)) is None:
            return None
        tool, error, is_unexplained = (
            self._tools[failed.name],
            correction.error,
            isinstance(result, Unexplained),
        )
        if correction.is_write and (is_unexplained or may_have_acted(error)):
            return None
        is_passing = is_unexplained or is_temporary(error)
        arguments, step = correction.as_named(), Step()
        may_be_corrected = gives_advice(error) or (correction.is_about_arguments and not is_passing)
        if arguments == correction.arguments and may_be_corrected:
            written = write(self._asking_again(error), tool=tool.name)
            step, proposed = written.step, written.call.arguments if written.call else {}
            arguments = correction.taken_from(resolve(Call(tool.name, proposed), []))
        is_changed = arguments != correction.arguments
        if not (is_changed or is_passing) or problems(tool, arguments):
            self._fruitless.append(step)
            return None
        step.offered, step.chosen_by = [tool.name], CORRECTION if is_changed else RETRY
        step.sources = dict.fromkeys(arguments, step.chosen_by)
        return Decision(Call(tool.name, escape(arguments, ())) if is_changed else failed, step)

    def _asking_again(self, error: str) -> Conversation:
        """The error stands beside the request. After it as a result, the model changes values at random."""
        turn = self._turn
        succeeded = self._only([n for n in range(1, len(turn.results) + 1) if n not in turn.failed])
        request = f"{turn.request}\n({error[:_MAX_SHOWN_ERROR_CHARS]})"
        return self._with(replace(succeeded, request=request, is_open=False))

    def _correction(self, number: int) -> Correction | None:
        call = self._turn.calls[number - 1]
        if call.name not in self._tools:
            return None
        error = as_text(self._turn.results[number - 1].value)[:_MAX_ERROR_CHARS]
        is_write, now = may_write(self._tools[call.name]), stated_now(self._conversation.system)
        return Correction(self._arguments(number), error, self._turn.request, is_write, now)

    def _arguments(self, number: int) -> dict[str, Any]:
        return resolve(plain_call(self._turn.calls[number - 1], self._turn), [])

    def _second_tries(self) -> dict[int, int]:
        """The number of each one that was made, by that of the call which failed."""
        turn, tries = self._turn, dict[int, int]()
        for number in sorted(turn.failed)[:MAX_FAILURES]:
            if number in tries.values() or (correction := self._correction(number)) is None:
                continue
            message = next(message for message in turn.messages if number in message)
            for later, call in enumerate(turn.calls[message.stop - 1 :], message.stop):
                is_free = call.name == turn.calls[number - 1].name and later not in tries.values()
                if is_free and correction.leads_to(self._arguments(later)):
                    tries[number] = later
                    break
        return tries

    def _seen_numbers(self) -> list[int]:
        tries = self._second_tries()
        return [number for number in range(1, len(self._turn.calls) + 1) if number not in tries]

    def _only(self, numbers: Sequence[int]) -> Turn:
        turn, places = self._turn, {number: place for place, number in enumerate(numbers, 1)}
        messages = [[places[number] for number in message if number in places] for message in turn.messages]
        return replace(
            turn,
            calls=[renumbered(turn.calls[number - 1], places) for number in numbers],
            results=[turn.results[number - 1] for number in numbers if number <= len(turn.results)],
            joined={place for message in messages for place in message[1:]},
        )

    def _with(self, turn: Turn) -> Conversation:
        return replace(self._conversation, turns=[*self._conversation.turns[:-1], turn])
