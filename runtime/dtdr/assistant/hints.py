"""What the bundle makes of a request, beyond the one call that the planner takes from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dtdr.retrieval.features import Kind
from dtdr.retrieval.pointer import Guess
from dtdr.retrieval.retriever import Retriever
from dtdr.text.clauses import around_each_and, locate
from dtdr.tools.tool import END, Call

_BARELY, _WORTH_TRYING, _SURE = 0.04, 0.15, 0.8


@dataclass(frozen=True)
class Hints:
    retriever: Retriever
    request: str

    def ends_after(self, called: Sequence[str], unless_sure: bool = False) -> bool:
        """Whether the request asks for nothing more than calls to these tools."""
        name, chance = self.retriever.rank(self.request, called)[0]
        return name == END or (unless_sure and chance < _SURE)

    def is_sure_of(self, name: str) -> bool:
        """Whether this tool is the first call."""
        best, chance = self.retriever.rank(self.request)[0]
        return best == name and chance >= _SURE

    def chance_of(self, name: str, parameters: Sequence[str]) -> float:
        """That this tool is the first call, and that the least sure of these parameters takes the right words."""
        guesses = self._guesses(name, ())
        least = min((guesses[each][0].probability for each in parameters if each in guesses), default=1)
        return dict(self.retriever.rank(self.request)).get(name, 0) * least

    def values(self, name: str) -> dict[str, str]:
        """The words that a first call to this tool would take."""
        best = {parameter: guesses[0] for parameter, guesses in self._guesses(name, ()).items()}
        return {parameter: guess.literal for parameter, guess in best.items() if guess.kind == Kind.SPAN}

    def other_spans(self, name: str, called: Sequence[str]) -> list[tuple[str, str, float]]:
        """Parameters with the words that were less likely than the best, and their chances."""
        return [
            (parameter, guess.literal, guess.probability)
            for parameter, guesses in self._guesses(name, called).items()
            for guess in guesses[1:]
            if guess.kind == Kind.SPAN and guess.probability >= _BARELY
        ]

    def on(self, request: str) -> "Hints":
        return Hints(self.retriever, request)

    def two_calls(self, name: str, first_parameter: str) -> Iterator[list[dict[str, str]]]:
        """Their values, for each way to read it as two orders with one verb: "add A to B and C to D"."""
        for before, after in around_each_and(self.request):
            first = self.on(before).values(name)
            if place := locate(first.get(first_parameter, ""), before):
                yield [first, self.on(before[: place[0]] + after).values(name)]

    def passed_over(self, name: str, called: Sequence[str]) -> list[tuple[str, str]]:
        """Parameters that it would leave out, each with words that had a fair chance. The likeliest is first."""
        found = [
            (guess.probability, parameter, guess.literal)
            for parameter, guesses in self._guesses(name, called).items()
            for guess in guesses[1:2]
            if guesses[0].kind == Kind.OMIT and guess.kind == Kind.SPAN and guess.probability >= _WORTH_TRYING
        ]
        return [(parameter, words) for _, parameter, words in sorted(found, reverse=True)]

    def _guesses(self, name: str, called: Sequence[str]) -> dict[str, list[Guess]]:
        pointing = self.retriever.point(self.request, [Call(each) for each in called], name)
        return pointing.guesses if pointing else {}
