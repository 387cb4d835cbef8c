"""Strict tools: parameters that are required only in name."""

from typing import Literal

import openai
import pytest
from home_tools import ask, called, calls_of, user
from pydantic import BaseModel

from dtdr.server.strict import ClientTool
from dtdr.tools.definitions import parse_definition
from dtdr.tools.schema import problems


class Guest(BaseModel):
    name: str
    diet: Literal["vegan", "halal"] | None = None


class Card(BaseModel):
    kind: Literal["card"]
    number: str | None = None


class Cash(BaseModel):
    kind: Literal["cash"]
    change: int | None = None


class Dinner(BaseModel):
    guests: list[Guest]
    host: Guest | None = None
    payment: Card | Cash
    courses: int = 3


def closed(**properties):
    parameters = {"properties": properties, "required": list(properties), "additionalProperties": False}
    function = {
        "name": "book_table",
        "description": "Book a table.",
        "parameters": parameters,
        "strict": True,
    }
    return {"type": "function", "function": function}


BOOK = closed(
    people={"type": "integer"},
    note={"type": ["string", "null"]},
    high_chairs={"anyOf": [{"type": "integer"}, {"type": "null"}]},
    area={"type": ["string", "null"], "enum": ["terrace", "bar", None]},
)
BLANK = dict.fromkeys(("note", "high_chairs", "area"))


def test_blanks_are_put_in_and_taken_out_at_every_depth():
    tool = ClientTool(parse_definition(openai.pydantic_function_tool(Dinner), "tools"))
    given = {"guests": [{"name": "Ana"}, {"name": "Bo", "diet": "vegan"}], "payment": {"kind": "cash"}}
    assert problems(tool.given, given) and not problems(tool.loosened, given)
    assert (whole := tool.filled(given)) == {
        "guests": [{"name": "Ana", "diet": None}, {"name": "Bo", "diet": "vegan"}],
        "payment": {"kind": "cash", "change": None},
        "host": None,
        "courses": 3,
    }
    assert not problems(tool.given, whole) and tool.emptied(whole) == given


@pytest.mark.parametrize("schema", [{}, {"type": "string"}, {"type": ["string", "null"], "enum": ["a"]}])
def test_a_parameter_that_cannot_be_null_or_does_not_say_so_stays_required(schema):
    assert ClientTool(parse_definition(closed(value=schema), "tools")).loosened.required == ["value"]


def test_what_nobody_gave_is_null_and_what_was_given_is_kept(client):
    def booked(request):
        return calls_of(ask(client, request, tools=[BOOK]))

    assert booked("Book a table for 4 people") == [("book_table", BLANK | {"people": 4})]
    assert booked("Book a table for 2 people on the terrace") == [
        ("book_table", BLANK | {"people": 2, "area": "terrace"})
    ]


def test_a_call_with_nulls_is_not_made_twice(client):
    messages = [
        user("Book a table for 4 people"),
        *called("book_table", BLANK | {"people": 4}, "Error: we are closed"),
    ]
    assert not calls_of(ask(client, messages, tools=[BOOK]))
