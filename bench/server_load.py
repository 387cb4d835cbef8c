"""A running `dtdr serve` under load, and on large real catalogues.

python bench/server_load.py                  eight clients, with disconnects and malformed bodies
python bench/server_load.py --tools F...     every tool of these files in one request
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import openai
import psutil

from dtdr.files import MB
from dtdr.tools.catalogue import load_tools

TIMER = {"name": "start_timer", "description": "Start a countdown."}
TIMER["parameters"] = {"properties": {"length": {"type": "integer"}}, "required": ["length"]}
REQUESTS = ["List the open issues of octo/tools", "Read the file notes.txt", "Fetch https://example.org"]


def one_request(client: openai.OpenAI, number: int) -> str:
    """Each asks for a number of its own, so a mixed-up stream shows."""
    asked = {"model": "any", "messages": [{"role": "user", "content": f"Start a timer of {number}"}]}
    asked["tools"] = [{"type": "function", "function": TIMER}]
    if number % 5 == 0:
        with closing(HTTPConnection(client.base_url.host, client.base_url.port)) as connection:
            body = json.dumps({**asked, "stream": True})
            connection.request("POST", "/v1/chat/completions", body[: None if number % 10 else -9])
            return "left" if number % 10 else f"malformed {connection.getresponse().status}"
    try:
        with client.chat.completions.stream(**asked) as stream:
            calls = stream.get_final_completion().choices[0].message.tool_calls or []
    except openai.APIError as error:
        return f"failed {getattr(error, 'status_code', 'midway')}"
    return "right" if [json.loads(c.function.arguments) for c in calls] == [{"length": number}] else "wrong"


def under_load(client: openai.OpenAI, server: psutil.Process) -> dict:
    outcomes, rss_mb = Counter(), []
    with ThreadPoolExecutor(8) as clients:
        for number, outcome in enumerate(clients.map(lambda n: one_request(client, n), range(1, 201)), 1):
            outcomes[outcome] += 1
            rss_mb += [round(server.memory_info().rss / MB, 1)] * (number % 40 == 0)
    return {**outcomes, "rss_mb_every_40": rss_mb}


def with_many_tools(client: openai.OpenAI, files: list[Path]) -> dict:
    tools = list({tool.name: tool.definition() for file in files for tool in load_tools(file)}.values())

    def repeated(request: str, offered: list[dict]) -> tuple[list[str], int]:
        for _ in range(2):
            messages = [{"role": "user", "content": request}]
            answer = client.chat.completions.create(model="any", messages=messages, tools=offered)
        return [
            call.function.name for call in answer.choices[0].message.tool_calls or []
        ], answer.usage.prompt_tokens

    report = {"tools": len(tools)}
    for request in REQUESTS:
        called, tokens = repeated(request, tools)
        ten = sorted(tools, key=lambda tool: tool["function"]["name"] not in called)[:10]
        report[request] = {"calls": called, "prompt_tokens": tokens, "with_ten": repeated(request, ten)[1]}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--tools", type=Path, nargs="+")
    options = parser.parse_args()
    command = [sys.executable, "-m", "dtdr", "serve", "--port", "0", "--model", options.model]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving")).split()[-1]
            client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
            print(
                json.dumps(
                    with_many_tools(client, options.tools) if options.tools else under_load(client, server)
                )
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
