"""Opens a path or a file object, and chooses its reader."""

import io
import os
import re
import shlex
import stat
import weakref
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from fixvox.audio.framing import WavData, unstated_samples, wav_data
from fixvox.audio.pcm import Layout, from_pipe, from_stored, plain_layout, wav_layout
from fixvox.audio.recording import HEADED_SUFFIXES, HEADERLESS_SUFFIXES, Recording, checked_rate
from fixvox.audio.stored import Stored, copy_aside, read_fully
from fixvox.base.doubts import doubt
from fixvox.errors import AudioError

_UNKNOWN = "format not recognised"
_HEADED = re.compile(
    rb"RIF[FX]|RF64|riff|fLaC|OggS|FORM|\.snd|dns\.|caff|NIST_1A|ID3|\xff.{12,37}(Xing|Info)"
    rb"|....ftyp|\x1a\x45\xdf\xa3|#!AMR|wvpk|\x30\x26\xb2\x75",
    re.S,
)


def from_path(name: str, sample_rate: int | None, live: bool) -> Recording:
    mode = os.stat(name).st_mode  # noqa: PTH116 (a Path costs a tenth of decoding a command)
    if stat.S_ISREG(mode):
        return _open(Stored(name, partial(io.FileIO, name), on_disk=True), sample_rate)
    if stat.S_ISDIR(mode):  # Windows would blame permissions
        raise AudioError(f"{name}: cannot be read: it is a directory")
    pipe = Path(name).open("rb")  # noqa: SIM115 (closed with the recording)
    recording = from_file(pipe, name, sample_rate, live)
    weakref.finalize(recording.blocks, pipe.close)
    return recording


def from_file(file: IO[bytes], name: str, sample_rate: int | None, live: bool) -> Recording:
    """Reads from the file's position on. Unless live, the bytes are first copied aside."""
    head = bytearray()

    def read_head(start: int, count: int) -> bytes:
        head.extend(read_fully(file, start + count - len(head)))
        return bytes(head[start : start + count])

    if live:
        if sample_rate is not None and _is_headerless(name, read_head(0, 64)):
            layout: Layout | None = Layout(checked_rate(sample_rate, name))
        else:
            data = wav_data(read_head)
            layout = data and wav_layout(data, read_head, name)
        if layout:
            return from_pipe(name, layout, bytes(head[layout.start :]), file)
    return _open(copy_aside(name, bytes(head), file), sample_rate)


def _is_headerless(name: str, head: bytes) -> bool:
    """No library can be asked: they take PCM that starts with the sample -1 for MPEG audio."""
    return not (_HEADED.match(head) or PurePath(name).suffix.lower() in HEADED_SUFFIXES)


def _open(stored: Stored, sample_rate: int | None) -> Recording:
    name, head = stored.name, stored.head
    if sample_rate is not None and _is_headerless(name, head):
        return from_stored(stored, Layout(checked_rate(sample_rate, name)))
    if not head:
        raise AudioError(f"{name}: is empty (0 bytes)")
    if name[-4:].lower() in HEADERLESS_SUFFIXES and not _HEADED.match(head):
        raise _unreadable(stored, "has no header")
    data = wav_data(stored.read_at)
    recording = (data and _wav(stored, data)) or _decoded(stored)
    if sample_rate not in (None, recording.rate):
        message = f"{name}: read at its header's {recording.rate} Hz, not at {sample_rate} Hz"
        doubt(None, message)
    return recording


def _wav(stored: Stored, stated: WavData) -> Recording | None:
    """A plain one, or one with more samples than its header tells of, which libsndfile would
    trust."""
    if not (data := unstated_samples(stored, stated)):
        layout = plain_layout(stated, stored.name) if stated.size else None
        return layout and from_stored(stored, layout)
    if layout := wav_layout(data, stored.read_at, stored.name):
        return from_stored(stored, layout)
    header = stored.read_at(0, data.start - 4) + min(data.size or 0, 0xFFFFFFFF).to_bytes(
        4, "little"
    )
    with stored.open() as file:  # compressed, so libsndfile gets a mended copy
        file.seek(data.start)
        return _decoded(copy_aside(stored.name, header, file))


def _decoded(stored: Stored) -> Recording:
    cause = _UNKNOWN
    # libsndfile would stop an MP3 without a word: at a guessed length, or where another is joined.
    named_mp3 = stored.name.lower().endswith(".mp3") and not _HEADED.match(stored.head)
    if not (named_mp3 or stored.head.startswith((b"ID3", b"\xff"))):
        from fixvox.audio import sndfile  # noqa: PLC0415 (15 ms to load)

        if not isinstance(outcome := sndfile.decoded(stored), str):
            return outcome
        cause = outcome
    from fixvox.audio import ffmpeg  # noqa: PLC0415 (heavy, and plain files do not need it)

    if recording := ffmpeg.decoded(stored):
        return recording
    raise _unreadable(stored, cause)


def _unreadable(stored: Stored, cause: str) -> AudioError:
    name = stored.name
    if "unimplemented" in cause or "'fmt '" in cause:
        # ffmpeg would take these for an option or a protocol.
        given = f"./{name}" if re.match(r"-|[\w+.-]{2,}:", name) else name
        converted = given.removesuffix(PurePath(given).suffix) + ".flac"
        command = shlex.join(["ffmpeg", "-i", given, converted])
        return AudioError(f"{name}: {cause}; convert it with: {command}")
    if _HEADED.match(stored.head):
        cause = cause.replace(_UNKNOWN, "it is damaged or cut off")
    if not _is_headerless(name, stored.head):
        return AudioError(f"{name}: cannot be read as audio: {cause}")
    return AudioError(
        f"{name}: {cause}; if it is headerless 16-bit PCM, give its rate (--rate or sample_rate=)"
    )
