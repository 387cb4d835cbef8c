"""One list of tools from any mix of sources."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import read_json
from dtdr.tools.definitions import parse_definitions
from dtdr.tools.functions import function_tool, python_file_tools
from dtdr.tools.tool import Tool

Source = str | os.PathLike[str] | Tool | Callable[..., Any] | dict[str, Any]
ToolSource = Source | Iterable[Source]


def load_tools(source: ToolSource) -> list[Tool]:
    """Tools from files (JSON definitions, Python, `mcpServers`), functions, definitions or Tools."""
    single = isinstance(source, str | os.PathLike | Tool | dict) or callable(source)
    tools: list[Tool] = []
    try:
        for item in [source] if single else source:  # type: ignore[union-attr]
            tools += _load(item)
        tools = _with_distinct_names(tools)
        refuse_duplicates(tool.name for tool in tools)
    except BaseException:
        close_tools(tools)
        raise
    return tools


def close_tools(tools: Iterable[Tool]) -> None:
    """End the MCP sessions behind these tools."""
    for tool in tools:
        if close := getattr(tool.function, "close_session", None):
            close()


def refuse_duplicates(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DtdrError(
            f"Duplicate tool names: {', '.join(repeated[:5])}. Each tool needs a name of its own."
        )


def _with_distinct_names(tools: list[Tool]) -> list[Tool]:
    """Nobody chose an MCP server's names to suit the others, so those that clash get the server's in front."""
    counts = Counter(tool.name for tool in tools)
    return [
        replace(tool, name=re.sub(r"\W+", "_", server) + "_" + tool.name)
        if counts[tool.name] > 1 and (server := getattr(tool.function, "server_name", None))
        else tool
        for tool in tools
    ]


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
            from dtdr.tools.mcp_servers import server_tools

            return server_tools(content[min(servers)], origin)
        reply = content["result"] if isinstance(content.get("result"), dict) else content
        content = [reply] if "name" in reply or "function" in reply else reply.get("tools")
    if not isinstance(content, list):
        raise DtdrError(f"{origin}: expected a list of tools, an MCP tools/list reply, or mcpServers.")
    return parse_definitions(content, origin)
