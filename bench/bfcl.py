"""The server's answers to BFCL cases, beside the same model with every tool in a plain prompt.

python bench/bfcl.py FILE... [--sample 100] [--plain 40]
"""

import argparse
import json
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

from bfcl_cases import read_cases, right_calls, right_tools
from dtdr import DtdrError
from dtdr.llm.engine import Engine
from dtdr.llm.models import model_path
from dtdr.progress import track
from dtdr.server.chat import Chat
from dtdr.server.hosting import load_chat
from dtdr.server.request import parse_request
from dtdr.tools.catalogue import load_tools
from dtdr.tools.schema import problems
from rivals import PlainPrompt

Calls = list[tuple[str, dict]]


def ours(chat: Chat, case: dict) -> Calls:
    request = parse_request(json.dumps({**case, "max_tokens": 400}).encode())
    calls = []

    def keep(part: object) -> None:
        if isinstance(part, str):
            raise StopIteration  # Only calls are scored, so the rest of a text needn't be written.
        calls.append((part.name, part.arguments))

    with suppress(StopIteration):
        chat.answer(request, keep, lambda: False)
    return calls


def plain(engine: Engine, case: dict) -> Calls:
    text = "\n".join(message["content"] for message in case["messages"])
    with suppress(DtdrError):
        rival = PlainPrompt(engine, load_tools(case["tools"]))
        return [(call.name, call.arguments) for call in rival.plan(text, may_decline=True)]
    return []


def scores(case: dict, calls: Calls) -> dict[str, bool]:
    tools = {tool.name: tool for tool in load_tools(case["tools"])}
    valid = {"valid": not any(problems(tools[name], arguments) for name, arguments in calls)} if calls else {}
    if not case["accept"]:
        return {"no_call": not calls, **valid}
    return {
        "right_tools": right_tools(calls, case["accept"]),
        "right_calls": right_calls(calls, case["accept"]),
        **valid,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--sample", type=int, help="cases from each file")
    parser.add_argument("--plain", type=int, default=0, help="how many of them also go to the plain prompt")
    parser.add_argument("--log", type=Path, help="write every answer here")
    options = parser.parse_args()
    engine, log = Engine(model_path(options.model)) if options.plain else None, []
    with closing(load_chat(options.model)) as chat:
        for path in options.files:
            figures = defaultdict(list)
            for number, case in enumerate(track(read_cases(path, options.sample), path.stem)):
                systems = [("dtdr", ours, chat)] + [("plain", plain, engine)] * (number < options.plain)
                for name, answer, system in systems:
                    started = time.perf_counter()
                    calls = answer(system, case)
                    figures[f"{name} s"].append(time.perf_counter() - started)
                    for metric, right in scores(case, calls).items():
                        figures[f"{name} {metric}"].append(right)
                    log.append({"id": case["id"], "system": name, "calls": calls, **scores(case, calls)})
            means = {name: f"{sum(v) / len(v):.3f} of {len(v)}" for name, v in sorted(figures.items())}
            print(json.dumps({path.stem: means}), flush=True)
    if options.log:
        options.log.write_text("".join(json.dumps(entry) + "\n" for entry in log))


if __name__ == "__main__":
    main()
