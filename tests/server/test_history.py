"""What the server makes of a client's calls and results."""

import json

import pytest
from home_tools import TIMER, ask, called, calls_of, user

from dtdr.server.request import conversation_of
from dtdr.server.results import read_result

DONE = {"speech": {}, "response_type": "action_done", "data": {"success": [{"name": "Hall"}], "failed": []}}


@pytest.mark.parametrize(
    "result",
    [
        "Error: no such room",
        "ValueError: no such room",
        "Traceback (most recent call last):\n  File",
        # The OpenAI Agents SDK
        "An error occurred while running the tool.",
        "An error occurred while running the tool. Please try again. Error: no such room",
        "Tool 'set_lamp' timed out after 5 seconds.",
        "Tool execution was not approved.",
        # LangChain and LangGraph
        "Error: KeyError('attic')\n Please fix your mistakes.",
        "Error invoking tool 'set_lamp' with kwargs {} with error:\n room: Field required",
        "Tool 'set_lamp' failed after 1 attempt with KeyError: 'attic'. Please try again.",
        "User rejected the tool call for `set_lamp` with id 1",
        # pydantic-ai
        "No such room\n\nFix the errors and try again.",
        "The tool call was denied.",
        {"error": "No such room"},
        {"error": [{"type": "missing", "loc": ["room"]}]},
        # Home Assistant, with its wrapper and without
        {"data": {"error": "MatchFailedError", "error_text": "No entities matched"}, "error": True},
        {"error": "MatchFailedError", "error_text": "No entities matched"},
        {"success": False, "error": "No entities are exposed"},
        {"data": DONE | {"data": {"success": [], "failed": [{"name": "Hall"}]}}, "error": False},
        {"speech": {"plain": {"speech": "No timer"}}, "response_type": "error", "data": {}},
    ],
)
def test_a_failure_is_known_as_each_library_words_it(result):
    assert read_result(result if isinstance(result, str) else json.dumps(result)).failed


@pytest.mark.parametrize(
    "value",
    [
        "No errors were found.",
        "Errors this week: 3",
        "007",
        '{"x": NaN}',
        "[" * 500 + "]" * 500,
        {"error": None, "value": 3},
        {"error": "", "value": 3},
        {"error": 0.02, "mean": 3},
        {"job": 7, "error": "disk full"},
        DONE,
    ],
    ids=range(10),
)
def test_a_result_that_only_mentions_an_error_is_kept_whole(value):
    result = read_result(value if isinstance(value, str) else json.dumps(value))
    assert (result.value, result.failed) == (value, False)


def test_a_wrapped_result_is_unwrapped():
    assert read_result(json.dumps({"data": DONE, "error": False})).value == DONE


def results_of(*results):
    calls = [{"function": {"name": name}} for name in ("a", "b", "b")]
    answers = [{"role": "tool", **result} for result in results]
    turn = conversation_of([user("Go"), {"role": "assistant", "tool_calls": calls}, *answers]).current
    return [result.value for result in turn.results]


def test_results_without_ids_go_by_name_and_then_by_order():
    assert results_of({"content": "1"}, {"content": "2"}, {"content": "3"}) == [1, 2, 3]
    named = [{"tool_name": name, "content": text} for name, text in ("b1", "a2", "b3")]
    assert results_of(*named) == [2, 1, 3]


def test_a_history_that_was_cut_between_a_call_and_its_result_goes_on():
    messages = [{"role": "system", "content": "Be brief."}, called("a", {}, "ok")[1], user("Hi")]
    assert [turn.request for turn in conversation_of(messages).turns] == ["Hi"]


def test_broken_arguments_are_shown_as_they_were_and_the_conversation_goes_on(
    client, real_chat, always_the_model
):
    broken = called("start_timer", {}, "Error: the arguments are not JSON")
    broken[0]["tool_calls"][0]["function"]["arguments"] = "{minutes: 5,"
    messages = [user("Timer for 5 minutes"), *broken, {"role": "assistant", "content": "It failed."}]
    completion = ask(client, [*messages, user("Timer for 9 minutes")], tools=[TIMER])
    assert calls_of(completion) == [("start_timer", {"minutes": 9})]
    engine = real_chat._planner.model.engine
    assert b"{minutes: 5," in b"".join(map(engine.piece, engine.held))
