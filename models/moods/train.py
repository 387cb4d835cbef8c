"""Rebuilds the .npz files from the text beside them: `python models/moods/train.py [reader] [effects] [actions]`.

The data is model-written and model-labelled. wording.py explains its format, and check.py scores the result.
"""

import sys

import numpy as np
from train_actions import action_weights
from train_effects import effect_weights
from train_reader import reader_weights
from wording import HERE

from dtdr.retrieval.weights import VERSION

TRAINERS = {"reader": reader_weights, "effects": effect_weights, "actions": action_weights}


def main() -> None:
    for name in sys.argv[1:] or TRAINERS:
        np.savez_compressed(HERE / f"{name}.npz", version=VERSION, **TRAINERS[name]())


if __name__ == "__main__":
    main()
