"""Bare samples: headerless PCM, and WAV that is live or whose lengths were never set."""

import io
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np
import soundfile

from fixvox import tuning
from fixvox.audio.framing import wav_data
from fixvox.audio.recording import Block, Recording, checked_channels, checked_rate
from fixvox.audio.sndfile import FINE, ForwardFile, dtype_for
from fixvox.audio.stored import Stored, read_fully

_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_SAMPLE_BYTES |= {"FLOAT": 4, "DOUBLE": 8}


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


def wav_layout(read_at: Callable[[int, int], bytes], name: str) -> Layout | None:
    """Of a WAV file that holds bare samples, from its header alone."""
    if not (data := wav_data(read_at)):
        return None
    try:
        info = soundfile.info(io.BytesIO(read_at(0, data.start)))
    except soundfile.LibsndfileError:
        return None
    if info.subtype not in _SAMPLE_BYTES:
        return None
    rate, channels = checked_rate(info.samplerate, name), checked_channels(info.channels, name)
    return Layout(rate, channels, info.subtype, *data)


def _unpack(data: bytes, layout: Layout) -> Block:
    frames = len(data) // layout.frame_bytes
    if layout.subtype == "PCM_16":
        samples = np.frombuffer(data, "<i2", frames * layout.channels)
        return samples.astype(np.int16, copy=False).reshape(frames, layout.channels)
    with ForwardFile(
        io.BytesIO(data), "r", layout.rate, layout.channels, layout.subtype, "LITTLE", "RAW"
    ) as sound:
        block: Block = sound.read(frames, dtype_for(layout.subtype), always_2d=True)
    return block


def from_stored(stored: Stored, layout: Layout) -> Recording:
    def blocks() -> Iterator[Block]:
        at = layout.start
        while data := stored.read_at(at, tuning.AUDIO_BLOCK_FRAMES * layout.frame_bytes):
            at += len(data)
            yield _unpack(data, layout)

    frames, fine = (stored.size - layout.start) // layout.frame_bytes, layout.subtype in FINE
    return Recording(stored.name, layout.rate, layout.channels, frames, blocks, fine)


def from_pipe(name: str, layout: Layout, start: IO[bytes], rest: IO[bytes]) -> Recording:
    step = layout.rate // tuning.PIPE_BLOCKS_A_SECOND * layout.frame_bytes
    done = 0

    def blocks() -> Iterator[Block]:
        nonlocal done
        while count := min(step, layout.size - done) if layout.size else step:
            data = start.read(count)
            if not (data := data + read_fully(rest, count - len(data))):
                return
            done += len(data)
            yield _unpack(data, layout)

    def is_cut_off() -> bool:
        return done < (layout.size or 0)

    return Recording(
        name, layout.rate, layout.channels, None, blocks, live=True, is_cut_off=is_cut_off
    )
