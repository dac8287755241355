"""The stages of an image's model, each alone. One object serves one thread."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import Image, ffi, lib, pointer

Codes = NDArray[np.int16]


@dataclass(frozen=True)
class Features:
    """The core's integers, and what they stand for."""

    values: NDArray[np.int16]  # [frame, band or coefficient]
    scale: NDArray[np.float64]  # what one step is worth in each column

    def to_float(self) -> NDArray[np.float64]:
        return self.values * self.scale


class Cepstra(Features):
    """MFCCs before mean removal."""


class Listened(NamedTuple):
    """For each frame."""

    presence: NDArray[np.int8]  # of speech, as the search sees it
    features: Codes
    scores: NDArray[np.uint16] | None  # with the network's costs and the gate


class Stages:
    """Whichever of the front end, the features and the scorer the image holds."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.state, self._arena = image.create("stages")
        self.narrowband = False
        """The audio has nothing above 4 kHz."""

    def reset(self) -> None:
        lib.fv_stages_reset(self.state, self.narrowband)

    @property
    def parameters(self) -> Any:
        return self.image.struct("fpar", "fv_frontend_parameters")

    @property
    def steps(self) -> NDArray[np.float64]:
        return cepstrum_steps(self.image)

    def cepstra(self, pcm: Codes) -> Codes:
        """[frame, coefficient] of a whole recording."""
        self.reset()
        return self.feed(pcm, ends=True)

    def feed(self, pcm: Codes, ends: bool = False) -> Codes:
        """The cepstra that the next samples of a recording complete."""
        shape = len(pcm) // self.parameters.frame_shift + 2, self.parameters.cepstra
        out = np.empty(shape, np.int16)
        arguments = pointer(pcm), len(pcm), ends, pointer(out), ffi.NULL, len(out)
        return out[: lib.fv_trace_feed(self.state, *arguments)]

    def analyse(self, pcm: Codes) -> Codes:
        """[frame, value] of a whole recording: see fv_frame_values."""
        self.reset()
        shape = len(pcm) // self.parameters.frame_shift + 1, lib.fv_trace_frame_values(self.state)
        out = np.empty(shape, np.int16)
        return out[: lib.fv_trace_analyse(self.state, pointer(pcm), len(pcm), pointer(out))]

    def presence(self, pcm: Codes) -> NDArray[np.float64]:
        """The VAD's log odds of speech in each frame of a whole recording."""
        odds: NDArray[np.float64] = (
            self.analyse(pcm)[:, self.parameters.cepstra] / lib.FV_PRESENCE_STEPS_PER_NAT
        )
        return odds

    def listen(self, frames: Codes, live: bool, scored: bool = False) -> Listened:
        """What follows `analyse`. With `live`, the mean and the energy VAD are causal."""
        self.reset()
        dimensions = self.image.struct("ffea", "fv_features_parameters").dimensions
        presence, features = (
            np.empty(len(frames), np.int8),
            np.empty((len(frames), dimensions), np.int16),
        )
        scores = self.empty_scores(len(frames)) if scored else None
        lib.fv_trace_listen(
            self.state,
            *(pointer(frames), len(frames), live, pointer(presence, "int8"), pointer(features)),
            ffi.NULL if scores is None else pointer(scores, "uint16"),
        )
        return Listened(presence, features, scores)

    def score(self, features: Codes, wanted: NDArray[np.uint8] | None = None) -> NDArray[np.uint16]:
        """[frame, column]. `wanted` has a byte for each codebook."""
        chosen = ffi.NULL if wanted is None else pointer(wanted, "uint8")
        scores = self.empty_scores(len(features))
        lib.fv_trace_scores(
            self.state, pointer(features), len(features), chosen, pointer(scores, "uint16")
        )
        return scores

    def empty_scores(self, frames: int) -> NDArray[np.uint16]:
        """With the room after them that the kernels need."""
        columns = len(self.image.sections["scol"]) // 2
        scores = np.empty(frames * columns + lib.FV_SCORER_SPARE, np.uint16)
        return scores[: -lib.FV_SCORER_SPARE].reshape(frames, columns)


def cepstrum_steps(image: Image) -> NDArray[np.float64]:
    """What 1 is worth in each coefficient, in the model's units."""
    return np.asarray(image.array("frow", "fv_cepstrum_row")["step"] / 2**lib.FV_STEP_BITS)


def quantised_cepstra(image: Image, cepstra: NDArray[np.floating]) -> Codes:
    """An image's codes for cepstra that were computed elsewhere."""
    low = image.array("frow", "fv_cepstrum_row")["low"].astype(int)
    high = low + 2 ** image.struct("fpar", "fv_frontend_parameters").mfcc_bits - 1
    codes: Codes = np.round(cepstra / cepstrum_steps(image)).clip(low, high).astype(np.int16)
    return codes
