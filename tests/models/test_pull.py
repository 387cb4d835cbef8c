"""The real hub client, against a hub on loopback that serves a tiny model under SmolLM2's names."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
        whole = None if "Qwen" in self.path else self.server.files[self.path.rpartition("/")[2]]
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        self.send_response(403 if whole is None else 206 if start else 200)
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


def test_a_broken_download_resumes(hub, tmp_path):
    hub.spoil = lambda body: body[:4096]
    with pytest.raises(DtdrError, match="resumes the download"):
        model_path("smollm2-135m")
    assert not list(tmp_path.glob("models/*.gguf"))

    hub.spoil = lambda body: body
    assert read_header(model_path("smollm2-135m")).shape.layers == 2
    ranges = [asked for method, path, asked in hub.requests if method == "GET" and "safetensors" in path]
    assert ranges[-1] not in (None, "bytes=0-")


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
