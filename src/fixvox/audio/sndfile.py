"""Decoding by libsndfile: WAV, FLAC, Ogg Vorbis and Opus, and their older kin."""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np
import soundfile

from fixvox import tuning
from fixvox.audio.framing import ends_early, link_starts, stated_samples
from fixvox.audio.recording import FINE, Block, Recording, checked_channels, checked_rate
from fixvox.audio.stored import Stored, copy_aside
from fixvox.errors import AudioError

_LOSSY = {"VORBIS", "OPUS", "MPEG_LAYER_I", "MPEG_LAYER_II", "MPEG_LAYER_III"}


class _ForwardFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each read, which fails in a cut-off or piped FLAC."""
        return False


def _dtype_for(subtype: str) -> str:
    """Lossy codecs overshoot full scale, which libsndfile's int16 would wrap."""
    return "float32" if subtype in FINE or subtype in _LOSSY else "int16"


def form_of(header: bytes) -> tuple[int, int, str]:
    """The rate, channels and encoding, which is "" if the header is not understood."""
    try:
        info = soundfile.info(io.BytesIO(header))
    except soundfile.LibsndfileError:
        return 0, 0, ""
    return info.samplerate, info.channels, info.subtype


def unpacked(data: bytes, frames: int, rate: int, channels: int, subtype: str) -> Block:
    with _ForwardFile(io.BytesIO(data), "r", rate, channels, subtype, "LITTLE", "RAW") as sound:
        block: Block = sound.read(frames, _dtype_for(subtype), always_2d=True)
    return block


def _open(stored: Stored) -> _ForwardFile:
    # GSM and VOX are known by their suffix alone, but soundfile would not look into a .raw file.
    if stored.on_disk and not stored.name.lower().endswith(".raw"):
        return _ForwardFile(stored.name if os.name == "nt" else os.fsencode(stored.name))
    if isinstance(file := stored.open(), io.BytesIO):
        return _ForwardFile(file)
    with file:
        return _ForwardFile(os.dup(file.fileno()))


def decoded(stored: Stored) -> Recording | str:
    """Or else the reason why libsndfile does not read it."""
    starts = list(link_starts(stored))
    try:
        return _chained(stored, starts) if len(starts) > 1 else _single(stored)
    except soundfile.LibsndfileError as error:
        cause: str = error.error_string
        return cause[:1].lower() + cause[1:].rstrip(".")


def _single(stored: Stored) -> Recording:
    cut_off, header = ends_early(stored), _open(stored)
    rate = checked_rate(header.samplerate, stored.name)
    channels = checked_channels(header.channels, stored.name)
    frames, subtype = header.frames if header.frames < 1 << 62 else None, header.subtype
    dtype, promised = _dtype_for(subtype), stated_samples(stored, rate) or frames or 0
    unread = [header]  # opening costs as much as reading a short clip

    def blocks() -> Iterator[Block]:
        nonlocal cut_off
        with unread.pop() if unread else _open(stored) as sound:
            done = 0
            while (
                size := tuning.AUDIO_BLOCK_FRAMES
                if frames is None
                else min(tuning.AUDIO_BLOCK_FRAMES, frames - done)
            ):
                block = np.empty((size, channels), dtype)
                try:
                    count = sound.buffer_read_into(block, dtype)
                except soundfile.LibsndfileError:
                    cut_off = True
                    with suppress(soundfile.LibsndfileError):
                        yield block[: max(sound.tell() - done, 0)]
                    break
                if not count:
                    break
                done += count
                yield block[:count]
            cut_off |= done < promised

    fine = subtype in FINE
    return Recording(stored.name, rate, channels, frames, blocks, fine, is_cut_off=lambda: cut_off)


def _chained(stored: Stored, starts: list[int]) -> Recording:
    cut_off = False

    def links() -> Iterator[Recording]:
        for start, end in pairwise([*starts, stored.size]):
            yield _single(copy_aside(stored.name, stored.read_at(start, end - start), io.BytesIO()))

    def blocks() -> Iterator[Block]:
        nonlocal cut_off
        for link in links():
            yield from link.blocks()
            cut_off |= link.is_cut_off()

    forms, lengths = zip(
        *(((one.rate, one.channels, one.fine), one.frames) for one in links()), strict=True
    )
    if len(set(forms)) > 1:
        raise AudioError(f"{stored.name}: joins recordings of different rates, channels or bits")
    frames = None if None in lengths else sum(lengths)
    return next(links())._replace(frames=frames, blocks=blocks, is_cut_off=lambda: cut_off)
