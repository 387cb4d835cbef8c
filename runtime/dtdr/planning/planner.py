"""The model at work: it decides one call, or writes the reply. Runs nothing."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

from dtdr.budget.loading import LoadedModel
from dtdr.errors import DtdrError
from dtdr.llm.decoding import CutOff, Decoder, Sampling, Usage
from dtdr.planning import replies
from dtdr.planning.agenda import is_risky, opinion_for, task_of
from dtdr.planning.aiming import Aimer
from dtdr.planning.briefing import Brief, Briefer
from dtdr.planning.claims import Claims
from dtdr.planning.consultation import Consultation, Deferred
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.intent import intent_of
from dtdr.planning.orders import aimers_for, with_records, with_short_results
from dtdr.planning.past_calls import may_have_written
from dtdr.planning.prompt import Prompter, View
from dtdr.planning.questions import Question, Questions, plain_call
from dtdr.planning.settings import Settings
from dtdr.planning.step import Decider, Decision
from dtdr.planning.trace import Step
from dtdr.retrieval.moods import mood_of
from dtdr.retrieval.retriever import Retriever
from dtdr.retrieval.verifier import Verifier
from dtdr.tools.tool import END, Call, Schema

__all__ = ["Decision", "Planner", "Reply", "Settings"]

_REPLY_ROOM_TOKENS = 256
_MAX_REPLY_CARDS = 32
# The verifier's usual work in a step takes as long as this many of its longest readings.
_LONG_READINGS_IN_A_STEP = 4

_Guard = Callable[[Iterator[str]], Iterator[str]]


class Reply:
    """Iterate for the text, in pieces. Then `finish` is "stop" or "length"."""

    def __init__(self, write: Callable[["Reply"], Iterator[str]]) -> None:
        self.finish = "stop"
        self._write = write

    def __iter__(self) -> Iterator[str]:
        return self._write(self)


class Planner:
    def __init__(
        self, model: LoadedModel, settings: Settings | None = None, verifier: Verifier | None = None
    ) -> None:
        settings = settings or Settings()
        self.settings = replace(settings, step_ms=settings.step_ms or model.profile.step_ms)
        self.model, self._verifier = model, verifier
        self.lock = threading.RLock()
        """Held for a whole request by whoever shares the model between threads."""
        self._deferred: dict[tuple[str, str], Deferred] = {}
        self._questions, self._briefer = Questions(), Briefer()
        self.decoder = Decoder(model.engine)
        self.prompter = Prompter(model.engine)
        if step_ms := self.settings.step_ms:
            _ = self.decoder.grammars.tokenizer
            # A result may take at most half a step to read.
            readable = int(step_ms / 2 / (model.speeds.prefill_ms(64) / 64))
            self.prompter.result_tokens = min(self.prompter.result_tokens, max(readable, 32))
            if verifier and verifier.longest_reading_ms * _LONG_READINGS_IN_A_STEP > step_ms / 2:
                self._verifier = None

    def warm_up(self, retriever: Retriever, system: str = "") -> None:
        """Read the catalogue now, or find it on disk, so that no step has to."""
        opening = Conversation([Turn("")], self._brief(system, retriever).steady)
        self.prompter.load(self.prompter.prompt(opening, retriever, View()))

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
        allowed: Collection[str] | None = None,
        waits: bool = False,
    ) -> Decision:
        """The next call, to one of the `allowed` tools. `tool` names it; `required` rules out END.

        With `insist`, a required value that the request lacks is still filled in, so that the call is valid.
        If it `waits`, the model starts no message before the results are in. Otherwise they are `$N`.
        """
        if tool is not None and tool not in retriever.tools:
            raise DtdrError(f"There is no tool named {tool!r}.")
        ruled_out = {END} if required else set()
        ruled_out |= set() if allowed is None else retriever.tools.keys() - allowed
        consultation = self._consult(conversation, retriever, stop)
        step = Step()
        with self._recording(step, consultation.usage):
            try:
                careful = None if tool or required or insist else self._careful(conversation, retriever)
                if careful:
                    consultation.conversation = (
                        conversation  # It is briefed anew, once answers are folded in.
                    )
                    return self._with_care(consultation, careful, step, ruled_out, max_tokens, waits)
                step.retrieve_ms = (time.perf_counter() - consultation.started) * 1000
                decider = Decider(consultation, retriever, step, ruled_out, max_tokens, insist)
                return decider.call_to(tool) if tool else decider.next_call(waits)
            except CutOff as cause:
                return Decision(None, step, cut_off=str(cause))

    def _careful(self, conversation: Conversation, retriever: Retriever) -> Retriever | None:
        """The retriever to take care with. A trained bundle has seen plain orders only, and gets only those."""
        if self.settings.select != "auto" or not retriever.tools:
            return None
        if not retriever.is_taught:
            return retriever
        if not self.settings.screens or (untaught := retriever.untaught) is None:
            return None
        is_answer = self._questions.is_answer(conversation)
        return untaught if is_answer or is_risky(conversation.current.request, retriever, untaught) else None

    def _with_care(
        self,
        consultation: Consultation,
        retriever: Retriever,
        step: Step,
        ruled_out: set[str],
        max_tokens: int | None,
        waits: bool,
    ) -> Decision:
        asked, consultation.retriever = consultation.conversation.current, retriever
        resumed = self._questions.resume(consultation.conversation, retriever)
        is_resumed = resumed.conversation.current is not asked
        whole = self._aimer(resumed.conversation, retriever)
        turn, resumed = whole.conversation.current, replace(resumed, conversation=whole.conversation)
        task = task_of(resumed, retriever, waits, self.settings.caution, self._verifier)
        step.retrieve_ms, verified_ms = (time.perf_counter() - consultation.started) * 1000, self._verified_ms
        for aimer in aimers_for(task, whole):
            consultation.aim_with(aimer)
            # Listed records are matched by their own names, which the verifier doesn't see.
            verifier = None if consultation.aimer else self._verifier
            consultation.opinion = opinion_for(task, resumed.conversation, retriever, verifier)
            decision = Decider(consultation, retriever, step, ruled_out, max_tokens, task=task).next_call(
                waits
            )
            if decision.call or decision.hold:
                break
        step.retrieve_ms += self._verified_ms - verified_ms
        if decision.call and len(turn.calls) > len(consultation.conversation.current.calls):
            decision.call = plain_call(decision.call, consultation.conversation.current)
            decision.joined |= turn.is_open
        if decision.call and is_resumed:
            decision.call = plain_call(decision.call, turn)
            decision.joined &= asked.is_open
        if decision.call and decision.missing:
            text = replies.question(decision.call.name, decision.missing)
            self._questions.note(Question(text, Call(decision.call.name), tuple(decision.missing)))
        elif decision.hold and decision.hold.question:
            self._questions.note(decision.hold.question)
        return decision

    @property
    def _verified_ms(self) -> float:
        return self._verifier.spent_ms if self._verifier else 0.0

    def select(self, conversation: Conversation, retriever: Retriever) -> tuple[str, Step]:
        """Only the choice of the next tool, or END."""
        consultation = self._consult(conversation, retriever, None)
        decider = Decider(consultation, retriever, Step(), set())
        with self._recording(decider.step, consultation.usage):
            chosen = (choice.name for choice, _ in decider.choices(waits=False) if choice.name != END)
            return next(chosen, END), decider.step

    def reply(
        self,
        conversation: Conversation,
        step: Step,
        sampling: Sampling | None = None,
        schema: Schema | None = None,
        stop: Callable[[], bool] | None = None,
        plain: bool = False,
        retriever: Retriever | None = None,
    ) -> Reply:
        """Its tokens and time are added to `step`. If `plain`, or with no tools in play, it is ordinary chat."""
        sampling, syntax = sampling or Sampling(), self.prompter.format.syntax
        careful = self._careful(conversation, retriever) if retriever else None
        conversation = _as_served(conversation, careful)
        consultation = self._consult(
            conversation, None if plain else retriever, stop, not conversation.current.calls
        )
        view, room_tokens = _reply_view(consultation, step), sampling.max_tokens or _REPLY_ROOM_TOKENS
        is_chat = not consultation.prompt(view, room_tokens).pieces
        if not is_chat and schema is None:
            sampling = replace(sampling, stop=(*sampling.stop, *syntax.reply_stops))
        guard = _guard(conversation, None if is_chat or schema is not None else careful)

        def write(reply: Reply) -> Iterator[str]:
            consultation.usage = Usage(**{name: getattr(step, name) for name in asdict(Usage())})
            with self._recording(step, consultation.usage):
                completion = consultation.begin(view, room_tokens)
                completion.force_tokens([] if is_chat else syntax.before_reply)
                yield from guard(completion.text(sampling, schema))
                reply.finish = completion.finish

        return Reply(write)

    def reply_tokens(
        self, conversation: Conversation, step: Step, most: int, retriever: Retriever | None = None
    ) -> int:
        """How long a reply the step still has time for."""
        if self.settings.step_ms is None:
            return most
        consultation, speeds = self._consult(conversation, retriever, None), self.model.speeds
        reading_ms = consultation.reading_ms(_reply_view(consultation, step))
        return min(most, int((self.settings.step_ms - step.total_ms - reading_ms) / speeds.decode_ms(1)))

    def _consult(
        self,
        conversation: Conversation,
        retriever: Retriever | None,
        stop: Callable[[], bool] | None,
        to_answer: bool = False,
    ) -> Consultation:
        consultation = Consultation(
            self.model,
            self.decoder,
            self.prompter,
            self.settings,
            conversation,
            retriever,
            self._deferred,
            stop,
        )
        if retriever:
            consultation.aim_with(with_records(self._aimer(conversation, retriever), to_answer))
        return consultation

    def _brief(self, system: str, retriever: Retriever) -> Brief:
        """A trained bundle gets the system text as its demonstrations had it."""
        return Brief(system) if retriever.is_taught or not system else self._briefer.brief(system, retriever)

    def _aimer(self, conversation: Conversation, retriever: Retriever) -> Aimer:
        brief, request = self._brief(conversation.system, retriever), conversation.current.request
        briefed = replace(conversation, system=brief.steady, aside=brief.changing)
        aimer = Aimer(brief, briefed, [request], request)
        return with_short_results(aimer) if brief.withdrawn else aimer

    @contextmanager
    def _recording(self, step: Step, usage: Usage) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            vars(step).update(asdict(usage))
            step.total_ms += (time.perf_counter() - started) * 1000
            step.over_budget = step.total_ms - step.tool_ms > (self.settings.step_ms or math.inf)


def _as_served(conversation: Conversation, careful: Retriever | None) -> Conversation:
    """After a write, without what the request took back, which the model would report as done."""
    *earlier, turn = conversation.turns
    if careful is None or not turn.calls or _changed_nothing(conversation, careful):
        return conversation
    request = intent_of(turn.request, careful.descriptions.encoder).request
    return replace(conversation, turns=[*earlier, replace(turn, request=request)])


def _guard(conversation: Conversation, careful: Retriever | None) -> _Guard:
    """What keeps the model's reply true to the calls."""
    turn = conversation.current
    if careful and _changed_nothing(conversation, careful):
        return partial(replies.without_claims, is_answer=_answers_a_question(turn))
    if careful and may_have_written(turn.calls, careful.tools):
        is_founded = Claims(conversation, careful).is_founded
        return partial(replies.while_true, is_true=is_founded, instead=replies.summary(turn))
    return iter


def _changed_nothing(conversation: Conversation, careful: Retriever) -> bool:
    # "Did you lock it?" may be answered from an earlier turn.
    mood = intent_of(conversation.current.request, careful.descriptions.encoder).mood
    turns = conversation.turns if mood == "question" else [conversation.current]
    return not may_have_written([call for turn in turns for call in turn.calls], careful.tools)


def _answers_a_question(turn: Turn) -> bool:
    """From a result, where nothing was changed."""
    return bool(turn.results) and mood_of(turn.request)["question"] > 0.5


def _reply_view(consultation: Consultation, step: Step) -> View:
    """The cards that the step had in view, and those just used. None may tempt it after a call was held back."""
    if (retriever := consultation.retriever) is None:
        return View()
    offered = [name for name in step.offered if name in retriever.tools] if step.confidence is None else []
    seen = [name for name in offered[:_MAX_REPLY_CARDS] if consultation.prompter.holds(retriever, name)]
    used = [call.name for call in consultation.conversation.current.calls if call.name in retriever.tools]
    return View(list(dict.fromkeys([*seen, *used])))
