"""The second recogniser, and what the listener makes of its opinion."""

import pytest

from dtdr.voice.audio import RATE, read_recording
from dtdr.voice.checking import Panel, agree
from dtdr.voice.listener import Listener
from dtdr.voice.sounds import Names

REQUEST = "Remind me to buy stamps"
NAMES = Names(["Ana Silva", "Priya Raman"], ["Water the plants", "Lunch with Priya"])


def no_bonus(*_):
    return 0.0


@pytest.fixture(scope="module")
def panel_on(listener, spoken):
    """Gives a panel that has heard `said`, and takes it for `text`."""

    def panel(said, text):
        samples = read_recording(spoken(said))
        first, second = listener._recogniser, listener._checker
        heard, other = (
            each.decode(each.open(samples), len(samples) / RATE, no_bonus, 1)[0] for each in (first, second)
        )
        return Panel.on(text, first, heard, second, other)

    return panel


def test_whisper_can_listen_alone(spoken):
    speech = Listener("whisper-base").hear_recording(spoken(REQUEST), Names())
    assert speech.heard.lower() == REQUEST.lower() and speech.check_ms == 0


def test_a_rivals_word_wins_only_where_it_fits_the_sound(panel_on):
    panel = panel_on(REQUEST, "Remind me to buy stumps.")
    assert panel.improved(["Rewind me to buy stamps."], no_bonus).heard.text == f"{REQUEST}."
    assert panel.improved(["Remind me."], no_bonus) is panel


def test_a_long_number_stays_as_it_was_spelt(panel_on):
    panel = panel_on("The code is 4417", "The code is four thousand four hundred and seventeen.")
    assert panel.improved(["The code is 4,417."], no_bonus) is panel


def test_the_check_has_its_time_in_the_trace(listener, spoken):
    assert listener.hear_recording(spoken("Look up Priya's phone number"), NAMES).check_ms > 0


def test_transcripts_agree_whatever_their_spelling():
    assert agree("Wake me at six thirty a. m.", "wake me at 6:30am") and not agree(
        "Wake me at six", "We make a mix"
    )


@pytest.mark.parametrize(
    ("text", "swallowed"),
    [
        ("Snooze the plants", "Water the plants"),
        ("Copy lunch with Priya", "Lunch with Priya"),
        ("Invite Priya to the party", "Invite Priya the party"),
    ],
)
def test_a_title_or_a_name_never_swallows_a_word_beside_it(listener, text, swallowed):
    listener._expect(NAMES)
    assert listener._namer.with_names(text, lambda other: 0.0 if other == swallowed else 50.0) == text


def test_a_name_gets_the_ending_that_the_wording_wants(listener):
    listener._expect(NAMES)
    wanted = "Get me Ana's phone number"
    assert (
        listener._namer.with_names("Get me on her phone number", lambda text: 1.0 if text == wanted else 50.0)
        == wanted
    )
