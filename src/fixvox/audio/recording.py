"""Audio as it was stored, whatever held it, and the checks on arrays."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fixvox import tuning
from fixvox.errors import AudioError

Samples = np.ndarray[Any, np.dtype[np.int16]]
Block = np.ndarray[Any, np.dtype[Any]]
"""Shaped (frames, channels): int16, or floats with a full scale of 1."""

MIN_RATE, MAX_RATE = 1000, 768_000
MAX_CHANNELS = 64

FINE = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAC_20", "ALAC_24", "ALAC_32", "DWVW_24"}
"""libsndfile's names of the encodings that hold more than 16 bits."""

HEADERLESS_SUFFIXES = {".raw", ".pcm"}
HEADED_SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".mp2"),
    *(".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph", ".nist", ".voc"),
    *(".m4a", ".m4b", ".mp4", ".mov", ".aac", ".wma", ".amr", ".3gp", ".webm", ".mkv"),
    *(".m4v", ".mka", ".avi", ".wmv", ".flv", ".mpg", ".ts", ".mts", ".m2ts", ".ac3", ".eac3"),
    *(".wv", ".ape", ".tta"),
}
AUDIO_SUFFIXES = HEADED_SUFFIXES | HEADERLESS_SUFFIXES
"""What counts as audio in a folder."""


class Recording(NamedTuple):
    name: str
    rate: int
    channels: int
    frames: int | None
    blocks: Callable[[], Iterator[Block]]
    """Starts again at each call, unless the recording is live."""
    fine: bool = False
    """Whether it can hold detail below the last bit of an int16."""
    live: bool = False
    is_cut_off: Callable[[], bool] = lambda: False
    """Known once the blocks have been read."""


def joined(blocks: list[Samples]) -> Samples:
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.int16), *blocks])


def checked_rate(rate: object, name: str) -> int:
    if not (isinstance(rate, (int, Real)) and MIN_RATE <= float(rate) <= MAX_RATE):
        raise AudioError(f"{name}: sample rate {rate!r} is not in {MIN_RATE} to {MAX_RATE} Hz")
    return round(float(rate))


def checked_channels(channels: int, name: str) -> int:
    if channels > MAX_CHANNELS:
        raise AudioError(f"{name}: has {channels} channels; the limit is {MAX_CHANNELS}")
    return channels


def checked_block(samples: object, name: str) -> Block:
    """The array shaped (frames, channels), or the reason why it is not audio."""
    array = np.asarray(samples)
    if array.dtype.kind == "i" and array.itemsize == 2:
        array = array.astype(np.int16, copy=False)
    elif array.dtype.kind != "f":
        raise AudioError(
            f"{name}: the full scale of {array.dtype} samples is unknown; "
            "pass int16, or floats in -1..1"
        )
    if array.ndim == 1:
        return array[:, None]
    if array.ndim != 2 or not array.shape[1]:
        raise AudioError(f"{name}: shape {array.shape} is neither (n,) nor (n, channels)")
    frames, channels = array.shape
    if channels > MAX_CHANNELS or (0 < frames <= 2 and channels > 8):
        raise AudioError(
            f"{name}: shape {array.shape} looks like (channels, n); transpose it to (n, channels)"
        )
    return array


def from_array(samples: object, sample_rate: int | None) -> Recording:
    name = "the array"
    array = checked_block(samples, name)
    if sample_rate is None:
        raise AudioError(f"{name}: needs its sample_rate")
    frames, channels = array.shape

    def blocks() -> Iterator[Block]:
        return (
            array[start : start + tuning.AUDIO_BLOCK_FRAMES]
            for start in range(0, frames, tuning.AUDIO_BLOCK_FRAMES)
        )

    rate = checked_rate(sample_rate, name)
    return Recording(name, rate, channels, frames, blocks, fine=array.dtype.kind == "f")
