"""Asks an OpenAI-compatible server, and turns all that can go wrong there into one message."""

import json
import time
from dataclasses import dataclass
from typing import Any

import httpx2

from dtdr.errors import DtdrError
from dtdr.files import MB
from dtdr.tools.transcripts import LoggedCall, parsed, read_messages

KEY_VARIABLE = "DTDR_TEACHER_KEY"
CONNECT_TIMEOUT_S = 10
ANSWER_TIMEOUT_S = 300
MAX_ANSWER_MB = 4
RETRY_WAITS_S = (1, 5, 20)

_BUSY = (429, 500, 502, 503, 504)
_BAD_FIELD = (400, 422)
_NO_KEY = (401, 403)
_SHOWN_CHARS = 200


@dataclass(frozen=True)
class Reply:
    """One that isn't `whole` was cut off, or holds a call that can't be read."""

    text: str
    calls: list[LoggedCall]
    is_whole: bool


class ChatClient:
    def __init__(self, url: str, model: str | None = None, key: str = "") -> None:
        base = _base_url(url)
        # A password in the address stays out of messages.
        self.address = str(base.copy_with(username=None, password=None, query=None))
        self._base, self._key, self._takes_options = base, key.strip(), True
        if not (self._key.isascii() and self._key.isprintable()):
            raise DtdrError(f"{KEY_VARIABLE} holds characters that no API key has.")
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(ANSWER_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
        )
        self._model = model

    def close(self) -> None:
        self._http.close()

    @property
    def model(self) -> str:
        """The one that was named, or else the only one that the server has."""
        if self._model is None:
            match self._json(*self._send("models")):
                case {"data": [{"id": str(name)}]}:
                    self._model = name
                case {"data": list(models)} if all(isinstance(model, dict) for model in models):
                    names = self._shown(", ".join(str(model.get("id")) for model in models)) or "none"
                    raise self._error(f"has these models: {names}. Name one with --teacher-model.")
                case _:
                    raise self._error("gave no list of models. Name one with --teacher-model.")
        return self._model

    def ask(self, required: dict[str, Any], options: dict[str, Any]) -> Reply:
        """Servers and models differ in the `options` that they take. After one refusal, none is sent."""
        body = {"model": self.model, **required}
        status, text = self._send("chat/completions", body | options if self._takes_options else body)
        if status in _BAD_FIELD and self._takes_options:
            self._takes_options = False
            status, text = self._send("chat/completions", body)
        match self._json(status, text):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                return _reply(message, choice.get("finish_reason"))
        raise self._error(f"gave no chat completion: {self._shown(text)}")

    def _send(self, route: str, body: dict[str, Any] | None = None) -> tuple[int, str]:
        for wait_s in RETRY_WAITS_S:
            status, text = self._send_once(route, body)
            if status not in _BUSY:
                return status, text
            time.sleep(wait_s)
        return self._send_once(route, body)

    def _send_once(self, route: str, body: dict[str, Any] | None) -> tuple[int, str]:
        url = self._base.copy_with(path=f"{self._base.path}/{route}")
        method, content = ("POST", json.dumps(body)) if body else ("GET", None)
        deadline, received = time.monotonic() + ANSWER_TIMEOUT_S, bytearray()
        try:
            headers = {"Content-Type": "application/json"}
            with self._http.stream(method, url, content=content, headers=headers) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > MAX_ANSWER_MB * MB:
                        raise self._error(f"sent an answer of more than {MAX_ANSWER_MB} MB.")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("The answer trickles.")
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise self._error(f"can't be reached: {self._shown(str(error))}.") from error
        except httpx2.TimeoutException as error:
            raise self._error(f"didn't answer within {ANSWER_TIMEOUT_S} seconds.") from error
        except httpx2.HTTPError as error:
            raise self._error(f"broke off: {self._shown(str(error))}") from error
        return response.status_code, received.decode("utf-8-sig", errors="replace")

    def _json(self, status: int, text: str) -> Any:
        answer = parsed(text)
        if status == 200 and isinstance(answer, dict):
            return answer
        if status == 200:
            raise self._error(f"doesn't speak OpenAI's API. It answered: {self._shown(text)}")
        match answer:
            case {"error": {"message": str(cause)}} | {"error": str(cause)}:
                text = cause
        advice = f" Set {KEY_VARIABLE} to its API key." if status in _NO_KEY else ""
        advice += (
            " Give its base URL, which often ends in /v1." if 300 <= status < 400 or status == 404 else ""
        )
        raise self._error(f"answered {status}: {self._shown(text).rstrip('.') or 'no reason given'}.{advice}")

    def _shown(self, text: str) -> str:
        """A server's words on one short line. Some repeat the key that they refuse."""
        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join("".join(c if c.isprintable() else " " for c in text[:_SHOWN_CHARS]).split())

    def _error(self, what: str) -> DtdrError:
        return DtdrError(f"The teacher at {self.address} {what}")


def _base_url(url: str) -> httpx2.URL:
    advice = "--teacher takes a base URL, such as http://127.0.0.1:8080/v1."
    try:
        given = httpx2.URL(url.strip())
    except httpx2.InvalidURL as error:
        raise DtdrError(advice) from error
    if given.scheme not in ("http", "https") or not given.host or not 0 <= (given.port or 0) <= 65535:
        raise DtdrError(advice)
    return given.copy_with(path=given.path.rstrip("/").removesuffix("/chat/completions") or "/v1")


def _reply(message: dict[str, Any], finish: Any) -> Reply:
    try:
        _, (exchange,) = read_messages([{**message, "role": "assistant"}])
    except DtdrError:
        return Reply("", [], is_whole=False)
    return Reply(exchange.reply, exchange.calls, finish not in ("length", "content_filter"))
