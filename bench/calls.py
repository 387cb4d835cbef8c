"""How often dtdr and llama-server make the right calls, and how soon, with one model file.

    python bench/calls.py CASES.jsonl... [--tools TOOLS.py] [--sample 50] [--log answers.jsonl]

The systems take turns, case by case. A case without tools of its own takes those of the Python file beside it.
Answers are added to the log as they come, and those already in it are not asked for again.
"""

import argparse
import json
import statistics
from contextlib import ExitStack
from pathlib import Path

from dtdr.llm.cores import usable_cores
from dtdr.llm.models import model_path
from dtdr.progress import track
from scoring import answer_bfcl, answer_with_tools, read_cases
from servers import Ask, dtdr_server, llama_server

SYSTEMS = ("dtdr", "llama-server")
WARM_UP = {"query": "Hello", "expected": []}


def start(system: str, options: argparse.Namespace, resources: ExitStack) -> Ask:
    if system == "llama-server":
        return resources.enter_context(llama_server(model_path(options.model), usable_cores()))
    return resources.enter_context(dtdr_server(options.model, options.flags.split()))


def summary(answers: list[dict]) -> dict:
    """A plain order is a case of the kind "single". Its time is to the reply that holds its call."""
    figures = {"cases": len(answers), "right": sum(answer["right"] for answer in answers)}
    if "wrong_write" in answers[0]:
        figures["wrong_writes"] = sum(answer["wrong_write"] for answer in answers)
    if plain := [answer["first_ms"] for answer in answers if answer["kind"] == "single"]:
        figures["plain_order_median_ms"] = round(statistics.median(plain))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--tools", type=Path, help="instead of the Python file beside the cases")
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--flags", default="", help='for dtdr serve, such as "--bundle B"')
    parser.add_argument("--sample", type=int, help="cases from each file")
    parser.add_argument("--kind", help="only the cases of this kind")
    parser.add_argument("--log", type=Path, default=Path("build/answers.jsonl"))
    options = parser.parse_args()
    options.log.parent.mkdir(parents=True, exist_ok=True)
    options.log.touch()
    logged = {entry["key"]: entry for entry in map(json.loads, options.log.read_text().splitlines())}

    with ExitStack() as resources, options.log.open("a") as log:
        servers = {system: start(system, options, resources) for system in options.systems}
        for path in options.files:
            tools, answers = options.tools or path.with_suffix(".py"), {system: [] for system in servers}
            cases = [
                case for case in read_cases(path, options.sample) if options.kind in (None, case.get("kind"))
            ]
            for ask in servers.values() if "tools" not in cases[0] else ():
                answer_with_tools(ask, WARM_UP, tools)
            for case in track(cases, path.stem):
                for system, ask in servers.items():
                    key = " ".join([system, options.model, options.flags * (system == "dtdr"), case["id"]])
                    if key not in logged:
                        answer = (
                            answer_bfcl(ask, case) if "tools" in case else answer_with_tools(ask, case, tools)
                        )
                        logged[key] = {"key": key, "kind": case.get("kind"), **answer}
                        print(json.dumps(logged[key]), file=log, flush=True)
                    answers[system].append(logged[key])
            print(
                json.dumps({path.stem: {system: summary(each) for system, each in answers.items()}}),
                flush=True,
            )


if __name__ == "__main__":
    main()
