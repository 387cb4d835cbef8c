import numpy as np
import pytest

from dtdr import END, Retriever, Tool
from dtdr.retrieval.clauses import split_clauses
from dtdr.retrieval.graph import general_encoder
from dtdr.retrieval.vectors import cached_vectors


def tool(name, description, *parameters):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(parameters)})


TOOLS = [
    tool("dim_lights", "Dim the lights of a room.", "room"),
    tool("start_timer", "Start a countdown.", "minutes"),
    tool("forecast", "Get the weather forecast for a city.", "city"),
    tool("play_song", "Play a song.", "title"),
    tool("get_phone_number", "Look up a contact. Returns the phone number.", "name"),
    tool("send_text", "Send a text message to a phone number.", "phone_number", "message"),
]


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        ("Dim the bedroom", ["dim_lights"]),
        ("play some jazz and start a timer for 5 minutes", ["play_song", "start_timer"]),
        ("Long day. What's the weather in Oslo? Oh, and dim the hall lights.", ["forecast", "dim_lights"]),
        ("Send Ana a text message saying hello", ["get_phone_number", "send_text"]),
        ("Send a text message to 555 0100 saying hello", ["send_text"]),
        ("Good morning!", []),
    ],
)
def test_each_clause_is_served_once(text, plan):
    retriever = Retriever.load(tools=TOOLS)
    best = [retriever.rank(text, plan[:made])[0][0] for made in range(len(plan) + 1)]
    assert best == [*plan, END]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Buy salt, pepper and the oil", 1),
        ('Write a note saying "Call Bo. Then rest, and eat well"', 1),
        ("Ask Dr. Lee about it. Then book a room and order some lunch", 3),
        ("Go home. " * 100, 24),
    ],
)
def test_clauses(text, count):
    assert len(split_clauses(text)) == count


class Counting:
    def __init__(self):
        self.identity, self.texts = general_encoder().identity, []

    def embed(self, text):
        self.texts.append(text)
        return general_encoder().embed(text)


def test_vectors_are_cached_by_content():
    encoder = Counting()
    first = cached_vectors(encoder, ["one", "two"])
    second = cached_vectors(encoder, ["two", "three", "one"])
    assert encoder.texts == ["one", "two", "three"]
    assert np.array_equal(first, second[[2, 0]])


def test_a_vector_does_not_depend_on_its_neighbours(tmp_path, monkeypatch):
    alone = cached_vectors(general_encoder(), ["Start a countdown."])
    monkeypatch.setenv("DTDR_HOME", str(tmp_path))
    together = cached_vectors(general_encoder(), ["Start a countdown.", "a long description " * 70])
    assert np.array_equal(alone[0], together[0])


def test_a_damaged_cache_only_costs_time(home):
    expected = Retriever.load(tools=TOOLS).rank("Dim the bedroom")
    (cache,) = (home / "cache").glob("tool-vectors*")
    cache.write_bytes(b"not a database" * 100)
    assert Retriever.load(tools=TOOLS).rank("Dim the bedroom") == expected
