"""The exceptions that cross layers."""

from collections.abc import Callable


class DtdrError(Exception):
    """A fault that the user can mend. The message names the cause and is shown as it is."""


class Unanswered(DtdrError):
    """A call was sent and no answer came, so it may have acted."""


class NeedsInput(Exception):
    """Raised by a tool to stop the request and ask the user. The message is the question.

    In a session, `resume` then gets the answer, and what it returns is the tool's result.
    `fits` says whether a message is surely an answer, and so no new request.
    """

    def __init__(
        self,
        *question: object,
        resume: Callable[[str], object] | None = None,
        fits: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(*question)
        self.resume, self.fits = resume, fits


class Interrupted(Exception):
    """The caller's `stop` check ended the model's work: a deadline passed, or a client left."""
