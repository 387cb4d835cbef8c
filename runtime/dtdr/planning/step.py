"""One step: shortlist, choose a tool, fill its arguments, check the call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dtdr.planning import check
from dtdr.planning.choice import Choice, choose
from dtdr.planning.consultation import Consultation
from dtdr.planning.pointed import Pointer
from dtdr.planning.prompt import View
from dtdr.planning.shortlist import Shortlist, rankable, shortlist
from dtdr.planning.trace import Step
from dtdr.planning.written import Filled, Value, Writer
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.schema import problems
from dtdr.tools.tool import END, Call

_MAX_RECOUNTS = 2
_TOKENS_PER_ARGUMENT = 8


@dataclass
class Decision:
    """A call with `missing` parameters must not run. `cut_off` says why a chosen tool got no valid call.

    A `joined` call shares the model's message with the one before.
    """

    call: Call | None
    step: Step
    missing: list[str] = field(default_factory=list)
    cut_off: str = ""
    joined: bool = False


class Decider:
    def __init__(
        self,
        consultation: Consultation,
        retriever: Retriever,
        ruled_out: set[str],
        max_tokens: int | None = None,
        insist: bool = False,
    ) -> None:
        self.step = Step()
        self._consultation, self._retriever, self._ruled_out = consultation, retriever, ruled_out
        self._max_tokens, self._insist = max_tokens, insist
        self._conversation, self._turn = consultation.conversation, consultation.conversation.current
        self._select = consultation.settings.select

    def next_call(self, waits: bool) -> Decision:
        for choice, offered in self.choices(waits):
            if choice.name != END and (decision := self._checked(choice, offered)):
                return decision
        return Decision(None, self.step)

    def call_to(self, name: str) -> Decision:
        self.step.offered = [name]
        filled = self._fill(Choice(name), self._shortlist().relevance is None)
        return Decision(filled.call, self.step, check.missing(filled, self._conversation))

    def choices(self, waits: bool) -> Iterator[tuple[Choice, Shortlist]]:
        """The model may add to its open message. If it doesn't, it sees the results, and may start another."""
        offered = self._shortlist()
        self.step.offered = [name for name, _ in offered.ranking]
        is_the_models = self._select == "model" or (self._select == "auto" and offered.relevance is not None)
        may_join = (
            self._turn.is_open
            and not offered.is_conditional
            and len(self._turn.calls) not in self._turn.failed
        )
        if is_the_models and may_join:
            yield choose(self._consultation, self._retriever, offered.with_end(), joined=True), offered
        if not (is_the_models and waits and self._turn.pending):
            yield choose(self._consultation, self._retriever, offered, joined=False), offered

    def _checked(self, choice: Choice, offered: Shortlist) -> Decision | None:
        """The call to the chosen tool, the look-up that it needs first, or None if it shouldn't be made."""
        filled = self._fill(choice, is_taught=offered.relevance is None)
        joined = bool(choice.view and choice.view.joined)
        if self._turn.repeats(filled.call) and len(self._turn.calls) not in self._turn.failed:
            return self._instead_of_repeating(choice, filled)
        look_ups = (
            [] if self._select == "retriever" else check.look_ups(filled, self._conversation, self._retriever)
        )
        look_ups = [name for name in look_ups if name not in self._ruled_out]
        missing = check.missing(filled, self._conversation)
        # Values that are still to be found say nothing against the tool.
        if not self._is_wanted(choice, offered, [] if look_ups or missing else filled.values):
            return None
        if look_ups and not set(look_ups) & {call.name for call in self._turn.calls}:
            filled = self._look_up(look_ups, filled, offered, joined)
            look_ups, missing = [], check.missing(filled, self._conversation)
        if joined and (look_ups or missing):
            return None  # The value may be in the results that the model hasn't seen yet.
        return Decision(filled.call, self.step, missing, joined=joined)

    def _is_wanted(self, choice: Choice, offered: Shortlist, values: list[Value]) -> bool:
        is_condition = offered.is_conditional and not self._turn.calls
        if self._select != "auto" or not offered.relevance or END in self._ruled_out or is_condition:
            return True
        self.step.confidence = check.confidence(choice, offered.relevance, values)
        return self.step.confidence >= check.MIN_CONFIDENCE

    def _instead_of_repeating(self, choice: Choice, filled: Filled) -> Decision | None:
        """The model has nothing left to do. A retriever has only miscounted, and the rest may still be right."""
        if choice.view is not None:
            return None
        self._ruled_out.add(choice.name)
        if len(self._ruled_out) > _MAX_RECOUNTS or len(self._ruled_out) >= len(self._retriever.names):
            return Decision(filled.call, self.step)
        return self.next_call(waits=False)

    def _look_up(self, names: list[str], wanted: Filled, offered: Shortlist, joined: bool) -> Filled:
        """The model chooses again, and may only call one of these."""
        self.step.offered = names
        choice = choose(
            self._consultation, self._retriever, replace(offered, ranking=[(n, 1.0) for n in names]), joined
        )
        # The user's own numbers are kept, or the model would take others from the look-up's result.
        said = [v.name for v in wanted.values if v.support == 1 and not isinstance(v.value, str)]
        kept = {
            name: value
            for name, value in wanted.call.arguments.items()
            if name in said and not isinstance(value, list)
        }
        self._consultation.defer(Call(wanted.call.name, kept), choice.name)
        return self._fill(replace(choice, view=choice.view or View(names, joined)), is_taught=False)

    def _fill(self, choice: Choice, is_taught: bool) -> Filled:
        consultation, turn, tool = self._consultation, self._turn, self._retriever.tools[choice.name]
        view = choice.view or View([tool.name])
        # The pointer can't see an error, so it would only repeat the call that failed.
        is_retry = len(turn.calls) in turn.failed and turn.calls[-1].name == tool.name
        tokens = _TOKENS_PER_ARGUMENT * (len(tool.required) + 1)
        wants_model = self._select == "model" or (self._select == "auto" and is_retry)
        pointing = None
        if is_taught and not (wants_model and consultation.affordable(view, tokens, tokens)):
            with self._retrieving():
                pointing = self._retriever.point(rankable(turn.request), turn.calls, tool.name)
        if pointing and (pointing.guesses or not tool.properties):
            filled = Pointer(consultation, tool, choice.view, self._max_tokens).fill(pointing)
            # An earlier turn may hold what is missing. And a schema may tie together values that each fit.
            may_ask = filled.missing and not self._insist and len(self._conversation.turns) == 1
            if may_ask or not problems(tool, filled.call.arguments, filled.call.needs):
                return filled
        if not tool.properties and not problems(tool, {}) and not tool.parameters.get("additionalProperties"):
            return Filled(Call(tool.name))
        resumed = consultation.resumed
        given = resumed.arguments if resumed and resumed.name == tool.name else {}
        return Writer(consultation, tool, view, self._max_tokens).whole_call(given)

    def _shortlist(self) -> Shortlist:
        with self._retrieving():
            return shortlist(
                self._conversation, self._retriever, self._consultation.settings, self._ruled_out
            )

    @contextmanager
    def _retrieving(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.step.retrieve_ms += (time.perf_counter() - started) * 1000
