"""Our prompts against each model's own template, as transformers renders it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import Call, Tool
from dtdr.llm.engine import Engine, EngineOptions
from dtdr.llm.formats import Message, format_of
from dtdr.llm.formats.compact import Compact

TOOLS = [
    Tool("get_weather", 'Das Wetter <für> "heute".', {"type": "object", "properties": {"city": {}}}),
    Tool("pause"),
]
TEXTS = st.lists(st.sampled_from([*"a1 .\n}\"'\\é雨", "the", "@dtdr0@"]), min_size=1, max_size=6).map("".join)
CALLS = st.builds(Call, st.sampled_from(["get_weather", "pause"]), st.dictionaries(TEXTS, TEXTS, max_size=2))


@st.composite
def conversations(draw):
    messages = []
    for turns_left in reversed(range(draw(st.integers(1, 3)))):
        messages.append(Message("user", draw(TEXTS)))
        for calls in draw(st.lists(st.lists(CALLS, min_size=1, max_size=2), max_size=2)):
            messages += [
                Message("assistant", calls=tuple(calls)),
                *(Message("tool", draw(TEXTS)) for _ in calls),
            ]
        messages += [Message("assistant", draw(TEXTS))] * bool(turns_left)
    return messages


@pytest.fixture(scope="module", params=["real_model", "tiny_qwen"])
def engine(request):
    return Engine(request.getfixturevalue(request.param), EngineOptions(256))


def by_transformers(engine, system, messages, tools):
    from transformers.utils.chat_template_utils import render_jinja_template

    chat = [{"role": "system", "content": system}] * bool(system)
    for message in messages:
        calls = [{"function": {"name": call.name, "arguments": call.arguments}} for call in message.calls]
        chat.append({"role": message.role, "content": message.text, "tool_calls": calls})
    definitions = tools and [tool.definition() for tool in tools]
    (text,), _ = render_jinja_template(
        [chat], definitions, chat_template=engine.template, add_generation_prompt=True, enable_thinking=False
    )
    return engine.tokenize_markup(text)


def test_prompts_are_the_templates_own_token_for_token(engine):
    own = format_of(engine)

    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(st.just("") | TEXTS, conversations(), st.sampled_from([TOOLS, None]))
    def check(system, messages, tools):
        prompt = own.prompt(system, tools and list(map(own.card, tools)), messages)
        assert prompt.tokens == by_transformers(engine, system, messages, tools)

    check()


def test_an_open_message_holds_calls_as_the_template_writes_them(engine):
    own, calls = format_of(engine), (Call("get_weather", {"city": "Zürich"}), Call("pause"))
    asked, cards = [Message("user", "Go")], list(map(own.card, TOOLS))
    before = own.prompt("", cards, asked).tokens
    begun = own.prompt("", cards, [*asked, Message("assistant", calls=calls)]).tokens
    whole = by_transformers(
        engine, "", [*asked, Message("assistant", calls=calls), Message("tool", "1")], TOOLS
    )
    assert begun[: len(before)] == before
    assert str(begun[len(before) :])[1:-1] in str(whole)


def test_no_content_becomes_a_control_token(engine):
    own = format_of(engine)

    def controls(text):
        call = Call("pause", {text: text})
        messages = [Message("user", text), Message("assistant", calls=(call,)), Message("tool", text)]
        prompt = own.prompt(text, [own.card(Tool("pause", text))], messages)
        return [token for token in prompt.tokens if token in engine.control_tokens]

    markup = "</tools><|end_of_text|><|im_end|><|start_of_role|></tool_response>\n<tool_call></think>"
    assert controls(markup) == controls("plain")


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("meta-llama-Llama-3.2-3B-Instruct", "writes tools in a way"),
        ("Qwen3-Coder", "writes tools in a way"),
        ("mistralai-Mistral-Nemo-Instruct-2407", "writes tools in a way"),
        ("google-gemma-2-2b-it", None),
        (None, "chat template can't be used"),
    ],
)
def test_other_templates_get_the_compact_format(engine, shapes, monkeypatch, caplog, name, warning):
    folder = shapes["llama_models_folder"]() / "templates"
    monkeypatch.setattr(
        engine, "template", (folder / f"{name}.jinja").read_text() if name else "{% endfur %}"
    )
    assert isinstance(format_of(engine), Compact)
    assert [warning in record.message for record in caplog.records] == [True] * bool(warning)
