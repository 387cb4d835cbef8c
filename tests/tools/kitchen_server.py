"""An MCP server for the tests. Arguments: its label, a file that logs each brew, and a port for HTTP."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

label, brews = sys.argv[1], Path(sys.argv[2])


class Paged(MCPServer):
    async def _handle_list_tools(self, context, params):
        page = await super()._handle_list_tools(context, params)
        at = int(params.cursor) if params and params.cursor else 0
        more = str(at + 1) if at + 1 < len(page.tools) else None
        return page.model_copy(update={"tools": page.tools[at : at + 1], "next_cursor": more})


server = Paged(label)


@server.tool(description=f"Search {label}.", annotations=ToolAnnotations(read_only_hint=True))
def search(q: str) -> str:
    return f"{label}: {q}"


@server.tool(description="Brew tea.")
async def brew_tea(manner: str) -> str:
    with brews.open("a") as log:
        log.write(f"{manner}\n")
    if manner == "exit":
        os._exit(1)
    if manner == "silent":
        await anyio.sleep_forever()
    if manner == "spill":
        raise ValueError("spilt")
    return "brewed"


if len(sys.argv) > 3:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[3]))
else:
    server.run()
