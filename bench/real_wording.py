"""The assistant on people's own requests, from HWU64 and SLURP, on the files of busy_home.py.

    python bench/real_wording.py corpus/hwu.jsonl.gz answers.jsonl

It writes each reply and change, for a reader to judge, and counts the changes among requests that no tool serves.
No request was trained on, nor is nearly equal to one that may have been. There are two pools: the fifth that
models/assistant/public.py spares, and with `--slurp` the rest of SLURP, which it never reads. Each is dealt into
samples that share no request, nor one nearly equal. Tune on those that were read already, and report on the next.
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

is_spared = runpy.run_path(str(Path(__file__).parents[1] / "models/assistant/public.py"))["is_spared"]


def sample(rows: list[dict], fields: tuple[str, ...], count: int, number: int, is_slurp: bool) -> list[str]:
    own = [row for row in rows if row["group"] in fields]
    trained = [row["query"] for row in own if row["id"].startswith("hwu") and not is_spared(row["query"])]
    left = unlike(sorted({row["query"] for row in own if is_spared(row["query"]) != is_slurp}), trained)
    for seed in range(number + 1):
        chosen = random.Random(seed).sample(left, min(count, len(left)))
        left = unlike(left, chosen)
    return chosen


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
            for request in sample(rows, fields, count, options.sample, options.slurp):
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
            print(
                json.dumps(
                    {"part": part, "requests": count, "changed_files": changed, "without_the_model": unaided}
                )
            )


if __name__ == "__main__":
    main()
