import pytest

from dtdr.text.answers import yes_or_no
from dtdr.text.conditions import comparison_in, refers_back, with_subject
from dtdr.text.numbers import amounts_in
from dtdr.text.words import as_spelt


@pytest.mark.parametrize(
    ("text", "fitting"),
    [
        ("it is below 5", [4]),
        ("it's cheaper than $5", [4]),
        ("there are at most five", [4, 5]),
        ("it is 5 degrees or more", [5, 6]),
        ("room 4 is warmer than 5", [6]),
    ],
)
def test_comparisons(text, fitting):
    assert [value for value in (4, 5, 6) if comparison_in(text).holds_for(value)] == fitting


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Yes, please!", True),
        ("ok go ahead", True),
        ("No thanks", False),
        ("no, the hall", None),
        ("yesterday", None),
    ],
)
def test_only_a_bare_yes_or_no_is_an_answer(text, answer):
    assert yes_or_no(text) is answer


def test_ids_and_times_hold_no_amounts():
    assert [amount.value for amount in amounts_in("move A-17 by 3 at 9:30 or 4pm on 2027-01-02")] == [3]


def test_a_copy_keeps_the_start_of_its_path():
    assert as_spelt("clear /img/a.png and ~/notes", "img/a.png") == "/img/a.png"
    assert as_spelt("clear /img/a.png and ~/notes", "notes") == "~/notes"
    assert as_spelt("move notes to /notes", "notes") == "notes"
    assert as_spelt("text Ana", "ana") == "Ana"


def test_the_start_of_an_id_is_no_pronoun():
    assert not refers_back("IT-4821 is still open")
    assert with_subject("link HE-7 to it", "the order") == "link HE-7 to the order"
    assert with_subject("set its level to 2", "T4") == "set T4's level to 2"


@pytest.mark.parametrize("time", ["7 October 2031", "Oct 7, 2031", "May 2031", "quarter past nine"])
def test_a_spelt_date_or_time_holds_no_amount(time):
    assert [amount.value for amount in amounts_in(f"{time}, for 3 people")] == [3]
