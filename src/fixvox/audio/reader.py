"""Reads any source of audio in blocks."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import IO, TypeGuard

import numpy as np

from fixvox import tuning
from fixvox.audio import containers
from fixvox.audio.mixing import FULL_SCALE, Balance, Level, check_range, mix
from fixvox.audio.recording import Block, Recording, Samples, from_array, joined
from fixvox.audio.resampling import Resampler
from fixvox.base.doubts import doubt
from fixvox.errors import AudioError

AudioSource = str | os.PathLike[str] | IO[bytes] | Block


class Audio:
    """Iterates blocks of mono int16 at `rate`. `seconds` is None where no header gives it."""

    def __init__(
        self, recording: Recording, rate: int | None, channel: int | None, live: bool
    ) -> None:
        self.name = recording.name
        self.source_rate, self.source_channels = recording.rate, recording.channels
        self.rate = rate or recording.rate
        self.headroom = 2  # raised audio stays this many times below full scale, for resampling
        self.gain = 1.0  # by which fine audio was scaled; known with the first block
        self.seconds = None if recording.frames is None else recording.frames / recording.rate
        if channel is not None and channel not in range(recording.channels):
            choices = " or ".join(map(str, range(recording.channels)))
            raise AudioError(f"{self.name}: has no channel {channel!r}; choose {choices}")
        self._recording, self._live = recording, live
        self._channels = recording.channels if channel is None else 1
        self._chosen = slice(None) if channel is None else slice(channel, channel + 1)

    def __iter__(self) -> Iterator[Samples]:
        resampler = Resampler(self.source_rate, self.rate, self._live)
        frames = 0
        try:
            for mono in self._mix_as_heard() if self._needs_no_survey() else self._mix_surveyed():
                frames += len(mono)
                if len(samples := resampler.convert(mono)):
                    yield samples
        except OSError as error:
            raise _unreadable(self.name, error) from error
        if self.rate != self.source_rate and len(samples := resampler.flush()):
            yield samples
        if self._recording.is_cut_off():
            seconds = frames / self.source_rate
            message = f"{self.name}: is cut off or damaged; read its first {seconds:.2f} s"
            doubt(None, message)

    def samples(self) -> Samples:
        """All of it in one array."""
        return joined(list(self))

    def _needs_no_survey(self) -> bool:
        return self._recording.live or (self._channels == 1 and not self._recording.fine)

    def _blocks(self) -> Iterator[Block]:
        return (block[:, self._chosen] for block in self._recording.blocks())

    def _mix_as_heard(self) -> Iterator[Block]:
        balance = None
        for channels in self._recording.blocks():
            whole = channels.dtype.kind == "i"
            if whole and self._channels == 1:
                yield channels[:, self._chosen.start or 0]
                continue
            block = channels[:, self._chosen]
            if not whole:
                check_range(block, self.name)
            balance = balance or Balance(self._channels)
            balance.add(block)
            yield mix(block, balance.weights() * (1 if whole else FULL_SCALE))

    def _mix_surveyed(self) -> Iterator[Block]:
        """Looks at all of the audio first, so that one gain and one mix hold throughout."""
        level, balance = Level(self.name), Balance(self._channels)
        kept, size, scale = [], 0, 1.0
        for block in self._blocks():
            if block.dtype.kind == "f":
                level.add(block)
                scale = level.scale(self.headroom)
                self.gain = scale / level.unit
            balance.add(block)
            if (size := size + block.size) <= tuning.AUDIO_KEPT_SAMPLES:
                kept.append(block)
        weights = balance.weights() * scale
        blocks: Iterable[Block] = kept if size <= tuning.AUDIO_KEPT_SAMPLES else self._blocks()
        return (mix(block, weights) for block in blocks)


def read_blocks(
    source: AudioSource,
    model_rate: int | None,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    live: bool = False,
) -> Audio:
    """Opens a path, a binary file object or an array; a `model_rate` of None keeps its rate.

    Arrays and headerless PCM need `sample_rate`. Channels count from 0, and are mixed by default.
    With `live`, WAV or headerless PCM from a pipe is handed on as it arrives, and any audio is
    resampled as a stream is.
    """
    return Audio(_open(source, sample_rate, live), model_rate, channel, live)


def header_seconds(path: os.PathLike[str], sample_rate: int | None = None) -> float | None:
    """A file's length, where that is known without decoding it."""
    return read_blocks(path, None, sample_rate=sample_rate).seconds


def holds_cepstra(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether it names a Sphinx cepstra file, which stands in for a recording."""
    return isinstance(source, (str, os.PathLike)) and os.fspath(source).lower().endswith(".mfc")


def _open(source: AudioSource, sample_rate: int | None, live: bool) -> Recording:
    if isinstance(source, np.ndarray):
        return from_array(source, sample_rate)
    name = source if isinstance(source, str) else _name_of(source)
    try:
        if isinstance(source, str | os.PathLike):
            return containers.from_path(name, sample_rate, live)
        if isinstance(source, io.TextIOBase):
            raise AudioError(f"{name}: is open as text; open it with mode 'rb'")
        if hasattr(source, "read"):
            return containers.from_file(source, name, sample_rate, live)
    except (OSError, ValueError) as error:  # a closed file or a NUL in a path is a ValueError
        raise _unreadable(name, error) from error
    if hasattr(source, "__array__") or hasattr(source, "typecode"):
        return from_array(source, sample_rate)
    if isinstance(source, bytes | bytearray):
        raise AudioError("bytes are not audio by themselves; wrap them in io.BytesIO")
    kind = type(source).__name__
    raise AudioError(f"audio is a path, a binary file or a NumPy array, not {kind}")


def _name_of(source: object) -> str:
    name = source if isinstance(source, os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else "the file object"


def _unreadable(name: str, error: Exception) -> AudioError:
    return AudioError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}")
