"""dtdr and llama-server as processes on loopback, behind one client."""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dtdr.llm.instructions import can_repack
from dtdr.llm.native import built_features

# From a chat completion's request to its response.
Ask = Callable[[dict], dict]


@contextmanager
def dtdr_server(model: str, flags: Sequence[str] = ()) -> Iterator[Ask]:
    with _serving([sys.executable, "-m", "dtdr", "serve", "--model", model, *flags]) as ask:
        yield ask


@contextmanager
def llama_server(model: Path, threads: int, context_tokens: int = 8192) -> Iterator[Ask]:
    """With its own tool calling. Flash attention is off, which is its faster setting on a CPU."""
    script = Path(__file__).parents[1] / "scripts" / "llama_package.py"
    program = subprocess.check_output([sys.executable, script, "server"], text=True).strip()
    flags = f"-t {threads} -c {context_tokens} -np 1 --jinja -fa off"
    if not can_repack(built_features()):
        flags += " --no-repack"
    with _serving([program, "-m", str(model), *flags.split()]) as ask:
        yield lambda body: ask({**body, "chat_template_kwargs": {"enable_thinking": False}})


@contextmanager
def _serving(command: list[str]) -> Iterator[Ask]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def ask(body: dict) -> dict:
        content = json.dumps({"temperature": 0, "parallel_tool_calls": True, **body}).encode()
        request = urllib.request.Request(
            f"{url}/v1/chat/completions", content, {"Content-Type": "application/json"}
        )
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            return {"choices": [{"message": {"content": ""}}], "error": refusal.read().decode()}

    address = ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, *address], stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_ready(url):
                if process.poll() is not None:
                    raise SystemExit(f"{command[0]} ended with status {process.returncode}.")
                time.sleep(0.2)
            yield ask
        finally:
            process.terminate()


def _is_ready(url: str) -> bool:
    with suppress(urllib.error.URLError), urllib.request.urlopen(f"{url}/health"):
        return True
    return False
