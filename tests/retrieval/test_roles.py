"""None of these lines is in models/moods. They are model-written and model-labelled."""

import pytest

from dtdr.retrieval.roles import parts_of


def said(request, role):
    return [part.text.strip(" ,.?") for part in parts_of(request) if part.role == role]


@pytest.mark.parametrize(
    "request_",
    [
        "Could you dim the aquarium a little?",
        "attic dehumidifier off",
        "Move the rehearsal to noon if possible",
        "check if the ferry is on time",
        "Tell Ines not to wait up if the ferry is late",
        'Post "don\'t feed all the goats" on the noticeboard',
        "Don't forget to renew the parking permit",
        "Find a campsite that allows dogs and has showers. We arrive on 3 May, and there are four of us.",
    ],
)
def test_a_plain_order_stays_whole(request_):
    assert [part.role for part in parts_of(request_)] == ["order"]


@pytest.mark.parametrize(
    ("request_", "role", "words"),
    [
        ("If the cellar is damp, run the dehumidifier.", "if", "the cellar is damp"),
        ("reorder toner if we have fewer than three", "if", "we have fewer than three"),
        ("lock the shed unless it's already locked", "unless", "it's already locked"),
        ("Is the pond low? If so, fill it.", "if", "Is the pond low"),
        ("If the ferry is on time book it, otherwise call a cab", "otherwise", "call a cab"),
        ("retry all the failed uploads", "each", "all the failed uploads"),
        ("close every skylight except the attic", "except", "the attic"),
        ("Empty the bin but don't touch the archive", "refused", "don't touch the archive"),
        ("don't unlock the shed", "refused", "don't unlock the shed"),
        ("set the kiln to 900, no wait, 950", "withdrawn", "900"),
    ],
)
def test_words_get_their_role(request_, role, words):
    assert said(request_, role) == [words]


@pytest.mark.parametrize(
    "request_",
    ["", " \n", "???", "打开灯", "\ud800", "if it's cold, " * 2000, "  make it -20, sorry, -25 "],
    ids=range(7),
)
def test_parts_join_to_the_request(request_):
    parts = parts_of(request_)
    assert "".join(part.text for part in parts) == request_
    assert all(part.text == request_[part.start : part.end] and 0 <= part.chance <= 1 for part in parts)
