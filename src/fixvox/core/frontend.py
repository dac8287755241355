"""The integer front end of an image, driven from Python. One object serves one thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import Image, Stage, ffi, lib

Codes = NDArray[np.int16]


class Frontend(Stage):
    """Samples to cepstra. `steps` is what 1 is worth in each coefficient, in the model's units."""

    def __init__(self, image: Image) -> None:
        super().__init__("frontend", image)
        self.parameters = self.state.parameters
        self.sample_rate: int = self.parameters.sample_rate
        self.frame_shift: int = self.parameters.frame_shift
        self.steps = _steps(self.state)

    def cepstra(self, pcm: Codes, narrowband: bool = False) -> Codes:
        """[frame, coefficient] of a whole recording; `narrowband` if it has nothing above 4 kHz."""
        self.reset()
        lib.fv_frontend_narrowband(self.state, narrowband)
        out = np.empty((len(pcm) // self.frame_shift + 1, len(self.steps)), np.int16)
        frames = lib.fv_frontend_run(self.state, pointer(pcm), len(pcm), pointer(out), len(out))
        return out[:frames]

    def quantise(self, cepstra: NDArray[np.floating]) -> Codes:
        return quantised_cepstra(self.state, cepstra)


class Features(Stage):
    """Cepstra to the feature vectors that the scorer reads."""

    def __init__(self, image: Image) -> None:
        super().__init__("features", image)

    def features(self, cepstra: Codes, live: bool, narrowband: bool = False) -> Codes:
        """[frame, dimension] of a whole recording. With `live`, the mean is causal."""
        self.reset()
        lib.fv_features_narrowband(self.state, narrowband)
        state, source = self.state, pointer(cepstra)
        out = np.empty((len(cepstra), state.dimensions), np.int16)
        target, done = pointer(out), 0
        if not live:
            lib.fv_features_fix_mean(state, source, len(cepstra))
        for frame in range(len(cepstra)):
            lib.fv_features_push(state, source + frame * state.cepstra)
            done += lib.fv_features_pop(state, target + done * state.dimensions)
        lib.fv_features_end(state)
        while lib.fv_features_pop(state, target + done * state.dimensions):
            done += 1
        return out


def quantised_cepstra(frontend: Any, cepstra: NDArray[np.floating]) -> Codes:
    """An fv_frontend's codes for cepstra that were computed elsewhere."""
    low = np.array([row.low for row in frontend.rows[0 : frontend.cepstra]])
    high = low + 2**frontend.parameters.mfcc_bits - 1
    codes: Codes = np.round(cepstra / _steps(frontend)).clip(low, high).astype(np.int16)
    return codes


def _steps(frontend: Any) -> NDArray[np.float64]:
    steps = [row.step / 2**lib.FV_STEP_BITS for row in frontend.rows[0 : frontend.cepstra]]
    return np.array(steps)


def pointer(codes: Codes) -> "ffi.CData":
    return ffi.from_buffer("int16_t[]", np.ascontiguousarray(codes, np.int16))
