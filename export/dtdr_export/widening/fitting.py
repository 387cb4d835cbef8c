"""From examples to a reader: their patterns, their variants, and a classifier fitted on those."""

import json
import random
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.sparse import hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from dtdr.retrieval.moods import may_write
from dtdr.retrieval.orders.classifier import grams_of
from dtdr.retrieval.orders.doubts import find_doubt
from dtdr.retrieval.orders.patterns import Lessons, Pattern
from dtdr.retrieval.orders.reader import OrderReader
from dtdr.retrieval.orders.readings import read
from dtdr.retrieval.orders.request import Request
from dtdr.retrieval.orders.words import phrase
from dtdr.text.quotations import without_quotations
from dtdr.text.words import spaced
from dtdr.tools.demonstrations import Demonstration
from dtdr.tools.tool import Tool
from dtdr_export.widening import wording
from dtdr_export.widening.fields import find_fields
from dtdr_export.widening.templates import Template, find_templates
from dtdr_export.widening.variants import Variant, Varier
from dtdr_export.widening.vocabulary import build_pattern, purpose, with_hallmarks

Embed = Callable[[str], np.ndarray]

# Relative dates need some day to count from. A fixed one makes export repeatable.
NOW = datetime(2026, 1, 5, 8)
_ORDERS_PER_TOOL, _NO_CALLS_PER_TOOL, _JOINED_PER_TOOL = 45, 24, 3
_ARTICLE = re.compile(r'(?<=")(?:an?|the) ')
_VECTOR_SCALE = 4.0
_INVERSE_RIDGE = 1.0


@dataclass(frozen=True)
class Learned:
    patterns: list[Pattern]
    templates: list[Template]


def learn(tools: Sequence[Tool], demos: Sequence[Demonstration]) -> Learned:
    tools = [replace(tool, writes=_writes(tool, demos)) for tool in tools]
    calls = [(demo.query, call) for demo in demos for call in demo.calls]
    fields = {tool.name: find_fields(tool, tools, calls) for tool in tools}
    for of_tool in fields.values():
        times = [field for field in of_tool if field.kind in ("moment", "hour")]
        for first, second in zip(times, times[1:], strict=False):
            second.takes_end = first.layout == second.layout
    templates = [template for demo in demos for template in find_templates(demo, fields, NOW)]
    taught = {call.name for _, call in calls}
    patterns = [build_pattern(t, fields[t.name], templates, tools) for t in tools if t.name in taught]
    patterns = [with_hallmarks(pattern, patterns, templates) for pattern in patterns]
    return Learned([_checked(pattern, templates) for pattern in patterns], templates)


def _writes(tool: Tool, demos: Sequence[Demonstration]) -> bool:
    """Unless it is marked as only reading, or both its description and an example's first word show that."""
    openings = [phrase(d.query).partition(" ")[0] for d in demos if d.calls and d.calls[-1].name == tool.name]
    return may_write(tool) or (
        tool.writes and set(openings).isdisjoint([*wording.lexicon().asking, "search"])
    )


def _checked(pattern: Pattern, templates: Sequence[Template]) -> Pattern:
    """A pattern that has no example, or is certain of a wrong reading of one, leaves its tool to the model."""
    own = [template for template in templates if template.call.name == pattern.tool]
    readings = [(read(pattern, template.request), template) for template in own]
    misreads = any(
        not find_doubt(pattern, t.request, r, 1.0) and not _agrees(r.arguments, t) for r, t in readings
    )
    return replace(pattern, trust="none" if misreads or not own else "full" if len(own) > 1 else "strict")


def _agrees(arguments: dict[str, object], template: Template) -> bool:
    has_moment = any(slot.field.kind == "moment" for slot in template.slots)
    given = {name: value for name, value in template.call.arguments.items() if value is not None}
    # Examples differ in whether text keeps its article.
    found, shown = (_ARTICLE.sub("", json.dumps(values, sort_keys=True)) for values in (arguments, given))
    return arguments == given or found == shown or (has_moment and arguments.keys() == given.keys())


