"""Tools from the servers of an `mcpServers` file, by the official SDK."""

import atexit
import logging
import math
import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from dtdr.errors import DtdrError
from dtdr.tools.definitions import parse_definitions
from dtdr.tools.references import as_text
from dtdr.tools.tool import Tool

START_TIMEOUT_S = 60.0
MAX_PAGES = 1000

log = logging.getLogger(__name__)


def _expanded(text: str) -> str:
    def value(mark: re.Match[str]) -> str:
        if (found := os.environ.get(mark[1], mark[2])) is None:
            raise ValueError(f"the environment variable {mark[1]} is not set")
        return found

    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", value, text)


Text = Annotated[str, AfterValidator(_expanded)]


class Settings(BaseModel):
    """One server's entry. Keys that belong to other clients are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: Text = ""
    args: list[Text] = []
    env: dict[str, Text] | None = None
    cwd: Text | None = None
    url: Text = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Text] = {}
    type: str = ""
    timeout_s: float = Field(60.0, gt=0, validation_alias="timeout")


class Session:
    """A connection, on a thread of its own. After a fault, the next call opens a new one."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._settings = settings
        self._resources = ExitStack()
        self._open: tuple[BlockingPortal, Any] | None = None

    def definitions(self) -> list[dict[str, Any]]:
        found, cursor = [], None
        for _ in range(MAX_PAGES):
            page = self._ask("list_tools", cursor=cursor)
            found += [tool.model_dump(by_alias=True, exclude_none=True) for tool in page.tools]
            if not (cursor := page.next_cursor):
                return found
        raise DtdrError(f"The MCP server {self.name} lists more than {MAX_PAGES} pages of tools.")

    def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        """Sent once only: a call that got no answer may still have acted."""
        result = self._ask("call_tool", name=tool, arguments=arguments)
        text = "\n".join(map(_block_text, result.content))
        if result.is_error:
            raise DtdrError(text or f"{tool} failed.")
        value = result.structured_content
        if isinstance(value, dict) and value.keys() in ({"result"}, {"content"}):
            return next(iter(value.values()))
        return text if value is None else value

    def close(self) -> None:
        self._open = None
        atexit.unregister(self.close)
        with suppress(Exception):  # A dead server's transport fails again as it is closed.
            self._resources.close()

    def _ask(self, method: str, **arguments: Any) -> Any:
        from mcp.shared.exceptions import MCPError
        from mcp_types import CONNECTION_CLOSED

        portal, client = self._open or self._connect()

        async def within_deadline() -> Any:
            with anyio.fail_after(self._settings.timeout_s):
                return await getattr(client, method)(**arguments)

        try:
            return portal.call(within_deadline)
        except BaseException as error:
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise DtdrError(f"The MCP server {self.name} refused: {error}") from error
            self.close()
            if not isinstance(error, Exception):
                raise
            cause = (
                f"no answer in {self._settings.timeout_s:g} s"
                if isinstance(error, TimeoutError)
                else _cause(error)
            )
            raise DtdrError(f"The MCP server {self.name} failed: {cause}.") from error

    def _connect(self) -> tuple[BlockingPortal, Any]:
        atexit.register(self.close)
        errors = self._resources.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        portal = self._resources.enter_context(start_blocking_portal())
        try:
            self._open = (
                portal,
                self._resources.enter_context(portal.wrap_async_context_manager(self._client(errors))),
            )
        except Exception as error:
            errors.seek(0)
            said = "".join(f" It said: {line}" for line in errors.read().strip().splitlines()[-1:])[:300]
            self.close()
            raise DtdrError(f"The MCP server {self.name} didn't start: {_cause(error)}.{said}") from error
        return self._open

    @asynccontextmanager
    async def _client(self, errors: Any) -> AsyncIterator[Any]:
        from mcp import Client

        with anyio.fail_after(START_TIMEOUT_S) as start:
            # An output schema is checked only after the tool has run, when failing the call would mislead.
            async with Client(_transport(self._settings, errors), validate_tool_results=False) as client:
                start.deadline = math.inf
                yield client


@dataclass(frozen=True)
class RemoteFunction:
    session: Session
    tool: str

    def __call__(self, /, **arguments: Any) -> Any:
        return self.session.call(self.tool, arguments)

    @property
    def server_name(self) -> str:
        return self.session.name

    def close_session(self) -> None:
        self.session.close()


def server_tools(servers: Any, origin: str) -> list[Tool]:
    """A server that doesn't start is left out with a warning, unless none does."""
    if not isinstance(servers, dict) or not all(isinstance(entry, dict) for entry in servers.values()):
        raise DtdrError(f"{origin}: mcpServers must map each server's name to its settings.")
    enabled = {name: entry for name, entry in servers.items() if entry.get("disabled") is not True}
    sessions = [
        Session(name, _settings(entry, f"{origin}, server {name}")) for name, entry in enabled.items()
    ]
    tools, faults = [], []
    for session in sessions:
        try:
            listed = parse_definitions(session.definitions(), f"The MCP server {session.name}")
        except DtdrError as fault:
            listed = []
            faults.append(fault)
        tools += [replace(tool, function=RemoteFunction(session, tool.name)) for tool in listed]
        if not listed:
            session.close()
    if faults and not tools:
        raise faults[0]
    for error in faults:
        log.warning("%s Its tools are left out.", error)
    return tools


def _settings(entry: dict[str, Any], where: str) -> Settings:
    try:
        settings = Settings.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        raise DtdrError(f"{where}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    if not settings.command and not settings.url.startswith(("http://", "https://")):
        raise DtdrError(f'{where} needs a "command", or an http or https "url".')
    return settings


@asynccontextmanager
async def _transport(settings: Settings, errors: Any) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.stdio import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if settings.command:
        process = StdioServerParameters(**settings.model_dump(include={"command", "args", "env", "cwd"}))
        async with stdio_client(process, errors) as streams:
            yield streams
    elif settings.type == "sse":
        async with sse_client(settings.url, settings.headers) as streams:
            yield streams
    else:
        async with (
            httpx2.AsyncClient(headers=settings.headers, timeout=None) as http,
            streamable_http_client(
                settings.url, http_client=http, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams


def _block_text(block: Any) -> str:
    """Images and sounds are named, since the model reads only text."""
    body = getattr(block, "resource", block)
    return as_text(
        getattr(body, "text", None)
        or getattr(body, "uri", None)
        or f"[{block.type}]" * (block.type != "text")
    )


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).rstrip(".") or type(error).__name__
