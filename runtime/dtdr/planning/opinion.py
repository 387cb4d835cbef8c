"""The verifier's opinion of one request: which tools and which calls it asks for, in log-odds."""

from dataclasses import dataclass, replace
from typing import Any

from dtdr.planning.conversation import Conversation
from dtdr.planning.intent import Intent
from dtdr.planning.items import Item
from dtdr.retrieval import statements
from dtdr.retrieval.verifier import Verifier
from dtdr.text.clauses import phrase_spans
from dtdr.tools.tool import Call, Tool

# It was trained on nothing longer, and a statement must fit beside the request.
_MAX_WORDS, _MAX_CHARS = 55, 400
_MAX_PHRASES = 6
_LEAST_ENGLISH = 0.9
# In log-odds: a tool seems likelier when nothing is said of its parameters.
_WITHOUT_VALUES = 2.0


@dataclass(frozen=True)
class Opinion:
    """`earlier` is the request before this one."""

    verifier: Verifier
    request: str
    earlier: str = ""

    def of_tool(self, tool: Tool) -> float:
        return self.verifier.log_odds(self.text, statements.of_tool(tool))

    def of_purpose(self, tool: Tool) -> float:
        """Whatever it takes. "Run the pump" asks for the tool, though it doesn't say for how long."""
        return max(self.of_tool(tool), self.of_call(tool, {}) - _WITHOUT_VALUES)

    def of_call(self, tool: Tool, shown: dict[str, Any]) -> float:
        return self.verifier.log_odds(self.text, statements.of_call(tool, shown))

    def about(self, part: str) -> "Opinion":
        return replace(self, request=part)

    def phrases(self) -> list["Opinion"]:
        """Of each phrase, if there are several, as a follow-up to those before it."""
        spans = phrase_spans(self.request)[:_MAX_PHRASES]
        return [
            replace(self, request=self.request[begin:end], earlier=self.request[:begin] or self.earlier)
            for begin, end in (spans if len(spans) > 1 else ())
        ]

    @property
    def words(self) -> str:
        """As the user spelt them."""
        return f"{self.earlier}\n{self.request}"

    @property
    def text(self) -> str:
        return statements.of_request(self.request, self.earlier)


@dataclass(frozen=True)
class Findings:
    """What the verifier reads in the items of one look-up's result. None where an item doesn't say."""

    verifier: Verifier
    look_up: Call

    def holds(self, condition: str, item: Item) -> bool | None:
        return self.verifier.finding(self._text(item), condition)

    def is_among(self, phrase: str, item: Item) -> bool | None:
        return self.verifier.finding(self._text(item), statements.of_member(phrase))

    def of_meant(self, request: str, item: Item) -> float:
        return self.verifier.log_odds(self._text(item), statements.of_meant(request))

    def _text(self, item: Item) -> str:
        return statements.of_item(self.look_up.name, str(item))


def opinion_of(verifier: Verifier, conversation: Conversation, intent: Intent) -> Opinion | None:
    """None for a request that is long, or in another language."""
    request = conversation.current.request
    is_short = len(request) <= _MAX_CHARS and len(request.split()) <= _MAX_WORDS
    if not is_short or intent.english < _LEAST_ENGLISH:
        return None
    return Opinion(verifier, request, "".join(turn.request for turn in conversation.turns[-2:-1]))
