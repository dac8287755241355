"""A Sphinx acoustic model in memory, whichever files it came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

INSIDE, FIRST, LAST, ALONE = range(4)
"""A phone's position in its word."""


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """The front end that the model was trained with; the defaults are Sphinx's."""

    sample_rate: int = 16000
    frame_shift: int = 160
    window_length: int = 410
    fft_size: int = 512
    preemphasis: float = 0.97
    filters: int = 40
    lower_hz: float = 133.33334
    upper_hz: float = 6855.4976
    round_filters: bool = True
    unit_area: bool = True
    cepstra: int = 13
    transform: str = "legacy"  # or "dct", "htk"
    lifter: int = 0
    remove_noise: bool = False
    remove_dc: bool = False
    dither: bool = False
    remove_mean: bool = True
    feature: str = "1s_c_d_dd"  # or "s2_4x"
    subvectors: tuple[tuple[int, ...], ...] = ()  # svspec: the dimensions of each stream


@dataclass(frozen=True, kw_only=True, eq=False)
class AcousticModel:
    """An HMM is one distinct pair of a senone sequence and a transition matrix."""

    settings: FeatureSettings
    lda: NDArray[np.float64] | None  # [output, input]
    means: tuple[NDArray[np.float32], ...]  # per stream: [codebook, Gaussian, dimension]
    variances: tuple[NDArray[np.float32], ...]  # likewise, floored
    weight_costs: NDArray[np.float32]  # -ln weight: [stream, Gaussian, senone]
    senone_codebook: NDArray[np.int32]
    transitions: NDArray[np.float64]  # probabilities: [matrix, from, to]; the last `to` exits
    phones: tuple[str, ...]  # base phones; HMM p is phone p without context
    silence: int
    fillers: tuple[int, ...]  # silence and noise phones
    hmm_senones: NDArray[np.int32]  # [HMM, state]
    hmm_matrix: NDArray[np.int32]
    hmm_phone: NDArray[np.int32]
    triphones: NDArray[np.int32]  # the HMM at [position, base, left, right], fall-backs applied
