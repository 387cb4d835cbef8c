"""Whole requests, with a real bundle and a real model."""

import json

import pytest

from dtdr import END, Agent, Call
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.settings import MASKS, Settings
from dtdr.tools.schema import problems
from shop import TOOLS


@pytest.fixture(scope="module")
def loaded(shop_bundle, small_model):
    with Agent(TOOLS, shop_bundle, small_model) as agent:
        yield agent


@pytest.fixture
def agent(loaded):
    loaded.planner.settings = Settings()
    return loaded


def test_the_worked_example(command, shop_bundle, small_model):
    arguments = ["--tools", TOOLS, "--bundle", shop_bundle, "--model", small_model, "--yes", "--json"]
    status, printed, _ = command("run", "Text Ana where the order is", *arguments)
    outcome = json.loads(printed)
    assert (status, outcome["stop"]) == (0, "done")
    assert outcome["calls"] == [
        {"name": "find_customer", "arguments": {"name": "Ana"}, "needs": []},
        {"name": "latest_order", "arguments": {"customer_id": "$1"}, "needs": [1]},
        {"name": "track_order", "arguments": {"order_number": "$2"}, "needs": [2]},
        {"name": "message_customer", "arguments": {"customer_id": "$1", "text": "$3"}, "needs": [1, 3]},
    ]
    names = [*(call["name"] for call in outcome["calls"]), END]
    assert all(name in step["offered"] for name, step in zip(names, outcome["steps"], strict=True))
    assert [step["prompt_tokens"] > 0 for step in outcome["steps"]] == [False] * 4 + [True]
    assert outcome["reply"]


def test_next_call(agent):
    request, found = "Tell Bo that I owe them $1", Call("find_customer", {"name": "Bo"})
    assert agent.next_call(request) == found
    message = agent.next_call(request, [found])
    assert message == Call("message_customer", {"customer_id": "$1", "text": "I owe them $$1"}, [1])
    assert agent.next_call(request, [found, message]) is None
    named = agent.next_call(request, tool="check_stock")
    assert named.name == "check_stock" and not problems(agent.retriever.tools[named.name], named.arguments)


def test_the_model_has_a_say_after_an_error_and_nothing_uses_the_failed_result(agent):
    outcome = agent.run("Refund Zed's last order")
    assert outcome.results[0].failed
    assert outcome.steps[1].prompt_tokens > 0
    assert all(1 not in call.needs for call in outcome.calls)
    assert "refund_order" not in [call.name for call in outcome.calls]


@pytest.mark.parametrize("mask", MASKS)
def test_the_model_chooses_from_what_each_mask_offers(agent, mask):
    agent.planner.settings = Settings("model", mask)
    wide = agent.retriever.with_method("static-graph")
    name, step = agent.planner.select(Conversation([Turn("Track K-1200")]), wide)
    shortlist = dict(wide.shortlist("Track K-1200"))
    assert name in (shortlist if mask in ("hard", "weighted") else wide.names)
    assert step.prompt_tokens > 0


def test_a_later_step_reads_only_what_is_new(agent):
    agent.planner.settings = Settings("model")
    first, second, *_ = agent.plan("Tell Bo that we close at five").steps
    assert 0 < second.prompt_tokens - second.cached_tokens < 40
    assert first.generated_tokens + first.forced_tokens > 0


def test_an_impossible_deadline_sheds_the_model_and_marks_each_step(agent):
    expected = agent.plan("Refund Bo's last order").calls
    agent.planner.settings = Settings("model", step_ms=0.001)
    outcome = agent.plan("Refund Bo's last order")
    assert outcome.calls == expected
    assert all(step.over_budget and not step.prompt_tokens for step in outcome.steps)


def test_a_follow_up_that_no_demonstration_explains_goes_to_the_model(shop_bundle, real_model):
    with Agent(TOOLS, shop_bundle, real_model) as agent:
        session = agent.session()
        assert session.send("How many blue mugs are in stock?").steps[0].prompt_tokens == 0
        assert session.send("and teapots?").calls == [Call("check_stock", {"product": "teapots"})]
