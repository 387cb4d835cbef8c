"""A taught call's arguments: from the pointer head where it is sure, and from the model where it isn't."""

import math
from dataclasses import replace
from typing import Any

from dtdr.llm.formats.base import to_json
from dtdr.planning.candidates import moments
from dtdr.planning.consultation import Consultation
from dtdr.planning.prompt import View
from dtdr.planning.written import Filled, Writer
from dtdr.retrieval.features import Kind
from dtdr.retrieval.pointer import Guess, Pointing
from dtdr.text.date_layouts import Moment
from dtdr.tools.references import mentioned, resolve, strings_in
from dtdr.tools.schema import parameter_schema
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
_POINTER_WEIGHT = 10.0
_TOKENS_PER_VALUE = 10
_TOKENS_PER_NAME = 6


class Pointer:
    def __init__(
        self, consultation: Consultation, tool: Tool, view: View | None, max_tokens: int | None
    ) -> None:
        """`view` is what the model saw to choose the tool. Showing it the same again costs nothing."""
        self._consultation, self._tool, self._max_tokens = consultation, tool, max_tokens
        self._view = view or View([tool.name])
        self._is_first_to_ask = view is None
        self._turn = consultation.conversation.current
        self._failed = self._turn.failed

    def fill(self, pointing: Pointing) -> Filled:
        """Raises CutOff if no valid value could be written."""
        if self._is_first_to_ask:
            self._view = replace(self._view, left_out=self._unrelated(pointing))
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

    def _unrelated(self, pointing: Pointing) -> frozenset[int]:
        """The earlier calls that the model needn't read: of other tools, and no source for text that it writes."""
        written = (g for guesses in pointing.guesses.values() for g in guesses[:1] if g.kind == Kind.WRITE)
        sources = {number for guess in written for number in guess.results}
        others = (n for n, call in enumerate(self._turn.calls, 1) if call.name != self._tool.name)
        return frozenset(others) - sources - self._failed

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
        if len(close) < 2 or (view := self._affordable(1)) is None:
            return best
        completion = self._consultation.begin_call(view, self._tool.name)
        completion.force(to_json(self._known(chosen) | {name: 0}).removesuffix("0}"))
        options = [to_json(self._known({name: guess})[name]) + "," for guess in close]
        priors = [_POINTER_WEIGHT * math.log(guess.probability) for guess in close]
        return close[completion.choose(options, priors)]

    def _write(self, chosen: dict[str, Guess], pointing: Pointing) -> None:
        """Fill in the guesses that say "the model must write this". Dates are worked out by code."""
        for name, guess in chosen.items():
            if guess.kind == Kind.WRITE and (date := self._date(name, chosen)):
                chosen[name] = Guess(Kind.CONSTANT, guess.probability, date)
        wanted = [name for name, guess in chosen.items() if guess.kind == Kind.WRITE]
        view = self._affordable(len(wanted)) if wanted else None
        if view is None:
            for name in wanted:
                chosen[name] = self._without_the_model(name, chosen[name], pointing)
            wanted = [name for name in wanted if chosen[name].kind == Kind.WRITE]
        if not wanted:
            return
        writer = Writer(self._consultation, self._tool, view or self._view, self._max_tokens)
        for name, value in writer.members(self._known(chosen), wanted).items():
            spoken = [number for number in mentioned(value) if number in self._turn.pending]
            # The model copies from a result that it can see. One that is yet to come goes after its text.
            unspoken = [n for n in chosen[name].results if n in self._turn.pending and n not in spoken]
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

    def _date(self, name: str, chosen: dict[str, Guess]) -> str | None:
        """The end of a time that the call has the start of, or else the nearest that no call has taken."""
        found = moments(self._tool, name, parameter_schema(self._tool, name), self._consultation.conversation)
        own = set(strings_in(self._known(chosen)))
        used = own.union(*(strings_in(call.arguments) for call in self._turn.calls))
        fresh = [moment for moment in found if moment.value not in used]
        if begun := next((moment for moment in found if moment.value in own), None):
            if begun.has_end or begun.end != begun.value:
                return begun.end if begun.has_end or name in self._tool.required else None
            return next((moment.value for moment in fresh if moment.begin > begun.begin), None)
        fresh = fresh or (found if name in self._tool.required else [])
        return (
            min(fresh, key=lambda moment: _distance(moment, self._turn.request, own)).value if fresh else None
        )

    def _affordable(self, values: int) -> View | None:
        view = self._consultation.affordable(
            self._view, _TOKENS_PER_NAME * (2 + values), _TOKENS_PER_VALUE * values
        )
        return view if view is None or self._tool.name in view.tools else None

    def _known(self, chosen: dict[str, Guess]) -> dict[str, Any]:
        """As the model would have written them."""
        pointed = {name: guess for name, guess in chosen.items() if guess.kind not in (Kind.WRITE, Kind.OMIT)}
        ready = [
            number
            for guess in pointed.values()
            for number in guess.results
            if number not in self._turn.pending
        ]
        call = Call("", {name: guess.value(ready) for name, guess in pointed.items()}, ready)
        results = [result.value for result in self._turn.results]
        return self._consultation.prompter.shortened(resolve(call, results))


def _distance(moment: Moment, request: str, values: set[str]) -> int:
    """From the call's other values: in a request for several things, each has its time nearby."""
    spans = [(at, at + len(value)) for value in values if len(value) > 2 and (at := request.find(value)) >= 0]
    moment_end = moment.begin + len(moment.words)
    return min((max(moment.begin - end, 2 * (begin - moment_end), 0) for begin, end in spans), default=0)
