"""A call's arguments: from the pointer head where it is sure, and from the model where it isn't."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from dtdr.llm.decoding import Completion
from dtdr.planning.consultation import Consultation, View
from dtdr.planning.date_values import date_value
from dtdr.planning.prompt import written
from dtdr.planning.writer import write_arguments
from dtdr.retrieval.features import Kind
from dtdr.retrieval.pointer import Guess, Pointing
from dtdr.retrieval.retriever import MAX_REQUEST_CHARS
from dtdr.tools.references import escape, map_strings, mentioned
from dtdr.tools.tool import Call, Tool

# A required value that demonstrations leave out of requests like this one is asked for.
_MISSING = 0.5
# Optional text is written only where demonstrations nearly always have it.
_EXPECTED_TEXT = 0.9
# The user's own words beat text by a small model, even when they are somewhat less likely.
_WRITING_DISCOUNT = 0.25
# Below this calibrated confidence the model weighs the close guesses, and below the next it writes the value.
_SURE, _HOPELESS = 0.5, 0.1
_CLOSE_SHARE_OF_BEST = 0.3
_MODEL_WEIGHT = 0.1
_TOKENS_PER_VALUE = 10
_TOKENS_PER_NAME = 4


@dataclass
class Filled:
    call: Call
    missing: list[str] = field(default_factory=list)


def fill_arguments(
    consultation: Consultation,
    tool: Tool,
    pointing: Pointing | None,
    view: View | None,
    max_tokens: int | None,
) -> Filled:
    """`view` is what the model saw to choose the tool. Raises CutOff if no valid value could be written."""
    filler = _Filler(consultation, tool, view, max_tokens)
    if pointing is None or (tool.properties and not pointing.guesses) or filler.is_left_to_the_model():
        return filler.by_model(pointing.needs if pointing else [])
    return filler.by_pointer(pointing)


class _Filler:
    def __init__(
        self, consultation: Consultation, tool: Tool, view: View | None, max_tokens: int | None
    ) -> None:
        self._consultation, self._tool, self._seen, self._max_tokens = consultation, tool, view, max_tokens
        self._turn = consultation.conversation.current
        self._failed = {number for number, result in enumerate(self._turn.results, 1) if result.failed}

    def is_left_to_the_model(self) -> bool:
        """The pointer can't see an error, so it would only repeat the call that failed."""
        select, calls = self._consultation.settings.select, self._turn.calls
        retry = len(calls) in self._failed and calls[-1].name == self._tool.name
        wanted = select == "model" or (select == "auto" and retry)
        return wanted and self._view(2, len(self._tool.required) + 1) is not None

    def by_model(self, order_needs: list[int]) -> Filled:
        completion = self._begin(self._view(2, len(self._tool.required) + 1))
        result = write_arguments(
            completion, self._tool, self._consultation.conversation, {}, None, self._own_part()
        )
        needs = sorted({*result.needs, *order_needs} - self._failed)

        def protect(text: str) -> str:
            return text if set(mentioned(text)) & set(result.needs) else escape(text, needs)

        return Filled(Call(self._tool.name, map_strings(result.arguments, protect), needs), result.missing)

    def _own_part(self) -> str | None:
        retriever, turn = self._consultation.retriever, self._turn
        if retriever.was_taught(self._tool.name) or not 0 < len(turn.request.strip()) <= MAX_REQUEST_CHARS:
            return None
        called = [call.name for number, call in enumerate(turn.calls, 1) if number not in self._failed]
        return retriever.descriptions.part_for(self._tool.name, turn.request.strip(), called)

    def by_pointer(self, pointing: Pointing) -> Filled:
        chosen: dict[str, Guess] = {}
        missing = []
        for name in self._tool.properties:
            guesses = self._ranked(name, pointing.guesses.get(name, []))
            if guesses[0].kind != Kind.OMIT:
                chosen[name] = self._settle(name, guesses, pointing.confidence.get(name, 0), chosen)
            elif name in self._tool.required:
                missing.append(name)
        if not missing:
            self._write(chosen, pointing)
        needs = {*pointing.needs, *(number for guess in chosen.values() for number in guess.results)}
        ordered = sorted(needs - self._failed)
        values = {name: guess.value(ordered) for name, guess in chosen.items()}
        arguments = {name: value for name, value in values.items() if value is not None}
        return Filled(Call(self._tool.name, arguments, ordered), missing)

    def _ranked(self, name: str, guesses: list[Guess]) -> list[Guess]:
        required = name in self._tool.required

        def worth(guess: Guess) -> float:
            if guess.kind == Kind.OMIT:
                return math.inf if guess.probability > _MISSING else 0 if required else guess.probability
            if guess.kind == Kind.WRITE and guess.probability < _EXPECTED_TEXT:
                return guess.probability * _WRITING_DISCOUNT * required
            return guess.probability

        if not guesses:
            return [Guess(Kind.WRITE if required else Kind.OMIT, 1)]
        # A value that should come from a failed call is missing, not something to make up.
        return sorted(
            (
                Guess(Kind.OMIT, 1) if g is guesses[0] and self._failed & set(g.results) else g
                for g in guesses
            ),
            key=lambda guess: -1 if self._failed & set(guess.results) else worth(guess),
            reverse=True,
        )

    def _settle(self, name: str, guesses: list[Guess], confidence: float, chosen: dict[str, Guess]) -> Guess:
        best = guesses[0]
        if (
            best.kind == Kind.WRITE
            or confidence >= _SURE
            or self._consultation.settings.select == "retriever"
        ):
            return best
        if confidence < _HOPELESS and name in self._tool.required:
            return Guess(Kind.WRITE, best.probability)
        close = [
            guess
            for guess in guesses
            if guess.kind not in (Kind.OMIT, Kind.WRITE)
            and guess.probability >= _CLOSE_SHARE_OF_BEST * best.probability
            and not self._failed & set(guess.results)
        ]
        if len(close) < 2 or (view := self._view(0, 1)) is None:
            return best
        completion = self._begin(view)
        shown = "".join(f"{key}={written(value)}, " for key, value in _known(chosen).items())
        completion.force(f"({shown}{name}=")
        opinions = completion.weigh([written(guess.value(guess.results)) for guess in close])
        scores = _MODEL_WEIGHT * np.array(opinions) + np.log([guess.probability for guess in close])
        return close[int(scores.argmax())]

    def _write(self, chosen: dict[str, Guess], pointing: Pointing) -> None:
        """Fill in the guesses that say "the model must write this". Dates are worked out by code."""
        conversation = self._consultation.conversation
        for name, guess in chosen.items():
            if guess.kind == Kind.WRITE and (
                date := date_value(self._tool, name, conversation, _known(chosen))
            ):
                chosen[name] = Guess(Kind.CONSTANT, guess.probability, date)
        wanted = [name for name, guess in chosen.items() if guess.kind == Kind.WRITE]
        view = self._view(0, len(wanted)) if wanted else None
        if view is None:
            for name in wanted:
                chosen[name] = self._without_the_model(name, chosen[name], pointing)
            wanted = [name for name in wanted if chosen[name].kind == Kind.WRITE]
        if not wanted:
            return
        result = write_arguments(self._begin(view), self._tool, conversation, _known(chosen), wanted)
        for name, value in result.arguments.items():
            spoken = [number for number in mentioned(value) if number in result.needs]
            unspoken = [number for number in chosen[name].results if number not in spoken]
            if spoken or (unspoken and isinstance(value, str)):
                text = (
                    " ".join([value, *(f"${number}" for number in unspoken)])
                    if isinstance(value, str)
                    else value
                )
                chosen[name] = replace(chosen[name], literal=text, results=spoken + unspoken)
            else:
                chosen[name] = replace(chosen[name], literal=value, results=[])

    def _without_the_model(self, name: str, guess: Guess, pointing: Pointing) -> Guess:
        """With no time left, optional text goes. A required value is still written, unless a fair guess exists."""
        if name not in self._tool.required:
            return Guess(Kind.OMIT, 1)
        others = (g for g in pointing.guesses.get(name, []) if g.kind not in (Kind.OMIT, Kind.WRITE))
        fair = (g for g in others if g.probability >= _HOPELESS and not self._failed & set(g.results))
        return next(fair, guess)

    def _view(self, detail: int, values: int) -> View | None:
        consultation = self._consultation
        own = consultation.view([(self._tool.name, 1.0)], detail)
        cost = _TOKENS_PER_NAME * (1 + values), _TOKENS_PER_VALUE * values
        if self._seen and detail < 2 and consultation.affordable(self._seen, *cost) == self._seen:
            return self._seen
        return consultation.affordable(own, *cost)

    def _begin(self, view: View | None) -> Completion:
        completion = self._consultation.begin(view or View([(self._tool.name, 1.0)], 0))
        completion.tokens_left = self._max_tokens
        completion.force(self._tool.name)
        return completion


def _known(chosen: dict[str, Guess]) -> dict[str, object]:
    return {
        name: guess.value(guess.results)
        for name, guess in chosen.items()
        if guess.kind not in (Kind.WRITE, Kind.OMIT)
    }
