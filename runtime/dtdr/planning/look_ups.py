"""Whether an earlier call looked up what a parameter takes, judged by names and descriptions."""

import re

from dtdr.planning.evidence import stems
from dtdr.tools.tool import Call, Tool

# People name a thing, and a tool looks up one of these for it.
_HANDLES = stems("id address number path url link email phone")
# These say nothing of what kind of thing it is.
_ANY_KIND = stems("get find look up lookup search fetch resolve open create address number")
_SENTENCE = re.compile(r"(?<=[.;])\s")


def is_look_up(call: Call) -> bool:
    return bool(_gift(call) & _HANDLES)


def gives_handle(call: Call, tool: Tool, name: str) -> bool:
    """As `get_phone_number` does for a parameter that is said to take phone numbers."""
    notes = [sentence for sentence in _SENTENCE.split(tool.description[:2000]) if name in sentence]
    described = " ".join([name, tool.properties[name].get("description", "")[:300], *notes])
    kind = _gift(call) - _ANY_KIND
    return call.name != tool.name and is_look_up(call) and bool(kind) and kind <= stems(described)


def gives(call: Call, tool: Tool, name: str) -> bool:
    return (call.name != tool.name and bool(_gift(call) & stems(name))) or gives_handle(call, tool, name)


def _gift(call: Call) -> set[str]:
    """The words of the tool's name that aren't about what it takes."""
    return stems(call.name) - stems(" ".join(call.arguments))
