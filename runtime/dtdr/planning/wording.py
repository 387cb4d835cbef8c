"""The words of a request that one call is for, where the request holds several orders."""

from dataclasses import dataclass
from functools import cached_property

from dtdr.planning.conversation import Conversation
from dtdr.planning.filled import Value
from dtdr.retrieval.descriptions import Descriptions
from dtdr.retrieval.retriever import rankable
from dtdr.text.clauses import phrases
from dtdr.text.words import holds, spaced
from dtdr.tools.tool import Call
from dtdr.tools.transcripts import leaves


@dataclass(frozen=True)
class Wording:
    call: Call
    conversation: Conversation
    descriptions: Descriptions

    @cached_property
    def clause(self) -> str:
        """What asks for this tool."""
        return self.descriptions.clause_for(rankable(self.conversation.current.request), self.call.name)

    @cached_property
    def phrase(self) -> str:
        """The part that has most of this call's values, as "the kitchen off" in "the hall on and the kitchen off"."""
        parts = phrases(rankable(self.conversation.current.request))
        texts = [spaced(text) for text in leaves(self.call.arguments)]
        counts = [sum(holds(spaced(part), text) for text in texts) for part in parts]
        stands_out = len(parts) > 1 and counts.count(max(counts)) == 1
        return parts[counts.index(max(counts))] if stands_out else self.clause

    @cached_property
    def taken(self) -> list[str]:
        """The values of this call, and of the request's calls before it."""
        return list(leaves([call.arguments for call in [*self.conversation.current.calls, self.call]]))

    def is_in_list(self, value: Value) -> bool:
        return isinstance(self.call.arguments.get(value.name), list)
