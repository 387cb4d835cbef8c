"""None of these lines is in models/moods. They are model-written and model-labelled."""

import pytest

from dtdr.retrieval.actions import same_action_chance, says_true_chance


@pytest.mark.parametrize(
    ("order", "name", "description", "is_same"),
    [
        ("bin the old seating plan", "delete_plan", "Delete a seating plan.", True),
        ("ping Ines about the ferry", "send_message", "Send a text message.", True),
        ("unlock the boathouse", "set_lock", "Lock or unlock a door.", True),
        ("it's too dark in the boathouse", "set_lamp", "Turn a lamp on or off.", True),
        ("archive the old seating plan", "delete_plan", "Delete a seating plan.", False),
        ("pause the flower delivery", "cancel_delivery", "Cancel a delivery.", False),
        ("unlock the boathouse", "lock_door", "Lock a door.", False),
        ("rename the choir list to Altos", "createList", "", False),
    ],
)
def test_a_near_miss_is_told_from_a_paraphrase(order, name, description, is_same):
    assert (same_action_chance(order, name, description) > 0.5) == is_same


@pytest.mark.parametrize(
    ("order", "parameter", "value"),
    [
        ("kill the boathouse heater", "on", False),
        ("fire up the boathouse heater", "on", True),
        ("unlock the boathouse", "locked", False),
        ("block the ferry pass", "frozen", True),
        ("block the ferry pass", "active", False),
        ("make the seating plan public", "hidden", False),
    ],
)
def test_an_order_sets_a_state_one_way(order, parameter, value):
    assert (says_true_chance(order, "update_item", "", parameter, "") > 0.5) == value


def test_an_option_that_is_no_state_gets_no_opinion():
    chance = says_true_chance("turn off the kiln", "stop_kiln", "Stop the kiln.", "force", "")
    assert chance == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("text", ["", " \n", "???", "打开灯", "\ud800", "word " * 5000], ids=range(6))
def test_any_text_gets_a_probability(text):
    assert 0 <= same_action_chance(text, text, text) <= 1
    assert 0 <= says_true_chance(text, text, text, text, text) <= 1
