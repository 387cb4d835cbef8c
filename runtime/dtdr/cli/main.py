"""The `dtdr` command. Each subcommand imports what it needs when it runs."""

import logging
import sys

import typer

from dtdr.cli.export import export
from dtdr.errors import DtdrError

app = typer.Typer(
    help="An offline assistant and function-calling runtime for small language models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
from importlib import import_module

for name in "run chat undo learned serve export retrieve evaluate bench pull doctor pack".split():
    try:
        app.command("eval" if name == "evaluate" else name)(getattr(import_module(f"dtdr.cli.{name}"), name))
    except ModuleNotFoundError:
        pass


def main() -> None:
    logger = logging.getLogger("dtdr")
    logger.addHandler(logging.StreamHandler())
    logger.propagate = False
    try:
        app()
    except (DtdrError, OSError) as error:
        print(f"dtdr: {error}", file=sys.stderr)
        sys.exit(1)
