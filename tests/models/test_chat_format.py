"""Real templates from llama.cpp's source package. Each byte stands for a token."""

import pytest

from dtdr.llm.formats.chat import CHATML, ChatFormat

CHAT = [("system", "S"), ("user", "U"), ("assistant", "A"), ("user", "V")]


def render(template: str, messages, bos: str = "") -> str:
    chat = ChatFormat(template, lambda text: list(text.encode()), bos, "</s>")
    return bytes(chat.render([(role, list(text.encode())) for role, text in messages])).decode()


@pytest.fixture(scope="module")
def template(shapes):
    folder = shapes["llama_models_folder"]() / "templates"
    return lambda name: (folder / f"{name}.jinja").read_text()


def test_a_template_without_a_system_role_gets_it_in_the_first_turn(template):
    assert render(template("google-gemma-2-2b-it"), CHAT, bos="<bos>") == (
        "<bos><start_of_turn>user\nS\n\nU<end_of_turn>\n<start_of_turn>model\nA<end_of_turn>\n"
        "<start_of_turn>user\nV<end_of_turn>\n<start_of_turn>model\n"
    )


def test_a_template_that_moves_the_system_text_still_only_grows(template):
    text = render(template("mistralai-Mistral-Nemo-Instruct-2407"), CHAT, bos="<s>")
    assert text == "<s>[INST]S\n\nU[/INST]A</s>[INST]V[/INST]"


@pytest.mark.parametrize(
    "name",
    [
        "HuggingFaceTB-SmolLM3-3B",
        "LFM2.5-Instruct",
        "Qwen-QwQ-32B",
        "Qwen3.5-4B",
        "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B",
        "ibm-granite-granite-4.0",
        "meta-llama-Llama-3.2-3B-Instruct",
        "microsoft-Phi-3.5-mini-instruct",
    ],
)
def test_prompts_start_once_and_leave_no_think_block_open(template, name):
    text = render(template(name), CHAT, bos="<bos>")
    assert text.startswith(render(template(name), CHAT[:2], bos="<bos>") + "A")
    assert text.rindex("<bos>") == 0
    assert text.count("<think>") == text.count("</think>")


def test_neighbours_on_one_side_share_a_turn():
    assert render(CHATML, [("user", "U"), ("system", "S"), ("assistant", "A"), ("assistant", "B")]) == (
        "<|im_start|>user\nU\n\nS<|im_end|>\n<|im_start|>assistant\nA\n\nB<|im_end|>\n"
        "<|im_start|>user\n<|im_end|>\n<|im_start|>assistant\n"
    )
