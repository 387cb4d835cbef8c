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
from dtdr.llm import saved_states
from dtdr.llm.chat_format import CHATML, ChatFormat
from dtdr.llm.cores import usable_cores
from dtdr.llm.header import read_header
from dtdr.llm.native import llama, take_error

MAX_ROWS = 16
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
        self._logits: np.ndarray | None = None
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
        settings.use_extra_bufts = self.options.repack
        # Repacking a mapped file would keep both copies resident.
        settings.load_mode = llama.LLAMA_LOAD_MODE_NONE if self.options.repack else llama.LLAMA_LOAD_MODE_AUTO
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
        try:
            self.chat = ChatFormat(
                template.decode(errors="replace") if template else CHATML,
                lambda markup: self._tokenize(markup, parse_special=True),
                bos=self.piece(bos).decode() if llama.llama_vocab_get_add_bos(vocab) else "",
                eos=self.piece(eos).decode() if eos >= 0 else "",
            )
        except DtdrError as error:
            raise DtdrError(f"Can't load {self.path}: {error}.") from error

    def _open_context(self, resources: ExitStack) -> None:
        options, settings = self.options, llama.llama_context_default_params()
        self.context_tokens = settings.n_ctx = options.context_tokens
        settings.n_batch = settings.n_ubatch = options.batch_tokens
        settings.n_outputs_max = MAX_ROWS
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

    def evaluate(
        self, tokens: Sequence[int], rows: int = 1, stop: Callable[[], bool] | None = None
    ) -> np.ndarray:
        """Make the cache hold exactly `tokens`, and return the logits after each of the last `rows`.

        `stop` is asked before each batch. llama.cpp's abort callback would react sooner, but it takes
        the GIL at every operation, works only on a CPU, and throws the batch's work away.
        """
        self._require_open()
        if not 1 <= rows <= min(MAX_ROWS, len(tokens)):
            raise ValueError(f"can't give {rows} rows of logits for {len(tokens)} tokens")
        if len(tokens) > self.context_tokens:
            raise DtdrError(f"{len(tokens)} tokens don't fit the context of {self.context_tokens}.")
        shared, first_row = self.cached(tokens), len(tokens) - rows
        if shared == len(tokens) == len(self._held) and self._logits is not None and rows == 1:
            return self._logits.copy()
        self._roll_back(min(shared, first_row))
        logits = np.empty((rows, self.vocab_size), np.float32)
        while (start := len(self._held)) < len(tokens):
            if stop is not None and stop():
                raise Interrupted
            batch = tokens[start : start + self.options.batch_tokens]
            self._feed(batch, first_row)
            for position in range(max(start, first_row), start + len(batch)):
                row = llama.llama_get_logits_ith(self._context, position - start)
                logits[position - first_row] = np.ctypeslib.as_array(row, (self.vocab_size,))
        self._logits = logits[-1:].copy()
        return logits

    def _feed(self, tokens: Sequence[int], first_row: int) -> None:
        began = time.perf_counter()
        llama.llama_batch_ext_clear(self._batch)
        for position, token in enumerate(tokens, len(self._held)):
            if (index := llama.llama_batch_ext_add_token(self._batch, 0, token)) < 0:
                raise ValueError(f"{token} is not a token of this model")
            llama.llama_batch_ext_set_pos(self._batch, index, ctypes.byref(llama.llama_pos(position)))
            if position >= first_row:
                llama.llama_batch_ext_set_output_logits(self._batch, index, True)
        take_error()
        if llama.llama_process(self._context, llama.LLAMA_PROCESS_TYPE_DECODE, self._batch):
            raise DtdrError(f"llama.cpp failed while running {self.path}: {take_error()}.")
        llama.llama_synchronize(self._context)
        self._held += tokens
        if self.on_batch:
            self.on_batch(len(tokens), (time.perf_counter() - began) * 1000)

    def _roll_back(self, length: int) -> None:
        """Also drops whatever an error or Ctrl-C left in the cache beyond our record of it."""
        self._logits = None
        del self._held[length:]
        if not llama.llama_memory_seq_rm(self._memory, 0, length, -1):
            self.clear()  # A recurrent model can't forget only its latest tokens.

    def clear(self) -> None:
        self._require_open()
        self._held, self._logits = [], None
        llama.llama_memory_clear(self._memory, False)

    def keep_prefix(self, tokens: Sequence[int]) -> None:
        """Have the cache start with `tokens`, from a state saved on disk if there is one."""
        if self.cached(tokens) == len(tokens):
            return
        key = self.fingerprint(list(tokens))
        if not ((state := saved_states.find(key)) and self._restore(state, tokens)):
            self.evaluate(tokens)
            saved_states.add(key, self._save)

    def fingerprint(self, *more: object) -> str:
        """Changes with the model file, the release of llama.cpp, the layout of the cache, and `more`."""
        file, options = self.path.stat(), self.options
        model = (str(self.path.resolve()), file.st_size, file.st_mtime_ns, llama.llama_version())
        return hashlib.sha256(
            repr((model, options.cache_type, options.flash_attention, more)).encode()
        ).hexdigest()[:32]

    def _restore(self, state: Path, tokens: Sequence[int]) -> bool:
        self.clear()
        found, count = (llama.llama_token * len(tokens))(), ctypes.c_size_t()
        read = llama.llama_state_seq_load_file(
            self._context, os.fsencode(state), 0, found, len(found), ctypes.byref(count)
        )
        if read and found[: count.value] == list(tokens):
            self._held = list(tokens)
        return bool(self._held)

    def _save(self, state: Path) -> bool:
        tokens = (llama.llama_token * len(self._held))(*self._held)
        return llama.llama_state_seq_save_file(self._context, os.fsencode(state), 0, tokens, len(tokens)) > 0
