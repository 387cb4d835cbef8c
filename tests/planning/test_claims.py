"""After a write, the model's reply is cut where it says more than the calls and their results do."""

import pytest

from dtdr import Call
from dtdr.planning import replies
from dtdr.planning.claims import Claims
from dtdr.planning.conversation import Conversation, Result, Turn
from dtdr.planning.intent import intent_of
from dtdr.retrieval.retriever import Retriever
from dtdr.tools.functions import function_tool


def order_flour(sacks: int) -> dict:
    """Order sacks of flour from the mill."""


def set_oven_temperature(celsius: int) -> str:
    """Set the temperature of the deck oven."""


@pytest.fixture(scope="module")
def retriever():
    return Retriever([function_tool(order_flour), function_tool(set_oven_temperature)], None, None)


@pytest.fixture(scope="module")
def claims(retriever):
    result = Result({"order": "M-204", "total": 1250.5, "collect": "15:30", "discount": 0.1})
    turn = Turn("order four sacks of flour and oven to 230", [Call("order_flour", {"sacks": 4})], [result])
    return Claims(Conversation([turn]), retriever)


@pytest.mark.parametrize(
    "sentence",
    [
        "I ordered 4 sacks of flour.",
        "Your order M-204 comes to $1,250.50, with 10% off.",
        "You can collect it at 3:30 PM.",
        "Is there anything else?",
    ],
)
def test_what_the_calls_and_results_say_is_kept(claims, sentence):
    assert claims.is_founded(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "The flour will be delivered on Friday.",
        "It will arrive on May 17.",
        "Your order number is 58812.",
        "I ordered the flour, and set the oven temperature to 230.",
    ],
)
def test_an_invented_value_or_a_call_that_never_ran_is_not(claims, sentence):
    assert not claims.is_founded(sentence)


@pytest.mark.parametrize(
    ("said", "is_known"), [("this month", False), ("on Mon", True), ("on Mondays", True)]
)
def test_a_weekday_is_known_by_its_own_name(retriever, said, is_known):
    turn = Turn(f"order four sacks {said}", [Call("order_flour", {"sacks": 4})], [Result("ok")])
    assert Claims(Conversation([turn]), retriever).is_founded("It is for Monday.") == is_known


def test_our_own_account_takes_the_place_of_the_rest(claims):
    pieces = ["The flour is ord", "ered. It comes on Fri", "day. Enjoy!"]
    reply = "".join(replies.while_true(pieces, claims.is_founded, "order_flour ran."))
    assert reply == "The flour is ordered. order_flour ran."


@pytest.mark.parametrize(
    ("request_", "keeps_id"),
    [
        ("don't cancel M-204, just delay it by a day", True),
        ("don't cancel M-204, just turn the oven off", False),
    ],
)
def test_an_id_in_a_refusal_stays_with_the_order_that_refers_to_it(retriever, request_, keeps_id):
    order = intent_of(request_, retriever.descriptions.encoder).request
    assert "cancel" not in order and ("M-204" in order) == keeps_id
