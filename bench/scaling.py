"""Time and peak memory with a tenth of the tools or demonstrations, and with them all.

    python bench/scaling.py --tools SET --demos SET

A SET holds tools.json and train.jsonl. Tools are embedded afresh. Exports run for one epoch, which is the
harsher test: by default, a larger set gets fewer epochs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from dtdr.paths import home


def cost(scratch: Path, *arguments: str | Path) -> dict[str, int]:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "models").symlink_to(home() / "models")
    command, environment = [sys.executable, "-m", "dtdr", *arguments], os.environ | {"DTDR_HOME": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"dtdr {arguments[0]} failed.")
    return {"cpu_s": round(usage.ru_utime + usage.ru_stime), "peak_mb": usage.ru_maxrss // 1024}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--demos", type=Path, required=True)
    options = parser.parse_args()
    tools = json.loads((options.tools / "tools.json").read_text())
    demos = (options.demos / "train.jsonl").read_text().strip().split("\n")
    with tempfile.TemporaryDirectory() as name:
        scratch, part = Path(name), Path(name) / "part"
        for count in (len(tools) // 10, len(tools)):
            part.write_text(json.dumps(tools[:count]))
            print(count, "tools", cost(scratch, "retrieve", "--tools", part, "Book a room"), flush=True)
        for count in (len(demos) // 10, len(demos)):
            part.write_text("\n".join(demos[:count]))
            export = ["--tools", options.demos / "tools.json", "--demos", part, "--out", scratch / "bundle"]
            print(count, "demonstrations", cost(scratch, "export", *export, "--epochs", "1"), flush=True)


if __name__ == "__main__":
    main()
