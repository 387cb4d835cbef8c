"""With the verifier and a real model: plain orders need no model, and doubtful values get a second look."""

from typing import Literal

import pytest

from dtdr import Agent, Call, Tool, read_only
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.filled import Filled, Value
from dtdr.planning.filling import searching_for
from dtdr.planning.sources import Sources


def set_kiln_temperature(kiln: Literal["gas", "electric"], celsius: int) -> str:
    """Set the temperature that a kiln fires at."""
    return "Set"


def order_clay(bags: int, express: bool = False) -> str:
    """Order bags of clay from the supplier."""
    return "Ordered"


def set_extractor(on: bool) -> str:
    """Turn the fume extractor on or off."""
    return "ok"


@read_only
def find_commissions(customer: str) -> list[dict]:
    """Find commissions by the customer's name. Returns their commission ids."""
    return [{"commission_id": "CM-31", "customer": "Adeyemi"}]


def create_commission(customer: str) -> dict:
    """Create a commission for a customer. Returns its commission id."""
    return {"commission_id": "CM-32"}


def cancel_commission(commission_id: str) -> str:
    """Cancel a commission."""
    return "Cancelled"


TOOLS = [
    set_kiln_temperature,
    order_clay,
    set_extractor,
    find_commissions,
    create_commission,
    cancel_commission,
]


@pytest.fixture(scope="module")
def agent(real_model):
    with Agent(TOOLS, model=real_model, compose_reply=lambda turn: "Done.") as agent:
        yield agent


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("set the gas kiln to nine hundred", Call("set_kiln_temperature", {"kiln": "gas", "celsius": 900})),
        ("order 6 bags of clay, express", Call("order_clay", {"bags": 6, "express": True})),
        ("cancel commission CM-18", Call("cancel_commission", {"commission_id": "CM-18"})),
    ],
)
def test_a_plain_order_reaches_its_call_without_the_model(agent, text, call):
    outcome = agent.run(text)
    step = outcome.steps[0]
    assert outcome.calls == [call]
    assert (step.chosen_by, step.prompt_tokens, step.generated_tokens) == ("verifier", 0, 0)
    assert call.name in step.rivals and len(step.rivals) > 1


@pytest.mark.parametrize(
    "text", ["the extractor is off", "order 6 tubs of glaze", "set the wood kiln to 900"]
)
def test_a_statement_or_a_near_miss_writes_nothing(agent, text):
    assert agent.run(text).calls == []


def test_a_second_order_follows_a_call_that_needed_no_model(agent):
    calls = agent.run("cancel commission CM-18 and turn the extractor off").calls
    assert [call.name for call in calls] == ["cancel_commission", "set_extractor"]


def test_a_tool_that_creates_is_never_taken_for_a_look_up(agent):
    calls = agent.run("cancel Adeyemi's commission").calls
    assert [call.name for call in calls] == ["find_commissions", "cancel_commission"]
    assert calls[1].arguments == {"commission_id": "CM-31"}


@pytest.mark.parametrize(("text", "celsius"), [("turn it down by 50", 550), ("make it twice as hot", 1200)])
def test_a_step_or_a_factor_is_worked_out_from_the_last_value(agent, text, celsius):
    before = Call("set_kiln_temperature", {"kiln": "electric", "celsius": 600})
    earlier = Turn("set the electric kiln to 600", [before], [Result("Set")], "Done.")
    decision = agent.planner.step(Conversation([earlier, Turn(text)]), agent.retriever)
    assert decision.call.arguments == {"kiln": "electric", "celsius": celsius} and not decision.missing


@pytest.mark.parametrize(("written", "searched"), [("cancel", "Mrs Adeyemi"), ("Adeyemi", "Adeyemi")])
def test_a_look_up_searches_for_the_thing_that_was_named(written, searched):
    schema = {"type": "string"}
    tool = Tool("find", "", {"type": "object", "properties": {"query": schema}, "required": ["query"]})
    look_up = Filled(
        Call("find", {"query": written}), [], [Value("query", schema, written, 1, 1, False, False, "request")]
    )
    assert searching_for("Mrs Adeyemi", look_up, tool).call.arguments == {"query": searched}


@read_only
def list_shelf() -> list[dict]:
    """List the pots on the drying shelf. Each has a docket number and a description."""
    pots = {7310: "blue teapot", 7325: "tall vase", 7340: "salad bowl"}
    return [{"docket": docket, "pot": pot, "cracked": docket != 7325} for docket, pot in pots.items()]


def charge_firing(docket: int, amount: float) -> str:
    """Charge the owner of a pot for its firing. The amount is in euros."""
    return "ok"


@read_only
def get_glaze_list() -> list[str]:
    """Read the list of glazes to buy."""
    return ["celadon", "tenmoku"]


def add_to_glaze_list(glazes: list[str]) -> str:
    """Add glazes to the list of those to buy."""
    return "ok"


@pytest.fixture(scope="module")
def shelf_agent(real_model):
    tools = [list_shelf, charge_firing, get_glaze_list, add_to_glaze_list, set_extractor]
    with Agent(tools, model=real_model, compose_reply=lambda turn: "Done.") as agent:
        yield agent


@pytest.mark.parametrize(
    ("text", "writes"),
    [
        ("charge 12 euros for firing the blue teapot", [{"docket": 7310, "amount": 12}]),
        (
            "charge 5 euros for every pot that is cracked",
            [{"docket": 7310, "amount": 5}, {"docket": 7340, "amount": 5}],
        ),
        ("add celadon to the glaze list unless it's already on there", []),
        ("add cobalt to the glaze list unless it's already on there", [{"glazes": ["cobalt"]}]),
    ],
)
def test_after_a_look_up_only_what_was_meant_is_written(shelf_agent, text, writes):
    look_up, *rest = shelf_agent.run(text).calls
    assert look_up.name == ("get_glaze_list" if "glaze" in text else "list_shelf")
    assert [call.arguments for call in rest] == writes


def test_a_numbered_placeholder_has_no_source():
    sources = Sources(Conversation([Turn("put shino on the glaze list, shelf 2")]))
    assert (sources.support("glaze1"), sources.support("shelf-2")) == (0, 1)
