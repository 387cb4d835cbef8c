"""None of these lines is in models/moods. They are model-written and model-labelled."""

import pytest

from dtdr.retrieval.moods import mood_of, reading_chance

LINES = {
    "order": [
        "Could you dim the aquarium a little?",
        "attic dehumidifier off",
        "no, Saturday",
        "Don't forget to renew the parking permit",
        "Tell Ines not to wait up if the ferry is late",
        "Empty the bin but don't touch the archive",
        "we're out of cinnamon",
        "If you can, move the rehearsal to noon",
        "My niece is staying over. Please warm up the guest room.",
        "14 minutes",
    ],
    "question": [
        "is the barn still locked",
        "Did I water the orchids?",
        "what about Thursday?",
        "How do I descale the kettle?",
        "tell me whether the ferry is on time",
        "Which beehives were inspected in May?",
        "how many chairs are in stock",
        "Has the plumber been paid?",
    ],
    "refusal": [
        "don't unlock the shed",
        "No need to email the vet.",
        "leave the sauna as it is",
        "oh never mind then",
        "Please do not publish the minutes yet.",
        "I'd rather you didn't ring the school",
        "never wipe that drive",
        "you don't have to reorder toner",
    ],
    "remark": [
        "thanks, that was lovely",
        "Hello again!",
        "My uncle repainted his boat last spring.",
        "I never liked that wallpaper",
        "we used to leave the porch light on all night",
        "Rosa cancelled her gym membership ages ago",
        "that concert was amazing",
        "ok bye",
    ],
    "condition": [
        "If the cellar is damp, run the dehumidifier.",
        "lock the shed unless it's already locked",
        "Reorder toner only if we have fewer than three",
        "if Ines is free on Monday book the studio",
        "Check whether the pond is low and if so fill it",
        "close the skylight if it's raining",
        "Unless the fee was paid, send a reminder.",
        "if there are any failed jobs, retry them",
    ],
}


@pytest.mark.parametrize("mood", LINES)
def test_fresh_lines_get_their_mood(mood):
    missed = [line for line in LINES[mood] if mood_of(line)[mood] < 0.5]
    assert len(missed) <= 1, missed


@pytest.mark.parametrize("text", ["", " \n", "???", "打开灯", "\ud800", "word " * 5000], ids=range(6))
def test_any_text_gets_probabilities(text):
    assert list(mood_of(text)) == list(LINES)
    assert sum(mood_of(text).values()) == pytest.approx(1)
    assert 0 <= reading_chance(text, text) <= 1


def test_only_the_start_of_a_long_message_counts():
    start = "Open the skylight. " * 60
    assert mood_of(start + "Never mind.") == mood_of(start)


@pytest.mark.parametrize(
    ("name", "description", "reads"),
    [
        ("silo_level", "", True),
        ("geometry.cone_volume", "Volume of a cone.", True),
        ("listBeehives", "List the hives of an apiary. Use delete_hive to remove one.", True),
        ("predict_tide", "Predicts the height of the tide.", True),
        ("deleteHive", "", False),
        ("kiln.fire", "Start a firing programme.", False),
        ("send_postcard", "Sends a postcard and returns its tracking number.", False),
    ],
)
def test_tools_that_only_read_are_told_from_the_rest(name, description, reads):
    assert (reading_chance(name, description) > 0.5) == reads
