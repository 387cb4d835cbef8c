"""Ranking with no demonstrations: match each clause of the request, and retire those already served."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from dtdr.retrieval.graph import Encoder, cosines, sigmoid, softmax, unit
from dtdr.retrieval.id_shapes import IdShapes
from dtdr.retrieval.suppliers import Suppliers
from dtdr.retrieval.terms import TermIndex
from dtdr.retrieval.vectors import cached_vectors
from dtdr.text.clauses import Clause, split_clauses, stated_orders
from dtdr.text.quotations import without_quotations
from dtdr.text.words import spaced, terms
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.tool import Tool

METHODS = ("descriptions", "bm25", "similarity")
CLEAR_FIT = 0.6

_MAX_DESCRIPTION_CHARS = 2000
_TERM_WEIGHT = 0.3
_EXAMPLE_WEIGHT = 1.0
_CONTEXT_WEIGHT = 0.25
_SHARPNESS = 17.0
_MATCH_FLOOR = 0.27
_FLOOR_PER_DECADE = 0.09
_STATEMENT_WEIGHT = 0.3
_ORDER_DECAY = 0.75
_SUPPLIER_WEIGHT = 1.3
_REPEAT_MARGIN = 0.1
_SERVED_GAP = 0.05
_TWIN_LEAD = 0.1
_PARALLEL_COSINE = 0.45

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_VALUE = re.compile(r"(?<=\s)[A-Z]\w+|\d+|\"[^\"]+\"")
_LISTED_NAMES = re.compile(r"(?<=\s)[A-Z]\w+(?:(?:, | and |, and )[A-Z]\w+)+")


def described(tool: Tool) -> str:
    """The text that stands for a tool."""
    parameters = ", ".join(map(spaced, tool.properties))
    return f"{spaced(tool.name)}: {tool.description[:_MAX_DESCRIPTION_CHARS]} ({parameters})"


def _document(tool: Tool, examples: Sequence[Demonstration]) -> list[str]:
    notes = [
        f"{name} {schema.get('description', '')} {schema.get('enum', '')}"
        for name, schema in tool.properties.items()
    ]
    purpose = tool.description[:_MAX_DESCRIPTION_CHARS]
    opening = purpose.partition(". ")[0]
    details = terms(f"{purpose} {' '.join(notes)[:_MAX_DESCRIPTION_CHARS]}")
    for example in examples:
        values = set(terms(" ".join(str([*call.arguments.values()]) for call in example.calls)))
        details += [term for term in terms(example.query) if term not in values]
    return 2 * terms(tool.name) + terms(opening) + list(dict.fromkeys(details))


@dataclass(frozen=True)
class Match:
    """One request against the catalogue. Arrays are clauses by tools, or by clause."""

    clauses: list[str]
    scores: np.ndarray
    # Which tool a clause means, if it means any; and the chance that it does.
    meant: np.ndarray
    asks: np.ndarray
    # Clauses by clauses: worded alike, about different things.
    parallel: np.ndarray
    # For each tool, its closeness to the whole request or to any clause.
    fits: np.ndarray


@dataclass(frozen=True)
class Relevance:
    """For each tool: how well it `fits`, and its `gaps` to the best tool in the clause where it comes nearest.

    `scores` are clauses by tools, for the request alone.
    """

    rows: dict[str, int]
    fits: np.ndarray
    gaps: np.ndarray
    scores: np.ndarray
    legibility: float

    def fit(self, name: str) -> float:
        return float(self.fits[self.rows[name]])

    def gap(self, name: str) -> float:
        return float(self.gaps[self.rows[name]])

    def nearest(self, count: int) -> list[str]:
        names = list(self.rows)
        return [names[row] for row in np.lexsort((-self.fits, self.gaps))[:count]]

    def unserved(self, called: Sequence[str]) -> set[str]:
        """The best tools of the clauses in which none of the `called` comes near."""
        served = self.scores[:, [self.rows[name] for name in called if name in self.rows]].max(1, initial=-1)
        best = self.scores.argmax(axis=1)[self.scores.max(axis=1) - served > _SERVED_GAP].tolist()
        return {name for name, row in self.rows.items() if row in best}


class Descriptions:
    def __init__(
        self, tools: Sequence[Tool], encoder: Encoder, examples: Sequence[Demonstration] = ()
    ) -> None:
        self.encoder = encoder
        self._tools, self._examples = tools, examples
        self._rows = {tool.name: row for row, tool in enumerate(tools)}
        self._embed, self._stated = lru_cache(8)(encoder.embed), lru_cache(256)(self._stated_vectors)
        self.match = lru_cache(maxsize=8)(self._match)

    @cached_property
    def vectors(self) -> np.ndarray:
        return cached_vectors(self.encoder, [described(tool) for tool in self._tools])

    @cached_property
    def purposes(self) -> np.ndarray:
        """The vectors, drawn toward the first sentence where notes on usage follow it, and toward examples."""
        openings = {
            row: f"{spaced(tool.name)}: {parts[0]}"
            for row, tool in enumerate(self._tools)
            if len(parts := _SENTENCE_END.split(tool.description[:_MAX_DESCRIPTION_CHARS].strip())) > 1
        }
        vectors = self.vectors
        if openings:
            vectors = vectors.copy()
            vectors[list(openings)] += cached_vectors(self.encoder, list(openings.values()))
            vectors = unit(vectors)
        if rows := [row for row, examples in enumerate(self._own_examples) for _ in examples]:
            texts = [Clause(example.query, False).gist for own in self._own_examples for example in own]
            shares = _EXAMPLE_WEIGHT / np.bincount(rows)[rows, None]
            vectors = vectors.copy()
            np.add.at(vectors, rows, shares * cached_vectors(self.encoder, texts))
            vectors = unit(vectors)
        return vectors

    @cached_property
    def index(self) -> TermIndex:
        return TermIndex(list(map(_document, self._tools, self._own_examples)))

    @cached_property
    def _own_examples(self) -> list[list[Demonstration]]:
        """For each tool, those that ask for it alone."""
        found: list[list[Demonstration]] = [[] for _ in self._tools]
        for example in self._examples:
            if (
                len(names := {call.name for call in example.asked_for}) == 1
                and (row := self._rows.get(names.pop())) is not None
            ):
                found[row].append(example)
        return found

    @cached_property
    def id_shapes(self) -> IdShapes:
        return IdShapes(self._tools, self._examples)

    @cached_property
    def suppliers(self) -> Suppliers:
        return Suppliers(self._tools, self._examples)

    def probabilities(self, method: str, request: str, called: Sequence[str]) -> np.ndarray:
        """For each tool, then END. The two baselines read no history, so they never choose END."""
        if method == "bm25":
            return np.append(softmax(2 * self.index.scores(terms(request))), 0)
        if method == "similarity":
            return np.append(softmax(_SHARPNESS * cosines(self.encoder.embed(request), self.vectors)), 0)
        match = self.match(request)
        made = [self._rows[name] for name in called if name in self._rows]
        waiting = match.asks * self._unserved(match, made)
        # Earlier clauses go first, counting only those that still wait.
        urgency = waiting * _ORDER_DECAY ** (np.cumsum(waiting) - waiting)
        wanted = match.meant * (urgency / match.meant.max(axis=1) ** 0.7)[:, None]
        wants = wanted.max(axis=0) + 1e-9 * match.scores.max(axis=0).clip(1e-3)
        for clause in np.flatnonzero(waiting > 0.3).tolist():
            listed = _LISTED_NAMES.search(match.clauses[clause])
            lookups = len(_VALUE.findall(f" {listed[0]}")) if listed else 1
            for supplier in self._suppliers_for(match, clause):
                if made.count(supplier) < lookups:
                    wants[supplier] = max(wants[supplier], _SUPPLIER_WEIGHT * wanted[clause].max())
        finished = 1 - waiting.max()
        # Against the best tool, not their sum: near twins would otherwise lose every request to END.
        wants = np.append(wants / wants.max() * (1 - finished), finished)
        return wants / wants.sum()

    def relevance(self, texts: Sequence[str]) -> Relevance:
        """To the best of several readings of a request, whatever was called so far."""
        matches = [self.match(text) for text in texts]
        scores = np.vstack([match.scores for match in matches])
        gaps = (scores.max(axis=1, keepdims=True) - scores).min(axis=0)
        fits = np.max([match.fits for match in matches], axis=0)
        legibility = min(self.encoder.legibility(without_quotations(text)) for text in texts)
        return Relevance(self._rows, fits, gaps, matches[0].scores, legibility)

    def closeness_to_stated(self, request: str, name: str) -> float:
        """To the nearest of the orders that the tool's description states."""
        return float(cosines(self._embed(request), self._stated(name)).max())

    def _stated_vectors(self, name: str) -> np.ndarray:
        tool = self._tools[self._rows[name]]
        return cached_vectors(self.encoder, stated_orders(tool.description) or [spaced(tool.name)])

    def clause_for(self, request: str, name: str) -> str:
        """The one that the tool comes nearest, and any other in which it is the best."""
        match, row = self.match(request), self._rows[name]
        is_its = match.scores.max(axis=1) - match.scores[:, row] <= _SERVED_GAP
        is_its[match.scores[:, row].argmax()] = True
        return ", ".join(compress(match.clauses, is_its))

    def _match(self, request: str) -> Match:
        clauses = split_clauses(request)
        vectors = np.array([self.encoder.embed(clause.gist) for clause in clauses])
        lengths = np.array([len(clause.text) for clause in clauses], np.float32)
        closeness = cosines(np.vstack([vectors, unit(lengths @ vectors)]), self.purposes)
        shared = np.array([self.index.scores(terms(text)) for text in [*(c.text for c in clauses), request]])
        both = closeness + _TERM_WEIGHT * np.log1p(shared / 2)
        scores = (1 - _CONTEXT_WEIGHT) * both[:-1] + _CONTEXT_WEIGHT * both[-1]
        for clause, own in zip(clauses, scores, strict=True):
            if (twin := self._plainer_twin(int(own.argmax()), clause.text)) is not None:
                own[twin] = own.max() + _TWIN_LEAD
        # Among more tools, chance alone finds a closer one.
        floor = _MATCH_FLOOR + _FLOOR_PER_DECADE * np.log10(len(self._tools))
        asks = sigmoid(_SHARPNESS * (both[:-1].max(axis=1) - floor))
        statements = np.array([clause.is_statement for clause in clauses])
        if asks[~statements].max(initial=0) > 0.5:
            asks[statements] *= _STATEMENT_WEIGHT
        texts = [clause.text for clause in clauses]
        values = [frozenset(_VALUE.findall(text)) for text in texts]
        differ = np.array([[bool(one - other and other - one) for other in values] for one in values])
        parallel = differ & (vectors @ vectors.T > _PARALLEL_COSINE) & ~statements
        return Match(texts, scores, softmax(_SHARPNESS * scores), asks, parallel, both.max(axis=0))

    def _plainer_twin(self, row: int, clause: str) -> int | None:
        """`list_issues` for `list_issue_types`, where the clause has the words of one name and nothing of types."""
        name = frozenset(terms(self._tools[row].name))
        said = name & set(terms(clause))
        return self._rows_by_name_terms.get(said) if 1 < len(said) < len(name) else None

    @cached_property
    def _rows_by_name_terms(self) -> dict[frozenset[str], int]:
        return {frozenset(terms(tool.name)): row for row, tool in enumerate(self._tools)}

    def _suppliers_for(self, match: Match, clause: int) -> list[int]:
        return self.suppliers.wanted(int(match.scores[clause].argmax()), match.clauses[clause])

    def _unserved(self, match: Match, made: Sequence[int]) -> np.ndarray:
        """How far each clause is still unserved after these calls."""
        unserved = np.ones(len(match.clauses))
        winners = match.scores.argmax(axis=1)
        for row in made:
            fit = match.meant[:, row] / match.meant.max(axis=1)
            scores = match.scores[:, row]
            clause = int((unserved * match.asks * fit).argmax())
            if any(row in self._suppliers_for(match, c) for c in range(len(fit))) and row not in winners:
                continue
            # A second clause that matches as well as the first is a second job: "..., and the weather in Rome".
            again = (winners == row) & (scores > scores[clause] - _REPEAT_MARGIN) & match.parallel[clause]
            served = np.where(again, 0.1, fit)
            served[clause] = fit[clause] ** 0.15
            unserved *= 1 - 0.98 * served
        return unserved
