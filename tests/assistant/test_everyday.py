"""Edits, corrections and follow-ups, with the shipped bundle and a real model. Each must leave the right files."""

from contextlib import closing
from pathlib import Path

import pytest

from assistant_cases import NOW, lines_of, run_line
from dtdr.assistant.session import Assistant

CASES = [line for _, line in lines_of(Path(__file__).with_name("everyday.txt"))]


@pytest.fixture(scope="module")
def assistant(real_model, tmp_path_factory):
    options = {"folder": tmp_path_factory.mktemp("person"), "model": real_model, "clock": lambda: NOW}
    with closing(Assistant(lambda _: True, **options)) as assistant:
        yield assistant


@pytest.mark.parametrize("line", CASES, ids=[line.partition(" =>")[0] for line in CASES])
def test_it_leaves_the_right_files(assistant, line):
    result = run_line(assistant, line, is_busy=True)
    assert result.is_right, str(result)


def test_a_request_that_the_retriever_is_sure_of_needs_no_model_token(assistant):
    result = run_line(assistant, "rename the dentist to Check-up >> move it to 11 =>", is_busy=True)
    steps = [step for outcome in result.outcomes for step in outcome.steps]
    assert result.changed and not any(step.prompt_tokens or step.generated_tokens for step in steps)
    assert steps[0].confidence > 0.5


def test_a_write_in_doubt_waits_for_a_yes(real_model, tmp_path):
    with closing(
        Assistant(lambda _: True, folder=tmp_path, model=real_model, clock=lambda: NOW, caution=1)
    ) as wary:
        assert run_line(
            wary, 'cancel the dentist => says Cancel "Dentist" ;; says Shall I', is_busy=False
        ).is_right
        assert run_line(wary, "cancel the dentist >> hmm =>", is_busy=False).is_right
        assert run_line(wary, "cancel the dentist >> yes => gone event Dentist*", is_busy=False).is_right
