"""Grammars for JSON values, compiled by llguidance and kept for reuse."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from dtdr.errors import DtdrError
from dtdr.tools.tool import Schema

if TYPE_CHECKING:
    from llguidance import LLMatcher, LLTokenizer

    from dtdr.llm.engine import Engine

KEPT_GRAMMARS = 64

_OPTIONS = {
    "item_separator": ", ",
    "key_separator": ": ",
    "whitespace_flexible": False,
    "coerce_one_of": True,
    "lenient": True,
}
_FORMATS = {"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
# A larger bound never steers a value, and is checked after decoding.
_LARGEST_BOUND = {"maxLength": 1024, "maxItems": 64, "maxProperties": 64}
_NAMED = {"properties", "patternProperties", "$defs", "definitions"}
_NESTED = {"items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties"}
_SHAPE = {"type", "enum", "const", "required", "$ref", *_NAMED, *_NESTED} - {"patternProperties"}
_RANGES = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "minLength"}
# When llguidance can't express a schema, it is tried again with fewer keywords.
_ATTEMPTS = (
    _SHAPE
    | _RANGES
    | {*_LARGEST_BOUND, "minProperties", "multipleOf", "patternProperties", "format", "pattern"},
    _SHAPE | _RANGES | {*_LARGEST_BOUND, "format"},
    _SHAPE,
    {"type"},
)


class GrammarError(DtdrError):
    """The grammar and the decoder disagree. Only the request at hand is lost."""


class Grammars:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._compiled = lru_cache(KEPT_GRAMMARS)(self._compile)

    @cached_property
    def tokenizer(self) -> "LLTokenizer":
        from llguidance import LLTokenizer, TokenizerWrapper

        # Slices speed up whole masks at the price of memory, and greedy decoding seldom needs a whole mask.
        vocabulary = _Vocabulary(self._engine)
        tokenizer = LLTokenizer(TokenizerWrapper(vocabulary), slices=[])
        vocabulary.tokens.clear()
        return tokenizer

    def matcher(self, schema: Schema, before: str = "", after: Sequence[str] = ()) -> "LLMatcher":
        """A fresh matcher for `before`, a value, and one of `after`. It may allow more than the schema does."""
        ending = f"({' | '.join(map(json.dumps, after))})" if after else ""
        for keywords in _ATTEMPTS:
            value = json.dumps({**_reduced(schema, keywords), "x-guidance": _OPTIONS})
            matcher = self._compiled(
                f"start: {json.dumps(before) if before else ''} v {ending}\nv: %json {value}"
            )
            if not matcher.is_error():
                return matcher.deep_copy()
        raise GrammarError(f"No grammar fits the schema: {matcher.get_error().splitlines()[0]}")

    def _compile(self, lark: str) -> "LLMatcher":
        from llguidance import LLMatcher

        return LLMatcher(self.tokenizer, LLMatcher.grammar_from_lark(lark), log_level=0)


class _Vocabulary:
    """The engine's vocabulary, in the shape that llguidance's TokenizerWrapper reads."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self.eos_token_id = min(engine.end_tokens)
        self.bos_token_id = None
        self.special_token_ids = sorted({*engine.control_tokens, *engine.end_tokens})
        self.tokens = [engine.piece(token) for token in range(engine.vocab_size)]
        for token in self.special_token_ids:
            self.tokens[token] = b"<[%d]>" % token

    def __call__(self, text: bytes) -> list[int]:
        return self._engine.tokenize(text.decode())


def _reduced(node: Any, keywords: set[str]) -> Any:
    """The schema with only these keywords, and closed to keys that it doesn't name."""
    if isinstance(node, list):
        return [_reduced(item, keywords) for item in node]
    if not isinstance(node, dict):
        return node
    kept: dict[str, Any] = {}
    for key, value in node.items():
        if key not in keywords or (key == "format" and value not in _FORMATS):
            continue
        if key in _NAMED:
            kept[key] = {name: _reduced(item, keywords) for name, item in value.items()}
        elif key in _NESTED:
            kept[key] = _reduced(value, keywords)
        elif key not in _LARGEST_BOUND or value <= _LARGEST_BOUND[key]:
            kept[key] = value
    if kept.get("properties") and not kept.keys() & {"allOf", "anyOf", "oneOf", "$ref"}:
        kept["properties"] |= {
            name: {} for name in kept.get("required", []) if name not in kept["properties"]
        }
        kept["additionalProperties"] = kept.get("additionalProperties", False)
    # Parts that must all hold may each name their own keys.
    for part, given in zip(kept.get("allOf", []), node.get("allOf", []), strict=False):
        if len(kept["allOf"]) > 1 and "additionalProperties" not in given:
            part.pop("additionalProperties", None)
    return kept
