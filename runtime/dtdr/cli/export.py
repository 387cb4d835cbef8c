"""`dtdr export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from dtdr.cli import options
from dtdr.errors import DtdrError


def export(
    tools: options.Tools,
    demos: Annotated[Path, Option(help="Demonstrations or OpenAI chat transcripts, as JSON lines.")],
    out: Annotated[Path, Option(help="The bundle's folder.")],
    encoder: Annotated[
        str | None, Option(help="The sentence encoder's name or folder.", show_default="all-MiniLM-L6-v2")
    ] = None,
    layers: Annotated[int | None, Option(min=1, help="Encoder layers that the student keeps.")] = None,
    epochs: Annotated[int | None, Option(min=1, show_default="by the amount of text")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    recall: options.Recall = None,
    largest_mask: options.LargestMask = None,
    as_json: options.Json = False,
) -> None:
    """Build a retriever's bundle from tools and demonstrations."""
    from dtdr.cli.display import print_table
    from dtdr.retrieval.retriever import check_options
    from dtdr.tools.catalogue import close_tools, load_tools
    from dtdr.tools.demonstrations import read_demonstrations

    check_options(recall=recall, largest_mask=largest_mask)
    catalogue = load_tools(tools or [])
    close_tools(catalogue)
    demonstrations = read_demonstrations(demos, catalogue)
    try:
        from dtdr_export import pipeline
    except ModuleNotFoundError as error:
        raise DtdrError(
            f"Export needs {error.name}. In a clone of dtdr, run: pip install '.[export]'"
        ) from error
    usual = pipeline.Recipe()
    recipe = pipeline.Recipe(
        encoder=encoder or usual.encoder,
        layers=layers or usual.layers,
        epochs=epochs,
        seed=seed,
        recall=recall or usual.recall,
        largest_mask=largest_mask or usual.largest_mask,
    )
    manifest = pipeline.export(catalogue, demonstrations, out, recipe)

    calibration = manifest.calibration
    if as_json:
        print(json.dumps({"bundle": str(out), "validation_mrr": manifest.validation, **asdict(calibration)}))
        return
    print_table(
        ["retriever", "validation MRR"], [[name, f"{x:.3f}"] for name, x in manifest.validation.items()]
    )
    others = [*calibration.partners, *["descriptions"] * (calibration.blend > 0)]
    blend = f", blended with {', '.join(others)}" if others else ""
    print(f"Wrote {out}. Its best method is {calibration.method}{blend}.")
