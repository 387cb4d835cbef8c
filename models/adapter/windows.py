"""What packing and training agree on. Training needs no part of dtdr, so that it can run on another machine."""

WINDOW_TOKENS = 4096
# Cards, dialogues and the texts around the cards.
MAX_PIECES = 127
# What is learnt at a token, as bits: the next token of a call, the next of a reply, or that no call follows.
CALL, REPLY, NO_CALL = 1, 2, 4
