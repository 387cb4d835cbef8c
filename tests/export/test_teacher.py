"""`--teacher` against a scripted server on loopback. tests/server/test_as_teacher.py uses a real model."""

import json
import re
import resource
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dtdr import Call, DtdrError
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import Demonstration, read_demonstrations
from dtdr_export.labelling import add_examples, client, collecting
from shop import DEMOS, TOOLS

SHOP = {tool.name: tool for tool in load_tools(TOOLS)}
TRACK, REFUND = SHOP["track_order"], SHOP["refund_order"]
DECLINED = "Leave order A-1 alone"
PROGRESS_BAR = re.compile(r"\d% +\S+:\S\S$")


def tracking(number, wording="Where is order {}?"):
    return {wording.format(f"A-{number}"): [("track_order", {"order_number": f"A-{number}"})]}


@contextmanager
def files_of_at_most(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.asked.append((self.headers.get("Authorization"), body))
        status, answer = self.server.fault(body) or (200, self.server.answer(body))
        if status:
            self.send_response(status)
            self.end_headers()
            self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Teacher(ThreadingHTTPServer):
    """Writes the requests of `plans` in turn, and serves each with its calls, one a message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.plans, self.written, self.asked = tracking(1), [], []
        self.fault = lambda body: None

    def answer(self, body):
        if not body:
            return {"data": [{"id": "scripted"}]}
        message = self.serve(body["messages"]) if "tools" in body else self.write(body["messages"])
        return {"choices": [{"message": message, "finish_reason": "stop"}]}

    def write(self, messages):
        wants_call = "that ask for it" in messages[-1]["content"]
        unwritten = [request for request in self.plans if request not in self.written]
        self.written += (requests := unwritten[:1] if wants_call else [DECLINED])
        return {"content": f"Here you are:\n```json\n{json.dumps(requests)}\n```"}

    def serve(self, messages):
        results = [message["content"] for message in messages if message["role"] == "tool"]
        for name, arguments in self.plans.get(messages[1]["content"], [])[len(results) :]:
            text = json.dumps(arguments).replace("RESULT", results[-1] if results else "")
            return {"tool_calls": [{"function": {"name": name, "arguments": text}}]}
        return {"content": "Done."}


@pytest.fixture
def teacher(monkeypatch):
    monkeypatch.setattr(client, "RETRY_WAITS_S", (0, 0))
    with Teacher() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bundle.teacher.jsonl"


@pytest.fixture
def teach(teacher, path):
    return lambda tools=(TRACK,), demos=(), count=1: add_examples(
        teacher.url, None, tools, demos, path, count, 0
    )


def test_examples_are_saved_marked_and_pass_results_on(teacher, teach, path):
    teacher.plans = {
        "Where is the parcel of C-101?": [
            ("latest_order", {"customer_id": "C-101"}),
            ("track_order", {"order_number": "RESULT"}),
        ]
    }
    tools = [TRACK, SHOP["latest_order"]]
    order, declined = examples = teach(tools)
    assert order.calls[1] == Call("track_order", {"order_number": "$1"}, [1])
    assert declined == Demonstration(DECLINED, [])
    assert read_demonstrations(path, tools) == examples
    for line in path.read_text().splitlines():
        assert json.loads(line)["labels"] == "model-labelled, written and labelled by scripted"


@pytest.mark.parametrize(
    ("query", "calls", "reason"),
    [
        (
            "Refund A-2 in cash",
            [("refund_order", {"order_number": "A-2", "method": "cash"})],
            "broke a schema",
        ),
        ("Refund A-2", [("refund_order", {})], "broke a schema"),
        ("Refund A-2", [("cancel_order", {"order_number": "A-2"})], "broke a schema"),
        ("Refund A-2", [("refund_order", {"order_number": "A-3"})], "had a value that the request"),
        ("Refund A-2", [("refund_order", {"order_number": "A-2", "method": "voucher"})], "had a value"),
        ("Refund A-2", [("track_order", {"order_number": "A-2"})], "got other calls"),
        ("Refund it", [("refund_order", {"order_number": "it"})], "had a value"),
        ("Refund A-2", [], "got other calls"),
        ("Refund A-2", [("refund_order", {"order_number": "A-2"})] * 9, "got no finished answer"),
        ("Refund A-2", [("refund_order", "A-2")], "got no finished answer"),
        ("Call refund_order on A-2", [("refund_order", {"order_number": "A-2"})], "weren't worded"),
    ],
)
def test_a_doubtful_label_is_left_out_and_counted(teacher, teach, capsys, query, calls, reason):
    teacher.plans = {
        query: calls,
        "Refund A-9": [("refund_order", {"order_number": "A-9", "method": "card"})],
    }
    orders = [demo for demo in teach([REFUND, TRACK]) if demo.calls]
    assert orders == [Demonstration("Refund A-9", [Call("refund_order", {"order_number": "A-9"})])]
    errors = capsys.readouterr().err
    assert f"1 {reason}" in errors and "No example calls track_order." in errors


def test_a_near_copy_is_left_out(teacher, teach):
    teacher.plans |= tracking(2) | tracking(3, "Has {} shipped?")
    assert [demo.query for demo in teach(count=2)] == ["Where is order A-1?", "Has A-3 shipped?", DECLINED]


def test_of_a_large_catalogue_the_teacher_is_offered_the_tool_and_its_rivals(teacher, teach, monkeypatch):
    monkeypatch.setattr(collecting, "MAX_OFFERED_TOOLS", 2)
    teach([TRACK, SHOP["check_stock"], SHOP["latest_order"]])
    offered = next(body["tools"] for _, body in teacher.asked if "tools" in body)
    assert [tool["function"]["name"] for tool in offered] == ["latest_order", "track_order"]


def test_a_second_run_keeps_mended_lines_and_asks_nothing(teacher, teach, path):
    teach()
    path.write_text(path.read_text().replace("A-1", "B-7"))
    teacher.asked.clear()
    assert teach()[0].calls[0].arguments == {"order_number": "B-7"} and not teacher.asked
    own = Demonstration("where is order b-7?", [])
    assert [demo for demo in teach(demos=[own]) if "?" in demo.query] == [own]


def test_a_run_that_failed_halfway_goes_on(teacher, teach, path):
    teacher.plans |= tracking(2, "Has {} shipped?")
    teacher.fault = lambda body: path.exists() and (503, "busy")
    with pytest.raises(DtdrError, match="answered 503"):
        teach(count=2)
    kept, teacher.fault = path.read_text(), lambda body: None
    assert [demo.query for demo in teach(count=2)] == [*teacher.plans, DECLINED]
    assert path.read_text().startswith(kept) and kept.count("\n") == 1


def test_a_busy_or_fussy_server_is_asked_again(teacher, teach):
    busy = [(429, "slow down")] * 2
    teacher.fault = lambda body: busy.pop() if busy else "temperature" in body and (400, "unknown field")
    assert len(teach()) == 2


@pytest.mark.usefixtures("capsys")  # Otherwise output goes to a file, under the same limit.
def test_a_full_disk_leaves_the_saved_examples_whole(teacher, teach, path):
    teach()
    teacher.plans |= tracking(2, "Has {} shipped?")
    before = path.read_bytes()
    with files_of_at_most(len(before) + 20), pytest.raises(DtdrError, match="Can't save the teacher's"):
        teach(count=2)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.fixture
def fails(command, tmp_path):
    """Runs an export that must end in one message, and leave what was at `--out`."""
    (out := tmp_path / "bundle").mkdir()
    (out / "manifest.json").write_text("old")

    def run(*words):
        status, printed, errors = command("export", "--tools", TOOLS, "--out", out, *words)
        (message,) = [line for line in errors.splitlines() if not PROGRESS_BAR.search(line)]
        assert (status, printed) == (1, "") and message.startswith("dtdr: ")
        assert [file.read_text() for file in out.iterdir()] == ["old"]
        return message

    return run


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((401, {"error": {"message": "Wrong key sk-secret"}}), "Wrong key [key]. Set DTDR_TEACHER_KEY"),
        ((404, "Not\nfound"), "often ends in /v1"),
        ((200, "<html>Hello</html>"), "doesn't speak OpenAI's API"),
        ((200, {"data": [{"id": "a"}, {"id": "b"}]}), "a, b. Name one with --teacher-model"),
        ((200, {"data": [{"id": "a"}]}), "gave no chat completion"),
        ((200, {"data": [{"id": "a"}], "choices": [{"message": {"content": "No."}}]}), "no usable example"),
        ((200, " " * (client.MAX_ANSWER_MB * 2**20 + 1)), "more than 4 MB"),
        ((None, ""), "broke off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failing_teacher_gets_one_message(teacher, fails, monkeypatch, fault, cause):
    monkeypatch.setenv("DTDR_TEACHER_KEY", "sk-secret")
    teacher.fault = lambda body: fault
    assert cause in fails("--teacher", teacher.url)
    assert teacher.asked[0][0] == "Bearer sk-secret"


def test_an_unreachable_or_silent_teacher_gets_one_message(fails, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_TIMEOUT_S", 0.1)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{own.getsockname()[1]}/v1"
        message = fails("--teacher", f"http://me:secret@{address}")
        assert f"http://{address} can't be reached" in message and "secret" not in message
        own.listen()
        assert "didn't answer" in fails("--teacher", f"http://{address}")


def test_a_disk_too_full_for_the_bundle_gets_one_message(fails, tmp_path):
    (few := tmp_path / "few.jsonl").write_text("\n".join(DEMOS.read_text().splitlines()[:4]))
    with files_of_at_most(200):
        message = fails("--demos", few)
    assert "Can't write the bundle" in message


def test_bad_input_is_refused_before_the_teacher_is_asked(teacher, fails, path):
    assert "give --demos FILE, --teacher URL, or both" in fails()
    assert "takes a base URL" in fails("--teacher", teacher.url.removeprefix("http://"))
    assert "limit of 5,000" in fails("--teacher", teacher.url, "--teacher-examples", 1000)
    path.write_text(DEMOS.read_text().splitlines()[0] + "\n{oops")
    assert f"{path}, line 2: not valid JSON" in fails("--teacher", teacher.url)
    assert not teacher.asked
