"""`dtdr chat`."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dtdr.cli import options
from dtdr.cli.display import printable, show_outcome, show_reasons
from dtdr.cli.front import OwnTools, open_front
from dtdr.cli.recording import Recording
from dtdr.errors import DtdrError
from dtdr.files import replacing
from dtdr.paths import home
from dtdr.planning.settings import DEFAULT_CAUTION
from dtdr.planning.trace import Outcome

if TYPE_CHECKING:
    from dtdr.assistant.session import Assistant

HELP = """\
/steps         show or hide the table of steps
/undo          take back the last change
/use TOOL ...  serve the last request with these tools instead, and learn from that
/quit          leave, as Ctrl-D does. Ctrl-C cancels a request."""
_HISTORY_LINES = 1000


def chat(
    model: options.Model = None,
    bundle: options.Bundle = None,
    tools: options.Tools = None,
    assistant: options.Assistant = False,
    system: options.System = "",
    profile: options.Profile = None,
    memory_mb: options.MemoryMb = None,
    step_ms: options.StepMs = None,
    mask: options.Mask = "hard",
    select: options.Select = "auto",
    steps: Annotated[bool, Option("--steps", help="Show the table of steps. /steps switches it.")] = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    as_json: Annotated[bool, Option("--json", help="Print each outcome as a line of JSON.")] = False,
    record: options.Record = None,
    caution: options.Caution = DEFAULT_CAUTION,
    explain: options.Explain = False,
) -> None:
    """Hold a conversation: with the built-in assistant, unless --tools or --bundle is given."""
    recording = Recording(record, system, dry_run)
    limits = {
        "profile": profile,
        "memory_mb": memory_mb,
        "step_ms": step_ms,
        "system": system,
        "caution": caution,
    }
    front = open_front(tools, bundle, assistant, yes, model=model, mask=mask, select=select, **limits)
    with closing(front), _line_editing():
        _Chat(front, recording, steps, explain, dry_run, as_json).loop()


class _Chat:
    def __init__(
        self,
        front: "Assistant | OwnTools",
        recording: Recording,
        steps: bool,
        explain: bool,
        dry_run: bool,
        as_json: bool,
    ) -> None:
        self._front, self._steps, self._dry_run, self._as_json = front, steps, dry_run, as_json
        self._recording, self._explain = recording, explain

    def loop(self) -> None:
        prompt = "> " if sys.stdin.isatty() else ""
        if prompt:
            print("Ask in your own words. /help lists the commands.", file=sys.stderr)
        while True:
            try:
                if (line := input(prompt).strip()) in ("/quit", "/exit"):
                    return
                if line:
                    self._handle(line)
            except EOFError:
                return
            except KeyboardInterrupt:
                if not isinstance(self._front, OwnTools):
                    self._front.forget_question()
                print("\nCancelled.", file=sys.stderr)
            except (DtdrError, UnicodeError) as error:
                print(printable(str(error)), file=sys.stderr)

    def _handle(self, line: str) -> None:
        front, (command, *rest) = self._front, line.replace(",", " ").split() or [line]
        if command == "/steps":
            self._steps = not self._steps
        elif command in ("/undo", "/use") and (isinstance(front, OwnTools) or self._dry_run):
            raise DtdrError(f"{command} works only with the built-in assistant, and not with --dry-run.")
        elif line.lower().rstrip(".") in ("/undo", "undo", "undo that") and not isinstance(front, OwnTools):
            from dtdr.assistant.session import undo

            print(printable("Nothing ran." if self._dry_run else undo(front.folders)))
        elif command == "/use" and not isinstance(front, OwnTools):
            outcome = front.correct(rest, on_text=self._write)
            self._show(outcome)
            self._recording.correct(front, outcome)
        elif command.startswith("/"):
            print(HELP)
        elif self._dry_run:
            outcome = front.plan(line)
            self._write(outcome.reply)
            self._show(outcome)
        else:
            outcome = front.run(line, on_text=self._write)
            self._show(outcome)
            self._recording.add(front, line, outcome)

    def _write(self, text: str) -> None:
        if not self._as_json:
            print(printable(text), end="", flush=True)

    def _show(self, outcome: Outcome) -> None:
        print(json.dumps(outcome.as_dict(), default=str) if self._as_json else "", flush=True)
        if self._steps and not self._as_json:
            show_outcome(outcome)
        if self._explain and not self._as_json:
            show_reasons(outcome)


@contextmanager
def _line_editing() -> Iterator[None]:
    """Windows has no readline, and its console edits lines itself."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import readline

    history = home() / "assistant" / "history"
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history)
    try:
        yield
    finally:
        with suppress(OSError), replacing(history) as scratch:
            readline.write_history_file(scratch)
