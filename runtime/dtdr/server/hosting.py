"""Starting, listening, and ending cleanly."""

import signal
import socket
from pathlib import Path
from types import FrameType

import uvicorn

from dtdr.errors import DtdrError
from dtdr.planning.planner import Settings
from dtdr.planning.starting import load_planner
from dtdr.retrieval.retriever import Retriever
from dtdr.server.access import Access
from dtdr.server.app import create_app
from dtdr.server.chat import Chat
from dtdr.server.worker import Worker
from dtdr.tools.recording import Recorder
from dtdr.tools.tool import Tool

SHUTDOWN_TIMEOUT_S = 10


def load_chat(
    model: str | Path | None = None,
    bundle: Path | None = None,
    profile: str | None = None,
    memory_mb: float | None = None,
    context_tokens: int | None = None,
    settings: Settings | None = None,
) -> Chat:
    # A tool that no bundle knows loads all that a request's tools will need, so the memory plan counts it.
    probe = Tool("dtdr_probe", "Start up.")
    retriever = Retriever.load(bundle, tools=[probe])
    planner = load_planner(retriever, settings or Settings(), model, profile, memory_mb, context_tokens)
    _ = planner.decoder.grammars.tokenizer
    return Chat(planner, retriever)


def listen(host: str, port: int) -> socket.socket:
    """Bind before the model loads, so that a port in use is reported at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DtdrError(f"Can't listen on {host}, port {port}: {error.strerror}.") from error


class Server(uvicorn.Server):
    def __init__(
        self, chat: Chat, access: Access, max_waiting: int, recorder: Recorder | None = None
    ) -> None:
        self.worker = Worker(max_waiting)
        config = uvicorn.Config(
            create_app(chat, self.worker, access, recorder),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Open requests get a 503. Unlike uvicorn's own, this doesn't raise the signal again afterwards."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True
        self.worker.closing.set()

    def catch_signals(self) -> None:
        """uvicorn does so only once it runs, which is after the address has been announced."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)

    def serve_on(self, listener: socket.socket) -> None:
        try:
            self.run([listener])
        finally:
            self.worker.close()
