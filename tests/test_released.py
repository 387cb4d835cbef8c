"""Programs written for release 0.1.0 keep working."""

import json
import math
import sys
from datetime import UTC, datetime, timedelta
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

# A module, then the functions, classes and methods that it had in that release.
NAMES = [line.split() for line in Path(__file__).with_name("released_names.txt").read_text().splitlines()]


def test_its_names_are_there():
    """One that moves gets a line in dtdr/released."""
    modules = {module: import_module(module) for module, *_ in NAMES}

    def is_there(module, name):
        return reduce(lambda found, part: getattr(found, part, None), name.split("."), modules[module])

    wanted = [(module, name) for module, *names in NAMES for name in names]
    assert [pair for pair in wanted if is_there(*pair) is None] == []


def test_a_moved_name_is_the_same_object_however_it_is_imported():
    from dtdr.dates import find_times

    from dtdr import dates
    from dtdr.text import dates as present

    assert find_times is dates.find_times is present.find_times
    with pytest.raises(ImportError):
        from dtdr.dates import find_nothing  # noqa: F401


def test_a_chat_completion_is_read_and_spelt():
    from dtdr.server.wire import Spelling

    from dtdr.server.chat import Answer
    from dtdr.server.request import parse_request

    body = {"messages": [{"role": "user", "content": "Hi"}], "stream_options": {"include_usage": True}}
    request = parse_request(json.dumps(body).encode())
    assert (request.conversation.current.request, request.stream_usage) == ("Hi", True)
    assert Spelling("m").whole(Answer("Hello"))["choices"][0]["message"]["content"] == "Hello"
    assert ["total_tokens" in Spelling("m").ending(Answer(), usage) for usage in (True, False)] == [
        True,
        False,
    ]


def test_a_task_on_a_workspace_adds_and_moves_an_event_and_drafts_mail(home):
    import icalendar
    from dtdr.assistant.skills.mail import draft_email

    from dtdr.assistant.storage.folders import Folders
    from dtdr.assistant.storage.workspace import Workspace
    from dtdr.assistant.task import Question, Task

    now, hour = datetime(2027, 3, 10, 9, tzinfo=UTC), timedelta(hours=1)
    names = ("contacts", "calendar", "notes", "outbox", "files", "state")
    workspace = Workspace(Folders(*(home / name for name in names)))
    task = Task("Mail bo@example.org that it works", now, workspace, answers=[("Where?", "Leeds")])

    gym = task.calendar.add(icalendar.Event.new(summary="Gym", start=now, end=now + hour))
    task.calendar.move(gym, now + hour, now + 3 * hour, whole_series=False)
    draft_email(task, "bo@example.org", body="it works")
    workspace.commit(task.request)

    (moved,) = Task("", now, workspace=Workspace(workspace.folders)).calendar.find("gym")
    assert (moved.start, moved.end) == (now + hour, now + 3 * hour)
    assert "bo@example.org" in next((home / "outbox").iterdir()).read_text()
    assert task.ask("Where?", open=True) == "Leeds"
    with pytest.raises(Question):
        task.ask("When?")


def test_an_mcp_tool_leads_to_its_session(tmp_path):
    from dtdr.tools.definitions import parse_definitions
    from dtdr.tools.mcp_servers import server_tools

    script = Path(__file__).parent / "tools" / "kitchen_server.py"
    tools = server_tools(
        {"kitchen": {"command": sys.executable, "args": [str(script), "tea", str(tmp_path / "brews")]}},
        "test",
    )
    remote = tools[0].function
    try:
        listed = parse_definitions(remote.session.definitions(), remote.server_name)
    finally:
        remote.close_session()
    assert [(tool.definition(), tool.writes) for tool in listed] == [
        (tool.definition(), tool.writes) for tool in tools
    ]


def test_a_completion_weighs_options_and_writes_a_value(small_model):
    from dtdr.llm.decoding import Decoder, Usage
    from dtdr.llm.engine import Engine

    engine = Engine(small_model)
    try:
        opening = engine.chat.opening(engine.tokenize("Be brief."))
        engine.keep_prefix(opening)
        assert engine.cached(opening) == len(opening)
        completion = Decoder(engine).begin(engine.tokenize("The capital of France is"), Usage())
        mark, scores = completion.mark(), completion.weigh([" Rome", " Paris"])
        assert scores[1] > scores[0] and sum(map(math.exp, scores)) == pytest.approx(1, abs=1e-4)
        assert completion.value({"enum": ["Rome", "Paris"]}, " ", ["."], 8) == ("Paris", ".")
        completion.rewind(mark)
        assert completion.mark() == mark
    finally:
        engine.close()
