"""The rivals: llama.cpp with every tool in the prompt, the paper's rebuilt prompt, and llama-server.

Calls are written in Qwen3's own tool format, less its tags. Leaving those out only makes the rivals faster.
"""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dtdr import END, Call, Retriever, Tool
from dtdr.llm.decoding import CutOff, Decoder, Usage
from dtdr.llm.engine import Engine
from dtdr.tools.references import mentioned

MAX_CALLS = 12
ROOM_TOKENS = 900
INSTRUCTIONS = (
    'Serve the request with these tools, one call a turn, as {"name": ..., "arguments": {...}}. '
    '"$1" stands for the first call\'s result. Say "Done" when nothing is left.\n'
)

# What llama.cpp is asked to hold, in order: each entry extends the one before, or rolls part of it back.
Trace = list[list[int]]


def call_json(call: Call) -> str:
    return json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)


def replay_ms(engine: Engine, trace: Trace) -> float:
    started = time.perf_counter()
    for tokens in trace:
        engine.evaluate(tokens)
    return (time.perf_counter() - started) * 1000


class PlainPrompt:
    """Tools at the top of the prompt: all that fit the context or, with a retriever, each step's shortlist."""

    def __init__(self, engine: Engine, tools: Sequence[Tool], retriever: Retriever | None = None) -> None:
        self.engine, self._retriever, self._decoder = engine, retriever, Decoder(engine)
        self._lines = {tool.name: engine.tokenize(json.dumps(tool.definition()) + "\n") for tool in tools}
        self._by_name = {tool.name: tool for tool in tools}
        self.shown: list[str] = []
        room = engine.context_tokens - ROOM_TOKENS
        for name, line in self._lines.items():
            if (room := room - len(line)) >= 0:
                self.shown.append(name)

    def catalogue(self) -> list[int]:
        return self.engine.chat.opening(self._system(self.shown))

    def trace(self, request: str, calls: Sequence[Call]) -> Trace:
        """These calls, a token at a time, as a model would write them."""
        trace = []
        for made, call in enumerate(calls):
            prompt, text = self._prompt(request, calls[:made])[0], self.engine.tokenize(call_json(call))
            trace += [prompt + text[:written] for written in range(len(text) + 1)]
        return [*trace, self._prompt(request, calls)[0]]

    def plan(self, request: str, may_decline: bool = False) -> list[Call]:
        """The model's own calls, under a grammar. Unless it `may_decline`, there is at least one."""
        calls: list[Call] = []
        with suppress(CutOff):
            while len(calls) < MAX_CALLS:
                prompt, names = self._prompt(request, calls)
                completion = self._decoder.begin(prompt, Usage())
                scores = completion.weigh(
                    [*(f'{{"name": "{name}"' for name in names), *["Done"] * bool(calls or may_decline)]
                )
                if (best := scores.index(max(scores))) == len(names):
                    break
                completion.force(f'{{"name": "{names[best]}"')
                arguments, _ = completion.value(
                    self._by_name[names[best]].parameters, ', "arguments": ', ["}"], 120
                )
                if not _add(calls, names[best], arguments):
                    break
        return calls

    def _system(self, names: Sequence[str]) -> list[int]:
        return self.engine.tokenize(INSTRUCTIONS) + [token for name in names for token in self._lines[name]]

    def _prompt(self, request: str, calls: Sequence[Call]) -> tuple[list[int], list[str]]:
        names, tokenize = self.shown, self.engine.tokenize
        if self._retriever:
            ranked = self._retriever.shortlist(request, calls) + self._retriever.rank(request, calls)[:2] * (
                not calls
            )
            names = list(dict.fromkeys(name for name, _ in ranked if name != END))
        messages = [("system", self._system(names)), ("user", tokenize(request))]
        for number, call in enumerate(calls, 1):
            messages += [("assistant", tokenize(call_json(call))), ("user", tokenize(f"${number}"))]
        return self.engine.chat.render(messages), names


def _add(calls: list[Call], name: str, arguments: dict[str, Any]) -> bool:
    """False for a repeat, where any agent loop would stop."""
    call = Call(name, arguments, [number for number in mentioned(arguments) if number <= len(calls)])
    if call in calls:
        return False
    calls.append(call)
    return True


class LlamaServer:
    def __init__(self, port: int, tools: Sequence[Tool]) -> None:
        self._url, self._tools = f"http://127.0.0.1:{port}", [tool.definition() for tool in tools]

    def is_ready(self) -> bool:
        with suppress(urllib.error.URLError), urllib.request.urlopen(f"{self._url}/health"):
            return True
        return False

    def plan(self, request: str) -> list[Call]:
        calls: list[Call] = []
        messages: list[dict[str, Any]] = [{"role": "user", "content": request}]
        # A call that is cut off, or isn't JSON, ends the plan.
        with suppress(urllib.error.HTTPError, json.JSONDecodeError):
            while len(calls) < MAX_CALLS and (reply := self._ask(messages)).get("tool_calls"):
                messages.append(reply)
                for entry in reply["tool_calls"]:
                    if not _add(calls, entry["function"]["name"], json.loads(entry["function"]["arguments"])):
                        return calls
                    messages.append(
                        {"role": "tool", "tool_call_id": entry["id"], "content": f"${len(calls)}"}
                    )
        return calls

    def _ask(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        body = {"messages": messages, "tools": self._tools, "temperature": 0, "max_tokens": 200}
        body["chat_template_kwargs"] = {"enable_thinking": False}
        url, headers = f"{self._url}/v1/chat/completions", {"Content-Type": "application/json"}
        with urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(body).encode(), headers)
        ) as response:
            return json.load(response)["choices"][0]["message"]


@contextmanager
def llama_server(
    program: Path, engine: Engine, tools: Sequence[Tool], template: Path | None
) -> Iterator[LlamaServer]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = (
        f"--host 127.0.0.1 --port {port} -t {engine.options.threads} -c {engine.context_tokens} -np 1 --jinja "
        f"-fa {'on' if engine.options.flash_attention else 'off'}"
    )
    command = [
        program,
        "-m",
        engine.path,
        *flags.split(),
        *(["--chat-template-file", template] if template else []),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            server = LlamaServer(port, tools)
            while not server.is_ready():
                if process.poll() is not None:
                    raise SystemExit(f"{program} ended with status {process.returncode}.")
                time.sleep(0.2)
            server.plan("Hello")  # puts the catalogue in its cache
            yield server
        finally:
            process.terminate()
