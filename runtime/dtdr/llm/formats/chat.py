"""A model's chat markup, learned from its own template.

The template runs only on placeholders, to find the text between one turn and the next. Contents never
pass through it, so they can't turn into control tokens, and a longer conversation always extends the
tokens of a shorter one, even where the template would rewrite history (Qwen3 drops its think block).
"""

import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dtdr.errors import DtdrError

Message = tuple[str, Sequence[int]]

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n{{ '' }}"
)


class ChatFormat:
    def __init__(self, template: str, tokenize: Callable[[str], list[int]], bos: str = "", eos: str = ""):
        """`tokenize` must parse control tokens. `bos` is empty for a model that takes none."""
        self._special = {"bos_token": bos, "eos_token": eos}
        try:
            self._template = compile_template(template)
            start, answer = self._gaps("user")
            _, _, next_turn, _ = self._gaps("user", "assistant", "user")
        except Exception as error:  # A template is a program, and may fail in any way.
            raise DtdrError(f"its chat template can't be used ({error})") from error
        try:
            system_start, system_end, _ = self._gaps("system", "user")
        except Exception:  # No system role: the instructions open the first user turn.
            system_start, system_end = start, "\n\n"
        if answer.rstrip().endswith("<think>"):
            answer += "\n</think>\n\n"
        self._start = tokenize(bos + start.removeprefix(bos))
        self.system_start = tokenize(bos + system_start.removeprefix(bos))
        self.system_end = tokenize(system_end)
        self._answer = tokenize(answer)
        self._next_turn = tokenize(next_turn)
        self._paragraph = tokenize("\n\n")

    def render(self, messages: Sequence[Message]) -> list[int]:
        """The conversation, ending in an open assistant turn.

        Turns must alternate in many formats, so neighbours on one side share a turn, and a system
        message after the first counts as the user's.
        """
        if messages and messages[0][0] == "system":
            tokens, messages = [*self.system_start, *messages[0][1], *self.system_end], messages[1:]
        else:
            tokens = list(self._start)
        answering = False
        for index, (role, content) in enumerate(messages):
            if (role == "assistant") != answering:
                answering = not answering
                tokens += self._answer if answering else self._next_turn
            elif index:
                tokens += self._paragraph
            tokens += content
        return tokens + (self._next_turn if answering else []) + self._answer

    def _gaps(self, *roles: str) -> list[str]:
        """The markup before, between and after turns with these roles."""
        marks = [f"@dtdr{index}@" for index in range(len(roles))]
        text = self._template.render(
            messages=[{"role": role, "content": mark} for role, mark in zip(roles, marks, strict=True)],
            add_generation_prompt=True,
            enable_thinking=False,
            **self._special,
        )
        parts = re.split(r"(@dtdr\d@)", text)
        if parts[1::2] != marks:
            raise ValueError("it doesn't show each message once and in order")
        return parts[::2]


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def compile_template(template: str) -> jinja2.Template:
    """Set up as transformers does, since templates are written for it."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
    environment.globals.update(raise_exception=_refuse, strftime_now=datetime.now().strftime)
    # The `generation` tag only marks spans for training.
    return environment.from_string(re.sub(r"(\{%-?\s*(?:end)?)generation\b", r"\1with", template))
