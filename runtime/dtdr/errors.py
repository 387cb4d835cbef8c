"""The exceptions that cross layers."""


class DtdrError(Exception):
    """A fault that the user can mend. The message names the cause and is shown as it is."""


class NeedsInput(Exception):
    """Raised by a tool to stop the request and ask the user. The message is the question."""


class Interrupted(Exception):
    """The caller's `stop` check ended the model's work: a deadline passed, or a client left."""
