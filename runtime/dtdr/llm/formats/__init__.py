"""How a family of models writes tools, calls and results. Nothing outside knows which format is in use."""

import logging

from dtdr.errors import DtdrError
from dtdr.llm.engine import Engine
from dtdr.llm.formats.base import CallSyntax, Format, Message
from dtdr.llm.formats.chat import CHATML, ChatFormat
from dtdr.llm.formats.compact import Compact
from dtdr.llm.formats.tagged import TaggedJson

__all__ = ["CallSyntax", "Format", "Message", "format_of"]

log = logging.getLogger(__name__)


def format_of(engine: Engine) -> Format:
    """The model's own, if its template has tools and we can drive it."""
    try:
        chat = ChatFormat(engine.template or CHATML, engine.tokenize_markup, engine.bos, engine.eos)
    except DtdrError as error:
        log.warning("%s: %s. Using the compact format, in ChatML.", engine.path.name, error)
        return Compact(engine, ChatFormat(CHATML, engine.tokenize_markup, engine.bos, engine.eos))
    if "tools" in engine.template:
        try:
            return TaggedJson(engine)
        except DtdrError as error:
            log.warning("%s: %s. Using the compact format.", engine.path.name, error)
    return Compact(engine, chat)
