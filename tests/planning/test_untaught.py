"""Tools with no demonstrations, on a real tool-trained model: whole conversations, through a session."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from typing import Literal

import pytest

from dtdr import Agent, Call, Tool, read_only
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.settings import MASKS, Settings
from dtdr.tools.catalogue import load_tools


class Deck(Enum):
    galley = "galley"
    bridge = "bridge"
    cabin = "cabin"


@dataclass
class Guest:
    name: str
    age: int


def set_lamp(place: Deck, on: bool, brightness: int | None = None) -> str:
    """Turn the lamp in a part of the boat on or off."""
    return "ok"


def set_freezer(degrees: float) -> str:
    """Set the freezer's temperature, in degrees Celsius."""
    return "ok"


def run_pump(seconds: int) -> str:
    """Run the bilge pump for a while."""
    return "Pumping"


@read_only
def get_wind() -> str:
    """Report the wind's speed."""
    return "12 knots"


@read_only
def find_harbour(name: str) -> dict:
    """Search for a harbour. Returns its harbour id and its depth."""
    return {"harbour_id": "hb_5521", "depth_m": 4}


def book_berth(harbour_id: str) -> str:
    """Book a berth for tonight."""
    return "Booked"


def write_log(text: str) -> str:
    """Add an entry to the ship's log."""
    return "Written"


TOOLS = [set_lamp, set_freezer, run_pump, get_wind, find_harbour, book_berth, write_log]


@pytest.fixture(scope="module")
def loaded(real_model):
    with Agent(TOOLS, model=real_model, compose_reply=lambda turn: "Done.") as agent:
        yield agent


@pytest.fixture
def agent(loaded):
    loaded.planner.settings = Settings()
    return loaded


def lamp(place, on):
    return Call("set_lamp", {"place": place, "on": on})


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("turn off the galley lamp", [lamp("galley", False)]),
        ("turn off the galley and the cabin lamps", [lamp("galley", False), lamp("cabin", False)]),
        ("Schalte die Lampe in der cabin ein", [lamp("cabin", True)]),
        ("freezer to -5 degrees", [Call("set_freezer", {"degrees": -5})]),
        ("set the freezer to 2,5", [Call("set_freezer", {"degrees": 2.5})]),
        ("run the pump for 2 hours", [Call("run_pump", {"seconds": 7200})]),
        ("book a berth at harbour b12", [Call("book_berth", {"harbour_id": "b12"})]),
        (
            'Write in the log: "Left at dawn. Fog lifted by nine! All well."',
            [Call("write_log", {"text": "Left at dawn. Fog lifted by nine! All well."})],
        ),
        (
            "Book a berth in Falmouth",
            [Call("find_harbour", {"name": "Falmouth"}), Call("book_berth", {"harbour_id": "hb_5521"}, [1])],
        ),
        ("don't run the pump", []),
        ("is the cabin lamp on?", []),
        ("translate this menu into Greek", []),
    ],
)
def test_the_right_calls(agent, text, calls):
    assert agent.run(text).calls == calls


def test_a_condition_is_looked_up_first(agent):
    assert agent.next_call("if the wind is over 30 knots, run the pump for 60 seconds") == Call("get_wind")


def test_a_plan_passes_on_a_result_that_is_not_there_yet(agent):
    assert agent.plan("Book a berth in Falmouth").calls[1:] == [Call("book_berth", {"harbour_id": "$1"}, [1])]


def test_sessions_follow_up_apart_and_read_no_card_again(agent, always_the_model):
    one, other = agent.session(), agent.session()
    one.send("galley lamp on")
    other.send("set the freezer to -18")
    follow_ups = [one.send("and the bridge too"), other.send("make it -20")]
    assert [each.calls for each in follow_ups] == [
        [lamp("bridge", True)],
        [Call("set_freezer", {"degrees": -20})],
    ]
    assert all(step.prompt_tokens - step.cached_tokens < 90 for each in follow_ups for step in each.steps)


def test_a_missing_value_is_asked_for_and_the_answer_resumes_the_request(agent):
    session = agent.session()
    assert session.send("Run the bilge pump").stop == "needs_input"
    assert session.send("40 seconds").calls == [Call("run_pump", {"seconds": 40})]


