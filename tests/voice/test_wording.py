"""A transcript as it would be typed, and a reply as it would be read out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr.text.aloud import MAX_CHARACTERS, THE_REST, sentences_to_say
from dtdr.text.dictation import as_typed

TYPED = {
    "Remind me to call Mum to-morrow at 5 p.m.": "Remind me to call Mum tomorrow at 5pm",
    "Move it to four p. M..": "Move it to 4pm",
    "At eight fifteen a m. Can you add that?": "At 8:15am. Can you add that?",
    "Lunch at 1 P.M. Friday with Bo.": "Lunch at 1pm Friday with Bo",
    "Call at two p M, and at 5:00 p.m. too.": "Call at 2pm, and at 5pm too",
    "Wake me at 6.30.": "Wake me at 6:30",
    "An alarm for 730 on 23, March.": "An alarm for 7:30 on 23 March",
    "Invite every one.": "Invite everyone",
    "Wake me at six oh five tomorrow.": "Wake me at 6:05 tomorrow",
    "Dinner Friday seven forty-five with Bo.": "Dinner Friday 7:45 with Bo",
    "Block March 5 10 a.m., and Friday 10-11 a.m.": "Block March 5 10am, and Friday 10-11am",
    "The code is four thousand, four hundred and seventeen.": "The code is 4417",
    "Remind me on one April.": "Remind me on 1 April",
    "Any plans on March twenty?": "Any plans on March 20?",
    "Book May third twenty twenty-seven.": "Book May third 2027",
    "Her phone is five, five, five, zero, one, double nine, please save it.": "Her phone is 5550199, please save it",
    "It's plus four four seven seven oh oh.": "It's +447700",
    "What's fifteen per cent of eighty?": "What's 15% of 80?",
    "Set the heating to twenty-one point five.": "Set the heating to 21.5",
    "Add two eggs and one hundred and fifty grams.": "Add two eggs and 150 grams",
    "Email Bob at example dot com that I'm late.": "Email bob@example.com that I'm late",
    "Email Bob at bob at example.com.": "Email Bob at bob@example.com",
    "Her address is Ana dot Silva at example dot co dot uk.": "Her address is ana.silva@example.co.uk",
    "jo underscore b at example dot org.": "jo_b@example.org",
    "Alarm for two 30 this afternoon.": "Alarm for 2:30 this afternoon",
    "Book it for Friday at 230, or 1015 p.m.": "Book it for Friday at 2:30, or 10:15pm",
    "It has moved to Room nine.": "It has moved to Room 9",
    "Right to Ana on for May.": "Write to Ana on 4 May",
    "Open lease dot txt.": "Open lease.txt",
    'Make a note called "Keys" and C. C. Ben.': "Make a note called Keys and CC Ben",
    "What's the Wi-Fi password? E-mail it.": "What's the Wifi password? Email it",
}
UNCHANGED = [
    "Tell Ben I'll be ten minutes late",
    "Email Ben to look at example.com",
    "Note that I bought it at example.com",
    "Email Ben that pears are at 6.30 a kilo",
    "At one point it may one day rain",
    "The twenty-first of April, or April twenty first",
    "Run the day to day work from day to night",
    "Meet at 10 on the dot, then go",
    "I have two a month",
    "Pay 2.50 and $1,200",
    "Set a timer for twenty minutes",
    "Add five thousand million",
    "Meet at 230 Elm Street",
    "Call +1 202 555 0101",
]


@pytest.mark.parametrize(("heard", "typed"), [*TYPED.items(), *((text, text) for text in UNCHANGED)])
def test_a_transcript_reads_as_if_typed(heard, typed):
    assert as_typed(heard) == typed


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Dentist: 10:00–16:05", ["Dentist: 10 AM to 4 oh 5 PM."]),
        ("Ring 555 0106 at 8:15. Bye!", ["Ring 5 5 5, 0 1 0 6 at 8 15.", "Bye!"]),
        ("Shopping:\n- lentils\n\n- [ ] oat milk", ["Shopping:", "lentils.", "oat milk."]),
        ("Say [[h@loU]] \x0150S", ["Say h@loU 50S."]),
        ("... --", []),
    ],
)
def test_a_reply_is_read_as_a_person_would(reply, said):
    assert sentences_to_say(reply) == said


def test_a_long_reply_is_cut_and_says_so():
    *said, last = sentences_to_say("One more line. " * 10_000)
    assert last == THE_REST
    assert MAX_CHARACTERS - 20 < len(" ".join(said)) <= MAX_CHARACTERS + 1


PIECES = "at dot a m p. oh one twenty hundred thousand and point double March 6.30 7 @ , - plus email com é"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), "kite"]), max_size=14))
def test_other_words_always_survive(words):
    assert as_typed(" ".join(words)).count("kite") == words.count("kite")
