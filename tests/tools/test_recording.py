"""What `--record` keeps, and how it treats the file."""

import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dtdr import Call, DtdrError
from dtdr.planning.conversation import Result, Turn
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import read_demonstrations
from dtdr.tools.recording import Recorder
from dtdr.tools.references import resolve


def find_phone(name: str):
    """Look up someone's phone number."""


def send_text(to: list[str], text: str):
    """Send a text message."""


def set_light(room: str, on: bool):
    """Switch a light."""


def list_rooms():
    """List the rooms."""


TOOLS = {tool.name: tool for tool in load_tools([find_phone, send_text, set_light, list_rooms])}
OLD = '{"query": "Rooms?", "calls": [{"name": "list_rooms"}]}'


def turn(request, *made, reply="Done."):
    calls, results = [call for call, _ in made], [result for _, result in made]
    return Turn(request, calls, [r if isinstance(r, Result) else Result(r) for r in results], reply)


def light(request, room="hall", on=True, result="ok"):
    return turn(request, (Call("set_light", {"room": room, "on": on}), result))


def texting(request, text, to="555-0101", found="555-0101"):
    sending = Call("send_text", {"to": [to], "text": text}, [1] if to == "$1" else [])
    return turn(request, (Call("find_phone", {"name": "Ana"}), found), (sending, "sent"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "used.jsonl"


@pytest.fixture
def keep(path):
    recorder = Recorder(path)

    def keep(*turns, system=""):
        recorder.keep(turns, TOOLS, system, "tiny")
        return read_demonstrations(path, TOOLS.values()) if path.read_text() else []

    return keep


@pytest.mark.parametrize(("to", "found"), [("555-0101", "555-0101"), ("$1", "555-0101"), ("$1", 5550101)])
def test_a_result_becomes_a_reference_in_a_private_labelled_line(keep, path, to, found):
    (demo,) = keep(texting("Text Ana hello", "hello", to, found))
    assert demo.calls[1] == Call("send_text", {"to": ["$1"], "text": "hello"}, [1])
    assert json.loads(path.read_text())["labels"] == "model-labelled, recorded in use with tiny"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["I owe $1", "$1", "$$ 한글\u2028", "pay $555-0101", "555-0101 555-01012"])
def test_text_comes_back_as_it_was_sent(keep, text):
    (demo,) = keep(texting("Text Ana", text.replace("$", "$$")))
    assert resolve(demo.calls[1], ["555-0101"]) == {"to": ["555-0101"], "text": text}


def test_a_switch_is_not_taken_for_a_result(keep):
    (demo,) = keep(turn("Hall on", (Call("list_rooms"), True), (light("").calls[0], "ok")))
    assert demo.calls[1].arguments == {"room": "hall", "on": True}


def test_a_value_from_the_system_text_is_left_out(keep):
    (demo,) = keep(light("Light on in here", "study"), system="The user is in the study.")
    assert demo.calls[0].name == "set_light" and demo.unlabelled == {0}


HALL, ROOMS = light("Hall light on"), (Call("list_rooms"), ["hall", "porch"])
BOTH_ON = [(Call("set_light", {"room": room, "on": True}), "ok") for room in ROOMS[1]]
MISLEADING = {
    "no call": [turn("Hall light on")],
    "failed": [light("Hall light on", result=Result("broken", failed=True))],
    "not run": [Turn("Hall light on", HALL.calls)],
    "invalid": [light("Hall light on", on="yes")],
    "unknown tool": [turn("Dance", (Call("dance"), "ok"))],
    "a document": [light("Hall light on" + " please" * 2000)],
    "same switch": [HALL, light("and the porch light", "porch")],
    "same tool": [HALL, light("and the porch off", "porch", on=False)],
    "same value": [HALL, light("Switch that light off", on=False)],
    "an answer": [turn("Light on", reply="Which room?"), light("the hall light")],
    "a condition": [turn("If there is a hall, light it", ROOMS, BOTH_ON[0])],
    "each item": [turn("Every light on", ROOMS, *BOTH_ON)],
}


@pytest.mark.parametrize("turns", MISLEADING.values(), ids=MISLEADING)
def test_these_are_not_recorded(keep, turns):
    assert keep(*turns) == []


@pytest.mark.parametrize(
    "later", [light("Porch light on", "porch"), texting("Ask Ana if she is in", "if she is in")]
)
def test_a_later_request_that_says_everything_is_recorded(keep, later):
    assert [demo.query for demo in keep(HALL, later)] == [later.request]


def test_the_users_own_edit_of_a_line_wins(keep, path):
    keep(HALL)
    path.write_text(path.read_text().replace('"hall"', '"hallway"'))
    (demo,) = keep(light("hall  light ON"))
    assert demo.calls[0].arguments["room"] == "hallway"


def test_a_request_is_known_again_after_an_editor_retyped_it(keep, path):
    request = "Let's light the café"
    keep(light(request, "café"))
    path.write_text(
        path.read_text().translate({ord("é"): "e\u0301", ord("'"): "’"}).replace(" in ", "\xa0in ")
    )
    assert len(keep(light(request, "café"))) == 1
    Recorder(path).withdraw(request)
    assert not path.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```json\n{OLD}\n```", "line 1.*Markdown fence"),
        (f"{OLD}\n// mine", "line 2.*comment"),
        (f"{OLD[:-1]}, }}", "line 1.*comma"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, text, cause):
    (path := tmp_path / "edited.jsonl").write_text(text)
    with pytest.raises(DtdrError, match=cause):
        Recorder(path)


@pytest.mark.parametrize("old", [OLD, f"\ufeff{OLD}\n", f"{OLD}\r\n", f"{OLD}\r", f"\ufeff\r\n{OLD}"])
def test_an_existing_file_only_grows(tmp_path, old):
    (path := tmp_path / "old.jsonl").write_bytes(old.encode())
    Recorder(path).keep([HALL], TOOLS, "", "tiny")
    assert [demo.query for demo in read_demonstrations(path, TOOLS.values())] == ["Rooms?", HALL.request]
    assert path.read_bytes().startswith(old.encode())
    assert path.read_bytes().endswith(b"\r\n") == ("\r\n" in old)


@pytest.mark.parametrize(
    "old", [f"[{OLD}]".encode(), OLD.encode("utf-16"), b"def tool(): ...", b'{"tools": []}']
)
def test_a_file_of_another_kind_is_refused_and_left(tmp_path, old):
    (path := tmp_path / "other").write_bytes(old)
    with pytest.raises(DtdrError, match="other"):
        Recorder(path)
    assert path.read_bytes() == old


@pytest.mark.parametrize("words", [["run", "Hi"], ["chat"], ["serve", "--port", "0"]])
def test_a_bad_path_is_refused_before_the_model_loads(command, tmp_path, words):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "used.jsonl"):
        status, _, errors = command(*words, "--model", "absent.gguf", "--record", path)
        assert status == 1 and errors.startswith(f"dtdr: Can't record to {path}:") and errors.count("\n") == 1


