"""`dtdr undo`."""

from typing import Annotated

from typer import Option

from dtdr.cli.display import printable
from dtdr.paths import home


def undo(
    skip: Annotated[bool, Option("--skip", help="Keep the latest change, to reach older ones.")] = False,
) -> None:
    """Take back the assistant's latest change."""
    from dtdr.assistant import session
    from dtdr.assistant.storage.folders import Folders

    print(printable(session.undo(Folders.under(home()), skip=skip)))
