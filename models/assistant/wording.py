"""Writes wording.json.gz: requests from the phrases, which tell the speech recogniser what is likely to be said."""

import gzip
import json

from generate import HERE, Writer

from dtdr.assistant.toolbox import builtin_tools

# Twice as many gain little, and each start of the recogniser reads them all.
COUNT, SEED = 6000, 1

if __name__ == "__main__":
    writer = Writer(SEED, {tool.name for tool in builtin_tools(lambda: None) if tool.writes})
    requests = sorted(writer.demonstration()["query"] for _ in range(COUNT))
    (HERE / "wording.json.gz").write_bytes(gzip.compress(json.dumps(requests).encode(), mtime=0))
