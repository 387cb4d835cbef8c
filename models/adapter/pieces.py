"""What packing and training agree on. Training needs no part of dtdr, so that it can run on another machine."""

from dataclasses import dataclass, field

# What is learnt at a token, as bits: the next token of a call, the next of a reply, or that no call follows.
CALL, REPLY, NO_CALL = 1, 2, 4


@dataclass
class Piece:
    """A card, the text around the cards, or a dialogue. Only a dialogue has `marks`, one for each token.

    Its first token is at the position `start`. It attends to itself, and to the pieces whose numbers it `sees`.
    """

    tokens: list[int]
    start: int
    sees: list[int]
    marks: list[int] = field(default_factory=list)
