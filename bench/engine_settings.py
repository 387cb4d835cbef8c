"""Time llama.cpp's settings, one change at a time, as a Markdown table. Run it on an idle machine.

python bench/engine_settings.py
python bench/engine_settings.py --prompt-tokens 2048 --rows 2
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtdr.llm.engine import MAX_ROWS, Engine, EngineOptions
from dtdr.llm.models import model_path
from dtdr.progress import track
from shapes import shape_model

SIZES = (1, 4, 16)
TEXT = Path(__file__).parents[1] / "examples" / "shop" / "demos.jsonl"
COMPARED_TOKENS = 512


def timed_ms(engine: Engine, tokens: list[int]) -> float:
    began = time.perf_counter()
    engine.evaluate(tokens)
    return (time.perf_counter() - began) * 1000


def times_ms(path: Path, options: EngineOptions, prompt_tokens: int) -> list[float]:
    """Loading, reading a prompt, and then the best of three batches of each size after that prompt."""
    began = time.perf_counter()
    engine = Engine(path, options)
    engine.evaluate([1])  # Pages the weights in.
    times = [(time.perf_counter() - began) * 1000]
    prompt = list(range(1000, 1000 + prompt_tokens))
    times.append(timed_ms(engine, prompt))
    return times + [
        min(timed_ms(engine, prompt + [2000 + turn] * size) for turn in range(3)) for size in SIZES
    ]


def best_tokens(path: Path, options: EngineOptions) -> np.ndarray:
    """The model's choice of next token at each place in a text of requests and calls."""
    engine = Engine(path, options)
    tokens = engine.tokenize(TEXT.read_text())
    ends = range(MAX_ROWS, COMPARED_TOKENS + 1, MAX_ROWS)
    return np.concatenate([engine.evaluate(tokens[:end], MAX_ROWS).argmax(axis=1) for end in ends])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt-tokens", type=int, default=256)
    parser.add_argument("--rows", type=int, help="stop after this many")
    parser.add_argument("--rounds", type=int, default=3, help="settings take turns, and keep their best time")
    parser.add_argument("--agreement", action="store_true", help="measure what quantizing changes, not time")
    arguments = parser.parse_args()
    base = EngineOptions(context_tokens=max(2048, arguments.prompt_tokens + SIZES[-1]))
    packed = replace(base, repack=True)
    flash = {"flash_attention": True}
    q8_cache = {"cache_type": "q8_0", **flash}
    smol8, smol4 = model_path("smollm2-360m"), model_path("smollm2-360m:q4_0")
    if arguments.agreement:
        usual = best_tokens(smol8, base)
        for label, *run in [
            ("Q8_0 cache", smol8, replace(base, **q8_cache)),
            ("Q4_0 weights", smol4, packed),
        ]:
            print(
                f"{label}: the same next token at {(best_tokens(*run) == usual).mean():.1%} of {len(usual)}"
            )
        return
    qwen8, qwen4 = shape_model("qwen3-0.6b", "q8_0"), shape_model("qwen3-0.6b", "q4_0")
    runs = [
        ("**smollm2-360m, Q8_0**", smol8, base),
        ("flash attention", smol8, replace(base, **flash)),
        ("flash attention, Q8_0 cache", smol8, replace(base, **q8_cache)),
        ("one thread", smol8, replace(base, threads=1)),
        ("twice the threads", smol8, replace(base, threads=2 * base.threads)),
        ("batches of 16", smol8, replace(base, batch_tokens=16)),
        ("batches of 512", smol8, replace(base, batch_tokens=512)),
        ("Q4_0, repacked", smol4, packed),
        ("Q4_0, mapped", smol4, base),
        ("**Qwen3-0.6B shape, Q4_0, repacked**", qwen4, packed),
        ("flash attention", qwen4, replace(packed, **flash)),
        ("flash attention, Q8_0 cache", qwen4, replace(packed, **q8_cache)),
        ("Q8_0", qwen8, base),
    ]
    runs = runs[: arguments.rows]
    rounds = [
        [times_ms(path, options, arguments.prompt_tokens) for _, path, options in runs]
        for _ in track(range(arguments.rounds), "Timing")
    ]
    print(f"Milliseconds, from {base}\n")
    batches = " | ".join(f"+{size}" for size in SIZES)
    print(f"| setting | load | {arguments.prompt_tokens}-token prompt | {batches} |")
    print("|---" * (3 + len(SIZES)) + "|")
    for (label, *_), times in zip(runs, np.min(rounds, axis=0), strict=True):
        print(f"| {label} | {' | '.join(f'{ms:.0f}' for ms in times)} |")


if __name__ == "__main__":
    main()
