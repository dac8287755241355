"""Each stage of the integer front end alone, on supplied input, for measuring its bits.

Inputs and outputs are in the units of fixvox.reference.frontend's function of the same name. An
input is first rounded to the integers that the stage before would have handed over.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.core.native import Image, ffi, lib, pointer
from fixvox.core.stages import Codes, Stages
from fixvox.reference.listener import Frames
from fixvox.reference.scorer import Wanted


@dataclass(frozen=True)
class StageOutput:
    """`codes * steps + offset` is the value. The FFT's codes are [frame, bin, part]."""

    codes: NDArray[Any]
    steps: Any  # a number, or an array that broadcasts against the codes
    saturations: NDArray[np.int64]  # in each frame, from the core's counters; for audio, in all
    offset: float = 0.0

    @property
    def saturated(self) -> int:
        return int(self.saturations.sum())

    @property
    def values(self) -> NDArray[Any]:
        values: NDArray[np.float64] = self.codes * self.steps + self.offset
        return values.view(np.complex128)[..., 0] if values.ndim == 3 else values


class FrontendStages(Stages):
    """Each call starts from a reset. Feeding one's values to the next gives the core's cepstra."""

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        p = self.parameters
        self.has_network = "epar" in image.sections
        self.top_activation: int = (
            image.struct("epar", "fv_network_params").top if self.has_network else 1
        )
        self._bins: int = p.fft_size // 2
        self._log_step, self._log_centre = log_scale(image)

    def reset(self) -> None:
        super().reset()
        self._counted = 0

    def audio(self, samples: ArrayLike) -> StageOutput:
        self.reset()
        pcm, shift = _rounded(samples), self.parameters.audio_shift
        out = np.empty_like(pcm)
        lib.fv_trace_audio(self.state, pointer(pcm), len(pcm), pointer(out))
        saturated = np.array([self._newly_saturated(lib.FV_STAGE_AUDIO)])
        return StageOutput(out >> shift, 2.0**shift, saturated)

    def fft(self, samples: ArrayLike) -> StageOutput:
        """Bin 0 is not computed, since no filter reaches it. Each frame has a step of its own."""
        self.reset()
        shift, length = self.parameters.frame_shift, self.parameters.window_length
        pcm = _rounded(np.append(np.asarray(samples)[:1] if self.has_network else 0, samples))
        whole = max((len(pcm) - 1 - length) // shift + 1, 0)
        starts = range(0, min(whole * shift + 1, len(pcm) - 1), shift)
        codes = np.empty((len(starts), self._bins, 2), np.int16)
        exponents, saturations = np.empty((len(starts), 1, 1)), np.empty(len(starts), np.int64)
        for frame, start in enumerate(starts):
            held = pcm[start : start + 1 + length]
            exponents[frame] = lib.fv_trace_fft(
                self.state, pointer(held), len(held), pointer(codes[frame])
            )
            saturations[frame] = self._newly_saturated(lib.FV_STAGE_FFT)
        return StageOutput(codes, 2**exponents, saturations)

    def logspec(self, spectra: NDArray[np.complex128]) -> StageOutput:
        self.reset()
        parts = np.stack([spectra.real, spectra.imag], axis=-1)[:, : self._bins]
        exponents = np.frexp(np.abs(parts).max(axis=(1, 2), initial=0))[1] - 15
        blocks = _rounded(np.ldexp(parts, -exponents[:, None, None]))
        codes = np.empty((len(spectra), self.parameters.filters), np.int16)
        saturations = np.empty(len(codes), np.int64)
        for frame, (block, exponent) in enumerate(zip(blocks, exponents, strict=True)):
            lib.fv_trace_logspec(self.state, pointer(block), exponent, pointer(codes[frame]))
            saturations[frame] = self._newly_saturated(lib.FV_STAGE_LOGSPEC)
        return StageOutput(codes, self._log_step, saturations, self._log_centre)

    def enhanced(self, logspecs: NDArray[np.float64]) -> StageOutput:
        """With the network's gains, in the log spectrum's own steps and 16 bits."""
        self.reset()
        inputs = self._log_codes(logspecs)
        codes, presence = np.empty_like(inputs), np.empty(len(inputs), np.int8)
        lib.fv_trace_network(
            self.state, pointer(inputs), len(inputs), pointer(codes), pointer(presence, "int8")
        )
        saturations = np.isin(codes, (-(2**15), 2**15 - 1)).sum(axis=1)
        return StageOutput(codes, self._log_step, saturations, self._log_centre)

    def mfcc(self, logspecs: NDArray[np.float64]) -> StageOutput:
        self.reset()
        codes = np.empty((len(logspecs), self.parameters.cepstra), np.int16)
        saturations = np.empty(len(codes), np.int64)
        for frame, logspec in enumerate(self._log_codes(logspecs)):
            lib.fv_trace_mfcc(self.state, pointer(logspec), pointer(codes[frame]))
            saturations[frame] = self._newly_saturated(lib.FV_STAGE_MFCC)
        return StageOutput(codes, self.steps, saturations)

    def unpacked(self, frames: Codes) -> Frames:
        """What `analyse` gave, in the reference's units."""
        count = self.parameters.cepstra
        presence = frames[:, count].astype(np.int64)
        return Frames(
            frames[:, :count] * self.steps, presence, self.embeddings(frames) / self.top_activation
        )

    def embeddings(self, frames: Codes) -> NDArray[np.uint8]:
        return frames[:, self.parameters.cepstra + 1 :].copy().view(np.uint8)

    def wanted(self, frames: Codes) -> Wanted:
        """The codebooks that the network would have scored in each analysed frame, or else all."""
        codebooks = len(self.image.sections["sbok"]) // ffi.sizeof("fv_codebook")
        wanted = np.ones((len(frames), codebooks), np.uint8)
        if self.has_network:
            lib.fv_trace_plausible(
                self.state, pointer(frames), len(frames), pointer(wanted, "uint8")
            )
        return wanted[:, :-1].astype(bool)

    def _log_codes(self, logspecs: NDArray[np.float64]) -> Codes:
        return _rounded((logspecs - self._log_centre) / self._log_step)

    def _newly_saturated(self, stage: int) -> int:
        before, self._counted = self._counted, lib.fv_trace_saturated(self.state, stage)
        return int(self._counted - before)


def log_scale(image: Image) -> tuple[float, float]:
    """What a code of the log spectrum is worth, and what code 0 stands for."""
    if "fopt" in image.sections:
        options = image.struct("fopt", "fv_frontend_options")
        step = options.log_step / 2**lib.FV_STEP_BITS
        return step, options.log_zero * step
    p = image.struct("fpar", "fv_frontend_parameters")
    octaves = p.log_centre / 2**16 - p.energy_bits - lib.FV_MEAN_GAIN_BITS
    return math.log(2) * 2**16 / p.log_gain, math.log(2) * octaves


def _rounded(values: ArrayLike) -> Codes:
    codes: Codes = np.round(np.asarray(values, np.float64)).clip(-(2**15), 2**15 - 1).astype("i2")
    return np.ascontiguousarray(codes)
