"""Refusals and failures, in the shape of the API that was asked."""

import logging
from typing import Any

from starlette.responses import JSONResponse

from dtdr.errors import DtdrError, Interrupted
from dtdr.llm.grammar import GrammarError
from dtdr.planning.prompt import TooLong

_KINDS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

log = logging.getLogger(__name__)


class ApiError(Exception):
    def __init__(self, status: int, message: str, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def of(cls, error: BaseException) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        if isinstance(error, Interrupted):
            return cls(503, "The server is shutting down.")
        if isinstance(error, TooLong):
            return cls(400, f"{error} `dtdr serve --context` sets it.", "messages", "context_length_exceeded")
        if isinstance(error, RecursionError):
            return cls(400, "The request is nested too deep.")
        if isinstance(error, DtdrError) and not isinstance(error, GrammarError):
            return cls(400, str(error))
        log.error("A request failed.", exc_info=error)
        return cls(500, f"The request failed: {error}")

    def body(self) -> dict[str, Any]:
        """OpenAI's shape."""
        kind = "server_error" if self.status >= 500 else _KINDS.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    def response(self, path: str = "") -> JSONResponse:
        # Decoding is deterministic, so the official client's retries of a 500 would only repeat it.
        headers = {429: {"retry-after": "1"}, 500: {"x-should-retry": "false"}}.get(self.status)
        is_ollama = path.startswith("/api/")
        return JSONResponse({"error": str(self)} if is_ollama else self.body(), self.status, headers)
