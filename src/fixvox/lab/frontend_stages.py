"""Each stage of the integer front end alone, on supplied input, for measuring its bits.

Inputs and outputs are in the units of fixvox.reference.frontend's function of the same name. An
input is first rounded to the integers that the stage before would have handed over.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.core.native import Image, lib, pointer
from fixvox.core.stages import Codes, Stages


@dataclass(frozen=True)
class StageOutput:
    """`codes * steps + offset` is the value. The FFT's codes are [frame, bin, part]."""

    codes: Codes
    steps: Any  # a number, or an array that broadcasts against the codes
    saturated: int
    offset: float = 0.0

    @property
    def values(self) -> NDArray[Any]:
        values: NDArray[np.float64] = self.codes * self.steps + self.offset
        return values.view(np.complex128)[..., 0] if values.ndim == 3 else values


class FrontendStages(Stages):
    """Each call starts from a reset. Feeding one's values to the next gives `cepstra` exactly."""

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        p = self.parameters
        self._bins: int = p.fft_size // 2
        self._log_step = np.log(2) * 2**16 / p.log_gain
        self._log_centre = np.log(2) * (
            p.log_centre / 2**16 - p.energy_bits - lib.FV_MEAN_GAIN_BITS
        )

    def audio(self, samples: ArrayLike) -> StageOutput:
        self.reset()
        pcm, shift = _rounded(samples), self.parameters.audio_shift
        out = np.empty_like(pcm)
        lib.fv_trace_audio(self.state, pointer(pcm), len(pcm), pointer(out))
        return self._output(lib.FV_STAGE_AUDIO, out >> shift, 2.0**shift)

    def fft(self, samples: ArrayLike) -> StageOutput:
        """Bin 0 is not computed, since no filter reaches it. Each frame has a step of its own."""
        self.reset()
        shift, length = self.parameters.frame_shift, self.parameters.window_length
        pcm = _rounded(np.append(0, samples))
        whole = max((len(pcm) - 1 - length) // shift + 1, 0)
        starts = range(0, min(whole * shift + 1, len(pcm) - 1), shift)
        codes = np.empty((len(starts), self._bins, 2), np.int16)
        exponents = np.empty((len(starts), 1, 1))
        for frame, start in enumerate(starts):
            held = pcm[start : start + 1 + length]
            exponents[frame] = lib.fv_trace_fft(
                self.state, pointer(held), len(held), pointer(codes[frame])
            )
        return self._output(lib.FV_STAGE_FFT, codes, 2**exponents)

    def logspec(self, spectra: NDArray[np.complex128]) -> StageOutput:
        self.reset()
        parts = np.stack([spectra.real, spectra.imag], axis=-1)[:, : self._bins]
        exponents = np.frexp(np.abs(parts).max(axis=(1, 2), initial=0))[1] - 15
        blocks = _rounded(np.ldexp(parts, -exponents[:, None, None]))
        codes = np.empty((len(spectra), self.parameters.filters), np.int16)
        for block, exponent, out in zip(blocks, exponents, codes, strict=True):
            lib.fv_trace_logspec(self.state, pointer(block), exponent, pointer(out))
        return self._output(lib.FV_STAGE_LOGSPEC, codes, self._log_step, self._log_centre)

    def mfcc(self, logspecs: NDArray[np.float64]) -> StageOutput:
        self.reset()
        inputs = _rounded((logspecs - self._log_centre) / self._log_step)
        codes = np.empty((len(inputs), self.parameters.cepstra), np.int16)
        for logspec, out in zip(inputs, codes, strict=True):
            lib.fv_trace_mfcc(self.state, pointer(logspec), pointer(out))
        return self._output(lib.FV_STAGE_MFCC, codes, self.steps)

    def saturations(self, pcm: Codes, frames: int) -> NDArray[np.int64]:
        """[frame, stage], from the core's own counters, which see inside the FFT too."""
        self.reset()
        totals = np.empty((frames, lib.FV_STAGE_MFCC + 1), np.uint32)
        lib.fv_trace_saturations(
            self.state, pointer(pcm), len(pcm), pointer(totals, "uint32"), frames
        )
        return np.asarray(np.diff(totals, axis=0, prepend=0), np.int64)

    def _output(self, stage: int, codes: Codes, steps: Any, offset: float = 0.0) -> StageOutput:
        return StageOutput(codes, steps, lib.fv_trace_saturated(self.state, stage), offset)


def _rounded(values: ArrayLike) -> Codes:
    codes: Codes = np.round(np.asarray(values, np.float64)).clip(-(2**15), 2**15 - 1).astype("i2")
    return np.ascontiguousarray(codes)
