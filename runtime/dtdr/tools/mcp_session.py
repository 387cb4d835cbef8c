"""A connection to one MCP server, by the official SDK."""

import atexit
import logging
import math
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal

from dtdr.errors import DtdrError, Unanswered
from dtdr.tools.definitions import parse_definition
from dtdr.tools.references import as_text
from dtdr.tools.repair import BrokenSchema
from dtdr.tools.tool import Tool

if TYPE_CHECKING:
    from dtdr.tools.mcp_servers import Settings

START_TIMEOUT_S = 60.0
MAX_PAGES = 1000

log = logging.getLogger(__name__)


class Session:
    """A connection, on a thread of its own. After a fault, the next call opens a new one."""

    def __init__(self, name: str, settings: "Settings") -> None:
        self.name = name
        self.is_stale = False
        """Whether the server's tools may have changed since they were listed."""
        self._settings = settings
        self._resources = ExitStack()
        self._open: tuple[BlockingPortal, Any] | None = None
        self._listener: Future[None] | None = None
        self._sound: dict[str, Tool] = {}

    def list_tools(self) -> list[Tool]:
        """Without functions. A malformed tool is left out, with a warning."""
        self._sound, names, cursor = {}, [], None
        try:
            self._subscribe()
            for _ in range(MAX_PAGES):
                page = self._ask("list_tools", cursor=cursor)
                names += [tool.name for tool in page.tools]
                if not (cursor := page.next_cursor):
                    return [self._sound[name] for name in names]
            raise DtdrError(f"The MCP server {self.name} lists more than {MAX_PAGES} pages of tools.")
        except DtdrError:
            self.is_stale = False  # Or every request would wait for a server that is down.
            raise

    def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        result = self._ask("call_tool", name=tool, arguments=arguments)
        text = "\n".join(map(_block_text, result.content))
        if result.is_error:
            raise DtdrError(text or f"{tool} failed.")
        value = result.structured_content
        if isinstance(value, dict) and value.keys() in ({"result"}, {"content"}):
            (value,) = value.values()
        return text if value is None or (text and value in ({}, "")) else value

    def close(self) -> None:
        self._open = self._listener = None
        atexit.unregister(self.close)
        with suppress(Exception):  # A dead server's transport fails again as it is closed.
            self._resources.close()

    def _ask(self, method: str, may_repeat: bool = True, /, **arguments: Any) -> Any:
        """Sent again only if the server turned it away unread: a call that got no answer may have acted."""
        from mcp.shared.exceptions import MCPError, SessionNotFoundError
        from mcp_types import CONNECTION_CLOSED

        portal, client = self._open or self._connect()

        async def within_deadline() -> Any:
            with anyio.fail_after(self._settings.timeout_s):
                return await getattr(client, method)(**arguments)

        try:
            return portal.call(within_deadline)
        except BaseException as error:
            is_forgotten = isinstance(error, SessionNotFoundError)
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED and not is_forgotten:
                raise DtdrError(f"The MCP server {self.name} refused: {error}") from error
            self.close()
            if is_forgotten and may_repeat:
                return self._ask(method, False, **arguments)
            if not isinstance(error, Exception):
                raise
            cause = (
                f"no answer in {self._settings.timeout_s:g} s"
                if isinstance(error, TimeoutError)
                else _cause(error)
            )
            raise Unanswered(f"The MCP server {self.name} failed: {cause}.") from error

    def _connect(self) -> tuple[BlockingPortal, Any]:
        atexit.register(self.close)
        errors = self._resources.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        portal = self._resources.enter_context(start_blocking_portal())
        # Closing would otherwise wait for the listener, or for a start that Ctrl-C cut short.
        self._resources.callback(portal.call, portal.stop, True)
        try:
            client = self._resources.enter_context(portal.wrap_async_context_manager(self._client(errors)))
        except Exception as error:
            errors.seek(0)
            said = "".join(f" It said: {line}" for line in errors.read().strip().splitlines()[-1:])[:300]
            self.close()
            raise DtdrError(f"The MCP server {self.name} didn't start: {_cause(error)}.{said}") from error
        self._open, self.is_stale = (portal, client), True
        return self._open

    @asynccontextmanager
    async def _client(self, errors: Any) -> AsyncIterator[Any]:
        from mcp import Client

        client = Client(
            _transport(self._settings, errors),
            # An output schema is checked only after the tool has run, when failing the call would mislead.
            validate_tool_results=False,
            middleware=[self._read_listing],
            message_handler=self._notice,
        )
        with anyio.fail_after(START_TIMEOUT_S) as start:
            async with client:
                start.deadline = math.inf
                yield client

    async def _read_listing(self, message: Any, send: Any) -> dict[str, Any]:
        """The SDK refuses a whole page for one malformed tool, so it sees only those that we could read."""
        reply = await send(message)
        if message.method != "tools/list" or not isinstance(reply.get("tools"), list):
            return reply
        sound = []
        for number, definition in enumerate(reply["tools"], 1):
            try:
                tool = parse_definition(definition, f"The MCP server {self.name}: tool {number}")
            except (DtdrError, BrokenSchema) as fault:
                log.warning("%s", fault)
                continue
            if self._sound.setdefault(tool.name, tool) is tool:
                sound.append({"name": tool.name, "inputSchema": tool.parameters})
            else:
                log.warning("The MCP server %s lists %s twice. The first is used.", self.name, tool.name)
        return reply | {"tools": sound}

    async def _notice(self, message: Any) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            self.is_stale = True

    def _subscribe(self) -> None:
        """From the protocol's version 2026-07-28, a server tells of changes only those who ask."""
        from mcp_types.version import MODERN_PROTOCOL_VERSIONS

        portal, client = self._open or self._connect()
        self.is_stale = False
        offered = client.server_capabilities.tools
        must_ask = client.protocol_version in MODERN_PROTOCOL_VERSIONS and offered and offered.list_changed
        if must_ask and (self._listener is None or self._listener.done()):
            with suppress(Exception):  # Its tools are then listed before each request.
                self._listener, _ = portal.start_task(self._listen, client)

    async def _listen(self, client: Any, task_status: TaskStatus[None]) -> None:
        with suppress(Exception), anyio.fail_after(self._settings.timeout_s) as start:
            async with client.listen(tools_list_changed=True) as changes:
                start.deadline = math.inf
                task_status.started()
                async for _ in changes:
                    self.is_stale = True
        self.is_stale = True  # No later change would be heard of.


@asynccontextmanager
async def _transport(settings: "Settings", errors: Any) -> AsyncIterator[Any]:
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
