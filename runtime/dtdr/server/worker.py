"""The one thread that touches the model, and the bounded queue in front of it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from dtdr.errors import Interrupted
from dtdr.server.errors import ApiError

# Given a way to send parts and a check for whether to stop, returns the whole.
Work = Callable[[Callable[[Any], None], Callable[[], bool]], Any]


class Job:
    """`next()` gives each part, and then the whole. Parts are queued, so a slow reader never holds the model."""

    def __init__(self, work: Work, thread: ThreadPoolExecutor, closing: threading.Event) -> None:
        self._loop = asyncio.get_running_loop()
        self._parts: asyncio.Queue[Any] = asyncio.Queue()
        self._cancelled = threading.Event()

        def stop() -> bool:
            return self._cancelled.is_set() or closing.is_set()

        def run() -> Any:
            if stop():
                raise Interrupted
            return work(self._send, stop)

        self.future = thread.submit(run)
        self.future.add_done_callback(self._send)

    async def next(self) -> Any:
        part = await self._parts.get()
        if not isinstance(part, Future):
            return part
        if self._cancelled.is_set():
            raise ApiError(499, "The client left.")
        if error := part.exception():
            raise ApiError.of(error)
        return part.result()

    def cancel(self) -> None:
        self._cancelled.set()
        self.future.cancel()

    def _send(self, part: Any) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._parts.put_nowait, part)


class Worker:
    def __init__(self, max_waiting: int) -> None:
        self.closing = threading.Event()
        self._capacity = max_waiting + 1
        self._thread = ThreadPoolExecutor(1, "dtdr-model")
        self._open: set[Future[Any]] = set()

    @property
    def load(self) -> int:
        """Requests running or waiting."""
        return len(self._open)

    def submit(self, work: Work) -> Job:
        if self.load >= self._capacity:
            raise ApiError(429, f"The server is busy with {self.load} requests.", code="queue_full")
        job = Job(work, self._thread, self.closing)
        self._open.add(job.future)
        job.future.add_done_callback(self._open.discard)
        return job

    def close(self) -> None:
        self.closing.set()
        self._thread.shutdown()
