"""Audio that arrives piece by piece."""

import numpy as np

from fixvox.audio.mixing import FULL_SCALE, check_range, mix
from fixvox.audio.recording import Block, Samples, checked_block, checked_rate
from fixvox.audio.resampling import Resampler
from fixvox.errors import AudioError

_NAME = "the stream"
_INT16 = np.dtype(np.int16)  # the usual chunk, which needs no checks


class ChunkConverter:
    """Turns chunks into mono int16 at the model's rate; their sizes never change the samples.

    A chunk is an array, or bytes of 16-bit little-endian mono PCM that may end inside a sample.
    """

    def __init__(self, model_rate: int, sample_rate: int | None = None) -> None:
        self.source_rate = model_rate if sample_rate is None else checked_rate(sample_rate, _NAME)
        self._resampler = Resampler(self.source_rate, model_rate, live=True)
        self._half_sample = b""

    def convert(self, chunk: object) -> Samples:
        if isinstance(chunk, np.ndarray):
            plain = chunk.ndim == 1 and chunk.dtype is _INT16 and not self._half_sample
            return self._resampler.convert(chunk if plain else self._from_array(chunk))
        try:
            view = memoryview(chunk)  # type: ignore[arg-type]
        except TypeError:
            kind = type(chunk).__name__
            raise AudioError(f"{_NAME}: a chunk is a NumPy array or bytes, not {kind}") from None
        mono = self._from_bytes(view) if view.itemsize == 1 else self._from_array(view)
        return self._resampler.convert(mono)

    def flush(self) -> Samples:
        """What the resampler still holds. The converter is then as new."""
        self._half_sample = b""
        return self._resampler.flush()

    def _from_bytes(self, view: memoryview) -> Block:
        data = self._half_sample + view.tobytes()
        count = len(data) // 2
        self._half_sample = data[2 * count :]
        return np.frombuffer(data, "<i2", count).astype(np.int16, copy=False)

    def _from_array(self, chunk: object) -> Block:
        if self._half_sample:
            raise AudioError(f"{_NAME}: an array follows bytes that ended inside a sample")
        block = checked_block(chunk, _NAME)
        channels = block.shape[1]
        if block.dtype.kind == "i":
            return block[:, 0] if channels == 1 else mix(block, np.full(channels, 1 / channels))
        check_range(block, _NAME)
        return mix(block, np.full(channels, FULL_SCALE / channels))
