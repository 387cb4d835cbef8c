"""What the calls so far have changed, and which values they have taken."""

from collections.abc import Sequence

from dtdr.retrieval.moods import may_write
from dtdr.tools.tool import Call, Tool
from dtdr.tools.transcripts import leaves


def writes_among(calls: Sequence[Call], tools: dict[str, Tool]) -> list[Call]:
    """Those to tools that are still on offer."""
    return [call for call in calls if call.name in tools and may_write(tools[call.name])]


def may_have_written(calls: Sequence[Call], tools: dict[str, Tool]) -> bool:
    """A tool that is no longer on offer may have done anything."""
    return any(call.name not in tools or may_write(tools[call.name]) for call in calls)


def taken_by(calls: Sequence[Call]) -> str:
    """Their values, one to a line."""
    return "\n".join(leaves([call.arguments for call in calls]))
