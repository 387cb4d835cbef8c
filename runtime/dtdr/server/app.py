"""The HTTP routes."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from dtdr.files import MB
from dtdr.server.access import Access, Guard
from dtdr.server.chat import Answer, Chat
from dtdr.server.errors import ApiError
from dtdr.server.metrics import Metrics
from dtdr.server.recording import record_if_finished
from dtdr.server.request import ChatRequest, parse_request
from dtdr.server.wire import Spelling, event
from dtdr.server.worker import Job, Worker
from dtdr.tools.recording import Recorder

MAX_BODY_MB = 8
BODY_TIMEOUT_S = 30


def create_app(chat: Chat, worker: Worker, access: Access, recorder: Recorder | None = None) -> Starlette:
    routes = _Routes(chat, worker, recorder)
    return Starlette(
        routes=[
            Route("/v1/chat/completions", routes.completions, methods=["POST"]),
            Route("/v1/models", routes.models),
            Route("/v1/models/{name:path}", routes.model),
            Route("/health", routes.health),
            Route("/metrics", routes.metrics),
        ],
        middleware=[Middleware(Guard, access)],
        exception_handlers={HTTPException: _no_such_route},
    )


class _Routes:
    def __init__(self, chat: Chat, worker: Worker, recorder: Recorder | None) -> None:
        self._chat, self._worker, self._recorder = chat, worker, recorder
        self._metrics = Metrics(lambda: worker.load)
        self._model = {"id": chat.model, "object": "model", "created": int(time.time()), "owned_by": "dtdr"}
        self._watchers: set[asyncio.Task[None]] = set()

    async def completions(self, http: Request) -> Response:
        spelling = Spelling(self._chat.model)
        try:
            request = await asyncio.to_thread(parse_request, await _body(http))
            job = self._start(request, http)
            # Waiting for the first part lets a stream that can't start fail with its own status.
            part = await job.next()
            if request.stream:
                events = self._events(job, part, spelling, request.stream_usage)
                return StreamingResponse(events, 200, {"cache-control": "no-cache"}, "text/event-stream")
            while not isinstance(part, Answer):
                part = await job.next()
        except Exception as fault:
            error = ApiError.of(fault)
            self._metrics.requests.labels(error.status).inc()
            return error.response()
        self._metrics.record(part)
        return JSONResponse(spelling.whole(part))

    async def models(self, _: Request) -> Response:
        return JSONResponse({"object": "list", "data": [self._model]})

    async def model(self, http: Request) -> Response:
        if http.path_params["name"] != self._chat.model:
            return ApiError(
                404, f"This server has only {self._chat.model}.", "model", "model_not_found"
            ).response()
        return JSONResponse(self._model)

    async def health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def metrics(self, _: Request) -> Response:
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    def _start(self, request: ChatRequest, http: Request) -> Job:
        job = self._worker.submit(partial(self._answer, request))
        watcher = asyncio.create_task(_on_disconnect(http, job.cancel))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)
        return job

    def _answer(self, request: ChatRequest, send: Callable[[Any], None], stop: Callable[[], bool]) -> Answer:
        answer = self._chat.answer(request, send, stop)
        if self._recorder:
            record_if_finished(self._recorder, request, answer, self._chat.model)
        return answer

    async def _events(self, job: Job, part: Any, spelling: Spelling, with_usage: bool) -> AsyncIterator[str]:
        status = 499
        try:
            yield spelling.opening()
            while not isinstance(part, Answer):
                yield spelling.part(part)
                part = await job.next()
            status = 200
            self._metrics.record(part)
            yield spelling.ending(part, with_usage)
        except ApiError as error:
            status = error.status
            yield event(error.body())
        finally:
            if status != 200:
                self._metrics.requests.labels(status).inc()


async def _body(http: Request) -> bytes:
    too_large = ApiError(413, f"The body is larger than the limit of {MAX_BODY_MB} MB.")
    if int(http.headers.get("content-length", 0)) > MAX_BODY_MB * MB:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in http.stream():
                body += chunk
                if len(body) > MAX_BODY_MB * MB:
                    raise too_large
    except TimeoutError as error:
        raise ApiError(408, f"The body didn't arrive within {BODY_TIMEOUT_S} s.") from error
    except ClientDisconnect as error:
        raise ApiError(499, "The client left.") from error
    return bytes(body)


async def _on_disconnect(http: Request, cancel: Callable[[], None]) -> None:
    """ASGI also reports a disconnect once the response is complete, so this always ends."""
    while (await http.receive())["type"] != "http.disconnect":
        pass
    cancel()


async def _no_such_route(http: Request, error: Any) -> Response:
    return ApiError(error.status_code, f"{error.detail}: {http.method} {http.url.path[:200]}").response()
