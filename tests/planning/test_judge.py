"""Reading results for conditions, sets and the item that is meant. No language model takes part."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import Call, Tool
from dtdr.planning.items import MAX_ITEMS, column_for, items_of
from dtdr.planning.judge import Judge, background_of
from dtdr.retrieval.graph import general_encoder
from dtdr.text.words import roots

CRATES = [
    {"crate_id": "cr_1", "goods": "dried figs", "weight_kg": 40, "sealed": True, "status": "delayed"},
    {"crate_id": "cr_2", "goods": "olive oil", "weight_kg": 12, "sealed": False, "status": "loaded"},
    {"crate_id": "cr_3", "goods": "lamp oil", "weight_kg": 75, "sealed": False, "status": "delayed"},
]


@pytest.fixture(scope="module")
def judge(session_home):
    return Judge(general_encoder(), roots("list the crates in the hold"))


@pytest.mark.parametrize(
    ("condition", "result", "verdict"),
    [
        ("the wind is over 30 knots", "12 knots", False),
        ("the wind is no more than 30 knots", "12 knots", True),
        ("the depth is at least 4", {"depth": 4, "tide": 9}, True),
        ("the depth is over 4", {"depth": 4, "tide": 9}, False),
        ("it is colder than -2 degrees", {"celsius": -5}, True),
        ("the trip takes under 2 hours", {"trip_minutes": 150}, False),
        ("the fuel is 20 litres or less", "Fuel: 18 l. Water: 90 l.", True),
        ("the hold is more than three quarters full", {"hold_percent": 60}, False),
        ("it has dropped under forty percent", {"charge_pct": 64, "volts": 13.1, "load_w": 8}, False),
        ("it is over 40%", {"chargePercent": 64, "volts": 13.1}, True),
        ("we passed 300 miles", 340, True),
        ("the cargo is north of 100k", {"cargo": 120_000}, True),
        ("it has waited longer than a week", {"days_waiting": 3}, False),
        ("we have fewer than six barrels", {"amount": 4, "days_left": 12}, True),
        ("any berth is under 3 deep", [{"berth": 1, "deep": 5}, {"berth": 2, "deep": 6}], False),
        ("berth 2 is over 5", [{"berth": 1, "deep": 9}, {"berth": 2, "deep": 4}], False),
        ("the hatch is open", {"hatch": "closed"}, False),
        ("the hatch isn't locked", {"locked": False}, True),
        ("the olive oil is sealed", CRATES, False),
        ("the figs are sealed", CRATES, True),
        ("any crate is heavier than 70 kg", CRATES, True),
        ("there are any crates", [], False),
        ("rope is in the hold", ["tar", "canvas"], False),
        ("tar is in the hold", ["tar", "canvas"], True),
        ("the figs have gone mouldy", CRATES, None),
        ("the depth is over 3 and the tide is under 5", {"depth": 4, "tide": 9}, False),
        ("the depth is over 5 or the tide is over 5", {"depth": 4, "tide": 9}, None),
        ("the sea is rough", {"waves_m": 3}, None),
        ("there are any crates", list(range(MAX_ITEMS + 1)), None),
    ],
)
def test_conditions(judge, condition, result, verdict):
    assert judge.holds(condition, result, set()) is verdict


@pytest.mark.parametrize(
    ("phrase", "members"),
    [
        ("all the crates", [True, True, True]),
        ("every delayed crate", [True, False, True]),
        ("each crate that isn't sealed", [False, True, True]),
        ("all crates over 30 kg", [True, False, True]),
        ("every fragile crate", [None, None, None]),
    ],
)
def test_sets(judge, phrase, members):
    assert judge.each(phrase, items_of(CRATES)) == members


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("unload the lamp oil", ["cr_3"]),
        ("unload the figs and the olive oil", ["cr_1", "cr_2"]),
        ("unload the heaviest crate", ["cr_3"]),
        ("unload the lightest of the delayed ones", ["cr_1"]),
    ],
)
def test_the_item_that_is_meant(judge, text, ids):
    assert [item.fields["crate id"] for item in judge.meant(text, items_of(CRATES))] == ids


def test_a_parameter_takes_its_own_id_and_not_anothers():
    items = items_of({"count": 1, "hits": [{"owner_id": "u1", "id": "cr_9", "goods": "salt"}]})
    assert column_for("crate_id", {"type": "string"}, items) == ["cr_9"]
    assert column_for("crate_id", {"type": "integer"}, items) is None


RESULTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(RESULTS, st.sampled_from(["the level {} under 5 kg", "the valve {} open"]))
def test_a_negated_condition_has_the_other_verdict_on_any_result(judge, result, condition):
    plain, negated = (judge.holds(condition.format(verb), result, set()) for verb in ("is", "is not"))
    assert negated is (None if plain is None else not plain)


def test_a_name_with_a_capital_inside_is_found_in_lower_case(judge):
    devices = items_of([{"id": 7, "name": "Bo's Xbox"}, {"id": 4, "name": "Bo's iPad"}])
    assert judge.meant("pause bo's ipad", devices) == devices[1:]


@pytest.mark.parametrize(
    ("condition", "subject", "result", "verdict"),
    [
        ("it's delayed", "olive", CRATES, False),
        ("it's delayed", "figs", CRATES, True),
        ("there's less than 20 kg", "figs", CRATES, False),
        ("any is under 20 kg", "figs", CRATES, True),
        ("it's already on there", "tar", ["tar", "canvas"], True),
        ("it's already on there", "rope", ["tar", "canvas"], False),
    ],
)
def test_a_condition_is_about_the_orders_own_item(judge, condition, subject, result, verdict):
    assert judge.holds(condition, result, roots(subject)) is verdict


@pytest.mark.parametrize("states", ["(loaded, lost or delayed)", "loaded/lost", "and whether each is lost"])
def test_a_state_that_the_description_only_mentions_does_not_fit_every_item(judge, states):
    lister = Tool("list_crates", f"List the crates with their status {states}.")
    own = Judge(judge.encoder, background_of(lister, Call("list_crates")))
    assert True not in own.each("every lost crate", items_of(CRATES))


def test_the_name_of_the_things_is_not_taken_for_their_state(judge):
    loaders = items_of([{"loader": "a1", "status": "loaded"}, {"loader": "a2", "status": "available"}])
    own = Judge(judge.encoder, roots("list loaders"))
    assert own.each("all available loaders", loaders) == [False, True]
    assert own.meant("use whichever loader is free", loaders) == loaders[1:]


@pytest.mark.parametrize(("word", "place"), [("latest", 1), ("most recent", 1), ("oldest", 2)])
def test_dates_single_out_the_latest_and_the_oldest(judge, word, place):
    days = ["2031-04-02", "2031-11-30", "2030-12-24"]
    trips = items_of([{"id": f"t{number}", "sailed": day} for number, day in enumerate(days)])
    assert judge.meant(f"delete my {word} trip", trips) == [trips[place]]
