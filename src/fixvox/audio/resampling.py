"""From mono samples in int16 units to int16 at another rate."""

import numpy as np
import soxr

from fixvox import tuning
from fixvox.audio.mixing import FULL_SCALE
from fixvox.audio.recording import Block, Samples

_NOTHING = np.empty(0, np.float32)


class Resampler:
    """The output does not depend on how the input is split.

    soxr is the quicker to load and to run, but filters by FFT, and so holds back up to 116 ms.
    `live` takes FFmpeg's polyphase filter, which holds back half its length: 6 ms from 8 kHz.
    """

    def __init__(self, source_rate: int, rate: int, live: bool) -> None:
        self._filter: soxr.ResampleStream | _Polyphase | None = None
        if source_rate != rate and live:
            self._filter = _Polyphase(source_rate, rate)
        elif source_rate != rate:
            # In floats, because soxr dithers its int16 output from a random seed.
            self._filter = soxr.ResampleStream(source_rate, rate, 1, dtype="float32")

    def convert(self, mono: Block, last: bool = False) -> Samples:
        if self._filter is not None:
            mono = self._filter.resample_chunk(np.ascontiguousarray(mono, np.float32), last)
        elif mono.dtype == np.int16:
            return mono if mono.flags.c_contiguous and mono.flags.aligned else mono.copy()
        rounded = np.rint(mono)
        np.minimum(rounded, FULL_SCALE - 1, out=rounded)
        samples: Samples = np.maximum(rounded, -FULL_SCALE, out=rounded).astype(np.int16)
        return samples

    def flush(self) -> Samples:
        tail = self.convert(np.empty(0, np.int16), last=True)
        if self._filter is not None:
            self._filter.clear()
        return tail


class _Polyphase:
    """libswresample, behind the calls of a soxr stream."""

    def __init__(self, source_rate: int, rate: int) -> None:
        import av  # noqa: PLC0415 (loads all of FFmpeg)

        self._av, self._source_rate, self._rate = av, source_rate, rate
        self.clear()

    def clear(self) -> None:
        design = {"filter_size": tuning.LIVE_FILTER_SAMPLES, "cutoff": tuning.LIVE_FILTER_CUTOFF}
        options = {name: str(value) for name, value in design.items()}
        self._graph = self._av.AudioResampler("flt", "mono", self._rate, options=options, threads=1)

    def resample_chunk(self, mono: Block, last: bool) -> Block:
        frames = []
        if len(mono):
            frame = self._av.AudioFrame.from_ndarray(mono[None], "flt", "mono")
            frame.sample_rate = self._source_rate
            frames += self._graph.resample(frame)
        if last:
            frames += self._graph.resample(None)
        return np.concatenate([_NOTHING, *(frame.to_ndarray()[0] for frame in frames)])
