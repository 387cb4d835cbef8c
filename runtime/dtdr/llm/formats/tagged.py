"""The format of Qwen3 and Granite: tools as lines of JSON, and a call as JSON between two control tokens.

The model's own template writes every prompt, but it only ever sees marks. The contents go in afterwards,
as plain text, so they can't turn into control tokens.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from dtdr.errors import DtdrError
from dtdr.llm.engine import Engine
from dtdr.llm.formats.base import CallSyntax, Message, to_json
from dtdr.llm.formats.chat import compile_template
from dtdr.llm.opening import Prompt
from dtdr.tools.tool import Call, Tool

_CARD = Tool("@dtdr-card@").definition()
_MARK = re.compile(r'\{"@dtdr(\d+)@": 0\}|@dtdr(\d+)@')

# A control token, or text.
Part = int | str


class TaggedJson:
    def __init__(self, engine: Engine) -> None:
        """Raises DtdrError if the template writes tools or calls in any other way."""
        self._engine = engine
        self._tokenize = lru_cache(256)(engine.tokenize)
        self._markup = lru_cache(64)(self._split_markup)
        try:
            self._template = compile_template(engine.template)
            self.syntax = self._learn_syntax()
            self._check()
        except Exception as error:  # A template is a program, and may fail in any way.
            raise DtdrError(f"its template writes tools in a way that dtdr can't follow ({error})") from error

    def card(self, tool: Tool) -> list[int]:
        return self._engine.tokenize(to_json(tool.definition()) + "\n")

    def prompt(self, system: str, cards: Sequence[list[int]] | None, messages: Sequence[Message]) -> Prompt:
        begun = messages[-1].calls
        marked, contents = _marked(system, messages[:-1] if begun else messages)
        if cards is None:
            return Prompt([], self._tokens(self._parts(self._render(marked, None), contents)))
        before, after = self._render(marked, [_CARD]).split(to_json(_CARD) + "\n")
        head, rest = self._tokens(self._parts(before, contents)), self._tokens(self._parts(after, contents))
        for place, call in enumerate(begun):
            rest += self.syntax.between_calls if place else []
            rest += [*self.syntax.opener, *self._tokenize(self.syntax.text(call)), *self.syntax.closer]
        # The opening ends with the system turn, whatever the conversation.
        end = next(at for at, token in enumerate(rest, 1) if token in self._engine.end_tokens)
        return Prompt([head, *cards, rest[:end]], rest[end:])

    def _render(self, messages: list[dict[str, Any]], tools: list[dict[str, Any]] | None) -> str:
        engine = self._engine
        text = self._template.render(
            messages=messages,
            tools=tools,
            add_generation_prompt=True,
            enable_thinking=False,
            bos_token=engine.bos,
            eos_token=engine.eos,
        )
        # Some templates open a think block whatever they are told.
        closing = "\n</think>\n\n" if text.rstrip().endswith("<think>") else ""
        return engine.bos + text.removeprefix(engine.bos) + closing

    def _parts(self, text: str, contents: list[str]) -> list[Part]:
        parts: list[Part] = []
        reached = 0
        for mark in _MARK.finditer(text):
            parts += [*self._markup(text[reached : mark.start()]), contents[int(mark[1] or mark[2])]]
            reached = mark.end()
        return [*parts, *self._markup(text[reached:])]

    def _split_markup(self, markup: str) -> list[Part]:
        engine = self._engine
        parts: list[Part] = []
        for is_control, group in groupby(engine.tokenize_markup(markup), engine.control_tokens.__contains__):
            run = list(group)
            parts += run if is_control else [b"".join(map(engine.piece, run)).decode()]
        return parts

    def _tokens(self, parts: list[Part]) -> list[int]:
        """Neighbouring texts are tokenized as one, as they were in training."""
        tokens: list[Any] = []
        for kind, group in groupby(parts, type):
            run = list(group)
            tokens += self._tokenize("".join(map(str, run))) if kind is str else run
        return tokens

    def _learn_syntax(self) -> CallSyntax:
        calls = (Call("first"), Call("second"))
        marked, _ = _marked("", [Message("user"), Message("assistant", calls=calls), Message("tool")])
        markup = _MARK.split(self._render(marked, [_CARD]))[::3]
        before_arguments, between = markup[2], self._markup(markup[3])
        controls = [at for at, part in enumerate(between) if isinstance(part, int)]
        if len(controls) != 2:
            raise ValueError("a call doesn't stand between two control tokens")
        closer, opener = controls
        return CallSyntax(
            opener=self._tokens(between[opener : opener + 1]),
            before_name="".join(map(str, between[opener + 1 :])),
            before_arguments=before_arguments,
            after_arguments="".join(map(str, between[:closer])),
            closer=self._tokens(between[closer : closer + 1]),
            between_calls=self._tokens(between[closer + 1 : opener]),
            before_reply=[],
        )

    def _check(self) -> None:
        """On a sample, the marks must make no difference, and the opening must stay as it is."""
        tools, call = [Tool("add", "Add é."), Tool("say")], Call("add", {"a": [1, "é"]})
        messages = [Message("user", "Go"), Message("assistant", calls=(call,)), Message("tool", "2")]
        cards = list(map(self.card, tools))
        whole, first = (
            self.prompt("Be brief.", cards, messages),
            self.prompt("Be brief.", cards, messages[:1]),
        )
        plain = [{"role": "system", "content": "Be brief."}, *map(_as_dict, messages)]
        wanted = self._engine.tokenize_markup(self._render(plain, [tool.definition() for tool in tools]))
        if whole.tokens != wanted or whole.pieces != first.pieces:
            raise ValueError("tools and calls aren't lines of JSON")


def _marked(system: str, messages: Sequence[Message]) -> tuple[list[dict[str, Any]], list[str]]:
    """The messages with a mark for each content, and the contents."""
    contents: list[str] = []

    def mark(content: str) -> str:
        contents.append(content)
        return f"@dtdr{len(contents) - 1}@"

    marked = [{"role": "system", "content": mark(system)}] if system else []
    for message in messages:
        calls = tuple(Call(mark(call.name), {mark(to_json(call.arguments)): 0}) for call in message.calls)
        marked.append(_as_dict(Message(message.role, "" if calls else mark(message.text), calls)))
    return marked, contents


def _as_dict(message: Message) -> dict[str, Any]:
    calls = [
        {"type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.calls
    ]
    return {"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {})
