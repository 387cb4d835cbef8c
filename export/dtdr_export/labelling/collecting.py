"""Fills the file of the teacher's examples."""

import difflib
import math
import os
import random
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

from dtdr.errors import DtdrError
from dtdr.files import read_text, write_atomically
from dtdr.progress import track
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.demonstrations import (
    Demonstration,
    is_one_document,
    labelled_line,
    parse_demonstration,
    read_demonstrations,
    request_key,
)
from dtdr.tools.tool import END, Tool
from dtdr_export.labelling.checks import Rejected, check_wording, checked_record
from dtdr_export.labelling.client import KEY_VARIABLE, ChatClient
from dtdr_export.labelling.prompts import Topic, serve, write_requests

MAX_EXAMPLES = 5000
MAX_OFFERED_TOOLS = 24

_BATCH = 6
_TRIES_PER_EXAMPLE = 3
_CALLS_PER_NO_CALL = 3
_NO_CALL_BATCH = 2
_COPY_LIKENESS = 0.9
# A teacher that has given nothing usable this many times in a row won't start now.
_MAX_BARREN_BATCHES = 12


def add_examples(
    url: str,
    model: str | None,
    tools: Sequence[Tool],
    demos: Sequence[Demonstration],
    path: Path,
    per_tool: int,
    seed: int,
) -> list[Demonstration]:
    """`demos`, then those of `path`, once it holds `per_tool` examples a tool and a third as many with no call.

    Lines that are there stay, since the user may have mended them, and a run that failed goes on from them.
    """
    if not tools:
        raise DtdrError("The teacher needs tools to write about: give --tools.")
    if len(tools) * per_tool > MAX_EXAMPLES:
        raise DtdrError(
            f"{len(tools):,} tools with {per_tool} examples each are more than the limit of {MAX_EXAMPLES:,} "
            "examples. Lower --teacher-examples, or give fewer tools."
        )
    with closing(ChatClient(url, model, os.environ.get(KEY_VARIABLE, ""))) as client:
        collector = _Collector(client, tools, demos, path, seed)
        for number, tool in enumerate(track(tools, "Asking the teacher"), 1):
            collector.fill_tool(tool, per_tool)
            collector.fill_no_calls(tool, math.ceil(number * per_tool / _CALLS_PER_NO_CALL))
        collector.check_progress()
    print(collector.summary(), file=sys.stderr)
    # Where both have a request, the user's own label wins.
    own = {request_key(demo.query) for demo in demos}
    return [*demos, *(demo for demo in collector.examples if request_key(demo.query) not in own)]


