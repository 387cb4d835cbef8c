"""Any schema that we accept gives a valid call, even from a model of random weights."""

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import Agent, Tool
from dtdr.planning.conversation import Conversation, Turn
from dtdr.tools.catalogue import load_tools

LEAVES = st.sampled_from(
    [
        {"type": "string", "maxLength": 6},
        {"type": "string", "pattern": r"^[a-f]{2}\d$"},
        {"type": "string", "pattern": r"^(?!a)\w{1,3}$", "maxLength": 3},
        {"type": "string", "format": "date"},
        {"type": "integer", "minimum": 3, "maximum": 40, "multipleOf": 3},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        {"type": ["boolean", "null"]},
        {"enum": ["a", 2, None, 'say "hi"']},
        {"const": {"fixed": [1]}},
    ]
)


def objects(values):
    named = st.dictionaries(st.sampled_from(["a", "b c", "é", '"']), values, max_size=2)
    return named.map(lambda found: {"type": "object", "properties": found, "required": list(found)})


def containers(values):
    lists = values.map(lambda item: {"type": "array", "items": item, "maxItems": 2, "uniqueItems": True})
    unions = st.tuples(values, values).map(lambda pair: {"anyOf": list(pair)})
    # No value fits exactly one of two schemas that are the same, so these two share none.
    unions |= values.map(lambda value: {"oneOf": [{"const": "the other way"}, value]})
    return lists | unions | objects(values)


@pytest.fixture(scope="module")
def agent(tiny_qwen):
    with Agent([Tool("ping")], model=tiny_qwen) as agent:
        yield agent


@settings(derandomize=True, deadline=None, max_examples=40)
@given(schema=objects(st.recursive(LEAVES, containers, max_leaves=3)))
def test_every_schema_gives_a_valid_call(agent, schema):
    retriever = agent.retriever.with_tools(load_tools({"name": "act", "parameters": schema}))
    asked = Conversation([Turn("Act on 12 things")])
    decision = agent.planner.step(asked, retriever, tool="act", insist=True, max_tokens=200)
    assert decision.call, decision.cut_off
    jsonschema.validate(decision.call.arguments, schema)
