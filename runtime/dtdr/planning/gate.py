"""Without demonstrations: whether any tool fits, and which."""

from dtdr.planning.conversation import Conversation
from dtdr.retrieval.retriever import Ranking, Retriever


def gated(
    conversation: Conversation, retriever: Retriever, request: str, offered: Ranking, ruled_out: set[str]
) -> Ranking:
    return offered
