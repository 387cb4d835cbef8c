"""The real hub client, against a hub on loopback that serves a tiny model under SmolLM2's names."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub.file_download
import pytest

from dtdr.budget.loading import load_model
from dtdr.cli.pull import pull
from dtdr.errors import DtdrError
from dtdr.llm.formats.chat import CHATML
from dtdr.llm.header import read_header
from dtdr.llm.models import encoder_files, model_path


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["Range"]))
        is_served = "Qwen" not in self.path and "deberta" not in self.path
        whole = self.server.files[self.path.rpartition("/")[2]] if is_served else None
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        status, headers = self.server.trouble(self) or (403 if whole is None else 206 if start else 200, {})
        whole = whole if status < 300 else b""
        self.send_response(status)
        for name, value in (self.server.extra_headers | headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(whole or b"") - start))
        self.send_header("ETag", hashlib.sha256(whole or b"").hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return (whole or b"")[start:]

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(self.server.spoil(body) if self.path.endswith(".safetensors") else body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def files(make_checkpoint):
    folder, _ = make_checkpoint("llama", "bfloat16")
    others = {"model_quantized.onnx": b"graph", "chat_template.jinja": CHATML.encode()}
    return {path.name: path.read_bytes() for path in folder.iterdir()} | others


@pytest.fixture
def hub(files, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files, server.requests, server.spoil = files, [], lambda body: body
    server.trouble, server.extra_headers = lambda request: None, {}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    constants = huggingface_hub.constants
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    for module in (constants, huggingface_hub.file_download):
        monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    assert huggingface_hub.hf_hub_url("a/b", "c").startswith(address)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1024)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("DTDR_HOME", str(tmp_path))
    yield server
    server.shutdown()
    server.server_close()


def test_pull_prints_the_path_and_later_use_asks_nothing(hub, tmp_path, capsys):
    pull("SmolLM2-135M")
    assert capsys.readouterr().out == f"{tmp_path}/models/smollm2-135m-q8_0.gguf\n"
    assert not list(tmp_path.rglob("*.safetensors"))

    hub.requests.clear()
    assert encoder_files()[0].read_bytes() == b"graph"
    assert load_model().name == "smollm2-135m"
    assert read_header(model_path("smollm2-135m:q4_0")).tensors["blk.0.ffn_up.weight"].kind == "q4_0"
    assert hub.requests == []


@pytest.mark.parametrize("speed_up", ["HF_HUB_DISABLE_XET", "HF_HUB_ENABLE_HF_TRANSFER"])
def test_a_broken_download_resumes_where_the_hub_offers_xet(hub, tmp_path, monkeypatch, speed_up):
    constants = huggingface_hub.constants
    monkeypatch.setattr(constants, speed_up, chosen := "ENABLE" in speed_up)
    hub.extra_headers = {
        "X-Xet-Hash": "0" * 64,
        "X-Xet-Refresh-Route": f"{constants.ENDPOINT}/xet/config.json",
    }
    hub.spoil = lambda body: body[:4096]
    with pytest.raises(DtdrError, match="resumes the download"):
        model_path("smollm2-135m")
    assert not list(tmp_path.glob("models/*.gguf"))

    hub.spoil = lambda body: body
    assert read_header(model_path("smollm2-135m")).shape.layers == 2
    ranges = [asked for method, path, asked in hub.requests if method == "GET" and "safetensors" in path]
    assert ranges[-1] not in (None, "bytes=0-")
    assert not [path for _, path, _ in hub.requests if "/xet/" in path]
    assert getattr(constants, speed_up) == chosen


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("dtdr.llm.hub.time", SimpleNamespace(sleep=(waits := []).append))
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None))
    return waits


# The first request only tries the connection. Then come two for the file's details, and one for the file.
@pytest.mark.parametrize("busy_request", [2, 3, 4])
@pytest.mark.parametrize(
    ("headers", "wait_s"), [({"Retry-After": "7"}, 7), ({"RateLimit": '"resolvers";r=0;t=55'}, 55), ({}, 2)]
)
def test_a_busy_hub_is_waited_for(hub, waits, busy_request, headers, wait_s):
    hub.trouble = lambda request: len(hub.requests) == busy_request and (429, headers)
    assert encoder_files()[0].read_bytes() == b"graph"
    assert waits == [wait_s]


@pytest.mark.parametrize(
    ("status", "headers", "cause", "waits_s"),
    [
        (429, {}, "too many requests", [2, 4, 8]),
        (429, {"Retry-After": "86400"}, "too many requests", []),
        (503, {}, "is failing", []),
    ],
)
def test_a_hub_in_trouble_is_no_reason_to_fetch_another_model(hub, waits, status, headers, cause, waits_s):
    hub.trouble = lambda request: "Qwen" in request.path and (status, headers)
    with pytest.raises(DtdrError, match=f"Can't fetch qwen3.*{cause}.*HTTP {status}"):
        load_model(profile="laptop", memory_mb=100_000)
    assert waits == waits_s
    assert all("Qwen" in path for _, path, _ in hub.requests)


def test_a_damaged_download_is_not_kept(hub):
    hub.spoil = lambda body: body[:-1] + bytes([body[-1] ^ 1])
    with pytest.raises(DtdrError, match="arrived damaged"):
        model_path("smollm2-135m")
    hub.spoil = lambda body: body
    assert model_path("smollm2-135m").is_file()


def test_a_refused_default_falls_back_but_a_named_model_is_never_swapped(hub, capsys):
    with pytest.raises(DtdrError, match=r"refused qwen3-0.6b .*403"):
        load_model("qwen3-0.6b", memory_mb=100_000)
    assert load_model(profile="laptop", memory_mb=100_000).name == "granite-4.0-350m"
    assert "refused qwen3-1.7b" in capsys.readouterr().err


def test_a_budget_is_refused_before_any_download(hub):
    with pytest.raises(DtdrError, match="100 MB of memory is too little"):
        load_model("qwen3-4b", memory_mb=100)
    assert hub.requests == []


def test_no_network_is_one_message(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(DtdrError, match="Can't fetch qwen3.*no connection"):
        load_model(memory_mb=100_000)


@pytest.mark.parametrize(
    ("name", "message"), [("qwen3", "The models are qwen3-4b"), ("qwen3-0.6b:q2", "q8_0 or q4_0")]
)
def test_an_unknown_name_lists_the_known(name, message):
    with pytest.raises(DtdrError, match=message):
        model_path(name)


def test_a_new_process_reaches_the_hub(hub, tmp_path):
    """Nothing has imported the client's submodules there."""
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "DTDR_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "dtdr", "pull", "all-minilm-l6-v2"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0 and hub.requests, done.stderr
