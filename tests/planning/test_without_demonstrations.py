"""With descriptions alone: which words of a request belong to which call, and to which parameter."""

import pytest

from dtdr import Agent, Call, Tool
from dtdr.llm.decoding import Usage
from dtdr.planning import writer
from dtdr.planning.cards import card, helps_to_write
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.quotations import quotations
from dtdr.tools.catalogue import load_tools


def get_phone_number(person: str) -> str:
    """Look up a person. Returns the phone number."""


def start_call(guests: list[str], topic: str = "") -> str:
    """Ring people for a conference call. The guests are phone numbers."""


def play_playlist(name: str, speaker: str = "") -> str:
    """Play a playlist of music."""


def plan_route(origin: str, destination: str, mode: str = "") -> str:
    """Plan a route between two places. It uses live traffic. The mode is 'bike' or 'car'."""


TOOLS = {tool.name: tool for tool in load_tools([get_phone_number, start_call, play_playlist, plan_route])}
BOTH = 'Play the playlist called "Slow Sunday" on the "Attic" speaker, then plan a route from "Gate 4" to "Pier 9"'


@pytest.fixture(scope="module")
def agent(small_model):
    with Agent(list(TOOLS.values()), model=small_model) as agent:
        yield agent


@pytest.mark.parametrize(
    ("tool", "text", "names"),
    [
        ("play_playlist", 'Put on the playlist "X"', ["name"]),
        ("play_playlist", "Put on my “X” playlist", ["name"]),
        ("play_playlist", 'Use the speaker named "X"', ["speaker"]),
        ("play_playlist", 'Play music for the party called "X"', []),
        ("plan_route", "Go from 'X' by bike", ["origin"]),
        ("plan_route", 'Get me to "X," please', ["destination"]),
        ("get_phone_number", 'Ring about the meeting titled "X"', []),
    ],
)
def test_the_words_around_a_quotation_name_its_parameter(tool, text, names):
    assert list(quotations(text, TOOLS[tool])) == [("X", names)]


def test_each_call_gets_its_own_clause(agent):
    part_for = agent.retriever.descriptions.part_for
    assert part_for("plan_route", BOTH, ["play_playlist"]) == 'plan a route from "Gate 4" to "Pier 9"'
    assert "route" not in part_for("play_playlist", BOTH, [])
    details = "Plan a route to Pier 9. My start is Gate 4."
    assert part_for("plan_route", details, []) == details


def test_labelled_values_need_no_model(agent):
    outcome = agent.plan(BOTH)
    assert sorted(outcome.calls, key=lambda call: call.name) == [
        Call("plan_route", {"origin": "Gate 4", "destination": "Pier 9"}),
        Call("play_playlist", {"name": "Slow Sunday", "speaker": "Attic"}),
    ]
    assert not any(step.prompt_tokens for step in outcome.steps)


def test_looked_up_values_are_passed_on(agent):
    done = [Call("get_phone_number", {"person": person}) for person in ("Ida", "Omar")]
    call = agent.next_call("Start a conference call with Ida and Omar", done, tool="start_call")
    assert (call.arguments["guests"], call.needs) == (["$1", "$2"], [1, 2])


def test_a_title_or_a_weekday_is_nobody_to_look_up(agent):
    def first(request):
        return agent.retriever.rank(request)[0][0]

    assert first("Start a conference call with Ida") == "get_phone_number"
    assert first('Start a conference call titled "Budget" on Monday') == "start_call"


def test_cards_keep_only_what_helps_to_write():
    assert card(TOOLS["plan_route"], 2) == (
        "plan_route(origin, destination, mode?): Plan a route between two places. The mode is 'bike' or 'car'"
    )
    brew = Tool("brew", "Brew tea. The strength defaults to 3. The size defaults to 'cup'.")
    assert card(brew, 2) == "brew(): Brew tea"
    noted = Tool("find", parameters={"properties": {"code": {"description": "Three capitals"}}})
    assert helps_to_write(noted) and not helps_to_write(TOOLS["get_phone_number"])


@pytest.mark.parametrize("failed", [False, True])
def test_a_long_value_is_read_again_only_if_its_call_failed(agent, failed):
    topic = "the many small things that went wrong with the launch of the second rocket"
    turn = Turn("Go on", [Call("start_call", {"guests": ["555"], "topic": topic})], [Result("?", failed)])
    prompt = agent.planner.prompter.call_prompt(Conversation([turn]), [])
    text = b"".join(map(agent.planner.model.engine.piece, prompt)).decode()
    assert 'guests=["555"]' in text and (topic in text) == failed


def test_an_optional_value_is_given_up_once_it_is_mostly_made_up(agent, monkeypatch):
    send = Tool("send_card", "Send a card.", {"properties": {"poem": {"type": "string", "minLength": 200}}})
    conversation = Conversation([Turn("Send a card with a poem")])

    def tokens_written():
        usage, planner = Usage(), agent.planner
        completion = planner.decoder.begin(planner.prompter.call_prompt(conversation, []), usage)
        completion.force(send.name)
        assert writer.write_arguments(completion, send, conversation, {}, None).arguments == {}
        return usage.generated_tokens

    given_up = tokens_written()
    monkeypatch.setattr(writer, "MAX_MADE_UP_WORDS", 1000)
    assert 0 < given_up < tokens_written() / 2


def test_a_value_that_is_given_up_counts_against_the_token_limit(agent):
    send = Tool("send_card", "Send a card.", {"properties": {"poem": {"type": "string", "minLength": 200}}})
    conversation = Conversation([Turn("Send a card with a poem")])
    usage, planner = Usage(), agent.planner
    completion = planner.decoder.begin(planner.prompter.call_prompt(conversation, []), usage)
    completion.force(send.name)
    completion.tokens_left = 500
    assert writer.write_arguments(completion, send, conversation, {}, None).arguments == {}
    assert 500 - completion.tokens_left >= usage.generated_tokens > 0
