"""Which words of an order would be lost. Square brackets mark the values, and braces the subject."""

import re

import pytest

from dtdr.text.leftovers import left_out, only_topic, widened


def unmarked(text):
    """With spaces for the marks, so that the places stay true."""
    taken = [found.span() for found in re.finditer(r"\[.*?\]", text)]
    subject = re.search(r"\{.*\}", text)
    return re.sub(r"[][{}]", " ", text), taken, subject and (subject.start() + 1, subject.end() - 1)


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("add [choir] [at 7] in the crypt", ["in the crypt"]),
        ("add [choir] [at 7], near the station", ["near the station"]),
        ("add [choir] [at 7]. Repeat weekly", ["Repeat weekly"]),
        ("add a fortnightly monday slot for [choir] [at 7]", ["monday"]),
        ("could you shoehorn [choir] into my work calendar [at 7] please", []),
        ("my throat hurts, add [choir] [at 7] because Bo insists", []),
        ("before I forget, put [choir] down [at 7] when you can. Thanks in advance", []),
    ],
)
def test_what_says_something_and_is_in_no_value(text, lost):
    request, taken, _ = unmarked(text)
    assert [request[begin:end] for begin, end in left_out(request, taken)] == lost


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("remind me [at 1] lunch with the {vicar}", "lunch with the vicar"),
        ("add {quiz} night owls team [on Friday]", "quiz"),
        ("add Bo's {party} at the lido [on Friday] to my diary", "Bo's party at the lido"),
        ("I need to squeeze in {gym} [at 5]", "gym"),
        ("please wedge {gym} [at 5] so I stay fit", "gym"),
    ],
)
def test_a_subject_takes_its_whole_phrase_and_no_verb_or_time(text, whole):
    request, taken, subject = unmarked(text)
    assert request[slice(*widened(request, subject, taken))].split() == whole.split()


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("remind to call the vet [at 4]", "call the vet"),
        ("new alert for rehearsal [in an hour]", "rehearsal"),
        ("set a reminder [at 4] please", ""),
        ("a reminder for rent [at 4] for gas", ""),
    ],
)
def test_the_only_phrase_left_is_the_topic(text, topic):
    assert only_topic(*unmarked(text)[:2]) == topic