def widen(learned: Learned, seed: int) -> Iterator[tuple[Demonstration, Variant]]:
    """Each variant, with the example that it was made from."""
    patterns = {pattern.tool: pattern for pattern in learned.patterns}
    counts = Counter(template.call.name for template in learned.templates)
    # Each example has random numbers of its own, so that most of its variants are the same in every fold.
    variers = [
        Varier(t, patterns[t.call.name], random.Random(f"{seed} {t.request.text}")) for t in learned.templates
    ]
    for template, varier in zip(learned.templates, variers, strict=True):
        share = max(counts[template.call.name], 3)
        for _ in range(max(_ORDERS_PER_TOOL // share, 4)):
            yield template.source, varier.order()
        for _ in range(
            max(_NO_CALLS_PER_TOOL // share, 2) // (1 if patterns[template.call.name].writes else 2)
        ):
            variant = varier.no_call()
            if not _suits_another(variant.text, template.call.name, learned.patterns):
                yield template.source, variant
    rng = random.Random(seed)
    for _ in range(_JOINED_PER_TOOL * len(counts) if len(variers) > 1 else 0):
        first, second = rng.sample(range(len(variers)), 2)
        yield learned.templates[first].source, variers[first].joined(variers[second])


def _suits_another(text: str, tool: str, patterns: Sequence[Pattern]) -> bool:
    """ "Is the door locked?" is no order to lock it, but another tool may answer it."""
    request = Request(text, wording.lexicon(), NOW)
    keys = {word.key for word in request.words}
    near = (p for p in patterns if p.tool != tool and not keys.isdisjoint([*p.words, *p.actions]))
    return any(not find_doubt(pattern, request, read(pattern, request), 1.0) for pattern in near)


def fit(
    tools: Sequence[Tool], demos: Sequence[Demonstration], embed: Embed, seed: int
) -> tuple[OrderReader, np.ndarray]:
    """The reader, which is not yet calibrated, and its classifier's weights."""
    learned = learn(tools, demos)
    names = [pattern.tool for pattern in learned.patterns]
    labelled: list[tuple[str, str | None]]
    labelled = [(variant.text, variant.tool) for _, variant in widen(learned, seed) if variant.tool]
    labelled += [(template.request.text, template.call.name) for template in learned.templates]
    labelled += [(demo.query, None) for demo in demos if not demo.calls]
    for tool in tools:
        labelled += [(text, tool.name) for text in (spaced(tool.name), purpose(tool)) if text]
    small_talk = Path(__file__).parents[1] / "small_talk.txt"
    labelled += [(text, None) for text in small_talk.read_text(encoding="utf-8").splitlines()]
    labels = [names.index(name) if name in names else len(names) for _, name in labelled]
    grams, weights = _fit_classifier([text for text, _ in labelled], labels, embed)
    verbs = {action.split()[0] for p in learned.patterns if p.writes for action in p.actions}
    lexicon = replace(wording.lexicon(), verbs=sorted({*wording.lexicon().verbs, *verbs}))
    return OrderReader(Lessons(lexicon, learned.patterns, grams), weights, embed), weights


def _fit_classifier(texts: list[str], labels: list[int], embed: Embed) -> tuple[list[str], np.ndarray]:
    found = [grams_of(text) for text in texts]
    counts = Counter(gram for grams in found for gram in grams)
    vectorizer = DictVectorizer(dtype=np.float32)
    by_words = vectorizer.fit_transform([{g: 1 for g in sorted(grams) if counts[g] > 1} for grams in found])
    vectors = _VECTOR_SCALE * np.array([embed(without_quotations(text)) for text in texts])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = LogisticRegression(C=_INVERSE_RIDGE, max_iter=60)
        model.fit(hstack([by_words, vectors], format="csr"), labels)
    weights = np.vstack([model.coef_.T, model.intercept_])
    weights[by_words.shape[1] : -1] *= _VECTOR_SCALE
    if weights.shape[1] == 1:  # With two classes, scikit-learn keeps only the second's weights.
        weights = np.hstack([np.zeros_like(weights), weights])
    return list(vectorizer.feature_names_), weights.astype(np.float16)
