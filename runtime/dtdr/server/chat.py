"""One reply, in any API: the calls that are ready, or else text. Runs no tools."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from dtdr.llm.sampling import TextStream
from dtdr.planning import replies
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.execution import Stopped, bind
from dtdr.planning.planner import Planner
from dtdr.planning.prompt import TooLong, View
from dtdr.planning.recovery import RETRY
from dtdr.planning.session import Demands, Session
from dtdr.planning.trace import Step
from dtdr.retrieval.retriever import Retriever
from dtdr.server.catalogues import Catalogue, Catalogues
from dtdr.server.errors import ApiError
from dtdr.server.model_facts import ModelFacts
from dtdr.server.request import ChatRequest
from dtdr.server.strict import without_blanks
from dtdr.tools.references import call_text, escape
from dtdr.tools.schema import problems, value_problems
from dtdr.tools.tool import END, Call
from dtdr.tools.transcripts import parsed

MAX_CALLS_PER_REPLY = 16
# A client loops for as long as it gets calls.
MAX_CALLS_PER_REQUEST = 64
DEFAULT_REPLY_TOKENS = 1024


@dataclass(frozen=True)
class ToolCall:
    """Valid, and with results put in for its references."""

    name: str
    arguments: dict[str, Any]


@dataclass
class Answer:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str = "stop"
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    plan_ended: bool = False  # the planner chose to make no further call, and nothing stopped it


class Chat:
    """`retriever` lends its bundle and encoder to each request's tools. Not safe to share between threads."""

    def __init__(self, planner: Planner, retriever: Retriever) -> None:
        self.model = planner.model.name
        self.facts = ModelFacts.of(planner.model)
        self._planner = planner
        self._catalogues = Catalogues(retriever)

    def close(self) -> None:
        self._planner.model.engine.close()

    def answer(
        self, request: ChatRequest, send: Callable[[str | ToolCall], None], stop: Callable[[], bool]
    ) -> Answer:
        """`send` gets each call and each piece of text as soon as it is certain."""
        catalogue = self._catalogues.get(request.definitions, stop)
        if absent := set(request.choice.names or ()) - catalogue.retriever.tools.keys():
            cause = f"tool_choice names {min(absent)[:128]!r}, which is not among the usable tools."
            raise ApiError(400, " ".join([cause, *catalogue.warnings[:3]]), "tool_choice")
        if request.choice.mode == "required" and (
            not catalogue.retriever.tools or request.choice.names == ()
        ):
            cause = "tool_choice is required, but there is no usable tool."
            raise ApiError(400, " ".join([cause, *catalogue.warnings[:3]]), "tool_choice")
        conversation = without_blanks(request.conversation, catalogue.tools)
        responder = _Responder(
            self._planner, catalogue, replace(request, conversation=conversation), send, stop
        )
        responder.answer.warnings += [*request.warnings, *catalogue.warnings]
        responder.respond()
        return responder.answer


