"""A step's mask: the tools that the model sees and may call."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from dtdr.planning.aiming import Aimer
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.intent import Intent
from dtdr.planning.leftovers import id_priors
from dtdr.planning.opinion import Opinion
from dtdr.planning.remainder import Remainder
from dtdr.planning.settings import Settings
from dtdr.retrieval.descriptions import CLEAR_FIT, Relevance
from dtdr.retrieval.moods import Mood, may_write, reading_chance
from dtdr.retrieval.retriever import Ranking, Retriever, rankable
from dtdr.text.clauses import may_join_orders, phrases
from dtdr.text.conditions import comparison_in, refers_back
from dtdr.text.numbers import amounts_in
from dtdr.text.words import identifiers, names_a_handle, terms
from dtdr.tools.tool import END, Tool

# Descriptions rank imperfectly, so their mask is wide: it keeps what comes this near the best tool of any clause.
_WIDE_GAP = 0.25
_FEWEST_TOOLS, _WIDE_TOOLS, _TOOLS_PER_CLAUSE = 3, 4, 2
# A weak best match says little about the rest.
_WEAK_FIT = 0.35
_MAX_BLIND_TOOLS = 32
# A record's name draws the ranking to its topic, and away from "turn on".
_TOOLS_FOR_RECORDS = 16
# In log-odds.
_SURELY_WANTED, _MAY_BE_WANTED = 3.3, -1.0
# For a look-up that descriptions suggest, and the lead that rules the other look-ups out.
_SUGGESTED, _READER_LEAD = 6.0, 4.0
# How many tools the verifier may read: the nearest, and those that take an id. And how many it may add.
_MAX_VERIFIED, _MAX_TAKERS, _MAX_ADDED = 16, 6, 3
_MAX_READERS = 8
_NOVEL = 0.5
_MAY_READ = 0.3
_CONTEXT_WEIGHT = 0.3
_TAKES_AN_ID = 0.3
_LEAST_READER_FIT, _READER_GAP = 0.1, 0.15


@dataclass(frozen=True)
class Shortlist:
    """`ranking` is the mask, best first. Without `relevance`, demonstrations made it, and it may be trusted."""

    request: str
    ranking: Ranking
    relevance: Relevance | None = None

    @property
    def tools(self) -> list[str]:
        """The likeliest first. Untaught, the order holds for a whole request, so a working set seldom changes."""
        names, relevance = [name for name, _ in self.ranking if name != END], self.relevance
        return (
            sorted(names, key=lambda name: (relevance.gap(name), -relevance.fit(name)))
            if relevance
            else names
        )

    @property
    def essential(self) -> int:
        """How many of the first `tools` must be seen, however long their cards."""
        relevance = self.relevance
        best = [name for name in self.tools if relevance and not relevance.gap(name)]
        return max(_FEWEST_TOOLS, sum(relevance.fit(name) >= CLEAR_FIT for name in best) if relevance else 0)

    def nearest(self) -> list[str]:
        """Also those outside the mask, the best first."""
        return self.relevance.nearest(_MAX_BLIND_TOOLS) if self.relevance else []

    def only(self, names: list[str]) -> "Shortlist":
        return replace(self, ranking=[(name, 1.0) for name in names])

    def with_end(self) -> "Shortlist":
        return self if END in dict(self.ranking) else replace(self, ranking=[*self.ranking, (END, 0.0)])


def shortlist(
    conversation: Conversation,
    retriever: Retriever,
    settings: Settings,
    ruled_out: Collection[str] = (),
    intent: Intent | None = None,
    aimer: Aimer | None = None,
) -> Shortlist:
    turn, request = conversation.current, rankable(conversation.current.request)
    follows_up = _may_follow_up(conversation, retriever, request)
    relevance = None
    if retriever.tools and (follows_up or not retriever.is_taught):
        readings = [request, *(rankable(f"{t.request} {request}") for t in conversation.turns[-2:-1])]
        readings += [rankable(Remainder(aimer).text)] if aimer else []
        relevance = retriever.descriptions.relevance(readings)
        ruled_out = {*ruled_out, *_for_other_records(aimer, retriever)} if aimer else ruled_out
    mood: Mood = intent.mood if intent else "order"

    def is_allowed(name: str) -> bool:
        return name not in ruled_out and (name == END or _suits(retriever.tools[name], mood))

    chances = _chances(turn, retriever, request, ruled_out)
    if settings.shows_every_tool:
        ranking = retriever.ranking(chances)
    elif relevance and (follows_up or not retriever.has_own_mask):
        fewest = _TOOLS_FOR_RECORDS if aimer else _FEWEST_TOOLS
        names = [*_wide(conversation, retriever, relevance, is_allowed, fewest), END]
        ranking = sorted(((n, float(chances[relevance.rows.get(n, -1)])) for n in names), key=lambda p: -p[1])
    else:
        ranking = retriever.mask(request, chances)
    ranking = [pair for pair in ranking if is_allowed(pair[0])] or [(END, 1.0)]
    return Shortlist(request, ranking, relevance)


def with_verified(
    offered: Shortlist, retriever: Retriever, opinion: Opinion, ruled_out: Collection[str], mood: Mood
) -> Shortlist:
    """Descriptions miss the tool for "mark it won". Where the mask may lack one, the verifier reads a few more."""
    if not offered.relevance:
        return offered
    tools, at_first = retriever.tools, opinion.after()
    wanted = sum(at_first.of_tool(tools[name]) > _SURELY_WANTED for name in offered.tools)
    nearest = [name for name in offered.nearest() if name not in ruled_out]
    by_ids = id_priors(nearest, Turn(opinion.request), retriever)
    takers = [name for name in nearest if not by_ids[name]] if any(by_ids.values()) else []
    may_lack = not wanted or (may_join_orders(opinion.request) and wanted < len(phrases(opinion.request)))
    if not (may_lack or (takers and set(takers).isdisjoint(offered.tools))):
        return offered
    read = {*takers[:_MAX_TAKERS], *nearest[:_MAX_VERIFIED]} - set(offered.tools)
    log_odds = {name: at_first.of_tool(tools[name]) for name in sorted(read)}
    least = {name: _MAY_BE_WANTED if _suits(tools[name], mood) else _SURELY_WANTED for name in log_odds}
    likely = [name for name in log_odds if log_odds[name] > least[name]]
    found = sorted(likely, key=lambda name: -log_odds[name])[:_MAX_ADDED]
    return replace(offered, ranking=[*offered.ranking, *((name, 0.0) for name in found)])


def verified_readers(
    suggested: Shortlist, retriever: Retriever, opinion: Opinion, ruled_out: Collection[str]
) -> Shortlist:
    """The look-ups that the verifier finds worth making: of those `suggested`, or better ones."""
    tools, helps = retriever.tools, opinion.looking_up()
    nearest = [name for name in suggested.nearest() if name not in ruled_out and not may_write(tools[name])]
    nearest = [name for name in nearest if _has_its_ids(tools[name], "", opinion.request)]
    names = dict.fromkeys([*suggested.tools, *nearest[:_MAX_READERS]])
    log_odds = {name: helps.of_tool(tools[name]) + _SUGGESTED * (name in suggested.tools) for name in names}
    least = max(_MAY_BE_WANTED, max(log_odds.values(), default=0) - _READER_LEAD)
    found = [name for name in names if log_odds[name] >= least]
    return suggested.only(found) if found else suggested


def readers(subject: str, request: str, retriever: Retriever, ruled_out: Collection[str]) -> Shortlist:
    """The tools that only read, and may know about this part of the request."""
    descriptions = retriever.descriptions
    part, whole = descriptions.relevance([rankable(subject)]), descriptions.relevance([rankable(request)])
    fits = part.fits + (1 - _CONTEXT_WEIGHT if refers_back(subject) else _CONTEXT_WEIGHT) * (
        whole.fits - part.fits
    )
    if identifiers(request if refers_back(subject) else subject, with_numbers=False):
        fits = fits + [
            _TAKES_AN_ID * any(map(names_a_handle, tool.required)) for tool in retriever.tools.values()
        ]
    relevance = replace(part, fits=fits, gaps=fits.max() - fits)
    nearest = [name for name in relevance.nearest(_MAX_BLIND_TOOLS) if name not in ruled_out]
    names = list(islice((name for name in nearest if not may_write(retriever.tools[name])), _FEWEST_TOOLS))
    tools = [retriever.tools[name] for name in names]
    tools = [tool for tool in tools if _has_its_ids(tool, subject, request)] or tools
    if refers_back(subject) and all(part.fit(tool.name) < CLEAR_FIT for tool in tools):
        tools = [tool for tool in tools if _is_named_in(request, tool)] or tools
    names = [tool.name for tool in tools]
    least_fit = max([_LEAST_READER_FIT, *(relevance.fit(name) - _READER_GAP for name in names)])
    ranking = [(name, 1.0) for name in names if relevance.fit(name) >= least_fit]
    return Shortlist(request, ranking, relevance)


def _has_its_ids(tool: Tool, subject: str, request: str) -> bool:
    """The limit of "over 10" is no id."""
    comparison = comparison_in(subject)
    has_number = amounts_in(comparison.rest if comparison else subject)
    return bool(has_number or identifiers(request, with_numbers=True)) or not any(
        map(names_a_handle, tool.required)
    )


def _is_named_in(request: str, tool: Tool) -> bool:
    """As `list_backups` is in "take a backup if it has none"."""
    _, *things = terms(tool.name) or [""]
    return bool(things) and set(things) <= set(terms(request))


def _for_other_records(aimer: Aimer, retriever: Retriever) -> set[str]:
    """The tools that are for kinds of record which the order doesn't speak of, where it speaks of some."""
    scores = {name: aimer.score(retriever.tools[name]) for name in aimer.brief.bindings}
    best = max((score or 0 for score in scores.values()), default=0)
    return {name for name, score in scores.items() if score == 0 and best >= 1}


