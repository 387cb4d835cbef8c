"""Time llama.cpp's settings, one change at a time, as a Markdown table. Run it on an idle machine.

python bench/engine_settings.py
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from dtdr.llm.engine import Engine, EngineOptions
from dtdr.llm.models import model_path
from shapes import shape_model

SIZES = (1, 2, 4, 8, 16, 64)


def timed_ms(engine: Engine, tokens: list[int]) -> float:
    began = time.perf_counter()
    engine.evaluate(tokens)
    return (time.perf_counter() - began) * 1000


def row(label: str, path: Path, options: EngineOptions, prompt_tokens: int) -> str:
    """Loading, reading a prompt, and then the best of three batches of each size after that prompt."""
    began = time.perf_counter()
    engine = Engine(path, options)
    times = [(time.perf_counter() - began) * 1000]
    prompt = list(range(1000, 1000 + prompt_tokens))
    times.append(timed_ms(engine, prompt))
    for size in SIZES:
        times.append(min(timed_ms(engine, prompt + [2000 + turn] * size) for turn in range(3)))
    engine.close()
    return f"| {label} | {' | '.join(f'{ms:.0f}' for ms in times)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt-tokens", type=int, default=384)
    prompt_tokens = parser.parse_args().prompt_tokens
    base = EngineOptions(context_tokens=max(2048, prompt_tokens + SIZES[-1]))
    packed = replace(base, repack=True)
    smol8, smol4 = model_path("smollm2-360m"), model_path("smollm2-360m:q4_0")
    qwen8, qwen4 = shape_model("qwen3-0.6b", "q8_0"), shape_model("qwen3-0.6b", "q4_0")
    flipped = {"flash_attention": not base.flash_attention}
    flash = f"flash attention {'off' if base.flash_attention else 'on'}"
    q8_cache = {"cache_type": "q8_0", "flash_attention": True}
    runs = [
        ("smollm2-360m Q8_0", smol8, base),
        ("with one thread", smol8, replace(base, threads=1)),
        ("with twice the threads", smol8, replace(base, threads=2 * base.threads)),
        ("with batches of 16", smol8, replace(base, batch_tokens=16)),
        ("with batches of 512", smol8, replace(base, batch_tokens=512)),
        (f"with {flash}", smol8, replace(base, **flipped)),
        ("with a Q8_0 cache", smol8, replace(base, **q8_cache)),
        ("smollm2-360m Q4_0, repacked", smol4, packed),
        ("mapped, not repacked", smol4, base),
        ("Qwen3-0.6B shape Q8_0", qwen8, base),
        ("Qwen3-0.6B shape Q4_0, repacked", qwen4, packed),
        ("mapped, not repacked", qwen4, base),
        (f"with {flash}", qwen4, replace(packed, **flipped)),
        ("with a Q8_0 cache", qwen4, replace(packed, **q8_cache)),
    ]
    print(f"Milliseconds, from {base}\n")
    print(f"| setting | load | {prompt_tokens}-token prompt | {' | '.join(f'+{size}' for size in SIZES)} |")
    print("|---" * (3 + len(SIZES)) + "|")
    for label, path, options in runs:
        print(row(label, path, options, prompt_tokens), flush=True)


if __name__ == "__main__":
    main()