def test_the_mask_hides_cards_and_binds_the_grammar(agent):
    asked, engine = Conversation([Turn("turn on the cabin lamp")]), agent.planner.model.engine
    decision = agent.planner.step(asked, agent.retriever, required=True, allowed=["get_wind", "write_log"])
    hidden = {place for span in engine.hidden for place in span}
    seen = b"".join(engine.piece(token) for place, token in enumerate(engine.held) if place not in hidden)
    assert decision.call.name in ("get_wind", "write_log")
    assert b"get_wind" in seen and b"set_lamp" not in seen


@pytest.mark.parametrize(
    "settings", [*(Settings(mask=mask) for mask in MASKS), Settings("model"), Settings("retriever")]
)
def test_every_mask_and_select(agent, settings):
    agent.planner.settings = settings
    assert agent.next_call("set the freezer to 3 degrees") == Call("set_freezer", {"degrees": 3})


def test_a_new_process_reads_only_the_request(agent, real_model, always_the_model):
    agent.run("cabin lamp on")
    with Agent(TOOLS, model=real_model) as fresh:
        first = fresh.plan("bridge lamp on").steps[0]
    assert 0 < first.prompt_tokens - first.cached_tokens < 15


def test_a_catalogue_that_does_not_fit_gets_a_working_set(agent):
    filler = [Tool(f"report_{n}", f"Print the tax report of district {n}.") for n in range(200)]
    large = agent.retriever.with_tools([*filler, *agent.retriever.tools.values()])
    asked = Conversation([Turn("turn on the cabin lamp")])
    first, second = (agent.planner.step(asked, large) for _ in range(2))
    assert first.call == second.call == lamp("cabin", True)
    assert first.step.prompt_tokens < 1000 and second.step.prompt_tokens - second.step.cached_tokens < 15


def decide(agent, function, text, system=""):
    return agent.planner.step(
        Conversation([Turn(text)], system), agent.retriever.with_tools(load_tools([function]))
    )


def test_a_long_list_of_values(agent):
    flags = (*(f"code_{n}" for n in range(300)), "Portugal", "Peru")

    def hoist_flag(country: Literal[flags]) -> str:
        """Hoist a country's courtesy flag."""

    assert decide(agent, hoist_flag, "Hoist the flag of Peru").call.arguments == {"country": "Peru"}


def test_required_lists_and_nullable_objects_are_filled_in(agent):
    def board(guests: list[Guest], skipper: Guest | None) -> str:
        """Register the guests and the skipper on board."""

    call = decide(agent, board, "Register the guests Mira, 34, and Tomas, 8. The skipper is Odile, 51.").call
    guests = [{"name": "Mira", "age": 34}, {"name": "Tomas", "age": 8}]
    assert call.arguments == {"guests": guests, "skipper": {"name": "Odile", "age": 51}}


def test_dates_are_worked_out_by_code(agent):
    def charter(start: date, end: date) -> str:
        """Charter the boat."""

    def call_coastguard(at: datetime) -> str:
        """Schedule a radio call to the coastguard."""

    today = "Today is 2027-03-10."
    span = decide(agent, charter, "Charter the boat starting tomorrow, back on Sunday", today)
    assert span.call.arguments == {"start": "2027-03-11", "end": "2027-03-14"}
    assert decide(agent, charter, "Charter the boat from 03/04/2027 to 20 May 2027", today).missing == [
        "start"
    ]
    zoned = decide(agent, call_coastguard, "Call the coastguard on Friday at 9am JST", today)
    assert zoned.call.arguments == {"at": "2027-03-12T09:00:00+09:00"}


def test_the_system_text_gives_required_values_and_no_optional_ones(agent):
    def order_fuel(boat_id: str, litres: int, note: str | None = None) -> str:
        """Order diesel."""

    system = "The boat's id is KX-204.\nBe brief and friendly. Note: always be polite."
    call = decide(agent, order_fuel, "Order 80 litres of diesel", system).call
    assert call.arguments == {"boat_id": "KX-204", "litres": 80}
