"""Tools from their JSON definitions, in OpenAI's or MCP's spelling."""

import logging
from collections.abc import Iterable
from typing import Any

from dtdr.errors import DtdrError
from dtdr.tools.repair import BrokenSchema, repair
from dtdr.tools.tool import END, Tool

MAX_NAME_CHARS = 128

log = logging.getLogger(__name__)


def parse_definition(definition: Any, where: str) -> Tool:
    """Raises BrokenSchema when only the parameters are at fault."""
    body = definition.get("function", definition) if isinstance(definition, dict) else None
    if not isinstance(body, dict):
        raise DtdrError(f"{where} is not a tool definition: it must be an object with a name.")
    name, description = body.get("name"), body.get("description") or ""
    if not isinstance(name, str) or not name.strip():
        raise DtdrError(f"{where} has no name.")
    if len(name) > MAX_NAME_CHARS or not name.isprintable() or name == END:
        raise DtdrError(f"{where}: a name is at most {MAX_NAME_CHARS} printable characters, and not {END}.")
    if not isinstance(description, str):
        raise DtdrError(f"{where}: the description of {name} must be text.")
    try:
        parameters, notes = repair(
            body.get("parameters") or body.get("inputSchema") or body.get("input_schema")
        )
    except BrokenSchema as fault:
        raise BrokenSchema(f"The tool {name} is disabled:", f"{fault}.") from fault
    for note in notes:
        log.warning("In the tool %s, %s.", name, note)
    hints, returns = body.get("annotations"), body.get("outputSchema")
    return Tool(
        name,
        description,
        parameters,
        writes=not (isinstance(hints, dict) and hints.get("readOnlyHint") is True),
        returns=returns if isinstance(returns, dict) else None,
    )


def parse_definitions(definitions: Iterable[Any], origin: str) -> list[Tool]:
    """A tool with a broken schema is left out, with a warning."""
    tools = []
    for number, definition in enumerate(definitions, 1):
        try:
            tools.append(parse_definition(definition, f"{origin}: tool {number}"))
        except BrokenSchema as fault:
            log.warning("%s", fault)
    return tools
