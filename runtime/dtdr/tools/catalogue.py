"""One list of tools from any mix of sources."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtdr.errors import DtdrError
from dtdr.files import read_json
from dtdr.tools.definitions import parse_definitions
from dtdr.tools.functions import function_tool, python_file_tools
from dtdr.tools.tool import Tool

if TYPE_CHECKING:
    from dtdr.tools.mcp_session import Session

Source = str | os.PathLike[str] | Tool | Callable[..., Any] | dict[str, Any]
ToolSource = Source | Iterable[Source]

log = logging.getLogger(__name__)


class Catalogue:
    """Tools from files (JSON definitions, Python, `mcpServers`), functions, definitions or Tools."""

    def __init__(self, source: ToolSource) -> None:
        single = isinstance(source, str | os.PathLike | Tool | dict) or callable(source)
        self._listed: list[Tool] = []
        self._sessions: dict[Session, None] = {}
        try:
            for item in [source] if single else source:  # type: ignore[union-attr]
                self._listed += (loaded := _load(item))
                # Whoever picked a server's tools one by one doesn't want the rest of them later.
                if not isinstance(item, Tool):
                    self._sessions |= dict.fromkeys(filter(None, map(session_of, loaded)))
            self.tools = _with_distinct_names(self._listed)
        except BaseException:
            self.close()
            raise

    def refresh(self) -> bool:
        """List again the tools of each MCP server that may have changed them. Returns whether any has."""
        before = self.tools
        for session in [session for session in self._sessions if session.is_stale]:
            from dtdr.tools.mcp_servers import tools_of

            others = [tool for tool in self._listed if session_of(tool) is not session]
            try:
                if (now := tools_of(session)) != [t for t in self._listed if session_of(t) is session]:
                    self.tools, self._listed = _with_distinct_names(others + now), others + now
            except DtdrError as error:
                log.warning("%s The tools of %s stay as they were.", error, session.name)
        return self.tools is not before

    def close(self) -> None:
        close_tools(self._listed)
        while self._sessions:  # A server may have withdrawn all of its tools.
            self._sessions.popitem()[0].close()


def load_tools(source: ToolSource) -> list[Tool]:
    """The tools as they are now."""
    return Catalogue(source).tools


def close_tools(tools: Iterable[Tool]) -> None:
    """End the MCP sessions behind these tools."""
    for tool in tools:
        if session := session_of(tool):
            session.close()


def refuse_duplicates(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DtdrError(
            f"Duplicate tool names: {', '.join(repeated[:5])}. Each tool needs a name of its own."
        )


def session_of(tool: Tool) -> "Session | None":
    return getattr(tool.function, "mcp_session", None)


def _with_distinct_names(tools: list[Tool]) -> list[Tool]:
    """Nobody chose an MCP server's names to suit the others, so those that clash get the server's in front."""
    counts = Counter(tool.name for tool in tools)
    renamed = [
        replace(tool, name=re.sub(r"\W+", "_", session.name) + "_" + tool.name)
        if counts[tool.name] > 1 and (session := session_of(tool))
        else tool
        for tool in tools
    ]
    refuse_duplicates(tool.name for tool in renamed)
    return renamed


def _load(source: Any) -> list[Tool]:
    if isinstance(source, Tool):
        return [source]
    if callable(source):
        return [function_tool(source)]
    if not isinstance(source, str | os.PathLike):
        return _from_json(source, "The given tools")
    path = Path(source).expanduser()
    tools = (
        python_file_tools(path) if path.suffix.lower() == ".py" else _from_json(read_json(path), str(path))
    )
    if not tools:
        raise DtdrError(f"{path} holds no usable tools.")
    return tools


def _from_json(content: Any, origin: str) -> list[Tool]:
    if isinstance(content, dict):
        if servers := content.keys() & {"mcpServers", "servers"}:
            if not find_spec("mcp"):
                raise DtdrError(
                    f"{origin}: MCP servers need the mcp extra. In a clone, run: pip install './slim[mcp]'"
                )
            from dtdr.tools.mcp_servers import server_tools

            return server_tools(content[min(servers)], origin)
        reply = content["result"] if isinstance(content.get("result"), dict) else content
        content = [reply] if "name" in reply or "function" in reply else reply.get("tools")
    if not isinstance(content, list):
        raise DtdrError(f"{origin}: expected a list of tools, an MCP tools/list reply, or mcpServers.")
    return parse_definitions(content, origin)
