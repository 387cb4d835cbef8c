"""Units, and the time in other places."""

import random
import runpy
from contextlib import suppress

import pytest
from stored import NOW

from dtdr import DtdrError
from dtdr.assistant import places
from dtdr.assistant.focus import Focus
from dtdr.assistant.skills import numbers
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.task import Task
from dtdr.paths import shipped


@pytest.fixture
def say(home):
    def run(skill, *arguments, **named):
        task = Task("", NOW, Folders.under(home), Focus())
        skill(task, *arguments, **named)
        return task.lines[0].text

    return run


AMOUNTS = [
    ("5 miles", "km", "8.047 kilometers"),
    ("a cup", "tablespoons", "16 tablespoons"),
    ("seventy fahrenheit", "celsius", "21.11 °C"),
    ("minus 40°C", "F", "-40 °F"),
    ("350 degrees", "celsius", "176.67 °C"),
    ("mile", "feet", "5,280 feet"),
    ("1½ cups of flour", "ounces", "12 US fluid ounces"),
    ("three quarters of an hour", "mins", "45 minutes"),
    ("two and a half kilos", "lbs", "5.512 pounds"),
    ("6 foot 2", "cm", "187.96 centimeters"),
    ("60 miles an hour", "km/h", "96.56 kilometers per hour"),
    ("1,000 sq ft", "m²", "92.9 square meters"),
    ("2,5 l", "UK pints", "4.399 imperial pints"),
    ("3 GB", "mb", "3,000 megabytes"),
]


def test_units(say):
    got = [say(numbers.convert_units, quantity, to).split(" = ")[1] for quantity, to, _ in AMOUNTS]
    assert got == [wanted for *_, wanted in AMOUNTS]


@pytest.mark.parametrize(
    ("quantity", "to", "reason"),
    [
        ("20 pounds", "euros", "currencies"),
        ("2 cups", "grams", "different things"),
        ("9**9**9 m", "km", "unit"),
    ],
)
def test_what_cannot_be_converted_is_refused(say, quantity, to, reason):
    with pytest.raises(DtdrError, match=reason):
        say(numbers.convert_units, quantity, to)


def test_any_words_give_an_answer_or_a_clear_error(say):
    chance = random.Random(1)
    pieces = [word for row in AMOUNTS for word in " ".join(row).split()] + [
        "/",
        "0",
        "dB",
        "1e400",
        "½",
        "nan",
        "%",
    ]
    for _ in range(1000):
        with suppress(DtdrError):
            texts = [" ".join(chance.choices(pieces, k=chance.randint(1, most))) for most in (3, 2)]
            assert " = " in say(numbers.convert_units, *texts)


PLACES = {
    "": "09:00.",
    "Tokyo's": "18:00 in Tokyo.",
    "bombay": "14:30 in Mumbai.",
    "Venice": "10:00 in Venice, Italy.",
    "Paris, Texas": "03:00 in Paris, Texas.",
    "California": "01:00 in California.",
    "the UK": "09:00 in United Kingdom.",
    "Czech Republic": "10:00 in Czech Republic.",
    "est": "04:00 in EST.",
    "pacific time": "01:00 in pacific time.",
    "UTC+5:45": "14:45 in UTC+5:45.",
    "Europe/Berlin": "10:00 in Europe/Berlin.",
}


def test_the_time_in_a_place(say):
    assert {place: say(numbers.current_time, place=place).split(" at ")[1] for place in PLACES} == PLACES
    reply = say(numbers.current_time, place="Australia")
    assert (
        "several time zones" in reply
        and "20:00 in Australia (Sydney)" in reply
        and "17:00 in Australia (Perth)" in reply
    )
    with pytest.raises(DtdrError, match="Narnia"):
        say(numbers.current_time, place="Narnia")


def test_a_time_in_another_place(say):
    assert say(numbers.convert_time, "3pm", "New York").endswith("10 March 2027 at 20:00 here.")
    assert say(numbers.convert_time, "3pm EST", to_place="Tokyo").endswith("11 March 2027 at 05:00 in Tokyo.")
    # America's clocks have changed by then, and Spain's not.
    assert say(numbers.convert_time, "20 March at 3pm", "Spain", "Miami").endswith("at 10:00 in Miami.")
    with pytest.raises(DtdrError, match="Name a city"):
        say(numbers.convert_time, "3pm", "the US")


def test_the_shipped_places_are_what_their_script_builds():
    assert places._table() == runpy.run_path(str(shipped("models") / "places" / "build.py"))["table"]()
