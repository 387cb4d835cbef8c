"""Cuts a request into what it asks for, rules out, takes back, makes conditional or applies to a set."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Literal, get_args

import numpy as np

from dtdr.retrieval.graph import softmax
from dtdr.retrieval.reader import Word, read

Role = Literal[
    "order",  # anything asked for or said plainly
    "refused",  # "don't touch the back door", "not the red one"
    "withdrawn",  # what a later correction takes back
    "retraction",  # "no wait", "sorry, I mean"
    "if",  # a condition's own words, which must hold
    "unless",  # a condition's own words, which must not hold
    "otherwise",  # what to do when the condition decides against the order
    "each",  # a set to work through: "every light that is on"
    "except",  # what to leave out of the set
    "marker",  # "if", "unless", "if so", "but", "except", "otherwise"
]
ROLES: tuple[Role, ...] = get_args(Role)

# In log chance. A change of role must earn this much, so that one odd word doesn't split a phrase.
_CHANGE_COST = 1.5
_MIN_CHANCE = 0.5
# The last state is for plain words between withdrawn ones and their retraction.
_STATES: tuple[Role, ...] = (*ROLES, "order")
# A role means nothing without one of these in the same request.
_NEEDS: dict[Role, set[Role]] = {
    "withdrawn": {"retraction"},
    "retraction": {"withdrawn"},
    "if": {"marker"},
    "unless": {"marker"},
    "except": {"marker"},
    "otherwise": {"if", "unless"},
    "marker": {"refused", "if", "unless", "except"},
}


@dataclass(frozen=True)
class Part:
    """`text` is `request[start:end]`, with the spaces and punctuation that follow its last word."""

    role: Role
    start: int
    end: int
    text: str
    chance: float


def parts_of(request: str) -> list[Part]:
    """The parts in order. Their texts join to the request. In doubt, words are part of the order."""
    reading = read("reader", request)
    places = [place for place, word in enumerate(reading.words) if not word.is_mark]
    if not places:
        return [Part("order", 0, len(request), request, 1.0)]
    words, chances = [reading.words[place] for place in places], softmax(reading.of_words("roles")[places])
    runs = _runs(_without_doubtful(_likeliest_roles(chances), chances))
    starts = [0, *(_boundary(request, words[run.start - 1], words[run.start]) for _, run in runs[1:])]
    return [
        Part(role, start, end, request[start:end], _chance(role, chances[run]))
        for (role, run), start, end in zip(runs, starts, [*starts[1:], len(request)], strict=True)
    ]


def _likeliest_roles(chances: np.ndarray) -> list[Role]:
    """Viterbi. A request starts and ends in states that may follow and precede a plain word."""
    costs = _step_costs()
    scores = np.log(chances + 1e-12)[:, [ROLES.index(role) for role in _STATES]]
    scores[0, np.isinf(costs[0])] = -np.inf
    for place in range(1, len(scores)):
        scores[place] += (scores[place - 1][:, None] - costs).max(axis=0)
    path = [int(np.where(np.isinf(costs[:, 0]), -np.inf, scores[-1]).argmax())]
    for before in scores[-2::-1]:
        path.append(int((before - costs[:, path[-1]]).argmax()))
    return [_STATES[state] for state in reversed(path)]


@cache
def _step_costs() -> np.ndarray:
    """From each state to each. Withdrawn words lead to a retraction, and nothing else does."""
    costs = _CHANGE_COST * (1 - np.eye(len(_STATES)))
    for role in ("if", "unless", "otherwise", "except", "refused"):
        costs[ROLES.index("marker"), ROLES.index(role)] = 0
    withdrawn, retraction, between = ROLES.index("withdrawn"), ROLES.index("retraction"), len(ROLES)
    costs[:, [retraction, between]] = costs[[withdrawn, between]] = np.inf
    costs[withdrawn, [withdrawn, between, retraction]] = costs[between, [between, retraction]] = 0
    costs[retraction, retraction] = 0
    return costs


def _without_doubtful(roles: list[Role], chances: np.ndarray) -> list[Role]:
    for role, run in _runs(roles):
        # It may be unclear which words a retraction takes back, but some are.
        if role != "withdrawn" and chances[run, 0].mean() > 1 - _MIN_CHANCE:
            roles[run] = ["order"] * len(roles[run])
    while stranded := {role for role in roles if role in _NEEDS and _NEEDS[role].isdisjoint(roles)}:
        roles = ["order" if role in stranded else role for role in roles]
    return roles


def _runs(roles: list[Role]) -> list[tuple[Role, slice]]:
    runs, start = [], 0
    for role, same in groupby(roles):
        end = start + len(list(same))
        runs.append((role, slice(start, end)))
        start = end
    return runs


def _chance(role: Role, chances: np.ndarray) -> float:
    return float(chances[:, ROLES.index(role)].mean())


def _boundary(request: str, before: Word, after: Word) -> int:
    """At the last space between two words, so that "-20" and "$5" keep their signs."""
    spaces = [place for place in range(before.end, after.start) if request[place].isspace()]
    return spaces[-1] + 1 if spaces else after.start
