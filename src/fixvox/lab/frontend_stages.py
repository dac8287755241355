"""Each stage of the integer front end alone, on supplied input, for measuring its bits.

Inputs and outputs are in the units of fixvox.reference.frontend's function of the same name. An
input is first rounded to the integers that the stage before would have handed over.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.compiler.frontend.cepstra import GAIN_BITS
from fixvox.core.frontend import Codes, Frontend, pointer
from fixvox.core.native import Image, ffi, lib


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


class FrontendStages(Frontend):
    """Each call starts from a reset. Feeding one's values to the next gives `cepstra` exactly."""

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        p = self.parameters
        self._bins: int = p.fft_size // 2
        self._log_step = np.log(2) * 2**16 / p.log_gain
        self._log_centre = np.log(2) * (p.log_centre / 2**16 - p.energy_bits - GAIN_BITS)

    def audio(self, samples: ArrayLike) -> StageOutput:
        self.reset()
        pcm, shift = _rounded(samples), self.parameters.audio_shift
        out = np.empty_like(pcm)
        lib.fv_frontend_audio(self.state, pointer(pcm), len(pcm), pointer(out))
        return StageOutput(out >> shift, 2.0**shift, self.state.saturated[lib.FV_STAGE_AUDIO])

    def fft(self, samples: ArrayLike) -> StageOutput:
        """Bin 0 is not computed, since no filter reaches it. Each frame has a step of its own."""
        self.reset()
        state, length = self.state, self.parameters.window_length
        pcm = _rounded(np.append(0, samples))
        whole = max((len(pcm) - 1 - length) // self.frame_shift + 1, 0)
        starts = range(0, min(whole * self.frame_shift + 1, len(pcm) - 1), self.frame_shift)
        codes = np.empty((len(starts), self._bins, 2), np.int16)
        exponents = np.empty((len(starts), 1, 1))
        for frame, start in enumerate(starts):
            held = pcm[start : start + 1 + length]
            ffi.memmove(state.samples, held, held.nbytes)
            state.held = len(held) - 1
            lib.fv_frontend_fft(state)
            ffi.memmove(codes[frame], state.spectrum, codes[frame].nbytes)
            codes[frame] >>= state.dropped
            exponents[frame] = state.exponent + state.dropped
        return StageOutput(codes, 2**exponents, state.saturated[lib.FV_STAGE_FFT])

    def logspec(self, spectra: NDArray[np.complex128]) -> StageOutput:
        self.reset()
        state, parts = self.state, np.stack([spectra.real, spectra.imag], axis=-1)
        exponents = np.frexp(np.abs(parts).max(axis=(1, 2), initial=0))[1] - 15
        blocks = _rounded(np.ldexp(parts, -exponents[:, None, None]))
        codes = np.empty((len(spectra), self.parameters.filters), np.int16)
        for block, exponent, out in zip(blocks, exponents, codes, strict=True):
            ffi.memmove(state.spectrum, block, 4 * self._bins)
            state.exponent = exponent
            lib.fv_frontend_logspec(state)
            ffi.memmove(out, state.logspec, out.nbytes)
        saturated = state.saturated[lib.FV_STAGE_LOGSPEC]
        return StageOutput(codes, self._log_step, saturated, self._log_centre)

    def mfcc(self, logspecs: NDArray[np.float64]) -> StageOutput:
        self.reset()
        inputs = _rounded((logspecs - self._log_centre) / self._log_step)
        codes = np.empty((len(inputs), len(self.steps)), np.int16)
        for logspec, out in zip(inputs, codes, strict=True):
            ffi.memmove(self.state.logspec, logspec, 2 * self.parameters.filters)
            lib.fv_frontend_mfcc(self.state, pointer(out))
        return StageOutput(codes, self.steps, self.state.saturated[lib.FV_STAGE_MFCC])


def _rounded(values: ArrayLike) -> Codes:
    codes: Codes = np.round(np.asarray(values, np.float64)).clip(-(2**15), 2**15 - 1).astype("i2")
    return np.ascontiguousarray(codes)
