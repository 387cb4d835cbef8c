"""The verifier's opinion of one request as it stands: which tools it still needs, and what its results say."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from dtdr.planning.conversation import Conversation
from dtdr.planning.intent import Intent
from dtdr.planning.items import Item
from dtdr.planning.past_calls import writes_among
from dtdr.planning.sources import RECALLED_TURNS
from dtdr.retrieval import statements
from dtdr.retrieval.moods import may_write
from dtdr.retrieval.places import places_of
from dtdr.retrieval.readings import Need, Reading
from dtdr.retrieval.statements import Passage
from dtdr.retrieval.verifier import Verifier
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves

# It was trained on nothing longer, and a form must fit beside the request.
_MAX_WORDS, _MAX_CHARS = 55, 400
_MAX_SEEN_CHARS = 20_000
_LEAST_ENGLISH = 0.9
# In log-odds. A tool that is this unlikely at the start isn't read again after each call.
_HOPELESS = -3.5


@dataclass(frozen=True)
class Opinion:
    """`request` is in the user's own words, with all that they rule out. `done` are the calls made for it.

    When it is `for_a_look_up`, a tool is also wanted if it only helps a later call, or settles a condition.
    """

    verifier: Verifier
    conversation: Conversation
    tools: dict[str, Tool]
    request: str
    done: tuple[Call, ...] = ()
    for_a_look_up: bool = False
    _readings: dict[tuple[str, str], Reading] = field(default_factory=dict)

    def of_tool(self, tool: Tool) -> float:
        """The log-odds that a call to it is still wanted."""
        needs = (Need.CALL, Need.LOOK_UP) if self.for_a_look_up else (Need.CALL,)
        if self.done and (at_first := self._at_first.of_tool(tool)) < _HOPELESS:
            return at_first
        log_odds = self.reading(tool).log_odds(*needs)
        if log_odds < 0 and not self.done and any(place.is_structured for place in places_of(tool)):
            # It can't see that the request gives the members, so the tool's purpose has to do.
            purpose = self.verifier.read(
                passage := self.passage(tool), statements.form_of(tool, [], passage.said)
            )
            return max(log_odds, purpose.log_odds(*needs))
        return log_odds

    def reading(self, tool: Tool) -> Reading:
        passage = self.passage(tool)
        if (key := (tool.name, passage.text)) not in self._readings:
            self._readings[key] = self.verifier.read(
                passage, statements.form_of(tool, places_of(tool), passage.said)
            )
        return self._readings[key]

    def passage(self, tool: Tool) -> Passage:
        """A write is read without the reads before it, so that one reading serves before and after a look-up."""
        return self._after_writes if may_write(tool) else self._after_calls

    def after(self, *done: Call) -> "Opinion":
        """As it would be, had these been all the calls."""
        return replace(self, done=done)

    def looking_up(self) -> "Opinion":
        return replace(self, for_a_look_up=True)

    @cached_property
    def _at_first(self) -> "Opinion":
        return self.after()

    @cached_property
    def _after_writes(self) -> Passage:
        return replace(self._after_calls, done=writes_among(self.done, self.tools))

    @cached_property
    def _after_calls(self) -> Passage:
        *earlier, turn = self.conversation.turns[-RECALLED_TURNS:]
        results = [result.value for one in [turn, *reversed(earlier)] for result in one.results]
        older = [[one.request, [call.arguments for call in one.calls]] for one in earlier[:-1]]
        seen = "\n".join(leaves([results, older, self.conversation.background]))[:_MAX_SEEN_CHARS]
        if not earlier:
            return Passage(self.request, done=self.done, seen=seen)
        return Passage(self.request, earlier[-1].request, earlier[-1].calls, self.done, seen)


@dataclass(frozen=True)
class Findings:
    """What the verifier reads in the items of one look-up's result."""

    verifier: Verifier
    look_up: Call

    def of_condition(self, condition: str, items: list[Item]) -> tuple[float, float]:
        """The chances that it is true, and that it is false. The items may also not say."""
        return self.verifier.finding(self._text(items), condition)

    def of_meant(self, request: str, item: Item) -> float:
        """The chance that the request is about this item, alone or with others."""
        return self.verifier.finding(self._text([item]), statements.of_meant(request))[0]

    def _text(self, items: list[Item]) -> str:
        return statements.of_items(self.look_up.name, "; ".join(map(str, items)))


def opinion_of(
    verifier: Verifier, conversation: Conversation, tools: dict[str, Tool], intent: Intent
) -> Opinion | None:
    """None for a request that is long, or in another language."""
    turn = conversation.current
    is_short = len(turn.request) <= _MAX_CHARS and len(turn.request.split()) <= _MAX_WORDS
    if not is_short or intent.english < _LEAST_ENGLISH:
        return None
    return Opinion(verifier, conversation, tools, turn.request, tuple(turn.calls))
