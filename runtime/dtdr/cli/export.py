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
    out: Annotated[Path, Option(help="The bundle's folder.")],
    demos: Annotated[
        list[Path] | None,
        Option(help="Demonstrations or OpenAI chat transcripts, as JSON lines. Repeatable."),
    ] = None,
    teacher: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="An OpenAI-compatible server that writes more examples, into OUT.teacher.jsonl. "
            "Its API key is read from DTDR_TEACHER_KEY.",
        ),
    ] = None,
    teacher_model: Annotated[
        str | None, Option(help="The teacher's model.", show_default="the server's only one")
    ] = None,
    teacher_examples: Annotated[
        int, Option(min=1, max=1000, help="Examples that the teacher writes for each tool.")
    ] = 6,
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
    """Build a retriever's bundle from tools and demonstrations, a teacher's examples, or both."""
    from dtdr.cli.display import print_table
    from dtdr.retrieval.retriever import check_options
    from dtdr.tools.catalogue import close_tools, load_tools
    from dtdr.tools.demonstrations import read_demonstrations

    check_options(recall=recall, largest_mask=largest_mask)
    if not demos and teacher is None:
        raise DtdrError("Export needs examples: give --demos FILE, --teacher URL, or both.")
    if teacher_model and teacher is None:
        raise DtdrError("--teacher-model needs --teacher URL.")
    catalogue = load_tools(tools or [])
    close_tools(catalogue)
    demonstrations = [demo for path in demos or [] for demo in read_demonstrations(path, catalogue)]
    try:
        from dtdr_export import pipeline
    except ModuleNotFoundError as error:
        raise DtdrError(
            f"Export needs {error.name}. In a clone of dtdr, run: pip install '.[export]'"
        ) from error
    if teacher is not None:
        from dtdr_export.labelling import add_examples

        # Beside the bundle, and not in it: a bundle is replaced whole, and is shipped.
        saved = Path(f"{out.resolve()}.teacher.jsonl")
        demonstrations = add_examples(
            teacher, teacher_model, catalogue, demonstrations, saved, teacher_examples, seed
        )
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
    if not manifest.validation:
        print(f"Wrote {out}.")
        return
    print_table(
        ["retriever", "validation MRR"], [[name, f"{x:.3f}"] for name, x in manifest.validation.items()]
    )
    others = [*calibration.partners, *["descriptions"] * (calibration.blend > 0)]
    blend = f", blended with {', '.join(others)}" if others else ""
    print(f"Wrote {out}. Its best method is {calibration.method}{blend}.")
