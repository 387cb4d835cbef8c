"""The memory plan against the operating system's count, as a Markdown table. Fails if a plan is off.

python bench/memory.py
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from dtdr.files import MB

ROOT = Path(__file__).parents[1]
MAX_EXCESS = 0.20
ASSISTANT = ["--dry-run", "Make a note called Bar that says it works"]
NO_BUNDLE = [
    "--tools",
    ROOT / "examples" / "shop" / "tools.py",
    "--yes",
    "Tell customer C-101 that the mugs are late",
]


def run(*arguments: str | Path) -> tuple[int, str, float]:
    """The exit status, output and peak MB of `dtdr run`. This process stays small: a child inherits its peak."""
    command = [sys.executable, "-m", "dtdr", "run", "--json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return status, output.strip(), usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)


def holds(label: str, limit_mb: int | None, *arguments: str | Path) -> bool:
    status, output, peak_mb = run(*arguments, *(["--memory-mb", str(limit_mb)] if limit_mb else []))
    if status:
        print(f"| {label} | {limit_mb} | failed: {output} |")
        return False
    outcome = json.loads(output.splitlines()[-1])
    planned_mb = outcome["planned_mb"]
    excess = planned_mb / peak_mb - 1
    cells = [label, limit_mb or "none", outcome["model"], planned_mb, f"{peak_mb:.0f}", f"{excess:.1%}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return 0 <= excess <= MAX_EXCESS and planned_mb <= (limit_mb or planned_mb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="granite-4.0-350m")
    model = ["--model", parser.parse_args().model]
    shapes = [sys.executable, ROOT / "bench" / "shapes.py", "qwen3-0.6b", "q4_0"]
    qwen = ["--model", subprocess.check_output(shapes, text=True).strip(), "--max-steps", "1"]
    print("| run | `--memory-mb` | model | planned MB | peak MB | plan above peak |\n" + "|---" * 6 + "|")
    held = [
        holds("assistant", None, *model, *ASSISTANT),
        holds("assistant", 700, *model, *ASSISTANT),
        holds("assistant, `--select model`", 700, *model, "--select", "model", *ASSISTANT),
        holds("no bundle", None, *model, *NO_BUNDLE),
        holds("no bundle", 700, *model, *NO_BUNDLE),
        holds("assistant", 500, *model, *ASSISTANT),
        holds("assistant, `--select model`", 700, *qwen, "--select", "model", *ASSISTANT),
        holds("no bundle", 700, *qwen, *NO_BUNDLE),
    ]
    began = time.perf_counter()
    status, output, _ = run("--memory-mb", "100", *model, *ASSISTANT)
    print(f"\n`--memory-mb 100`, after {time.perf_counter() - began:.1f} s: {output}")
    if not (all(held) and status and "too little" in output):
        sys.exit("The memory plan is off.")


if __name__ == "__main__":
    main()