def test_a_full_disk_warns_once_and_leaves_whole_lines(keep, path, caplog):
    keep(HALL)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
    try:
        keep(light("Hall light off"))
        keep(light("Hall lamp off"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before and len(caplog.records) == 1
    assert len(keep(light("Hall lamp off"))) == 2


def test_processes_share_a_file(path):
    script = """if True:
        import sys, pathlib
        from dtdr.tools.record_file import RecordFile
        file = RecordFile(pathlib.Path(sys.argv[1]))
        file.prepare()
        for number in range(60):
            file.add({"query": f"{number} " * 3000, "calls": []}, "tiny")
    """
    with ThreadPoolExecutor(3) as pool:
        assert not any(pool.map(subprocess.call, [[sys.executable, "-c", script, path]] * 3))
    assert len(read_demonstrations(path, [])) == 60


def test_only_a_recorded_line_is_withdrawn(keep, path):
    path.write_text(OLD)
    for request in ("Hall light on", "Light the hall", "Hall on"):
        keep(light(request))
    for request in ("Rooms?", "Hall light on", "Hall on"):
        Recorder(path).withdraw(request)
    assert [demo.query for demo in keep(HALL)] == ["Rooms?", "Light the hall", "Hall light on"]


def test_a_line_of_a_newer_format_is_refused(keep, path):
    keep(HALL)
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(DtdrError, match=r"line 1: this is format 2.*Upgrade"):
        read_demonstrations(path, TOOLS.values())
