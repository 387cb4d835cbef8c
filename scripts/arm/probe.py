"""Print this machine's rankings and a short generation as JSON. run.py compares two machines' output."""

import json
import platform
import sys

from dtdr import Retriever
from dtdr.budget.loading import load_model
from dtdr.llm import native
from dtdr.llm.decoding import Decoder, Sampling, Usage
from dtdr.llm.formats import Message, format_of

REQUESTS = 24
CITY = {"type": "object", "properties": {"capital": {"type": "string"}}, "required": ["capital"]}


def rankings(bundle: str) -> dict[str, list[dict[str, float]]]:
    """Each method's probabilities at every step of the bundle's own sample requests."""
    best = Retriever.load(bundle)
    demos = best.bundle.examples[:: max(1, len(best.bundle.examples) // REQUESTS)][:REQUESTS]
    steps = [(demo.query, demo.calls[:made]) for demo in demos for made in range(len(demo.calls) + 1)]
    retrievers = {
        best.method: best,
        "linear": best.with_method("linear"),
        "clusters": best.with_method("clusters"),
        "no demonstrations": Retriever.load(tools=best.bundle.tools),
    }
    return {name: [dict(retriever.rank(*step)) for step in steps] for name, retriever in retrievers.items()}


def generation(model: str) -> str:
    engine = load_model(model, context_tokens=256).engine
    prompt = format_of(engine).prompt("", None, [Message("user", "What is the capital of France?")]).tokens
    return "".join(Decoder(engine).begin(prompt, Usage()).text(Sampling(max_tokens=16), CITY))


if __name__ == "__main__":
    bundle, model = sys.argv[1:]
    found = {
        "machine": platform.machine(),
        "built_with": sorted(native.built_features()),
        "rankings": rankings(bundle),
        "generation": generation(model),
    }
    print(json.dumps(found))
