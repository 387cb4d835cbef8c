"""The API's shape, its guards, and life under load."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import openai
import pytest
from home_tools import SET_LAMP, TIMER, ask, called, calls_of, user

from dtdr import DtdrError
from dtdr.llm.generation import JsonGeneration
from dtdr.server.access import Access
from dtdr.server.hosting import load_chat

PATH = "/v1/chat/completions"
HELLO = {"messages": [user("Hello")], "max_tokens": 1}


def send(client, body=None, path=PATH, **headers):
    with closing(HTTPConnection(client.url.removeprefix("http://"))) as connection:
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_a_stream_says_what_the_whole_answer_says(small_client):
    fields = {"max_completion_tokens": 10}
    whole = ask(small_client, "What is 12 times 12?", **fields)
    usage = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = ask(small_client, "What is 12 times 12?", **usage, **fields)
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content
    )
    assert last.usage.prompt_tokens_details.cached_tokens == whole.usage.prompt_tokens
    assert whole.dtdr["steps"][0]["generated_tokens"] == whole.usage.completion_tokens


def test_sampling_follows_seed_and_stop(small_client):
    def text(**fields):
        return ask(small_client, "Tell me a story", max_tokens=12, **fields).choices[0].message.content

    hot = {"temperature": 1.5, "top_p": 0.95}
    assert text(seed=1, **hot) == text(seed=1, **hot) != text(seed=2, **hot)
    greedy = text()
    assert text(temperature=2, top_p=0) == greedy
    assert text(stop=greedy.split()[3]) == greedy.partition(greedy.split()[3])[0]


def test_response_format(small_client):
    schema = {"type": "object", "properties": {"legs": {"enum": [2, 4]}}, "required": ["legs"]}
    form = {"type": "json_schema", "json_schema": {"name": "animal", "schema": schema}}
    content = ask(small_client, "How many legs has a dog?", response_format=form).choices[0].message.content
    assert json.loads(content) in ({"legs": 2}, {"legs": 4})


def test_models_health_and_metrics(small_client):
    assert [model.id for model in small_client.models.list()] == [ask(small_client, **HELLO).model]
    assert send(small_client, path="/health") == (200, '{"status":"ok"}')
    assert 'dtdr_requests_total{status="200"}' in send(small_client, path="/metrics")[1]


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"\xff\xfe",
        b"[" * 10_000,
        b'{"messages": [{"role": "user", "content": "\\ud800"}]}',
        {"messages": []},
        {"messages": [{"role": "wizard", "content": "Hi"}]},
        {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
        {"messages": [user("Hi"), called("a", {}, "b")[1]]},
        {"messages": [user("Hi"), called("a", {}, "b")[0]]},
        {"messages": [user("word " * 5000)]},
        {**HELLO, "temperature": -1},
        {**HELLO, "n": 2},
        {**HELLO, "tools": [TIMER, TIMER]},
        {**HELLO, "tools": [{"type": "function"}]},
        {**HELLO, "tool_choice": "required"},
        {**HELLO, "tools": [TIMER], "tool_choice": {"type": "function", "function": {"name": "other"}}},
        {**HELLO, "response_format": {"type": "yaml"}},
    ],
    ids=range(18),
)
def test_a_bad_request_gets_400_in_openais_shape(small_client, body):
    status, text = send(small_client, body)
    assert (status, json.loads(text)["error"]["type"]) == (400, "invalid_request_error")


def test_guards(small_client, small_chat, serving):
    assert send(small_client, HELLO, Host="shop.example")[0] == 403
    assert send(small_client, HELLO, Origin="https://shop.example")[0] == 403
    assert send(small_client, b"", **{"Content-Length": str(2**30)})[0] == 413
    with serving(small_chat, Access(api_key="secret")) as client:
        assert [send(client, HELLO, Authorization=f"Bearer {key}")[0] for key in ("x", "secret")] == [
            401,
            200,
        ]
    with pytest.raises(DtdrError, match="--api-key"):
        Access("0.0.0.0")


def test_old_turns_are_dropped_whole(small_client, small_chat):
    messages = [{"role": "system", "content": "You run the flat."}]
    for number in range(80):
        done = called("set_lamp", {"room": "hall", "on": bool(number % 2)}, "ok")
        messages += [user("Hall lamp on" if number % 2 else "Hall lamp off"), *done]
    ask(small_client, [*messages, user("Porch lamp on")], tools=[SET_LAMP])
    engine = small_chat._planner.model.engine
    prompt = b"".join(map(engine.piece, engine.held)).decode()
    assert "You run the flat." in prompt and "[Earlier turns were cut.]\nHall lamp" in prompt
    assert 0 < prompt.count("Hall lamp") == prompt.count('Result: "ok"') < 80


def test_concurrent_streams_stay_apart(small_client):
    def streamed(word):
        chunks = ask(small_client, f"Write about {word}", stream=True, max_tokens=8)
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)

    words = ["rivers", "cheese", "Mars", "violins"]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(streamed, words)) == list(map(streamed, words))


def test_a_full_queue_gives_429(serving):
    entered, release = threading.Event(), threading.Event()

    class Stuck:
        model = "stuck"

        def answer(self, *_):
            entered.set()
            release.wait()
            raise DtdrError("Released.")

    with serving(Stuck(), max_waiting=0) as client, ThreadPoolExecutor(1) as thread:
        first = thread.submit(send, client, HELLO)
        entered.wait()
        second = send(client, HELLO)
        release.set()
        assert (first.result()[0], second[0]) == (400, 429)


def test_a_disconnect_during_prefill_cancels_and_the_retry_finishes(small_client, small_chat):
    engine = small_chat._planner.model.engine
    request = {"messages": [user("Say hi. " + "The tide came in. " * 130)], "max_tokens": 2}
    engine.clear()
    with closing(HTTPConnection(small_client.url.removeprefix("http://"))) as connection:
        connection.request("POST", PATH, json.dumps({**request, "stream": True}))
        while not engine.held:
            time.sleep(0.001)
    while small_client.worker.load:
        time.sleep(0.01)
    read, usage = len(engine.held), ask(small_client, **request).usage
    assert read == usage.prompt_tokens_details.cached_tokens < usage.prompt_tokens


def test_a_token_that_the_grammar_refuses_fails_one_request(small_client, small_chat, monkeypatch):
    request = {"messages": "Start a timer of 4", "tools": [TIMER], "tool_choice": "required"}
    (word,) = small_chat._planner.model.engine.tokenize(" tea")
    with monkeypatch.context() as patch, pytest.raises(openai.InternalServerError):
        patch.setattr(JsonGeneration, "_choose", lambda *_: word)
        ask(small_client, **request)
    assert calls_of(ask(small_client, **request)) == [("start_timer", {"minutes": 4})]


def test_qwen_never_writes_think_tags(tiny_qwen, serving, monkeypatch):
    with closing(load_chat(tiny_qwen)) as chat, serving(chat) as client:
        engine = chat._planner.model.engine
        tags = [token for token in engine.control_tokens if b"think>" in engine.piece(token)]
        known_logits = engine.known_logits

        def eager_to_think(tokens):
            if (logits := known_logits(tokens)) is not None:
                logits[tags] = 1000
            return logits

        monkeypatch.setattr(engine, "known_logits", eager_to_think)
        content = ask(client, "What is 12 times 12?", max_tokens=4).choices[0].message.content
        assert "think>" not in content and sum(token in tags for token in engine.held) == 2


def test_sigterm_ends_the_command_cleanly(small_model):
    command = [sys.executable, "-m", "dtdr", "serve", "--port", "0", "--model", small_model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        url = next(line for line in process.stderr if line.startswith("Serving")).split()[-1]
        with openai.OpenAI(base_url=url, api_key="none") as client:
            assert ask(client, **HELLO).usage.completion_tokens == 1
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (0, "")
