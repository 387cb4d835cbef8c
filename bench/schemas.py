"""Forces a call to every tool in tool files or BFCL cases, and checks it with jsonschema.

python bench/schemas.py FILE... [--sample 200]
"""

import argparse
import json
import random
from pathlib import Path

import jsonschema

from dtdr import Agent, DtdrError, Tool
from dtdr.progress import track
from dtdr.tools.catalogue import load_tools
from dtdr.tools.schema import parameter_schema
from scoring import read_cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--sample", type=int, help="compile every tool, but call only this many")
    options = parser.parse_args()
    disabled, tools = 0, {}
    for path in options.files:
        sources = [case["tools"] for case in read_cases(path)] if path.suffix == ".jsonl" else [path]
        for source in sources:
            loaded = load_tools(source)
            disabled += len(source if isinstance(source, list) else loaded) - len(loaded)
            tools |= {json.dumps(tool.definition()): tool for tool in loaded}
    called, failures = random.Random(0).sample(list(tools.values()), options.sample or len(tools)), []
    with Agent([Tool("ping")], model=options.model) as agent:
        for tool in track(list(tools.values()), "Compiling"):
            for schema in [tool.parameters, *(parameter_schema(tool, name) for name in tool.properties)]:
                agent.planner.decoder.grammars.matcher(schema)
        for tool in track(called, "Calling"):
            agent.retriever = agent.retriever.with_tools([tool])
            try:
                jsonschema.validate(agent.next_call("Go ahead.", tool=tool.name).arguments, tool.parameters)
            except (DtdrError, jsonschema.ValidationError) as error:
                failures.append(f"{tool.name}: {str(error)[:200]}")
    print(
        json.dumps(
            {"compiled": len(tools), "disabled": disabled, "called": len(called), "failures": failures}
        )
    )


if __name__ == "__main__":
    main()
