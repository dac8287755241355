"""From channels of any resolution to one channel in int16 units."""

import math

import numpy as np

from fixvox import tuning
from fixvox.audio.recording import Block
from fixvox.errors import AudioError

FULL_SCALE = 32768


def _peak_of(block: Block, name: str) -> float:
    peak = max(-float(block.min(initial=0)), float(block.max(initial=0)))
    if not math.isfinite(peak):
        raise AudioError(f"{name}: holds samples that are NaN or infinite")
    return peak


def check_range(block: Block, name: str) -> None:
    """For floats whose level cannot be learnt first."""
    if (peak := _peak_of(block, name)) > tuning.MAX_FLOAT_PEAK:
        raise AudioError(
            f"{name}: samples reach {peak:.5g}, but floats are in -1..1; "
            "divide by 32768 or pass int16"
        )


class Level:
    """Learns the power of two that takes floats to int16 with no clipping and few bits lost."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._peak = 0.0
        self._whole_at = [FULL_SCALE, 1]  # the scales at which all samples so far are integers

    def add(self, block: Block) -> None:
        self._peak = max(self._peak, _peak_of(block, self._name))
        if self._peak > 2 * FULL_SCALE:
            raise AudioError(f"{self._name}: samples reach {self._peak:.3g}; floats are in -1..1")
        self._whole_at = [scale for scale in self._whole_at if _is_whole(block * np.float32(scale))]

    @property
    def unit(self) -> int:
        """The scale that would leave the level as it is."""
        return FULL_SCALE if self._peak <= tuning.MAX_FLOAT_PEAK else 1

    def scale(self, headroom: int) -> float:
        unit = self.unit
        peak = self._peak * unit
        if peak > FULL_SCALE:
            return unit / 2.0 ** math.ceil(math.log2(peak / FULL_SCALE))
        if peak >= tuning.QUIET_PEAK or unit in self._whole_at:
            return unit
        return unit * 2.0 ** int(
            min(math.log2(FULL_SCALE / headroom / peak), tuning.MAX_BOOST_BITS)
        )


def _is_whole(values: Block) -> bool:
    return bool((values == np.rint(values)).all())


class Balance:
    """Learns how to mix channels: a silent one is left out, and an inverted one turned over."""

    def __init__(self, channels: int) -> None:
        self._frames = 0
        self._sums = np.zeros(channels)
        self._products = np.zeros((channels, channels))

    def add(self, block: Block) -> None:
        if len(self._sums) == 1:
            return
        rows = np.ascontiguousarray(block.T, np.float64)
        self._frames += len(block)
        self._sums += rows.sum(axis=1)
        self._products += np.einsum("in,jn->ij", rows, rows)

    def weights(self) -> Block:
        if len(self._sums) == 1:
            return np.ones(1)
        covariance = self._products - np.outer(self._sums, self._sums) / max(self._frames, 1)
        power = np.maximum(covariance.diagonal(), 0)
        lead = int(np.argmax(power >= power.max() / 2))
        inverted = covariance[lead] < tuning.INVERTED_CHANNEL_CORRELATION * np.sqrt(
            power * power[lead]
        )
        heard = power >= tuning.SILENT_CHANNEL_POWER * power.max()
        weights: Block = np.where(inverted, -1.0, 1.0) * heard / heard.sum()
        return weights


def mix(block: Block, weights: Block) -> Block:
    """Sums in a fixed order, which a matrix product would not keep from one CPU to the next."""
    gains = weights.astype(np.float32)
    mono: Block = np.multiply(block[:, 0], gains[0], dtype=np.float32)
    for channel in range(1, len(gains)):
        mono += np.multiply(block[:, channel], gains[channel], dtype=np.float32)
    return mono