def _may_follow_up(conversation: Conversation, retriever: Retriever, request: str) -> bool:
    """Demonstrations are single requests. One that they don't explain may lean on the turn before it."""
    if len(conversation.turns) < 2 or not retriever.is_taught:
        return False
    was_asked = conversation.turns[-2].reply.rstrip().endswith("?") and not conversation.turns[-2].calls
    return was_asked or retriever.novelty(request) > _NOVEL or retriever.rank(request)[0][0] == END


def _chances(turn: Turn, retriever: Retriever, request: str, ruled_out: Collection[str]) -> np.ndarray:
    done = [call for number, call in enumerate(turn.calls, 1) if number not in turn.failed]
    chances = retriever.probabilities(request, done)
    if len(turn.calls) in turn.failed:
        chances[-1] = max(chances[-1], 2 * chances[:-1].max(initial=0))  # giving up is always on offer
    if ruled_out:
        chances = np.where([name in ruled_out for name in retriever.names], 0, chances + 1e-12)
    return chances / chances.sum()


def _suits(tool: Tool, mood: Mood) -> bool:
    """A question changes nothing, and a remark wants no call."""
    if mood == "remark":
        return False
    return mood != "question" or not tool.writes or reading_chance(tool.name, tool.description) >= _MAY_READ


def _wide(
    conversation: Conversation,
    retriever: Retriever,
    relevance: Relevance,
    is_allowed: Callable[[str], bool],
    fewest: int,
) -> list[str]:
    """The likely tools, the look-ups that they need, and those just used."""
    most = _WIDE_TOOLS + _TOOLS_PER_CLAUSE * len(relevance.scores)
    if relevance.legibility < 1:
        fewest = most = _MAX_BLIND_TOOLS
    else:
        fewest = max(fewest, most + _TOOLS_PER_CLAUSE) if relevance.fits.max() < _WEAK_FIT else fewest
    nearest = [retriever.names[row] for row in np.argsort(relevance.gaps, kind="stable")[:_MAX_BLIND_TOOLS]]
    names = list(islice(filter(is_allowed, nearest), max(fewest, most)))
    names[fewest:] = [name for name in names[fewest:] if relevance.gap(name) <= _WIDE_GAP]
    suppliers = retriever.descriptions.suppliers
    look_ups = [supplier for name in names[:2] for supplier in suppliers.of_tool(retriever.tools[name])]
    used = [call.name for turn in conversation.turns[-2:] for call in turn.calls]
    return [name for name in dict.fromkeys([*names, *look_ups, *used]) if name in retriever.tools]
