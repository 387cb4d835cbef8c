"""Functions, definitions, demonstrations and logs, as users bring them."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import Call, DtdrError, Tool
from dtdr.tools.catalogue import load_tools
from dtdr.tools.demonstrations import read_demonstrations
from dtdr.tools.references import escape, resolve

TOOLS = [Tool("find"), Tool("send")]


def test_a_function_gets_the_types_that_it_hints():
    def book(day: date, seats: int = 1) -> str:
        """Book a table.

        Args:
            day: When to come.
        """
        return f"{day:%A} for {seats}"

    (tool,) = load_tools(book)
    assert (tool.description, tool.required, tool.writes) == ("Book a table.", ["day"], True)
    assert tool.properties["day"] == {"type": "string", "format": "date", "description": "When to come."}
    assert tool.function(day="2027-03-10") == "Wednesday for 1"


def test_openai_and_mcp_spellings_read_alike(tmp_path):
    schema = {"type": "object", "properties": {"q": {"type": "string"}}}
    openai = [{"type": "function", "function": {"name": "find", "parameters": schema}}]
    mcp = {"jsonrpc": "2.0", "result": {"tools": [{"name": "find", "inputSchema": schema}]}}
    (tmp_path / "a.json").write_text(json.dumps(openai))
    (tmp_path / "b.JSON").write_text(json.dumps(mcp, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert load_tools(tmp_path / "a.json") == load_tools(tmp_path / "b.JSON")
    with pytest.raises(DtdrError, match="Duplicate tool names: find"):
        load_tools([tmp_path / "a.json", tmp_path / "b.JSON"])


def test_a_faulty_python_file_is_named_with_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("\nimport no_such_module\n")
    with pytest.raises(DtdrError, match="mine.py, line 2: ModuleNotFoundError"):
        load_tools(tmp_path / "mine.py")


@pytest.mark.parametrize(
    ("text", "needs"), [("$1", [[], [], [1]]), ("hi", [[], [1], [2]]), ("$1.50", [[], [1], [2]])]
)
def test_needs_come_from_references_or_else_the_order(tmp_path, text, needs):
    calls = [{"name": "find"}, {"name": "find"}, {"name": "send", "arguments": {"text": text}}]
    line = json.dumps({"query": "Go", "calls": calls})
    (tmp_path / "demos").write_text(f"\n{line}\n\n", encoding="utf-8-sig", newline="\r\n")
    assert [call.needs for call in read_demonstrations(tmp_path / "demos", TOOLS)[0].calls] == needs


def test_a_result_that_reappears_in_a_log_becomes_a_reference(tmp_path):
    def used(name, arguments, result):
        call = {"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}
        return {"role": "assistant", "tool_calls": [call]}, {
            "role": "tool",
            "tool_call_id": name,
            "content": result,
        }

    messages = [{"role": "user", "content": "Tell Ana hi"}, *used("find", {"name": "Ana"}, "ana@example.org")]
    messages += used("send", {"to": ["ana@example.org"], "text": "hi"}, "ok")
    (tmp_path / "log").write_text(json.dumps({"messages": messages}))
    assert read_demonstrations(tmp_path / "log", TOOLS)[0].calls[1] == Call(
        "send", {"to": ["$1"], "text": "hi"}, [1]
    )


@settings(derandomize=True)
@given(st.text("$012 a"), st.sampled_from([[], [1], [1, 2]]))
def test_copied_text_never_becomes_a_reference(text, needs):
    assert resolve(Call("send", {"text": escape(text, needs)}, needs), ["X", "Y"]) == {"text": text}