class _Collector:
    def __init__(
        self, client: ChatClient, tools: Sequence[Tool], demos: Sequence[Demonstration], path: Path, seed: int
    ) -> None:
        self._client, self._demos, self._path = client, demos, path
        self._tools, self._now = {tool.name: tool for tool in tools}, datetime.now()
        self._retriever = Retriever.load(tools=tools) if len(tools) > MAX_OFFERED_TOOLS else None
        self.examples = read_demonstrations(path, tools) if _saved(path) else []
        self._old, self._rejected = len(self.examples), Counter[str]()
        self._seen = {request_key(demo.query) for demo in [*demos, *self.examples]}
        # With the same seed, a second run would be given the first one's requests again.
        self._random = random.Random(f"{seed} {len(self._seen)}")
        self._batches = self._no_call_batches = 0

    def fill_tool(self, tool: Tool, wanted: int) -> None:
        tries_left, variant = _TRIES_PER_EXAMPLE * wanted, 0
        while tries_left > 0 and (lacking := wanted - len(_requests_for(tool, self.examples))) > 0:
            count = min(wanted, _BATCH)
            self._add_batch(Topic(tool, True, variant), count, lacking)
            tries_left, variant = tries_left - count, variant + 1

    def fill_no_calls(self, tool: Tool, wanted_so_far: int) -> None:
        """Small batches, so that even a few tools get every kind."""
        if (lacking := wanted_so_far - sum(not demo.calls for demo in self.examples)) <= 0:
            return
        # What one tool fell short of must not make each later tool's turn longer.
        share = math.ceil(wanted_so_far / (list(self._tools).index(tool.name) + 1))
        for _ in range(_TRIES_PER_EXAMPLE * math.ceil(share / _NO_CALL_BATCH)):
            lacking -= self._add_batch(Topic(tool, False, self._no_call_batches), _NO_CALL_BATCH, lacking)
            self._no_call_batches += 1
            if not lacking:
                return

    def check_progress(self) -> None:
        if not any(demo.calls for demo in self.examples):
            cause = self._rejections() or "it wrote no list of requests"
            raise DtdrError(
                f"The teacher at {self._client.address} gave no usable example: {cause}. "
                "It must be a model that can call tools."
            )

    def summary(self) -> str:
        new, without_call = len(self.examples) - self._old, sum(not demo.calls for demo in self.examples)
        lines = [
            f"{self._path} holds {len(self.examples)} model-labelled examples: {new} new, "
            f"{without_call} with no call. Read them, and mend any that is wrong."
        ]
        if self._rejected:
            lines.append(f"Left out: {self._rejections()}.")
        taught = {call.name for demo in [*self._demos, *self.examples] for call in demo.calls}
        if untaught := [name for name in self._tools if name not in taught]:
            lines.append(f"No example calls {', '.join(untaught)}.")
        return "\n".join(lines)

    def _rejections(self) -> str:
        return ", ".join(f"{count} {reason}" for reason, count in self._rejected.most_common())

    def _add_batch(self, topic: Topic, count: int, lacking: int) -> int:
        """Ask for `count` requests, and return how many were kept: at most `lacking`."""
        # Shown its own orders, a small model copies them where it should write refusals.
        known = _requests_for(topic.tool, [*self.examples, *self._demos] if topic.wants_call else self._demos)
        kept = 0
        for request in write_requests(self._client, topic, count, known, self._random.randrange(2**31)):
            try:
                self._add(request, topic)
            except Rejected as reason:
                self._rejected[str(reason)] += 1
                continue
            if (kept := kept + 1) == lacking:
                break
        self._batches += 1
        if self._batches == _MAX_BARREN_BATCHES:
            self.check_progress()
        return kept

    def _add(self, request: str, topic: Topic) -> None:
        # Export holds examples out to learn what it may be sure of, and a near copy would flatter it.
        alike = _requests_for(topic.tool, [*self.examples, *self._demos]) if topic.wants_call else []
        is_copy = difflib.get_close_matches(request_key(request), map(request_key, alike), 1, _COPY_LIKENESS)
        if is_copy or request_key(request) in self._seen:
            raise Rejected("were repeats")
        self._seen.add(request_key(request))
        check_wording(request, topic, self._tools)
        exchange = serve(self._client, request, self._offered(request, topic.tool), self._now)
        if exchange is None:
            raise Rejected("got no finished answer")
        record = checked_record(exchange, topic, self._tools, self._now)
        _save(self._path, labelled_line(record, f"written and labelled by {self._client.model}"))
        self.examples.append(parse_demonstration(record, self._tools.keys()))

    def _offered(self, request: str, tool: Tool) -> list[Tool]:
        """A large catalogue wouldn't fit the teacher's context, so it gets the tool and its nearest rivals."""
        if self._retriever is None:
            return list(self._tools.values())
        rivals = [name for name, _ in self._retriever.rank(request) if name not in (END, tool.name)]
        return [self._tools[name] for name in sorted([tool.name, *rivals[: MAX_OFFERED_TOOLS - 1]])]


def _requests_for(tool: Tool, demos: Sequence[Demonstration]) -> list[str]:
    return [demo.query for demo in demos if demo.calls and demo.calls[-1].name == tool.name]


def _saved(path: Path) -> str:
    text = read_text(path).rstrip() if path.exists() else ""
    if is_one_document(text):
        raise DtdrError(
            f"Can't add examples to {path}: it holds one JSON document, and not an object a line."
        )
    return f"{text}\n" if text else ""


def _save(path: Path, line: bytes) -> None:
    """After each example, so that a teacher that fails halfway costs nothing that was paid for."""
    try:
        write_atomically(path, _saved(path).encode() + line + b"\n")
    except OSError as error:
        raise DtdrError(f"Can't save the teacher's examples to {path}: {error.strerror}.") from error
