import pytest

from dtdr.text.clauses import stated_orders
from dtdr.text.nouns import is_declarative
from dtdr.text.numbers import steps_in
from dtdr.text.quotations import dictated


def test_a_description_states_an_order_for_each_verb_and_quotation():
    found = stated_orders("Turns on/presses a button. Use it for 'arm'.")
    assert found == ["turn on a button", "press a button", "arm it"]


@pytest.mark.parametrize(
    ("phrase", "wanted"),
    [
        ("the pump is running", True),
        ("the boiler's off", True),
        ("invoice 12 arrived a week ago", True),
        ("make sure the pump is running", False),
        ("close the valve that is leaking", False),
        ("it's too dark", False),
        ("have the crew drain the bilge", False),
        ("post in general that we're sailing", False),
        ("I've left so stop the pump", False),
        ("is it possible to stop the pump", False),
    ],
)
def test_a_statement_is_told_from_an_order(phrase, wanted):
    assert is_declarative(phrase) == wanted


def test_a_step_is_told_from_a_level():
    texts = [
        "raise it by 2",
        "3 degrees warmer",
        "increase the speed 10%",
        "increase the speed to 10%",
        "set 4",
    ]
    assert list(map(steps_in, texts)) == [[2], [3], [10], [], []]


def test_a_dictated_message_runs_to_the_end():
    assert dictated("Text Ana that I owe you $1") == "I owe you $1"
    assert dictated("Text Ana about that") == ""
