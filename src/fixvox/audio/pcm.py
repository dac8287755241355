"""Bare samples: headerless PCM, and WAV that is live or longer than its header says."""

import io
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np
import soundfile

from fixvox import tuning
from fixvox.audio.framing import LOOK_AHEAD_BYTES, TRAILER, is_sound, wav_data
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


def unpack(data: bytes, layout: Layout) -> Block:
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
    size = stored.size if layout.size is None else layout.size
    step = tuning.AUDIO_BLOCK_FRAMES * layout.frame_bytes

    def blocks() -> Iterator[Block]:
        for at in range(0, size, step):
            yield unpack(stored.read_at(layout.start + at, min(step, size - at)), layout)

    frames, fine = size // layout.frame_bytes, layout.subtype in FINE
    return Recording(stored.name, layout.rate, layout.channels, frames, blocks, fine)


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
