from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr.text.date_layouts import FORMATS, find_moments
from dtdr.text.numbers import factors_in, find_quantities, is_in_own_terms
from dtdr.text.units import unit_of
from dtdr.text.words import roots

NOW = datetime(2027, 3, 10, 9)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("set it to -5 degrees", [-5]),
        ("minus eighteen, or −2.5", [-18, -2.5]),
        ("from 10-20, for A-7", [10, 20, 7]),
        ("21,5 and 1,200 and 1,2,3", [21.5, 1200, 1, 2, 3]),
        ("twenty five, two hundred and six, 1.5 million", [25, 206, 1_500_000]),
        ("message 1187654321098765431", [1187654321098765431]),
        ("a cat and an apple", []),
        ("bed three twenty five minutes", [3, 25]),
        ("a hundred and eighty, fifteen hundred, two dozen", [180, 1500, 24]),
        ("two point four, 35k and twenty-two grand", [2.4, 35_000, 22_000]),
    ],
)
def test_numbers(text, values):
    assert [quantity.value for quantity in find_quantities(text)] == values


@pytest.mark.parametrize(
    ("text", "name", "description", "value"),
    [
        ("a 2 hour timer", "seconds", "", 7200),
        ("an hour and a half", "length", "Run time in minutes.", 90),
        ("two and a half hours", "minutes", "", 150),
        ("1 hour 20 minutes", "delay_s", "", 4800),
        ("half an hour", "timeoutMs", "", 1_800_000),
        ("three quarters of an hour", "minutes", "", 45),
        ("a fortnight", "days", "", 14),
        ("a week", "nights", "", 7),
        ("3.5km", "distance", "The distance (meters)", 3500),
        ("68°F", "target", "In degrees Celsius", 20),
    ],
)
def test_units(text, name, description, value):
    (quantity,) = find_quantities(text)
    assert quantity.unit.convert(quantity.value, unit_of(name, description)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("day", ""),
        ("m", ""),
        ("speed", "In km/h"),
        ("rate", "In miles per hour"),
        ("size", "In feet or meters"),
    ],
)
def test_what_is_no_single_unit(name, description):
    assert unit_of(name, description) is None


@pytest.mark.parametrize(
    ("text", "layout", "value"),
    [
        ("tomorrow at 3pm JST", FORMATS["date-time"], "2027-03-11T15:00:00+09:00"),
        ("on 2027-06-01T10:00:00+05:30", FORMATS["date-time"], "2027-06-01T10:00:00+05:30"),
        ("2 July at 8am UTC-4", FORMATS["date-time"], "2027-07-02T08:00:00-04:00"),
        ("on Friday", "%d.%m.%Y", "12.03.2027"),
        ("on 03/04/2027", "%d/%m/%Y", "03/04/2027"),
    ],
)
def test_a_time_is_written_in_the_tools_layout_with_its_zone(text, layout, value):
    assert [(moment.value, moment.is_unclear) for moment in find_moments(text, layout, NOW)] == [
        (value, False)
    ]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"019,.-e :+", "half", "a ", "hour", "million", "UTC", "am", "²", "٣"])))
def test_any_text_gives_ordered_quantities(parts):
    text = "".join(parts)
    ends = [end for quantity in find_quantities(text) for end in (quantity.begin, quantity.end)]
    assert ends == sorted(ends)
    assert all(moment.words in text for moment in find_moments(text, FORMATS["date-time"], NOW))
    assert "" not in roots(text)


@pytest.mark.parametrize(
    ("text", "parameter", "is_plain"),
    [
        ("dim it to 30%", "brightness, 0 to 100", True),
        ("at 5% interest", "rate", False),
        ("run for 2 hours", "minutes", True),
        ("run for 2 hours", "duration", False),
        ("refund 12 dollars", "amount_cents", False),
        ("wake me at 7pm", "hour", False),
    ],
)
def test_a_number_that_may_need_rescaling_is_not_taken_as_it_stands(text, parameter, is_plain):
    (quantity,) = find_quantities(text)
    assert is_in_own_terms(text, quantity, unit_of(parameter, ""), parameter) == is_plain


def test_a_factor_is_told_from_a_share():
    assert factors_in("twice as long, then half that") == [2, 0.5]
    assert factors_in("half an hour") == []


def test_a_name_may_start_with_its_unit():
    (amount,) = find_quantities("a full day")
    assert amount.unit.convert(amount.value, unit_of("hours_before", "")) == 24
