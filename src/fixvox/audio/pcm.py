"""Bare samples: headerless PCM, and WAV that is 16-bit, live or longer than its header says."""

import struct
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np

from fixvox import tuning
from fixvox.audio.framing import LOOK_AHEAD_BYTES, TRAILER, WavData, is_sound
from fixvox.audio.recording import FINE, Block, Recording, checked_channels, checked_rate
from fixvox.audio.stored import Stored, read_fully

_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_SAMPLE_BYTES |= {"FLOAT": 4, "DOUBLE": 8}
_LITTLE_INT16 = np.dtype("<i2")


class Layout(NamedTuple):
    """Bare interleaved samples."""

    rate: int
    channels: int = 1
    subtype: str = "PCM_16"
    start: int = 0
    size: int | None = None

    @property
    def frame_bytes(self) -> int:
        return self.channels * _SAMPLE_BYTES[self.subtype]


def plain_layout(data: WavData, name: str) -> Layout | None:
    """Of a WAV file of 16-bit PCM. libsndfile takes longer to open one than a command to decode."""
    tag, channels, rate, _, frame_bytes, bits = struct.unpack("<HHIIHH", data.form.ljust(16))
    if (tag, bits) != (1, 16) or not 0 < frame_bytes == 2 * channels or not rate:
        return None
    rate, channels = checked_rate(rate, name), checked_channels(channels, name)
    return Layout(rate, channels, "PCM_16", data.start, data.size)


def wav_layout(data: WavData, read_at: Callable[[int, int], bytes], name: str) -> Layout | None:
    """Of a WAV file that holds bare samples of any kind, from its header alone."""
    from fixvox.audio import sndfile  # noqa: PLC0415 (15 ms to load)

    rate, channels, subtype = sndfile.form_of(read_at(0, data.start))
    if subtype not in _SAMPLE_BYTES:
        return None
    rate, channels = checked_rate(rate, name), checked_channels(channels, name)
    return Layout(rate, channels, subtype, data.start, data.size)


def unpack(data: bytes, layout: Layout) -> Block:
    frames = len(data) // layout.frame_bytes
    if layout.subtype == "PCM_16":
        samples = np.ndarray((frames, layout.channels), _LITTLE_INT16, data)
        return samples.astype(np.int16, copy=False)
    from fixvox.audio import sndfile  # noqa: PLC0415

    return sndfile.unpacked(data, frames, layout.rate, layout.channels, layout.subtype)


def from_stored(stored: Stored, layout: Layout) -> Recording:
    room = stored.size - layout.start
    stated = room if layout.size is None else layout.size
    size, step = min(stated, room), tuning.AUDIO_BLOCK_FRAMES * layout.frame_bytes

    def blocks() -> Iterator[Block]:
        for at in range(0, size, step):
            yield unpack(stored.read_at(layout.start + at, min(step, size - at)), layout)

    frames, fine = size // layout.frame_bytes, layout.subtype in FINE
    form = stored.name, layout.rate, layout.channels, frames
    return Recording(*form, blocks, fine, is_cut_off=lambda: room + 1 < stated)


def from_pipe(name: str, layout: Layout, start: bytes, rest: IO[bytes]) -> Recording:
    step = layout.rate // tuning.PIPE_BLOCKS_A_SECOND * layout.frame_bytes
    ahead = LOOK_AHEAD_BYTES if layout.start else 0  # headerless PCM has nothing but samples
    due = layout.size or 0

    def blocks() -> Iterator[Block]:
        nonlocal due
        data, is_stated = start, bool(ahead)
        while data := data + read_fully(rest, step + ahead - len(data)):
            end = None
            if is_stated and due < step:
                is_stated = False
                if not is_sound(data[due : due + ahead], name):
                    end = due
            if end is None and ahead and not is_stated and (trailer := TRAILER.search(data)):
                end = trailer.start()
            samples, data = data[: step if end is None else end], data[step:]
            due -= len(samples)
            yield unpack(samples, layout)
            if end is not None:
                return

    return Recording(
        name, layout.rate, layout.channels, None, blocks, live=True, is_cut_off=lambda: due > 0
    )
