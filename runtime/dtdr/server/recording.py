"""`dtdr serve --record`."""

from contextlib import suppress

from dtdr.errors import DtdrError
from dtdr.server.chat import Answer
from dtdr.server.request import ChatRequest
from dtdr.tools.definitions import parse_definition
from dtdr.tools.recording import Recorder
from dtdr.tools.tool import Tool


def record_if_finished(recorder: Recorder, request: ChatRequest, answer: Answer, model: str) -> None:
    """A request is finished by the text that follows its results, if a further call could have been made."""
    conversation = request.conversation
    was_free = request.choice.mode == "auto" and request.choice.names is None
    was_answered_before = bool(conversation.current.reply)
    if answer.plan_ended and was_free and not answer.calls and not was_answered_before:
        recorder.keep(conversation.turns, _called_tools(request), conversation.system, model)


def _called_tools(request: ChatRequest) -> dict[str, Tool]:
    """A catalogue may hold thousands, so only these are parsed again."""
    called, tools = [call.name for call in request.conversation.current.calls], {}
    for definition in request.definitions:
        body = definition.get("function", definition)
        if isinstance(body, dict) and body.get("name") in called:
            with suppress(DtdrError):
                tools[body["name"]] = parse_definition(definition, "tools")
    return tools
