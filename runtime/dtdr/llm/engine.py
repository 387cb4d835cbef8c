"""One llama.cpp model with one cached sequence of tokens. Not safe to share between threads."""

import ctypes
import hashlib
import os
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dtdr.errors import DtdrError, Interrupted
from dtdr.llm.cores import usable_cores
from dtdr.llm.header import read_header
from dtdr.llm.instructions import can_repack
from dtdr.llm.native import built_features, llama, take_error

MAX_ROWS = 16
# llama.cpp saves and loads whole sequences, so parts of the main one pass through a spare.
_MAIN, _SPARE = 0, 1
_NO_CHAT = (llama.LLAMA_VOCAB_TYPE_NONE, llama.LLAMA_VOCAB_TYPE_WPM)
_MARKUP = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN | llama.LLAMA_TOKEN_ATTR_UNUSED


@dataclass(frozen=True)
class EngineOptions:
    context_tokens: int = 4096
    batch_tokens: int = 64
    threads: int = field(default_factory=usable_cores)
    cache_type: str = "f16"
    flash_attention: bool = False
    """Slower on a CPU, but a quantized cache needs it."""
    repack: bool = False
    """Rearrange the weights for the CPU's fastest kernels. They are then read in, not mapped."""
    gpu_layers: int = 0


class Engine:
    def __init__(self, path: str | Path, options: EngineOptions | None = None):
        self.path, self.options = Path(path), options or EngineOptions()
        self.on_batch: Callable[[int, float], None] | None = None
        """Told the size and the milliseconds of every batch."""
        self._held: list[int] = []
        self._hidden: set[range] = set()
        self._logits: dict[int, np.ndarray] = {}
        resources = ExitStack()
        self._finalizer = weakref.finalize(self, resources.close)
        self._finalizer.atexit = False  # Another thread may still be decoding at exit.
        try:
            self._load_model(resources)
            self._read_vocabulary()
            self._open_context(resources)
        except BaseException:
            self.close()
            raise

    def _load_model(self, resources: ExitStack) -> None:
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = self.options.gpu_layers
        settings.use_extra_bufts = repack = self.options.repack and can_repack(built_features())
        # Repacking a mapped file would keep both copies resident.
        settings.load_mode = llama.LLAMA_LOAD_MODE_NONE if repack else llama.LLAMA_LOAD_MODE_AUTO
        # Prompts are tokenized piece by piece, and SentencePiece would put a space before each.
        overrides = (llama.llama_model_kv_override * 2)()
        overrides[0].key = b"tokenizer.ggml.add_space_prefix"
        overrides[0].tag = llama.LLAMA_KV_OVERRIDE_TYPE_BOOL
        settings.kv_overrides = overrides
        take_error()
        self._model = llama.llama_model_load_from_file(os.fsencode(self.path), settings)
        if not self._model:
            cause = take_error()
            read_header(self.path)  # It names the common faults more clearly.
            raise DtdrError(f"Can't load {self.path}: {cause}.")
        resources.callback(llama.llama_model_free, self._model)
        # A recurrent state has no cell for each token, and a sliding window drops its own.
        checks = (llama.llama_model_is_recurrent, llama.llama_model_is_hybrid, llama.llama_model_n_swa)
        self.can_hide = not any(check(self._model) for check in checks)
        self.trained_tokens: int = llama.llama_model_n_ctx_train(self._model)

    def _read_vocabulary(self) -> None:
        self.vocab = vocab = llama.llama_model_get_vocab(self._model)
        self.vocab_size: int = llama.llama_vocab_n_tokens(vocab)
        attributes = (llama.llama_vocab_get_attr(vocab, token) for token in range(self.vocab_size))
        # Some vocabularies list runs of spaces as user-defined tokens. Those are text.
        self.control_tokens = frozenset(
            token
            for token, kind in enumerate(attributes)
            if kind & _MARKUP or (kind & llama.LLAMA_TOKEN_ATTR_USER_DEFINED and self.piece(token).strip())
        )
        bos, eos = llama.llama_vocab_bos(vocab), llama.llama_vocab_eos(vocab)
        ends = [token for token in (eos, *self.control_tokens) if llama.llama_vocab_is_eog(vocab, token)]
        self.end_tokens = frozenset(ends)
        template = llama.llama_model_chat_template(self._model, None)
        if (
            not ends
            or llama.llama_model_has_encoder(self._model)
            or llama.llama_vocab_type(vocab) in _NO_CHAT
        ):
            raise DtdrError(f"Can't load {self.path}: it is not a chat model.")
        self.template: str = template.decode(errors="replace") if template else ""
        # A model whose template writes the token itself often says not to add one.
        takes_bos = llama.llama_vocab_get_add_bos(vocab) or "bos_token" in self.template
        self.bos = self.piece(bos).decode() if takes_bos and bos >= 0 else ""
        self.eos = self.piece(eos).decode() if eos >= 0 else ""

    def _open_context(self, resources: ExitStack) -> None:
        options, settings = self.options, llama.llama_context_default_params()
        self.context_tokens = settings.n_ctx = options.context_tokens
        settings.n_batch = settings.n_ubatch = options.batch_tokens
        settings.n_outputs_max = MAX_ROWS
        settings.n_seq_max, settings.kv_unified = 2, True
        settings.n_threads = settings.n_threads_batch = options.threads
        settings.type_k = settings.type_v = getattr(llama, f"GGML_TYPE_{options.cache_type.upper()}")
        settings.flash_attn_type = int(options.flash_attention)
        settings.offload_kqv = settings.op_offload = options.gpu_layers != 0
        self._context = llama.llama_init_from_model(self._model, settings)
        if not self._context:
            raise DtdrError(f"Can't run {self.path} with {options.context_tokens} tokens: {take_error()}.")
        resources.callback(llama.llama_free, self._context)
        self._memory = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_ext_init(self._context)
        resources.callback(llama.llama_batch_ext_free, self._batch)

    def close(self) -> None:
        self._finalizer()

    def _require_open(self) -> None:
        if not self._finalizer.alive:
            raise DtdrError("The model is closed.")

    def tokenize(self, text: str) -> list[int]:
        """Plain text, in which nothing becomes a control token."""
        tokens = []
        for token in self._tokenize(text, parse_special=False):
            if token not in self.control_tokens:
                tokens.append(token)
                continue
            # llama.cpp matches user-defined tokens, such as Qwen3's <think>, whatever it is told.
            marker = self.piece(token).decode(errors="replace")
            if marker in text and len(marker) > 1:
                tokens += self.tokenize(marker[0]) + self.tokenize(marker[1:])
        return tokens

    def tokenize_markup(self, markup: str) -> list[int]:
        """For a template's own text, never a user's."""
        return self._tokenize(markup, parse_special=True)

    def _tokenize(self, text: str, parse_special: bool) -> list[int]:
        self._require_open()
        data = text.encode(errors="replace")
        tokens = (llama.llama_token * (3 * len(data) + 1))()
        return tokens[
            : llama.llama_tokenize(self.vocab, data, len(data), tokens, len(tokens), False, parse_special)
        ]

    def piece(self, token: int) -> bytes:
        self._require_open()
        size = 64
        while True:
            buffer = ctypes.create_string_buffer(size)
            if (length := llama.llama_token_to_piece(self.vocab, token, buffer, size, 0, True)) >= 0:
                return buffer.raw[:length]
            size = -length

    @property
    def held(self) -> list[int]:
        """The tokens in the cache."""
        return list(self._held)

    def cached(self, tokens: Sequence[int]) -> int:
        """How many of the first tokens are in the cache."""
        shared = min(len(tokens), len(self._held))
        if self._held[:shared] == tokens[:shared]:
            return shared
        return next((index for index in range(shared) if tokens[index] != self._held[index]), shared)

    @property
    def hidden(self) -> frozenset[range]:
        """The places in `held` whose cells are out of the cache. The model doesn't attend to them."""
        return frozenset(self._hidden)

    def room(self, tokens: Sequence[int]) -> int:
        """How many more tokens fit after these. Hidden ones take no room."""
        is_cut = self._hidden and self.cached(tokens) > max(span.stop for span in self._hidden)
        return self.context_tokens - len(tokens) + (sum(map(len, self._hidden)) if is_cut else 0)

    def evaluate(
        self, tokens: Sequence[int], rows: int = 1, stop: Callable[[], bool] | None = None
    ) -> np.ndarray:
        """Make the cache hold `tokens`, and return the logits after each of the last `rows`."""
        if not 1 <= rows <= min(MAX_ROWS, len(tokens)):
            raise ValueError(f"can't give {rows} rows of logits for {len(tokens)} tokens")
        lengths = range(len(tokens) - rows + 1, len(tokens) + 1)
        if rows > 1 or self.known_logits(tokens) is None:
            self.read(tokens, lengths, stop)
        return np.array([self._logits[length] for length in lengths])

    def known_logits(self, tokens: Sequence[int]) -> np.ndarray | None:
        """The logits after `tokens`, if the last `read` kept them."""
        self._require_open()
        return self._logits.get(len(tokens)) if self.cached(tokens) == len(tokens) else None

    def read(
        self, tokens: Sequence[int], lengths: Sequence[int] = (), stop: Callable[[], bool] | None = None
    ) -> None:
        """Make the cache hold exactly `tokens`, and keep the logits after the first of them at these `lengths`.

        `stop` is asked before each batch. llama.cpp's abort callback would react sooner, but it takes
        the GIL at every operation, works only on a CPU, and throws the batch's work away.
        """
        self._require_open()
        if self.room(tokens) < 0:
            raise DtdrError(f"{len(tokens)} tokens don't fit the context of {self.context_tokens}.")
        self._roll_back(min([self.cached(tokens), *(length - 1 for length in lengths)]))
        while (start := len(self._held)) < len(tokens):
            if stop is not None and stop():
                raise Interrupted
            self._feed(tokens[start : start + self.options.batch_tokens], lengths)

    def _feed(self, tokens: Sequence[int], lengths: Sequence[int]) -> None:
        began, start = time.perf_counter(), len(self._held)
        llama.llama_batch_ext_clear(self._batch)
        for position, token in enumerate(tokens, start):
            if (index := llama.llama_batch_ext_add_token(self._batch, _MAIN, token)) < 0:
                raise ValueError(f"{token} is not a token of this model")
            llama.llama_batch_ext_set_pos(self._batch, index, ctypes.byref(llama.llama_pos(position)))
            if position + 1 in lengths:
                llama.llama_batch_ext_set_output_logits(self._batch, index, True)
        take_error()
        if llama.llama_process(self._context, llama.LLAMA_PROCESS_TYPE_DECODE, self._batch):
            raise DtdrError(f"llama.cpp failed while running {self.path}: {take_error()}.")
        llama.llama_synchronize(self._context)
        self._held += tokens
        for length in lengths:
            if start < length <= len(self._held):
                row = llama.llama_get_logits_ith(self._context, length - 1 - start)
                self._logits[length] = np.ctypeslib.as_array(row, (self.vocab_size,)).copy()
        if self.on_batch:
            self.on_batch(len(tokens), (time.perf_counter() - began) * 1000)

    def _roll_back(self, length: int) -> None:
        """Also drops whatever an error or Ctrl-C left in the cache beyond our record of it."""
        if any(length <= span.stop for span in self._hidden):
            length = min(length, *(span.start for span in self._hidden))
            self._hidden.clear()
        self._logits.clear()
        del self._held[length:]
        if not llama.llama_memory_seq_rm(self._memory, _MAIN, length, -1):
            self.clear()  # A recurrent model can't forget only its latest tokens.

    def clear(self) -> None:
        self._require_open()
        self._held, self._hidden, self._logits = [], set(), {}
        llama.llama_memory_clear(self._memory, False)

    def hide(self, span: range) -> None:
        """The tokens after it keep their positions, and what they learned from it."""
        self._logits.clear()
        self._hidden.add(span)
        llama.llama_memory_seq_rm(self._memory, _MAIN, span.start, span.stop)

    def skip(self, tokens: Sequence[int]) -> range:
        """Hold these next, hidden, without reading them."""
        span = range(len(self._held), len(self._held) + len(tokens))
        self._held += tokens
        self.hide(span)
        return span

    def save(self, span: range, file: Path) -> bool:
        tokens = (llama.llama_token * len(span))(*self._held[span.start : span.stop])
        llama.llama_memory_seq_cp(self._memory, _MAIN, _SPARE, span.start, span.stop)
        size = llama.llama_state_seq_save_file(self._context, os.fsencode(file), _SPARE, tokens, len(span))
        llama.llama_memory_seq_rm(self._memory, _SPARE, -1, -1)
        return size > 0

    def show(self, span: range, file: Path) -> bool:
        """Bring a hidden span back from what `save` wrote. Its cells fill the cache from the bottom."""
        found, count = (llama.llama_token * len(span))(), ctypes.c_size_t()
        size = llama.llama_state_seq_load_file(
            self._context, os.fsencode(file), _SPARE, found, len(span), ctypes.byref(count)
        )
        if is_sound := size > 0 and found[: count.value] == self._held[span.start : span.stop]:
            llama.llama_memory_seq_cp(self._memory, _SPARE, _MAIN, -1, -1)
            self._hidden.remove(span)
            self._logits.clear()
        llama.llama_memory_seq_rm(self._memory, _SPARE, -1, -1)
        return is_sound

    def fingerprint(self, *more: object) -> str:
        """Changes with the model file, the release of llama.cpp, the layout of the cache, and `more`."""
        file, options = self.path.stat(), self.options
        model = (str(self.path.resolve()), file.st_size, file.st_mtime_ns, llama.llama_version())
        return hashlib.sha256(
            repr((model, options.cache_type, options.flash_attention, more)).encode()
        ).hexdigest()[:32]
