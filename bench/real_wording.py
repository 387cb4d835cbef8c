"""The assistant on people's own requests, from HWU64 and SLURP, on the files of busy_home.py.

    python bench/real_wording.py corpus/hwu.jsonl.gz answers.jsonl

It writes each reply and change, for a reader to judge, and counts the changes among requests that no tool serves.
No request was trained on, nor is nearly equal to one that may have been. There are two pools: the fifth that
models/assistant/public.py spares, and with `--slurp` the rest of SLURP, which it never reads. Each is dealt into
samples that share no request, nor one nearly equal. Tune on those that were read already, and report on the next.

In our fields both are used up. `--uncued` takes those 200 from the HWU64 requests to which public.py gives no tool,
which are harder than a fair draw. They make one sample, so `--sample` then picks only the unserved requests.
"""

import argparse
import gzip
import json
import random
import re
import runpy
import tempfile
from contextlib import closing
from pathlib import Path

from assistant_cases import NOW, run_line
from dtdr.assistant.session import Assistant
from dtdr.tools.references import call_text

OUR_FIELDS = ("alarm", "calendar", "email", "lists", "datetime")
OTHER_FIELDS = (
    "play",
    "iot",
    "transport",
    "music",
    "social",
    "weather",
    "takeaway",
    "audio",
    "news",
    "cooking",
)
NEARLY_EQUAL = 0.8

_PUBLIC = runpy.run_path(str(Path(__file__).parents[1] / "models/assistant/public.py"))
is_spared = _PUBLIC["is_spared"]


def sample(rows: list[dict], fields: tuple[str, ...], count: int, number: int, is_slurp: bool) -> list[str]:
    own = [row for row in rows if row["group"] in fields]
    trained = [row["query"] for row in own if row["id"].startswith("hwu") and not is_spared(row["query"])]
    left = unlike(sorted({row["query"] for row in own if is_spared(row["query"]) != is_slurp}), trained)
    for seed in range(number + 1):
        chosen = random.Random(seed).sample(left, min(count, len(left)))
        left = unlike(left, chosen)
    return chosen


def uncued_sample(rows: list[dict], count: int) -> list[str]:
    def is_uncued(row: dict) -> bool:
        if not row["id"].startswith("hwu") or is_spared(row["query"]):
            return False
        cues = _PUBLIC["_CUES"][row["id"].split("-")[2]]
        return not next((tools for cue, tools in cues if re.search(cue, row["query"], re.IGNORECASE)), "")

    own = [row for row in rows if row["group"] in OUR_FIELDS]
    seen = [row["query"] for row in own if not is_uncued(row)]
    left = unlike(sorted({row["query"] for row in own if is_uncued(row)}), seen)
    return random.Random(0).sample(left, min(count, len(left)))


def unlike(requests: list[str], others: list[str]) -> list[str]:
    def words(request: str) -> set[str]:
        return set(re.findall(r"\w+", request.lower()))

    taken = list(map(words, others))
    return [
        request
        for request in requests
        if (said := words(request))
        and all(len(said & other) < NEARLY_EQUAL * len(said | other) for other in taken)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--sample", type=int, default=1, help="which sample, from 0")
    parser.add_argument("--slurp", action="store_true", help="draw from the second pool")
    parser.add_argument("--uncued", action="store_true", help="draw our fields from the third pool")
    options = parser.parse_args()
    with gzip.open(options.corpus) as file:
        rows = list(map(json.loads, file))
    settings = {"bundle": options.bundle, "model": options.model, "clock": lambda: NOW}
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Assistant(lambda _: True, folder=Path(scratch), **settings)) as assistant,
        options.answers.open("w", buffering=1) as answers,
    ):
        for part, fields, count in (("ours", OUR_FIELDS, 200), ("unserved", OTHER_FIELDS, 100)):
            changed = unaided = 0
            if options.uncued and part == "ours":
                requests = uncued_sample(rows, count)
            else:
                requests = sample(rows, fields, count, options.sample, options.slurp)
            for request in requests:
                result = run_line(assistant, request, is_busy=True)
                (outcome,) = result.outcomes
                changed += bool(result.changed)
                unaided += not any(step.prompt_tokens for step in outcome.steps)
                seen = {
                    "calls": list(map(call_text, outcome.calls)),
                    "reply": outcome.reply,
                    "changed": result.changed,
                }
                print(json.dumps({"part": part, "request": request, **seen}), file=answers)
            counts = {"requests": len(requests), "changed_files": changed, "without_the_model": unaided}
            print(json.dumps({"part": part, **counts}))


if __name__ == "__main__":
    main()
