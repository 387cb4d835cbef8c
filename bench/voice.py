"""Requests spoken by two synthetic voices, against the same requests typed.

    python bench/voice.py --busy bench/requests/spoken-held-out.txt --cache build/voice

Requests are scored as in bench/assistant.py. The cache keeps the sound and what was heard, so a second run
only asks the assistant again. Delete its `heard` folder to listen again.

The time to the action is from the end of speech until the request has been served. It includes the pause that
ends an utterance at a microphone, which is a constant. Peak memory is of one `dtdr run` in a process of its own.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path
from statistics import median, quantiles

from assistant_cases import NOW, changes, is_right, lines_of, records, reset
from dtdr.assistant.names import people_and_titles
from dtdr.assistant.samples import write_samples
from dtdr.assistant.session import Assistant
from dtdr.cli.speech import expected_requests
from dtdr.errors import DtdrError
from dtdr.files import write_atomically
from dtdr.llm.registry import models_folder, speech_models
from dtdr.paths import assistant_bundle
from dtdr.planning.trace import Speech
from dtdr.voice.activity import PAUSE_S
from dtdr.voice.listener import Listener, NotUnderstood
from dtdr.voice.sounds import Names
from dtdr.voice.speaker import Speaker

PHASES = ("encode_ms", "decode_ms", "check_ms", "match_ms")
speaker = cache(Speaker)


@cache
def listener(recogniser: str) -> Listener:
    return Listener(recogniser, expected_requests(assistant_bundle()))


def read_cases(path: Path, limit: int | None) -> list[tuple[str, str]]:
    """Those of one message, evenly spread over the file, so that each section has its share."""
    lines = [line for _, line in lines_of(path) if " >> " not in line]
    count = min(limit or len(lines), len(lines))
    chosen = (lines[number * len(lines) // count].partition("=>") for number in range(count))
    return [(request.strip(), expected) for request, _, expected in chosen]


def recording(request: str, voice: str, cache_folder: Path) -> Path:
    path = cache_folder / "sound" / f"{voice}-{hashlib.sha256(request.encode()).hexdigest()[:16]}.wav"
    if not path.exists():
        speaker(voice).say(request, aloud=False, file=path)
    return path


def heard_in(sound: Path, names: Names, recogniser: str) -> dict:
    path = sound.parents[1] / "heard" / f"{recogniser}-{sound.stem}.json"
    if not path.exists():
        ready, began = listener(recogniser), time.process_time()
        try:
            speech = ready.hear_recording(sound, names)
        except NotUnderstood:
            speech = Speech()
        write_atomically(
            path, json.dumps({**asdict(speech), "cpu_ms": 1000 * (time.process_time() - began)}).encode()
        )
    return json.loads(path.read_bytes())


def serve(assistant: Assistant, request: str, expected: str, is_busy: bool) -> dict:
    """A request that couldn't be heard is wrong, even where nothing should change."""
    data = reset(assistant, is_busy)
    before, began, began_cpu = records(data), time.perf_counter(), time.process_time()
    try:
        reply = assistant.run(request).reply
    except DtdrError:
        reply = None
    times = {
        "serve_ms": 1000 * (time.perf_counter() - began),
        "serve_cpu_ms": 1000 * (time.process_time() - began_cpu),
    }
    changed = changes(before, records(data))
    right = reply is not None and is_right(expected, changed, reply)
    return {"right": right, "wrong_write": bool(changed) and not right, "changed": changed, **times}


def summary(rows: list[dict]) -> dict:
    counts = {key: sum(row[key] for row in rows) for key in ("right", "wrong_write")}
    keys = [key for key in (*PHASES, "serve_ms", "to_action_ms", "cpu_ms", "serve_cpu_ms") if key in rows[0]]
    return {
        "of": len(rows),
        **counts,
        "median": {key: round(median(row[key] for row in rows)) for key in keys},
        "slowest_tenth": {key: round(quantiles([row[key] for row in rows], n=10)[-1]) for key in keys},
    }


def peak_memory(arguments: list[str], model: str) -> dict:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "models").symlink_to(models_folder())
        write_samples(Path(home, "data"), NOW.date())
        command = [sys.executable, "-m", "dtdr", "run", "--json", "--yes", "--model", model, *arguments]
        done = subprocess.run(command, env=os.environ | {"DTDR_HOME": home}, capture_output=True, check=True)
    outcome = json.loads(done.stdout)
    return {key: outcome[key] for key in ("planned_mb", "peak_rss_mb")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("requests", type=Path)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--cache", type=Path, default=Path("build/voice"))
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--recogniser", default="moonshine-base")
    parser.add_argument("--busy", action="store_true", help="add the files of busy_home.py")
    parser.add_argument("--quiet", action="store_true", help="don't print the lost ones")
    parser.add_argument("--no-memory", action="store_true")
    options = parser.parse_args()
    cases, voices = read_cases(options.requests, options.limit), list(speech_models("speaker"))
    rows: dict[str, list[dict]] = {way: [] for way in ("typed", *voices)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with closing(
            Assistant(lambda _: True, folder=folder, model=options.model, clock=lambda: NOW)
        ) as assistant:
            reset(assistant, options.busy)
            names = Names(*people_and_titles(assistant.folders, NOW))
            for request, expected in cases:
                rows["typed"].append(typed := serve(assistant, request, expected, options.busy))
                for voice in voices:
                    row = heard_in(recording(request, voice, options.cache), names, options.recogniser)
                    row |= serve(assistant, row["heard"], expected, options.busy)
                    row["to_action_ms"] = 1000 * PAUSE_S + sum(row[key] for key in (*PHASES, "serve_ms"))
                    rows[voice].append(row)
                    if typed["right"] and not (row["right"] or options.quiet):
                        print(f"LOST {request}\n  {voice}: {row['heard']}\n  {row['changed']}", flush=True)
    report: dict = {way: summary(each) for way, each in rows.items()}
    report["spoken_over_typed"] = round(
        sum(report[voice]["right"] for voice in voices) / len(voices) / max(report["typed"]["right"], 1), 3
    )
    if not options.no_memory:
        request = cases[0][0]
        spoken = [
            "--recogniser",
            options.recogniser,
            "--audio",
            str(recording(request, voices[0], options.cache)),
        ]
        aloud = [*spoken, "--speak-to", str(options.cache / "reply.wav")]
        ways = {"typed": [request], "spoken": spoken, "spoken and answered aloud": aloud}
        report["memory"] = {way: peak_memory(arguments, options.model) for way, arguments in ways.items()}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
