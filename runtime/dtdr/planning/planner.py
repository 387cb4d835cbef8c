"""Decides one call, or writes the reply. Runs nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from dtdr.budget.loading import LoadedModel
from dtdr.errors import DtdrError
from dtdr.llm.decoding import CutOff, Decoder, Sampling, Usage
from dtdr.planning.arguments import Filled, fill_arguments
from dtdr.planning.choice import Choice, choose
from dtdr.planning.consultation import Consultation
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.follow_ups import next_of_list, with_context
from dtdr.planning.prompt import REPLY_STOPS, Prompter
from dtdr.planning.settings import Settings
from dtdr.planning.trace import Step
from dtdr.retrieval.retriever import MAX_REQUEST_CHARS, Ranking, Retriever
from dtdr.tools.schema import problems
from dtdr.tools.tool import END, Call, Schema

__all__ = ["Decision", "Planner", "Reply", "Settings"]

_MAX_TRIES = 3
_REPLY_ROOM_TOKENS = 256


@dataclass
class Decision:
    """A call with `missing` parameters must not run. `cut_off` says why a chosen tool got no valid call."""

    call: Call | None
    step: Step
    missing: list[str] = field(default_factory=list)
    cut_off: str = ""


class Reply:
    """Iterate for the text, in pieces. Then `finish` is "stop" or "length"."""

    def __init__(self, write: Callable[["Reply"], Iterator[str]]) -> None:
        self.finish = "stop"
        self._write = write

    def __iter__(self) -> Iterator[str]:
        return self._write(self)


class Planner:
    def __init__(self, model: LoadedModel, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        self.settings = replace(settings, step_ms=settings.step_ms or model.profile.step_ms)
        self.model = model
        self.decoder = Decoder(model.engine)
        self.prompter = Prompter(model.engine)
        if self.settings.step_ms:
            self._prepare_for_deadlines(self.settings.step_ms)

    def _prepare_for_deadlines(self, step_ms: float) -> None:
        """One-off work is done now, and a result may take at most half a step to read."""
        self.model.engine.keep_prefix(self.prompter.fixed())
        _ = self.decoder.grammars.tokenizer
        readable = int(step_ms / 2 / (self.model.speeds.prefill_ms(64) / 64))
        self.prompter.result_tokens = min(self.prompter.result_tokens, max(readable, 32))

    def step(
        self,
        conversation: Conversation,
        retriever: Retriever,
        *,
        tool: str | None = None,
        required: bool = False,
        stop: Callable[[], bool] | None = None,
        max_tokens: int | None = None,
        insist: bool = False,
    ) -> Decision:
        """The next call. `tool` names it, bypassing retrieval; `required` rules out END.

        With `insist`, a required value that the request lacks is still filled in, so that the call is valid.
        """
        if tool is not None and tool not in retriever.tools:
            raise DtdrError(f"There is no tool named {tool!r}.")
        consultation = self._consult(conversation, retriever, stop)
        decision = Decision(None, Step())
        with self._recording(decision.step, consultation.usage):
            try:
                filled = self._decide(consultation, decision.step, tool, required, max_tokens, insist)
            except CutOff as cause:
                decision.cut_off = str(cause)
            else:
                decision.call, decision.missing = (filled.call, filled.missing) if filled else (None, [])
        return decision

    def select(self, conversation: Conversation, retriever: Retriever) -> tuple[str, Step]:
        """Only the choice of the next tool, or END."""
        consultation = self._consult(conversation, retriever, None)
        step, turn = Step(), conversation.current
        with self._recording(step, consultation.usage):
            request = _retrieval_text(conversation, retriever)
            return choose(consultation, request, self._offer(retriever, request, turn, set())).name, step

    def _consult(
        self, conversation: Conversation, retriever: Retriever, stop: Callable[[], bool] | None
    ) -> Consultation:
        return Consultation(
            self.model, self.decoder, self.prompter, self.settings, conversation, retriever, stop
        )

    def _decide(
        self,
        consultation: Consultation,
        step: Step,
        tool: str | None,
        required: bool,
        max_tokens: int | None,
        insist: bool,
    ) -> Filled | None:
        retriever, turn = consultation.retriever, consultation.conversation.current
        with _retrieving(step):
            request = _retrieval_text(consultation.conversation, retriever)
        if not tool and self.settings.select != "model" and (call := _listed_call(turn, retriever)):
            step.offered = [call.name]
            return Filled(call)
        ruled_out = {END} if required else set()
        for tries_left in reversed(range(_MAX_TRIES)):
            with _retrieving(step):
                offered = [(tool, 1.0)] if tool else self._offer(retriever, request, turn, ruled_out)
            step.offered = [name for name, _ in offered]
            choice = Choice(tool) if tool else choose(consultation, request, offered)
            if choice.name == END:
                return None
            with _retrieving(step):
                # In a follow-up, the pointer would copy the earlier request's values.
                is_own = request == turn.request.strip()[:MAX_REQUEST_CHARS]
                pointing = retriever.point(request, turn.calls, choice.name) if is_own else None
            chosen = retriever.tools[choice.name]
            filled = fill_arguments(consultation, chosen, pointing, choice.view, max_tokens)
            if (insist or not filled.missing) and problems(chosen, filled.call.arguments, filled.call.needs):
                # Each pointed value fits its own schema, but the schema may tie them together.
                filled = fill_arguments(consultation, chosen, None, choice.view, max_tokens)
            # A retriever that miscounts asks for a call again. The rest of the plan may still be right.
            miscounted = repeats(filled.call, turn) and not any(r.failed for r in turn.results[-1:])
            ruled_out.add(choice.name)
            others = len(retriever.names) > len(ruled_out)
            if tool or self.settings.select == "model" or not (miscounted and others and tries_left):
                break
        return filled

    def _offer(self, retriever: Retriever, request: str, turn: Turn, ruled_out: set[str]) -> Ranking:
        failed = {index for index, result in enumerate(turn.results) if result.failed}
        chances = retriever.probabilities(request, [c for at, c in enumerate(turn.calls) if at not in failed])
        if len(turn.calls) - 1 in failed:
            chances[-1] = max(chances[-1], 2 * chances[:-1].max(initial=0))  # giving up is always on offer
        if ruled_out:
            chances = np.where([name in ruled_out for name in retriever.names], 0, chances + 1e-12)
        chances /= chances.sum()
        everything = self.settings.shows_every_tool
        offered = retriever.ranking(chances) if everything else retriever.mask(request, chances)
        return [pair for pair in offered if pair[0] not in ruled_out]

    def reply(
        self,
        conversation: Conversation,
        step: Step,
        sampling: Sampling | None = None,
        schema: Schema | None = None,
        stop: Callable[[], bool] | None = None,
        plain: bool = False,
    ) -> Reply:
        """Its tokens and time are added to `step`. A `plain` reply is ordinary chat, without our instructions."""
        sampling = sampling or Sampling()
        if not plain and schema is None:
            sampling = replace(sampling, stop=(*sampling.stop, *REPLY_STOPS))
        prompt = self.prompter.reply_prompt(conversation, sampling.max_tokens or _REPLY_ROOM_TOKENS, plain)

        def write(reply: Reply) -> Iterator[str]:
            usage = Usage(**{name: getattr(step, name) for name in asdict(Usage())})
            with self._recording(step, usage):
                if not plain:
                    self.model.engine.keep_prefix(self.prompter.fixed())
                completion = self.decoder.begin(prompt, usage, stop)
                yield from completion.text(sampling, schema)
                reply.finish = completion.finish

        return Reply(write)

    def reply_tokens(self, conversation: Conversation, step: Step, most: int) -> int:
        """How long a reply the step still has time for."""
        if self.settings.step_ms is None:
            return most
        prompt, speeds = self.prompter.reply_prompt(conversation, most), self.model.speeds
        reading_ms = speeds.prefill_ms(len(prompt) - self.model.engine.cached(prompt))
        return min(most, int((self.settings.step_ms - step.total_ms - reading_ms) / speeds.decode_ms(1)))

    @contextmanager
    def _recording(self, step: Step, usage: Usage) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            vars(step).update(asdict(usage))
            step.total_ms += (time.perf_counter() - started) * 1000
            step.over_budget = step.total_ms - step.tool_ms > (self.settings.step_ms or np.inf)


def repeats(call: Call, turn: Turn) -> bool:
    return any((call.name, call.arguments) == (made.name, made.arguments) for made in turn.calls)


def _retrieval_text(conversation: Conversation, retriever: Retriever) -> str:
    # A server's clients may send more text than the retriever takes, or none.
    request = conversation.current.request.strip()[:MAX_REQUEST_CHARS] or "..."
    fuller = with_context(conversation)
    return fuller[-MAX_REQUEST_CHARS:] if fuller and retriever.rank(request)[0][0] == END else request


def _listed_call(turn: Turn, retriever: Retriever) -> Call | None:
    """Descriptions can't count how often a tool is wanted, as demonstrations teach the sequence head to."""
    call = next_of_list(turn)
    if call is None or call.name not in retriever.tools or retriever.was_taught(call.name):
        return None
    return None if problems(retriever.tools[call.name], call.arguments, call.needs) else call


@contextmanager
def _retrieving(step: Step) -> Iterator[None]:
    started = time.perf_counter()
    yield
    step.retrieve_ms += (time.perf_counter() - started) * 1000
