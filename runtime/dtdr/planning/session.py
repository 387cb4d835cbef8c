"""One conversation, and the loop that serves each request in it."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from dtdr.budget.device import peak_rss_mb
from dtdr.errors import DtdrError
from dtdr.llm.decoding import Sampling
from dtdr.planning import replies
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.doubt import doubt
from dtdr.planning.execution import Runner, Stopped
from dtdr.planning.pauses import Pause
from dtdr.planning.planner import Decision, Planner
from dtdr.planning.prompt import TooLong
from dtdr.planning.questions import Hold
from dtdr.planning.recovery import RETRY, Recovery
from dtdr.planning.trace import Outcome, Step
from dtdr.retrieval.retriever import Retriever, check_request
from dtdr.text.answers import yes_or_no
from dtdr.tools.tool import END, Call, Tool

DEFAULT_MAX_STEPS = 12
KEPT_TURNS = 64
RETRY_AFTER_S = 1.0
_MAX_REPLY_TOKENS = 200
_MIN_REPLY_TOKENS = 24


@dataclass(frozen=True)
class Demands:
    """What a client asks of one reply. `tool` names the call to make, and `required` wants at least one.

    If it `waits`, the loop pauses where the model needs results that aren't in. Otherwise they are `$N`.
    """

    tool: str | None = None
    required: bool = False
    allowed: Collection[str] | None = None
    waits: bool = False
    tokens_left: Callable[[], int | None] = lambda: None
    stop: Callable[[], bool] | None = None


class Session:
    """Made by `Agent.session()`. Sessions of one agent share its model, and take turns with it."""

    def __init__(
        self,
        planner: Planner,
        retriever: Retriever,
        system: str = "",
        earlier: Sequence[Turn] = (),
        *,
        max_steps: int = DEFAULT_MAX_STEPS,
        runner: Runner | None = None,
        compose_reply: Callable[[Turn], str | None] | None = None,
        current_retriever: Callable[[], Retriever] | None = None,
    ) -> None:
        """`current_retriever` is asked at each request, since MCP servers may change their tools."""
        self._current_retriever = current_retriever or (lambda: retriever)
        self.turns = list(earlier)
        self._planner, self._retriever, self._system = planner, retriever, system
        self._max_steps, self._compose_reply = max_steps, compose_reply
        self._runner = runner or Runner()
        self._pause: Pause | None = None

    def send(self, request: str, *, on_text: Callable[[str], None] | None = None) -> Outcome:
        """Serve a request, a follow-up or an answer. `on_text` gets the reply piece by piece."""
        tools = self._retriever.tools
        if tools and not any(tool.function for tool in tools.values()):
            raise DtdrError(replies.only_planned("These tools have"))
        check_request(request)
        pause = self._pause if self.is_answer(request) else None
        turn, self._pause = pause.turn if pause else Turn(request), None
        self.turns = [earlier for earlier in self.turns if earlier is not turn]
        try:
            return self._serve(turn, runs=True, on_text=on_text, pause=pause, answer=request)
        finally:
            if turn.calls or turn.reply:  # Even after Ctrl-C, what ran has run.
                self.turns = [*self.turns[-KEPT_TURNS:], turn]

    @property
    def is_waiting(self) -> bool:
        """Whether a request waits here for an answer."""
        return self._pause is not None

    def is_answer(self, message: str) -> bool:
        """Whether `send` would take it as the answer to a tool's question, and go on with that request."""
        return bool(self._pause and self._pause.is_answered_by(message, self._retriever))

    def forget_question(self) -> None:
        self._pause = None

    def plan(self, request: str) -> Outcome:
        """Like `send`, but nothing runs and nothing is remembered: results are `$1`, `$2` and so on."""
        return self._serve(Turn(request), runs=False, on_text=None)

    def calls(self, turn: Turn, steps: list[Step], demands: Demands) -> Iterator[Call]:
        """The loop. It pauses at each call, so that the caller can add its result to `turn`.

        Raises Stopped if the request ends early.
        """
        recovery, is_first = self._recovery(turn), True
        while True:
            insist = is_first and (demands.required or demands.tool is not None)
            try:
                decision = self._decide(recovery, demands, insist)
            except TooLong as error:
                if is_first:
                    raise
                steps.append(Step([END]))
                raise Stopped("budget", "I stopped there: the model's context is full.") from error
            steps.append(decision.step)
            if decision.cut_off:
                raise Stopped("budget", f"I stopped there: {decision.cut_off}.")
            if decision.hold and decision.hold.reply:
                raise Stopped("needs_input" if decision.hold.question else "done", decision.hold.reply)
            if (call := decision.call) is None:
                return
            if decision.missing and not insist:
                raise Stopped("needs_input", replies.question(call.name, decision.missing))
            if turn.repeats(call) and not insist and decision.step.chosen_by != RETRY:
                raise Stopped("repeated_call", f"I stopped before repeating the same call to {call.name}.")
            if len(turn.calls) >= self._max_steps and not insist:
                raise Stopped("step_limit", f"I stopped at the limit of {self._max_steps} steps.")
            if not insist and (hold := self._doubt(call, turn, decision.step)):
                decision.step.held_back = hold.reason
                if hold.question:
                    raise Stopped("needs_input", hold.reply, doubted=call)
                return
            yield call
            turn.add(call, decision.joined)
            is_first = False

    def conversation(self, turn: Turn) -> Conversation:
        """As the model sees it."""
        return self._recovery(turn).seen()

    def _recovery(self, turn: Turn) -> Recovery:
        """A bundle that was taught follow-ups has tools for them, and plans each request by itself."""
        if not self._planner.settings.screens:
            return Recovery(Conversation([turn], self._system), {})
        return Recovery(Conversation([*self.turns, turn], self._system), self._retriever.tools)

    def _decide(self, recovery: Recovery, demands: Demands, insist: bool) -> Decision:
        step = partial(
            self._planner.step, retriever=self._retriever, stop=demands.stop, max_tokens=demands.tokens_left()
        )
        if not insist and (second_try := recovery.second_try(step, demands.allowed)):
            return second_try
        return recovery.step(
            partial(
                step,
                tool=demands.tool,
                required=insist,
                insist=insist,
                allowed=demands.allowed,
                waits=demands.waits,
            )
        )

    def _doubt(self, call: Call, turn: Turn, step: Step) -> Hold | None:
        settings = self._planner.settings
        if settings.screens or settings.select != "auto":
            return None
        return doubt(call, turn, self._retriever, settings.caution, step)

    def _serve(
        self,
        turn: Turn,
        runs: bool,
        on_text: Callable[[str], None] | None,
        pause: Pause | None = None,
        answer: str = "",
    ) -> Outcome:
        check_request(turn.request)
        self._retriever = self._retriever if pause else self._current_retriever()
        model, steps = self._planner.model, [*pause.steps] if pause else []
        outcome = Outcome("", "done", model.name, turn.calls, turn.results, steps, model.planned_mb)
        running = pause.call if pause else None
        with self._planner.lock:
            try:
                if pause:
                    self._resume(pause, answer)
                for running in self.calls(turn, steps, Demands()):
                    if runs:
                        turn.results.append(self._run(running, turn, steps[-1]))
            except Stopped as stopped:
                if runs and stopped.stop == "needs_input":
                    self._pause = self._pause_at(stopped, turn, steps, running)
                outcome.stop = stopped.stop
                outcome.reply = f"{self._account(turn, stopped)} {stopped.reason}".strip()
            else:
                failure = replies.after_failure(self.conversation(turn).current)
                outcome.reply = (self._compose(turn) or failure) if runs else replies.summary(turn)
            if not outcome.reply:
                outcome.reply = self._write_reply(turn, outcome.steps[-1], on_text or (lambda _: None))
            elif on_text:
                on_text(outcome.reply)
        turn.reply, outcome.peak_rss_mb = outcome.reply, peak_rss_mb()
        return outcome

    def _run(self, call: Call, turn: Turn, step: Step) -> Result:
        if step.chosen_by == RETRY:
            time.sleep(RETRY_AFTER_S)
        return self._runner.run(self._retriever.tools[call.name], call, turn.results, step)

    def _pause_at(
        self, stopped: Stopped, turn: Turn, steps: list[Step], running: Call | None
    ) -> Pause | None:
        if call := stopped.doubted:
            return Pause(turn, steps, call, lambda _: self._run(call, turn, steps[-1]), yes_or_no)
        if stopped.question and running and (resume := stopped.question.resume):

            def finish(answer: str) -> Result:
                rest = Tool(running.name, function=lambda: resume(answer), writes=False)
                return self._runner.run(rest, Call(rest.name), [], steps[-1])

            return Pause(turn, steps, running, finish, stopped.question.fits)
        # Where the planner reads earlier turns, it finds the question and its answer there.
        is_question = stopped.reason.endswith("?") and not self._planner.settings.screens
        return Pause(turn, steps[:-1]) if is_question else None

    def _resume(self, pause: Pause, answer: str) -> None:
        if yes_or_no(answer) is False:
            raise Stopped("declined", replies.LEFT_ALONE)
        if pause.call and pause.finish:
            pause.turn.results.append(pause.finish(answer))
            pause.turn.add(pause.call, joined=False)
        else:
            pause.turn.request += f" {answer}"

    def _compose(self, turn: Turn) -> str | None:
        return self._compose_reply(turn) if self._compose_reply else None

    def _account(self, turn: Turn, stopped: Stopped) -> str:
        """What was done before an early stop. A front end that words its own replies gets a question bare."""
        if not turn.calls or (stopped.stop == "needs_input" and (self._compose_reply or not turn.results)):
            return ""
        composed = self._compose(turn) if turn.results else None
        return composed or replies.summary(self.conversation(turn).current, stopped.reason)

    def _write_reply(self, turn: Turn, step: Step, on_text: Callable[[str], None]) -> str:
        conversation, planner, said = self.conversation(turn), self._planner, ""
        try:
            tokens = planner.reply_tokens(conversation, step, _MAX_REPLY_TOKENS, self._retriever)
            if tokens >= _MIN_REPLY_TOKENS or not turn.calls:
                sampling = Sampling(max_tokens=max(tokens, _MIN_REPLY_TOKENS))
                for piece in planner.reply(conversation, step, sampling, retriever=self._retriever):
                    said += piece
                    on_text(piece)
        except TooLong:
            if not turn.calls:
                raise
        if not said.strip():
            on_text(said := replies.summary(conversation.current))
        return said.strip()
