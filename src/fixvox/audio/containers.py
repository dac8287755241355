"""Opens a path or a file object, and chooses its reader."""

import os
import re
import shlex
import weakref
from pathlib import Path, PurePath
from typing import IO

import soundfile

from fixvox.audio import sndfile
from fixvox.audio.framing import unstated_samples
from fixvox.audio.pcm import Layout, from_pipe, from_stored, wav_layout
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


def from_path(path: Path, sample_rate: int | None, live: bool) -> Recording:
    name = str(path)
    if os.path.isdir(path):  # Windows would blame permissions
        raise AudioError(f"{name}: cannot be read: it is a directory")
    if not path.is_file():  # a named pipe, or else open() gives the cause
        file = path.open("rb")
        recording = from_file(file, name, sample_rate, live)
        weakref.finalize(recording.blocks, file.close)
        return recording
    return _open(Stored(name, lambda: path.open("rb"), path), sample_rate)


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
            layout = wav_layout(read_head, name)
        if layout:
            return from_pipe(name, layout, bytes(head[layout.start :]), file)
    return _open(copy_aside(name, bytes(head), file), sample_rate)


def _is_headerless(name: str, head: bytes) -> bool:
    """No library can be asked: they take PCM that starts with the sample -1 for MPEG audio."""
    return not (PurePath(name).suffix.lower() in HEADED_SUFFIXES or _HEADED.match(head))


def _open(stored: Stored, sample_rate: int | None) -> Recording:
    name, head = stored.name, stored.head
    if sample_rate is not None and _is_headerless(name, head):
        return from_stored(stored, Layout(checked_rate(sample_rate, name)))
    if not head:
        raise AudioError(f"{name}: is empty (0 bytes)")
    if name[-4:].lower() in HEADERLESS_SUFFIXES and not _HEADED.match(head):
        raise _unreadable(stored, "has no header")
    recording = _past_its_header(stored) or _decoded(stored)
    if sample_rate not in (None, recording.rate):
        message = f"{name}: read at its header's {recording.rate} Hz, not at {sample_rate} Hz"
        doubt(None, message)
    return recording


def _past_its_header(stored: Stored) -> Recording | None:
    """A WAV file with more samples than its header tells of. libsndfile would trust the header."""
    if not (data := unstated_samples(stored)):
        return None
    if layout := wav_layout(stored.read_at, stored.name):
        return from_stored(stored, layout._replace(size=data.size))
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
        try:
            return sndfile.decoded(stored)
        except soundfile.LibsndfileError as error:
            cause = error.error_string[:1].lower() + error.error_string[1:].rstrip(".")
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
