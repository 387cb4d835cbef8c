"""`dtdr demo`."""

import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dtdr.cli import options
from dtdr.cli.display import printable, show_outcome
from dtdr.errors import DtdrError

_MARK = ".dtdr-demo"


def demo(
    request: Annotated[str, Argument(help="What to ask.")] = "Email Ana my shopping note",
    folder: Annotated[
        Path | None, Option(help="Keep the sample files here.", show_default="a temporary folder")
    ] = None,
    model: options.Model = None,
    profile: options.Profile = None,
) -> None:
    """Serve a request on sample files, never yours, and show the steps and any draft that they left."""
    from dtdr.assistant.samples import write_samples
    from dtdr.assistant.session import Assistant

    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        if folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists():
            raise DtdrError(f"{folder} holds other files. Name a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARK).touch()
        write_samples(folder / "data", date.today())
        earlier = set(folder.glob("data/outbox/*.eml"))
        with closing(Assistant(lambda _: True, folder=folder, model=model, profile=profile)) as assistant:
            outcome = assistant.run(request)
        print(f"> {printable(request)}\n")
        show_outcome(outcome)
        print(f"\n{printable(outcome.reply)}")
        for draft in set(folder.glob("data/outbox/*.eml")) - earlier:
            print(f"\n{draft}:\n\n{printable(draft.read_text(encoding='utf-8'))}")
