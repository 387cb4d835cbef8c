import pytest

from dtdr import Call
from dtdr.planning.conversation import Conversation, Turn
from dtdr.planning.evidence import Evidence
from dtdr.planning.follow_ups import next_of_list


@pytest.mark.parametrize(
    ("text", "arguments", "following"),
    [
        ("The weather in Paris, New York and Oslo", {"city": "Paris"}, {"city": "New York"}),
        ("Square roots for 9 and 16", {"n": 9}, {"n": 16}),
        ("Trains between Paris and Oslo", {"city": "Paris"}, None),
        ("Add 3 and 4", {"a": 3, "b": 4}, None),
        ("Invite Ana and Bo", {"people": ["Ana", "Bo"]}, None),
        ("Book Ana and 3 friends", {"name": "Ana"}, None),
    ],
)
def test_the_next_item_of_a_list(text, arguments, following):
    assert next_of_list(Turn(text, [Call("act", arguments)])) == (following and Call("act", following))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Text Ana that I'm late and will call, then set a timer", "I'm late and will call"),
        ("Post a card saying 'Don't wait'.", "Don't wait"),
        ("Find the message that Bo sent", None),
        ("Tell me that joke", None),
    ],
)
def test_words_to_say_are_found_by_code(text, message):
    assert Evidence(Conversation([Turn(text)])).message([]) == message
