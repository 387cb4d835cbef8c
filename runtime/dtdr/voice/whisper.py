"""Whisper, on little more sound than was spoken. Padded to its usual 30 s, it takes six times as long."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from dtdr.voice.audio import RATE
from dtdr.voice.recogniser import Cache, Recogniser, Transcript

# As in OpenAI's whisper/audio.py.
_WINDOW, _HOP, _BANDS = 400, 160, 80
_SAMPLES_A_POSITION = 2 * _HOP
# With less silence after the speech than this, it repeats itself.
_LEAST_S, _SILENCE_S = 10, 3
_EARLIER_TEXT, _ENGLISH_TRANSCRIPT = 50361, (50258, 50259, 50359)


class Whisper(Recogniser):
    _START, _END = 50363, 50257

    def open(self, samples: np.ndarray, names: Sequence[str] = ()) -> Transcript:
        length = max(_LEAST_S * RATE, len(samples) + _SILENCE_S * RATE)
        positions = np.arange(length // _SAMPLES_A_POSITION)
        padded = np.pad(samples, (0, len(positions) * _SAMPLES_A_POSITION - len(samples)))
        inputs = {"input_features": _log_mel(padded)[None], "positions": positions}
        encoded = self._encoder.run(None, inputs)[0]
        # It spells names as they were spelt in what was said before.
        prompt = (_EARLIER_TEXT, *self._tokens(f"{', '.join(names)}.")[1:-1]) if names else ()
        _, cache = self._feed((*prompt, *_ENGLISH_TRANSCRIPT), encoded, self._empty_cache)
        return Transcript("", (self._START,), (), 0.0, encoded, cache)

    def _tokens(self, text: str) -> tuple[int, ...]:
        return super()._tokens(f" {text}")

    def _further_inputs(self, new_tokens: int, cache: Cache) -> dict[str, np.ndarray]:
        cached = cache["past_key_values.0.decoder.key"].shape[2]
        return {"mask": np.triu(np.full((new_tokens, cached + new_tokens), -1e9, np.float32), cached + 1)}


def _log_mel(samples: np.ndarray) -> np.ndarray:
    centred = np.pad(samples, _WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(centred, _WINDOW)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(_mel_filters() @ power.T, 1e-10))
    return ((np.maximum(levels, levels.max() - 8) + 4) / 4).astype(np.float32)


@cache
def _mel_filters() -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 1,000 Hz (15 mels) and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, _BANDS + 2)
    edges_hz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    bins_hz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    return np.array([np.interp(bins_hz, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners])
