"""One step's use of the model: what it is shown, and what is shed to meet the deadline."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dtdr.budget.loading import LoadedModel
from dtdr.llm.decoding import Completion, Decoder, Usage
from dtdr.planning.cards import card, helps_to_write
from dtdr.planning.conversation import Conversation
from dtdr.planning.date_values import clock_note
from dtdr.planning.prompt import Prompter, call_text
from dtdr.planning.settings import Settings
from dtdr.retrieval.retriever import Ranking, Retriever
from dtdr.tools.tool import END

_RAW_DEMONSTRATIONS = 5


@dataclass(frozen=True)
class View:
    """The tools that the model may choose from, and how much it is told."""

    ranking: Ranking
    detail: int
    examples: int = 0

    def shedding(self) -> Iterator["View"]:
        """Itself, then ever cheaper views: without examples, with plainer cards, with fewer tools."""
        yield self
        yield from (View(self.ranking, detail) for detail in range(self.detail, -1, -1))
        yield from (View(self.ranking[:size], 0) for size in range(min(len(self.ranking) - 1, 8), 1, -1))


class Consultation:
    def __init__(
        self,
        model: LoadedModel,
        decoder: Decoder,
        prompter: Prompter,
        settings: Settings,
        conversation: Conversation,
        retriever: Retriever,
        stop: Callable[[], bool] | None,
    ) -> None:
        self.settings, self.conversation, self.retriever = settings, conversation, retriever
        self.usage = Usage()
        self.started = time.perf_counter()
        self._model, self._decoder, self._prompter, self._stop = model, decoder, prompter, stop

    @property
    def left_ms(self) -> float:
        return (self.settings.step_ms or math.inf) - (time.perf_counter() - self.started) * 1000

    def view(self, ranking: Ranking, detail: int) -> View:
        return View(ranking, detail, _RAW_DEMONSTRATIONS if self.settings.mask == "demos" else 0)

    def affordable(self, view: View, fed_tokens: int, written_tokens: int) -> View | None:
        """The fullest view that leaves time to feed and write this many more tokens, if any does."""
        if self.settings.step_ms is None:
            return view
        engine, speeds = self._model.engine, self._model.speeds
        for lighter in view.shedding():
            prompt = self._prompt(lighter)
            unread = len(prompt) - engine.cached(prompt) + fed_tokens
            if speeds.prefill_ms(unread) + speeds.decode_ms(written_tokens) <= self.left_ms:
                return lighter
        return None

    def begin(self, view: View) -> Completion:
        self._model.engine.keep_prefix(self._prompter.fixed())
        return self._decoder.begin(self._prompt(view), self.usage, self._stop)

    def _prompt(self, view: View) -> list[int]:
        tools, mask, conversation = self.retriever.tools, self.settings.mask, self.conversation
        listed = [(tools[name], chance) for name, chance in view.ranking if name != END]
        cards = (
            [
                _example(demo.query, [call_text(call) for call in demo.calls])
                for demo in self.retriever.examples(conversation.current.request, view.examples)
            ]
            if view.examples
            else []
        )
        if not self.settings.shows_every_tool:
            weighted = mask == "weighted" and len(view.ranking) > 1
            needed = [(tool, p) for tool, p in listed if len(view.ranking) > 1 or helps_to_write(tool)]
            cards += [card(tool, view.detail) + f" [{p:.2f}]" * weighted for tool, p in needed]
            return self._prompter.call_prompt(
                conversation, cards, clock_note([t for t, _ in listed], conversation)
            )
        # The whole catalogue never changes, so it goes where the cache keeps it.
        catalogue = "Tools:\n" + "\n".join(card(tool) for tool in tools.values())
        conversation = replace(conversation, system=f"{conversation.system}\n{catalogue}")
        if len(view.ranking) == 1:
            cards += [card(tool, view.detail) for tool, _ in listed]
        elif mask in ("soft", "weighted-soft"):
            best = self.retriever.shortlist(conversation.current.request, conversation.current.calls)
            shown = (name + f" [{p:.2f}]" * (mask == "weighted-soft") for name, p in best)
            cards.append(f"Recommended: {', '.join(shown)}")
        return self._prompter.call_prompt(conversation, cards)


def _example(request: str, calls: Sequence[str]) -> str:
    return "\n".join([f"Example: {' '.join(request.split())}", *calls])
