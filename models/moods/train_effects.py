"""Trains the linear model that tells whether a tool changes something, only reads, or records a fact."""

import random
import runpy
from collections import Counter
from collections.abc import Iterator
from typing import get_args

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from wording import HERE, draw, expand, read

from dtdr.retrieval.moods import Effect, tool_features

DRAWS = {"changes": 2600, "reads": 2600, "records": 700}
MAX_GRAMS = 6000
# A larger vector is penalised less, so meaning counts for more beside single words.
VECTOR_SCALE = 3.0
STRENGTH = 0.5


def tool_texts() -> list[tuple[str, str, int]]:
    sections = read("tools.txt")
    examples = []
    for label, effect in enumerate(get_args(Effect)):
        for turn, entry in enumerate(draw(effect, DRAWS[effect], sections) + sections[f"whole_{effect}"] * 3):
            rng = random.Random(f"{effect}{turn}")
            subject = expand(f"{{subject_{effect}}}", sections, rng)
            verb = rng.choice(sections[f"verb_{effect}"])
            name, _, description = entry.replace("THING", subject).replace("VERB", verb).partition(":")
            examples.append((name, description, label))
    return [*examples, *catalogued_tools(tuple(sections["verb_records"]))]


def catalogued_tools(recording_verbs: tuple[str, ...]) -> Iterator[tuple[str, str, int]]:
    """The verifier's. They aren't marked for recording, so those that may record are left out."""
    corpus = runpy.run_path(str(HERE.parent / "verifier" / "corpus.py"))
    for tool in (tool for catalogue in corpus["catalogues"]() for tool in catalogue.tools.values()):
        if not (tool.writes and tool.description.lower().startswith(recording_verbs)):
            yield tool.name, tool.description, get_args(Effect).index("changes" if tool.writes else "reads")


def effect_weights() -> dict[str, np.ndarray]:
    names, descriptions, labels = zip(*tool_texts(), strict=True)
    vectors, grams = zip(*map(tool_features, names, descriptions), strict=True)
    counts = Counter(gram for own in grams for gram in own)
    common = sorted(counts, key=lambda gram: (-counts[gram], gram))[:MAX_GRAMS]
    rows = {gram: row for row, gram in enumerate(sorted(gram for gram in common if counts[gram] > 1))}
    present = sparse.lil_matrix((len(labels), len(rows)))
    for place, own in enumerate(grams):
        present[place, [rows[gram] for gram in own if gram in rows]] = 1
    features = sparse.hstack([present, sparse.csr_matrix(np.array(vectors) * VECTOR_SCALE)], format="csr")
    fitted = LogisticRegression(C=STRENGTH, max_iter=300, random_state=0).fit(features, labels)
    print(f"effects: {len(labels)} tools, {len(rows)} word features")
    return {
        "grams": np.frombuffer("\n".join(rows).encode(), np.uint8),
        "by_gram": fitted.coef_.T[: len(rows)].astype(np.float16),
        "by_dimension": (fitted.coef_.T[len(rows) :] * VECTOR_SCALE).astype(np.float16),
        "bias": fitted.intercept_.astype(np.float16),
    }
