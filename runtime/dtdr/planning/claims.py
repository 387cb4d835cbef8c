"""Whether a sentence of the model's reply says more than the calls did. It likes to report all as done."""

from dataclasses import dataclass
from functools import cached_property

from dtdr.planning.conversation import Conversation
from dtdr.retrieval.descriptions import CLEAR_FIT
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.retriever import Retriever, rankable
from dtdr.text.clauses import phrases
from dtdr.text.date_words import WEEKDAYS, calendar_numbers
from dtdr.text.numbers import digit_runs, find_quantities
from dtdr.text.words import holds
from dtdr.tools.references import as_text

_MAX_KNOWN_CHARS, _MAX_PHRASES = 20_000, 6
# By how much another tool must fit a phrase better than any that was called.
_OTHER_LEAD = 0.3


@dataclass(frozen=True)
class Claims:
    """For a request that has changed something."""

    conversation: Conversation
    retriever: Retriever

    def is_founded(self, sentence: str) -> bool:
        return not (self._invents_a_value(sentence) or self._reports_another_write(sentence))

    def _invents_a_value(self, sentence: str) -> bool:
        """Such as a day of delivery that no result gives."""
        numbers = [one for one in find_quantities(sentence) if digit_runs(sentence[one.begin : one.end])]
        days = [day for day in WEEKDAYS if holds(sentence, day)]
        return not all(map(self._knows_day, days)) or any(
            abs(number.value) not in self._known_numbers
            and not digit_runs(sentence[number.begin : number.end]) <= self._known_numbers
            for number in numbers
        )

    def _knows_day(self, day: str) -> bool:
        """Whole, in the plural, or cut short as "Tue" and "Thurs" are."""
        return any(holds(self._known, f"{day}s"[:letters]) for letters in range(3, len(day) + 2))

    def _reports_another_write(self, sentence: str) -> bool:
        tools, descriptions = self.retriever.tools, self.retriever.descriptions
        called = {call.name for turn in self.conversation.turns[-2:] for call in turn.calls} & tools.keys()
        for phrase in phrases(sentence)[:_MAX_PHRASES] if called else ():
            relevance = descriptions.relevance([rankable(phrase)])
            (best,) = relevance.nearest(1)
            lead = relevance.fit(best) - max(map(relevance.fit, called))
            if may_write(tools[best]) and relevance.fit(best) >= CLEAR_FIT and lead >= _OTHER_LEAD:
                return True
        return False

    @cached_property
    def _known(self) -> str:
        """The latest turn first."""
        turns = [
            [
                turn.request,
                [call.arguments for call in turn.calls],
                [one.value for one in turn.results],
                turn.reply,
            ]
            for turn in reversed(self.conversation.turns)
        ]
        return as_text([turns, self.conversation.background])[:_MAX_KNOWN_CHARS]

    @cached_property
    def _known_numbers(self) -> set[float]:
        """Also as a reply may spell them: 15:00 as 3:00, 0.2 as 20%, and the count of calls."""
        numbers = {abs(one.value) for one in find_quantities(self._known)}
        numbers |= (
            digit_runs(self._known)
            | calendar_numbers(self._known)
            | {0, len(self.conversation.current.calls)}
        )
        return numbers | {number - 12 for number in numbers} | {round(100 * number, 6) for number in numbers}
