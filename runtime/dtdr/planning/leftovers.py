"""The ids of a request that no call has taken yet, and what they say about the next tool."""

from collections.abc import Sequence

from dtdr.planning.conversation import Turn
from dtdr.planning.past_calls import taken_by, writes_among
from dtdr.retrieval.id_shapes import Fit, codes_in
from dtdr.retrieval.retriever import Retriever
from dtdr.text.words import holds

_MAX_IDS = 8
# In nats, against a tool that suits the ids one or two degrees worse than another does.
_AGAINST = (0.0, -1.5, -3.5)


def waiting_ids(turn: Turn, retriever: Retriever) -> list[str]:
    """An id that was only looked up has yet to be acted on."""
    taken = taken_by(writes_among(turn.calls, retriever.tools))
    return [code for code in codes_in(turn.request)[:_MAX_IDS] if not holds(taken, code)]


def id_priors(names: Sequence[str], turn: Turn, retriever: Retriever) -> dict[str, float]:
    shapes, ids = retriever.descriptions.id_shapes, waiting_ids(turn, retriever)
    fits = {
        name: max((shapes.of_tool(retriever.tools[name], code) for code in ids), default=Fit.NONE)
        for name in names
    }
    return {name: _AGAINST[max(fits.values()) - fit] for name, fit in fits.items()}
