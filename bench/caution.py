"""Fits the weights in planning/rivals.py and confidence.py, and shows how they do on tool sets that were left out.

    python bench/calls.py CASES.jsonl... --systems dtdr --log LOG
    python bench/caution.py LOG CASES.jsonl...

Use tuning cases only, with those of `unserved.py --part tuning --count 120` among them.
A read counts as wanted if its tool is, and a whole write if its values are right too.
Calls that the verifier didn't read, such as those in other languages, have weights of their own.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from dtdr.planning.confidence import VERIFIED_READ_WEIGHTS, VERIFIED_WRITE_WEIGHTS
from dtdr.planning.rivals import CHOICE_WEIGHTS
from dtdr.tools.catalogue import load_tools
from scoring import is_wanted, read_cases

RIDGE = 0.3
WRONG_WRITE_COST = 2.0
THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def answered(log: Path, files: list[Path]) -> Iterator[tuple[str, dict, dict, list[dict]]]:
    """Each case with its set's name, its tools and its steps."""
    answers = {entry["key"].split()[-1]: entry for entry in map(json.loads, log.read_text().splitlines())}
    for path in files:
        cases = [case for case in read_cases(path) if case["id"] in answers]
        has_file = cases and "tools" not in cases[0]
        tools = {tool.name: tool for tool in load_tools(path.with_suffix(".py"))} if has_file else {}
        for case in cases:
            steps = [step for reply in answers[case["id"]]["responses"] for step in reply["dtdr"]["steps"]]
            yield path.stem, case, tools, steps


def proposals(log: Path, files: list[Path]) -> list[dict]:
    rows = []
    for name, case, tools, steps in answered(log, files):
        for step in (step for step in steps if step["signals"]):
            is_write = "not_an_order" in step["signals"]
            by_values = is_write and not step["signals"]["incomplete"]
            wanted = is_wanted(case, tools, step["proposed"], by_values)
            rows.append({"set": name, "is_write": is_write, "wanted": wanted, **step})
    return rows


def fit(inputs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Logistic regression, by Newton's method."""
    weights, ridge = np.zeros(inputs.shape[1]), RIDGE * np.eye(inputs.shape[1])
    for _ in range(25):
        chances = expit(inputs @ weights)
        curvature = inputs.T @ (inputs * (chances * (1 - chances))[:, None]) + ridge
        weights += np.linalg.solve(curvature, inputs.T @ (wanted - chances) - ridge @ weights)
    return weights


def report(rows: list[dict], names: list[str], unwanted_cost: float = 1.0) -> None:
    """A cost above 1 lowers the odds by that factor."""
    inputs = np.array([[row["signals"].get(name, 0) for name in names] for row in rows], float)
    wanted, sets = np.array([row["wanted"] for row in rows]), np.array([row["set"] for row in rows])
    shift = -np.log(unwanted_cost) * (np.array(names) == "one")
    print(dict(zip(names, (fit(inputs, wanted) + shift).round(2).tolist(), strict=True)))
    log_odds = np.zeros(len(rows))
    for name in set(sets):
        log_odds[sets == name] = inputs[sets == name] @ (
            fit(inputs[sets != name], wanted[sets != name]) + shift
        )
    for threshold in THRESHOLDS:
        passes = expit(log_odds) >= threshold
        kept = f"{(passes & wanted).sum()} of {wanted.sum()} wanted calls"
        print(
            f"  {threshold} lets through {kept}, and {(passes & ~wanted).sum()} of {(~wanted).sum()} others"
        )


def report_choices(log: Path, files: list[Path]) -> None:
    """From each request's first step, where the model was asked and a wanted tool was offered."""
    choices = []
    for _, case, tools, (step, *_) in answered(log, files):
        rivals = step["rivals"]
        wanted = np.array([is_wanted(case, tools, {"name": name, "arguments": {}}, False) for name in rivals])
        if wanted.any() and all("model" in signals for signals in rivals.values()):
            inputs = np.array(
                [[signals.get(name, 0) for name in CHOICE_WEIGHTS] for signals in rivals.values()], float
            )
            choices.append((inputs, wanted))

    def loss(weights: np.ndarray) -> float:
        chances = [softmax(inputs @ weights)[wanted].sum() for inputs, wanted in choices]
        return RIDGE / 2 * weights @ weights - np.log(chances).sum()

    weights = minimize(loss, np.zeros(len(CHOICE_WEIGHTS))).x
    print(dict(zip(CHOICE_WEIGHTS, weights.round(2).tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    print("Choice of tool")
    report_choices(options.log, options.files)
    rows = proposals(options.log, options.files)
    for title, is_write, weights in (
        ("Reads", False, VERIFIED_READ_WEIGHTS),
        ("Writes", True, VERIFIED_WRITE_WEIGHTS),
    ):
        own = [row for row in rows if row["is_write"] == is_write]
        if verified := [row for row in own if "verified_call" in row["signals"]]:
            print(title)
            report(verified, list(weights), WRONG_WRITE_COST if is_write else 1.0)
        others = [row for row in own if "verified_call" not in row["signals"]]
        if len({row["set"] for row in others}) > 1:
            print(f"{title}, without the verifier")
            report(
                others, [name for name in others[0]["signals"] if any(row["signals"][name] for row in others)]
            )


if __name__ == "__main__":
    main()
