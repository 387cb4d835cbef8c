"""Prints demonstrations with each request as one run-on line, without capitals or punctuation between words.

python bench/run_on.py test.jsonl > run-on.jsonl
"""

import json
import re
import sys
from pathlib import Path

for line in Path(sys.argv[1]).read_text(encoding="utf-8").strip().split("\n"):
    demo = json.loads(line)
    print(json.dumps({**demo, "query": re.sub(r"[.,;:!?]+(?= |$)", "", demo["query"]).lower()}))
