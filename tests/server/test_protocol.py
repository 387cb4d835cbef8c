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
from home_tools import BODIES, CHAT, SET_LAMP, TIMER, ask, called, calls_of, exchange, send, user

from dtdr import DtdrError
from dtdr.llm.generation import JsonGeneration
from dtdr.server.access import Access
from dtdr.server.hosting import load_chat

HELLO = {"messages": [user("Hello")], "max_tokens": 1}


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


def test_models_and_health(small_client):
    assert [model.id for model in small_client.models.list()] == [ask(small_client, **HELLO).model]
    assert send(small_client, path="/health") == (200, '{"status":"ok"}')


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("stream", [False, True])
def test_every_api_is_counted_and_traced(small_client, path, stream):
    def served():
        lines = send(small_client, path="/metrics")[1].splitlines()
        return sum(float(line.split()[1]) for line in lines if 'requests_total{status="200"}' in line)

    before = served()
    status, text = send(small_client, {**BODIES[path]("Hello", 1), "stream": stream}, path)
    assert (status, served() - before, text.count('"dtdr":')) == (200, 1, 1)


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
        {"messages": [user("Hi"), *called("<end>", {}, "b")], "tools": [TIMER]},
        {"messages": [user("word " * 5000)]},
        {**HELLO, "temperature": -1},
        {**HELLO, "n": 2},
        {**HELLO, "tools": [TIMER, TIMER]},
        {**HELLO, "tools": [{"type": "function"}]},
        {**HELLO, "tool_choice": "required"},
        {**HELLO, "tools": [TIMER], "tool_choice": {"type": "function", "function": {"name": "other"}}},
        {**HELLO, "response_format": {"type": "yaml"}},
    ],
    ids=range(19),
)
def test_a_bad_request_gets_400_in_openais_shape(small_client, body):
    status, text = send(small_client, body)
    assert (status, json.loads(text)["error"]["type"]) == (400, "invalid_request_error")


@pytest.mark.parametrize("path", BODIES)
def test_guards(small_client, small_chat, serving, path):
    hello = BODIES[path]("Hello", 1)
    refusals = [
        send(small_client, hello, path, Host="shop.example"),
        send(small_client, hello, path, Origin="https://shop.example"),
        send(small_client, b"", path, **{"Content-Length": str(2**30)}),
    ]
    with serving(small_chat, Access(api_key="secret")) as client:
        refusals.append(send(client, hello, path, Authorization="Bearer x"))
        assert send(client, hello, path, Authorization="Bearer secret")[0] == 200
        assert [send(client, path=other)[0] for other in ("/api/tags", "/health")] == [401, 200]
    assert [status for status, _ in refusals] == [403, 403, 413, 401]
    assert {type(json.loads(text)["error"]) for _, text in refusals} == {str if path == "/api/chat" else dict}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"host": "0.0.0.0"}, "--api-key"),
        ({"allowed_origins": ("*",)}, "--api-key"),
        ({"allowed_origins": ("localhost:3000",)}, "such as http://localhost:3000"),
        ({"allowed_origins": ("https://shop.example/app",)}, "such as http://localhost:3000"),
    ],
)
def test_an_unsafe_or_mistyped_setting_is_refused(settings, advice):
    with pytest.raises(DtdrError, match=advice):
        Access(**settings)


def test_only_an_allowed_origin_may_read_replies(small_client, small_chat, serving):
    def reply(client, origin, method, **headers):
        body = HELLO if method == "POST" else None
        status, got, _ = exchange(client, method, CHAT, body, {"Origin": origin, **headers})
        return status, got.get("access-control-allow-origin")

    page, key = "https://shop.example", {"Authorization": "Bearer secret"}
    preflight = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    assert reply(small_client, page, "OPTIONS", **preflight) == (403, None)
    access = Access(api_key="secret", allowed_origins=("HTTPS://Shop.example:443/",))
    with serving(small_chat, access) as client:
        assert reply(client, page, "OPTIONS", **preflight) == (200, page)
        assert reply(client, page, "POST", **key) == (200, page)
        assert reply(client, page, "POST") == (401, page)
        for other in ("http://shop.example", "https://shop.example.org", "null"):
            assert reply(client, other, "POST", **key) == (403, None)
            assert reply(client, other, "OPTIONS", **preflight) == (400, None)


def test_old_turns_are_dropped_whole(small_client, small_chat, always_the_model):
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


def test_a_full_queue_gives_429(small_chat, serving):
    entered, release = threading.Event(), threading.Event()

    class Stuck:
        model, facts = small_chat.model, small_chat.facts

        def answer(self, *_):
            entered.set()
            release.wait()
            raise DtdrError("Released.")

    with serving(Stuck(), max_waiting=0) as client, ThreadPoolExecutor(1) as thread:
        first = thread.submit(send, client, HELLO)
        entered.wait()
        others = [send(client, body("Hello", 1), path)[0] for path, body in BODIES.items()]
        described = [send(client, path=path)[0] for path in ("/health", "/api/tags")]
        release.set()
        assert (first.result()[0], others, described) == (400, [429] * 3, [200] * 2)


@pytest.mark.parametrize("path", BODIES)
def test_a_disconnect_during_prefill_cancels_and_the_retry_finishes(small_client, small_chat, path):
    engine, text = small_chat._planner.model.engine, "Say hi. " + "The tide came in. " * 80
    engine.clear()
    with closing(HTTPConnection(small_client.url.removeprefix("http://"))) as connection:
        connection.request("POST", path, json.dumps({**BODIES[path](text, 2), "stream": True}))
        while not engine.held:
            time.sleep(0.001)
    while small_client.worker.load:
        time.sleep(0.01)
    read, usage = len(engine.held), ask(small_client, text, max_tokens=1).usage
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
