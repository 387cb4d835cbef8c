import numpy as np
import pytest

from dtdr import END, Call
from dtdr.evaluation.arguments import grounded_arguments, grounded_in_plan, same_plan
from dtdr.evaluation.estimates import Tally
from dtdr.evaluation.ranking import evaluate_ranking, is_valid_order
from dtdr.tools.demonstrations import Demonstration

REQUEST = "Text Ana and Bo Li"
PLAN = [
    Call("phone", {"name": "Ana"}),
    Call("phone", {"name": "bo  li"}),
    Call("sms", {"to": ["$1"], "text": "invented"}, [1]),
]


class Fixed:
    """Always ranks sms, phone, END, and masks the first two."""

    names = ["sms", "phone", END]

    def probabilities(self, request, called):
        return np.array([0.5, 0.3, 0.2])

    def ranking(self, chances):
        return list(zip(self.names, chances, strict=True))

    def mask(self, request, chances):
        return self.ranking(chances)[:2]


def test_ranking_metrics_against_figures_worked_out_apart():
    report = evaluate_ranking(Fixed(), [Demonstration(REQUEST, PLAN)])
    # The acceptable sets are {phone}, {phone, sms}, {sms} and {END}, at ranks 2, 1, 1 and 3.
    assert {name: estimate.value for name, estimate in report.metrics.items()} == pytest.approx(
        {
            "mrr": (1 / 2 + 1 + 1 + 1 / 3) / 4,
            "top_1": 0.5,
            "top_5_of_calls": 1,
            "f1": 0.5,
            "mask_recall": 0.75,
            "mask_size": 2,
            "whole_plan": 0,
        },
        abs=1e-4,
    )
    assert [(c.wanted, c.chosen) for c in report.confusions] == [("phone", "sms"), (END, "sms")]


@pytest.mark.parametrize(
    ("names", "valid"),
    [("phone phone sms", True), ("phone sms phone", True), ("sms phone phone", False), ("phone sms", False)],
)
def test_valid_orders(names, valid):
    assert is_valid_order(names.split(), PLAN) is valid


def test_only_references_and_words_of_the_request_are_grounded():
    assert [list(grounded_arguments(REQUEST, call)) for call in PLAN] == [["name"], ["name"], ["to"]]


def test_plans_match_as_graphs():
    def swapped(reference):
        return [PLAN[1], PLAN[0], Call("sms", {"to": [f"${reference}"], "text": "Invented"}, [reference])]

    assert same_plan(swapped(2), PLAN, None)
    assert not same_plan(swapped(1), PLAN, None)
    assert [grounded_in_plan(REQUEST, swapped(n), PLAN) for n in (2, 1)] == [(3, 3), (2, 3)]


def test_intervals_resample_whole_plans():
    def width(steps_per_plan):
        tally = Tally()
        for step in range(400):
            tally.add(step // steps_per_plan, "right", step < 200)
        estimate = tally.estimates()["right"]
        return estimate.high - estimate.low

    assert width(1) == pytest.approx(2 * 1.96 * 0.025, rel=0.15)
    assert width(20) > 3 * width(1)
