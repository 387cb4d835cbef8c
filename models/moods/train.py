"""Rebuilds weights.npz from the text files beside it: `python models/moods/train.py`.

The data is model-written and model-labelled. In each file `[name]` opens a section, and ` | ` or a new line
separates its entries. In an entry `{name}` stands for any entry of that section, and `(a/b/)` for one choice.
"""

import random
import re
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from dtdr.retrieval.moods import Mood, features

HERE = Path(__file__).parent
MESSAGES = {"order": 4200, "question": 1900, "refusal": 900, "remark": 900, "condition": 1000}
TOOLS_PER_KIND = 1300
MAX_GRAMS = 11_000
# A larger vector is penalised less, so meaning counts for more beside single words.
VECTOR_SCALE = 3.0

Sections = dict[str, list[str]]
Example = tuple[tuple[np.ndarray, set[str]], int]


def read(*names: str) -> Sections:
    sections: Sections = {}
    for name in names:
        for line in (HERE / name).read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                entries = sections.setdefault(line.strip("[]"), [])
            elif line and not line.startswith("#"):
                entries += line.split(" | ")
    return sections


def expand(entry: str, sections: Sections, rng: random.Random) -> str:
    entry = re.sub(r"\(([^()]*/[^()]*)\)", lambda found: rng.choice(found[1].split("/")), entry)
    entry = re.sub(r"\{(\w+)\}", lambda found: expand(rng.choice(sections[found[1]]), sections, rng), entry)
    return " ".join(entry.split())


def draw(section: str, count: int, sections: Sections) -> list[str]:
    """Each entry has its own generator, so editing one leaves most other examples as they were."""
    entries = sections[section]
    return [
        expand(entry, sections, random.Random(f"{entry}{turn}"))
        for entry in entries
        for turn in range(max(1, round(count / len(entries))))
    ]


def as_typed(text: str) -> str:
    """Letter case is lost on both kinds of feature, so only punctuation varies."""
    rng = random.Random(text)
    if rng.random() < 0.4:
        return re.sub(r"[.,;!?](?= |$)", "", text)
    return text if text[-1] in ".?!" else text + rng.choice([".", ".", ".", "!", "", ""])


def messages() -> list[Example]:
    sections, lines = read("parts.txt", "frames.txt"), read("lines.txt")
    examples = []
    for label, mood in enumerate(get_args(Mood)):
        texts = {as_typed(text) for text in draw(mood, MESSAGES[mood], sections) + lines[mood]}
        examples += [(features(text), label) for text in sorted(texts | set(lines[mood]))]
    return examples


def tools() -> list[Example]:
    sections = read("tools.txt")
    examples = []
    for label, kind in enumerate(["changes", "reads"]):
        for turn, entry in enumerate(draw(kind, TOOLS_PER_KIND, sections) + sections[f"whole_{kind}"] * 2):
            rng = random.Random(f"{kind}{turn}")
            subject = rng.choice(sections[rng.choice(["thing", "thing", f"thing_{kind}"])])
            verb = rng.choice(sections[f"verb_{kind}"])
            name, _, description = entry.replace("THING", subject).replace("VERB", verb).partition(":")
            examples.append((features(description, name), label))
    return examples


def fit(model: str, examples: list[Example], strength: float) -> dict[str, np.ndarray]:
    counts = Counter(gram for (_, grams), _ in examples for gram in grams)
    common = sorted(counts, key=lambda gram: (-counts[gram], gram))[:MAX_GRAMS]
    rows = {gram: row for row, gram in enumerate(sorted(gram for gram in common if counts[gram] > 1))}
    present = sparse.lil_matrix((len(examples), len(rows)))
    for place, ((_, grams), _) in enumerate(examples):
        present[place, [rows[gram] for gram in grams if gram in rows]] = 1
    vectors = sparse.csr_matrix(np.array([vector for (vector, _), _ in examples]) * VECTOR_SCALE)
    fitted = LogisticRegression(C=strength, max_iter=300, random_state=0)
    fitted.fit(sparse.hstack([present, vectors], format="csr"), [label for _, label in examples])
    weights = np.vstack([fitted.coef_.T, fitted.intercept_])
    weights[len(rows) : -1] *= VECTOR_SCALE
    if weights.shape[1] == 1:
        weights = np.hstack([np.zeros_like(weights), weights])
    print(f"{model}: {len(examples)} examples, {len(rows)} word features")
    return {
        f"{model}_grams": np.frombuffer("\n".join(rows).encode(), np.uint8),
        f"{model}_weights": weights.astype(np.float16),
    }


def main() -> None:
    arrays = fit("mood", messages(), strength=0.5) | fit("tool", tools(), strength=0.5)
    np.savez_compressed(HERE / "weights.npz", version=1, **arrays)


if __name__ == "__main__":
    main()