class _Responder:
    def __init__(
        self,
        planner: Planner,
        catalogue: Catalogue,
        request: ChatRequest,
        send: Callable[[str | ToolCall], None],
        stop: Callable[[], bool],
    ) -> None:
        self.answer = Answer()
        self._planner, self._request = planner, request
        self._retriever, self._clients_tools = catalogue.retriever, catalogue.tools
        self._send, self._stop = send, stop
        *earlier, self._turn = request.conversation.turns
        system = request.conversation.system
        self._session = Session(planner, self._retriever, system, earlier, max_steps=MAX_CALLS_PER_REQUEST)
        self._must_call = request.choice.mode in ("required", "forced")
        self._question = ""

    def respond(self) -> None:
        answer = self.answer
        if self._retriever.tools and self._request.choice.mode != "none":
            self._plan()
        answer.steps = answer.steps or [Step([END])]
        if answer.calls:
            answer.finish = "tool_calls"
        elif answer.finish != "length":
            self._write_text()
        self._count_prompt()

    def _count_prompt(self) -> None:
        """Steps share one growing prompt, so the longest stands for all. One that no step read is still counted."""
        answer = self.answer
        if asked := [step for step in answer.steps if step.prompt_tokens]:
            answer.prompt_tokens = max(step.prompt_tokens for step in asked)
            answer.cached_tokens = asked[0].cached_tokens
            return
        with suppress(TooLong):
            prompt = self._planner.prompter.prompt(self._request.conversation, None, View()).tokens
            answer.prompt_tokens, answer.cached_tokens = (
                len(prompt),
                self._planner.model.engine.cached(prompt),
            )

    def _plan(self) -> None:
        """A taught plan goes on past the calls that wait for a result, since one after them may be ready."""
        request, answer, choice = self._request, self.answer, self._request.choice
        turn = replace(self._turn, calls=list(self._turn.calls), joined=set(self._turn.joined))
        demands = Demands(
            tool=choice.names[0] if choice.mode == "forced" and choice.names else None,
            required=self._must_call,
            allowed=choice.names,
            waits=True,
            tokens_left=lambda: self._tokens_left,
            stop=self._stop,
        )
        try:
            for call in islice(self._session.calls(turn, answer.steps, demands), MAX_CALLS_PER_REPLY):
                is_ready = all(need <= len(turn.results) for need in call.needs)
                if is_ready and (not self._release(call, turn) or demands.tool or not request.parallel):
                    return
            answer.plan_ended = True
        except Stopped as stopped:
            if stopped.stop == "budget":
                step = answer.steps[-1]
                self._give_up(stopped.reason, step.generated_tokens + step.forced_tokens)
            elif stopped.stop in ("needs_input", "done") and not (turn.calls and self._retriever.is_taught):
                # Late in a taught plan, a call with nothing to go on is more likely a wrong guess.
                self._question = stopped.reason

    def _release(self, call: Call, turn: Turn) -> bool:
        """Send a ready call, unless it is a repeat, invalid or over the token limit."""
        tool, answer, planner = self._clients_tools[call.name], self.answer, self._planner
        arguments = bind(tool.loosened, call, turn.results)
        ready = ToolCall(call.name, tool.filled(arguments))
        plain = Call(call.name, escape(tool.emptied(arguments), ()))
        is_repeat = turn.repeats(plain) and answer.steps[-1].chosen_by != RETRY
        if not self._insists and (ready in answer.calls or is_repeat):
            return False
        tokens = len(planner.model.engine.tokenize(call_text(plain)))
        if faults := problems(tool.given, ready.arguments):
            self._give_up(f"I stopped there: the call to {call.name} was invalid: {faults[0]}.", 0)
        elif self._tokens_left is not None and tokens > self._tokens_left:
            self._give_up(f"I stopped there: the call to {call.name} is over the token limit.", tokens)
        else:
            answer.completion_tokens += tokens
            answer.calls.append(ready)
            self._send(ready)
            return True
        return False

    def _give_up(self, reason: str, tokens: int) -> None:
        """An unfinished call is never returned."""
        answer, left = self.answer, self._tokens_left
        answer.warnings.append(f"A call was dropped. {reason}")
        if self._insists or (left is not None and tokens >= left):
            answer.completion_tokens += tokens if left is None else min(tokens, left)
            answer.finish = "length"
        elif not self._turn.calls:
            self._question = reason

    @property
    def _insists(self) -> bool:
        return self._must_call and not self.answer.calls

    @property
    def _tokens_left(self) -> int | None:
        limit = self._request.sampling.max_tokens
        return None if limit is None else limit - self.answer.completion_tokens

    def _write_text(self) -> None:
        schema = self._request.reply_schema
        may_call = self._retriever.tools and self._request.choice.mode != "none"
        seen = self._session.conversation(self._turn)
        ours = self._question or (replies.after_failure(seen.current) if may_call else "")
        self._say(self._by_code(ours) if ours and schema is None else self._by_model(seen))
        if schema is None and not self.answer.text and self._turn.calls and self.answer.finish == "stop":
            self._say(self._by_code(replies.summary(seen.current)))
        if schema is not None and self.answer.finish == "stop":
            faults = value_problems(schema, parsed(self.answer.text))
            self.answer.warnings += [f"The reply breaks its schema: {fault}" for fault in faults[:3]]

    def _say(self, pieces: Iterable[str]) -> None:
        for piece in pieces:
            self.answer.text += piece
            self._send(piece)

    def _by_model(self, conversation: Conversation) -> Iterator[str]:
        request, step = self._request, self.answer.steps[-1]
        before = step.generated_tokens
        # With no tool in play this is ordinary chat, and our instructions would only be in the way.
        called = any(turn.calls for turn in conversation.turns)
        plain = not called and (not self._retriever.tools or request.choice.mode == "none")
        limit = self._tokens_left or DEFAULT_REPLY_TOKENS
        sampling = replace(request.sampling, max_tokens=limit)
        reply = self._planner.reply(
            conversation, step, sampling, request.reply_schema, self._stop, plain, self._retriever
        )
        yield from reply
        self.answer.finish = reply.finish
        written = len(self._planner.model.engine.tokenize(self.answer.text))
        self.answer.completion_tokens += min(max(step.generated_tokens - before, written), limit)

    def _by_code(self, text: str) -> Iterator[str]:
        """Our own wording obeys `stop` and the token limit like the model's."""
        engine, stream = self._planner.model.engine, TextStream(self._request.sampling.stop)
        tokens = engine.tokenize(text)
        kept = tokens[: self._tokens_left]
        yield "".join(stream.read(map(engine.piece, kept)))
        self.answer.completion_tokens += len(kept)
        self.answer.finish = "stop" if stream.stopped or kept == tokens else "length"
