"""One step's use of the model: what it is shown, and what is shed to meet the deadline."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from dtdr.budget.loading import LoadedModel
from dtdr.llm.decoding import Completion, Decoder, Usage
from dtdr.llm.opening import Prompt, unread_tokens
from dtdr.planning.aiming import Aimer
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.opinion import Opinion
from dtdr.planning.prompt import ROOM_TOKENS, Prompter, View
from dtdr.planning.settings import Settings
from dtdr.planning.shortlist import Shortlist
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.references import call_text
from dtdr.tools.tool import END, Call

_RAW_DEMONSTRATIONS = 5
_LIKELIEST = 3
_MAX_DEFERRED = 64
_MAX_TOOLS_IN_A_HURRY = 4


@dataclass(frozen=True)
class Deferred:
    """What the model had written of a call that waits for a look-up, and how sure its choice was.

    The look-up is for the `wanted` parameters. `name` is what the request calls the thing, if the model wrote that.
    """

    call: Call
    log_odds: float
    log_chance: float = 0.0
    wanted: tuple[str, ...] = ()
    name: str = ""


@dataclass
class Consultation:
    model: LoadedModel
    decoder: Decoder
    prompter: Prompter
    settings: Settings
    conversation: Conversation
    retriever: Retriever | None
    deferred: dict[tuple[str, str], Deferred]
    """By request and look-up."""
    stop: Callable[[], bool] | None = None
    aimer: Aimer | None = None
    """If the system text lists records."""
    opinion: Opinion | None = None
    """If the verifier can read the request."""
    usage: Usage = field(default_factory=Usage)
    started: float = field(default_factory=time.perf_counter)

    @property
    def resumed(self) -> Deferred | None:
        """The call that the last one was a look-up for."""
        turn = self.conversation.current
        return self.deferred.get((turn.request, turn.calls[-1].name)) if turn.calls else None

    def at_start(self) -> "Consultation":
        """As it was before the request's first call."""
        *earlier, turn = self.conversation.turns
        return replace(self, conversation=replace(self.conversation, turns=[*earlier, Turn(turn.request)]))

    def looking_up(self) -> "Consultation":
        return replace(self, opinion=self.opinion and self.opinion.looking_up())

    def aim_with(self, aimer: Aimer) -> None:
        self.conversation, self.aimer = aimer.conversation, aimer if aimer.brief.bindings else None

    def is_about_records(self, offered: Shortlist) -> bool:
        """Whether the likeliest tools take listed records."""
        return self.aimer is not None and not self.aimer.brief.bindings.keys().isdisjoint(
            offered.tools[:_LIKELIEST]
        )

    def defer(self, call: Deferred, look_up: str) -> None:
        self.deferred[self.conversation.current.request, look_up] = call
        if len(self.deferred) > _MAX_DEFERRED:
            del self.deferred[next(iter(self.deferred))]

    def view(self, offered: Shortlist, joined: bool = False) -> View:
        """The mask, and what `--mask` adds to it."""
        assert self.retriever
        mask, note = self.settings.mask, ""
        if mask == "demos":
            examples = self.retriever.examples(offered.request, _RAW_DEMONSTRATIONS)
            note = "\n".join(f"Example: {e.query} -> {'; '.join(map(call_text, e.calls))}" for e in examples)
        elif mask in ("weighted", "soft", "weighted-soft"):
            best = self.retriever.shortlist(offered.request, self.conversation.current.calls)
            names = [(name if name != END else "no further call", chance) for name, chance in best]
            note = "Recommended: " + ", ".join(name + f" [{p:.2f}]" * (mask != "soft") for name, p in names)
        tools = self.prompter.worth_reading(
            self.conversation, self.retriever, offered.tools, offered.essential
        )
        return View(tools, joined, note and f"\n\n{note}")

    def affordable(self, view: View, fed_tokens: int, written_tokens: int) -> View | None:
        """The fullest view that leaves time to feed and write this many more tokens, if any does."""
        if self.settings.step_ms is None:
            return view
        for lighter in _shedding(view):
            needed_ms = self.reading_ms(lighter, fed_tokens) + self.model.speeds.decode_ms(written_tokens)
            spent_ms = (time.perf_counter() - self.started) * 1000
            if spent_ms + needed_ms <= self.settings.step_ms:
                return lighter
        return None

    def reading_ms(self, view: View, more_tokens: int = 0) -> float:
        return self.model.speeds.prefill_ms(unread_tokens(self.model.engine, self.prompt(view)) + more_tokens)

    def prompt(self, view: View, room_tokens: int = ROOM_TOKENS) -> Prompt:
        prompt = self.prompter.prompt(self.conversation, self.retriever, view, room_tokens)
        if self.settings.step_ms and unread_tokens(self.model.engine, Prompt(prompt.pieces, [])):
            # There is no time to read a catalogue now for the sake of later steps.
            return self.prompter.prompt(self.conversation, self.retriever, view, room_tokens, whole=False)
        return prompt

    def begin(self, view: View, room_tokens: int = ROOM_TOKENS) -> Completion:
        prompt, usage, started = self.prompt(view, room_tokens), self.usage, time.perf_counter()
        read_tokens = self.prompter.load(prompt, self.stop)
        usage.prefill_ms += (time.perf_counter() - started) * 1000
        tokens = prompt.tokens
        read_tokens += (
            len(tokens) - self.model.engine.cached(tokens) + usage.prompt_tokens - usage.cached_tokens
        )
        usage.prompt_tokens = max(prompt.visible_tokens, read_tokens)
        usage.cached_tokens = usage.prompt_tokens - read_tokens
        return self.decoder.begin(tokens, usage, self.stop)

    def opener(self, view: View) -> list[int]:
        syntax = self.prompter.format.syntax
        return syntax.between_calls * view.joined + syntax.opener

    def begin_call(self, view: View, name: str) -> Completion:
        """Standing where the arguments start."""
        completion, syntax = self.begin(view), self.prompter.format.syntax
        completion.force_tokens(self.opener(view))
        completion.force(syntax.before_name + name + syntax.before_arguments)
        return completion


def _shedding(view: View) -> Iterator[View]:
    """Itself, then ever cheaper views: without its note, and with fewer tools."""
    yield view
    for count in range(min(len(view.tools), _MAX_TOOLS_IN_A_HURRY), 0, -1):
        yield replace(view, tools=view.tools[:count], note="")
