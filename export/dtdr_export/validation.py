"""Loads a finished bundle with the runtime, calibrates it, and checks it against the float student."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from dtdr.errors import DtdrError
from dtdr.progress import track
from dtdr.retrieval.bundle import Manifest, read_bundle
from dtdr.retrieval.demonstrated import Demonstrated
from dtdr.retrieval.graph import Student
from dtdr.retrieval.retriever import METHODS, Retriever
from dtdr.tools.demonstrations import Demonstration
from dtdr_export import calibrate
from dtdr_export.calibrate import Scored

MAX_MRR_LOSS = 0.03
MAX_PROBABILITY_SHIFT = 0.15


def validate(folder: Path, float_student: Student, demos: Sequence[Demonstration]) -> Manifest:
    """The manifest of the bundle in `folder`, with its calibration and validation figures filled in."""
    bundle = read_bundle(folder)
    trained = Demonstrated(Student.load(bundle), bundle.arrays)
    with_method = partial(Retriever, bundle.tools, bundle, trained)
    scored = {method: Scored.of(with_method(method), demos) for method in track(METHODS, "Validating")}
    for method in ("sequence", "linear"):
        unquantized = Retriever(bundle.tools, bundle, Demonstrated(float_student, bundle.arrays), method)
        reference = Scored.of(unquantized, demos)
        check_drift(method, reference, scored[method])
        bundle.manifest.validation[f"float {method}"] = round(reference.mrr, 4)
    bundle.manifest.validation |= {f"int8 {method}": round(s.mrr, 4) for method, s in scored.items()}

    calibration = bundle.manifest.calibration
    calibration.method, calibration.blend = calibrate.choose_method(scored, len(demos))
    if calibration.method == "sequence" and calibrate.partners_help(scored, calibration.blend, len(demos)):
        calibration.partners, calibration.blend = calibrate.PARTNERS, calibrate.PARTNERS_BLEND
    calibration.novelty = calibrate.novelty_curve([trained.familiarity(demo.query) for demo in demos])
    best = scored["best"] = Scored.of(with_method(None), demos)
    calibration.cuts = {name: calibrate.cut_curve(s, calibration.largest_mask) for name, s in scored.items()}
    calibration.choice_accuracy = calibrate.accuracy_curve(best.chances.max(axis=1), best.ranks == 1)
    calibration.pointer_accuracy = calibrate.pointer_curve(with_method("sequence"), demos)
    bundle.manifest.validation["int8 best"] = round(best.mrr, 4)
    return bundle.manifest


def check_drift(method: str, reference: Scored, quantized: Scored) -> None:
    shift = float(np.abs(reference.chances - quantized.chances).sum(axis=1).mean() / 2)
    # One step that changes places is no drift, however few steps there are.
    allowed = MAX_MRR_LOSS + 1 / len(reference.chances)
    if not (reference.mrr - quantized.mrr <= allowed and shift <= MAX_PROBABILITY_SHIFT):
        raise DtdrError(
            f"The int8 graph has drifted from the float student: {method} has MRR {quantized.mrr:.3f} against "
            f"{reference.mrr:.3f}, and its probabilities moved by {shift:.2f}. No bundle was written."
        )
