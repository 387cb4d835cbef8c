"""Chat completions as release 0.1.0 read and spelt them."""

from dataclasses import dataclass

from dtdr.server.apis import completions
from dtdr.server.chat import Answer
from dtdr.server.request import ChatRequest

event = completions.event


@dataclass(frozen=True)
class _Request(ChatRequest):
    stream_usage: bool = False


def parse_request(content: bytes) -> ChatRequest:
    request, spelling = completions.translate("", content)
    return _Request(**vars(request), stream_usage=spelling.streams_usage)


class Spelling(completions.Completion):
    def __init__(self, model: str) -> None:
        super().__init__(model, streams_usage=False)

    def ending(self, answer: Answer, with_usage: bool = False) -> str:
        self.streams_usage = with_usage
        return super().ending(answer)
