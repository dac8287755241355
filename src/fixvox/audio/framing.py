"""What a file's framing says of its extent, which the decoding libraries keep to themselves."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fixvox.audio.stored import Stored
from fixvox.errors import AudioError

_UNSET_LENGTH = 0x7E000000  # programs that write to a pipe claim 0 bytes, or about 2 or 4 GiB
_MAX_WAV_HEADER_BYTES = 1 << 20
_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_SCAN_BYTES = 1 << 20
_NIST_HEADER_BYTES = 1024
_LINK_SIGNATURES = {b"OggS": re.compile(b"OggS\0\2"), b"fLaC": re.compile(b"fLaC[\0\x80]\0\0\x22")}
_SIZE_FIELDS = {
    b"RIFX": ">4xI",
    b"riff": "<16xQ",
    b"FORM": ">4xI",
    b".snd": ">4xII",
    b"dns.": "<4xII",
}
"""The fields that add up to the file's size, less at most 8 bytes."""

TRAILER = re.compile(rb"LIST....(?:INFO|adtl)|(?:id3 |ID3 )....ID3", re.S)
"""Titles after samples whose length is not stated. It is too long to occur in sound by chance."""
_KNOWN_METADATA = re.compile(
    rb"LIST|id3 |ID3|TAG|APETAGEX|cue |smpl|JUNK|PAD |PEAK|bext|iXML|axml|_PMX|fact|fmt "
)
_MAX_TRAILER_BYTES = 1 << 20
LOOK_AHEAD_BYTES = 16


class WavData(NamedTuple):
    start: int
    size: int | None
    """None where the header leaves it unset."""
    form: bytes
    """The start of the "fmt " chunk."""


def wav_data(read_at: Callable[[int, int], bytes]) -> WavData | None:
    """Where a WAV file's samples lie, reading no further than their start."""
    if read_at(0, 4) not in (b"RIFF", b"RF64"):
        return None
    at, long_size, form = 12, None, b""
    while at < _MAX_WAV_HEADER_BYTES and len(chunk := read_at(at, 8)) == 8:
        kind, size = struct.unpack("<4sI", chunk)
        if kind == b"fmt ":
            form = read_at(at + 8, min(size, 16))
        if kind == b"ds64":
            long_size = int.from_bytes(read_at(at + 16, 8), "little", signed=True)
        if kind == b"data":
            size, limit = (size, _UNSET_LENGTH) if long_size is None else (long_size, 1 << 62)
            return WavData(at + 8, size if 0 < size < limit else None, form)
        at += 8 + size + size % 2
    return None


def is_sound(following: bytes, name: str, room: int = _MAX_TRAILER_BYTES) -> bool:
    """Whether samples go on past a WAV header's length, as after a recorder was stopped short.

    `following` are the next LOOK_AHEAD_BYTES, of `room` that the file has left.
    """
    if len(following) < LOOK_AHEAD_BYTES:
        return False
    for chunk in (following, following.removeprefix(b"\0")):  # an odd length should be padded
        if re.match(rb"(RIFF|RF64)....WAVE", chunk, re.S):
            raise AudioError(
                f"{name}: is several WAV files end to end; sox or ffmpeg can join them"
            )
        fits = int.from_bytes(chunk[4:8], "little") <= room - 8
        if _KNOWN_METADATA.match(chunk) or (fits and re.match(rb"[\w ]{4}", chunk)):
            return False
    return True


def unstated_samples(stored: Stored, data: WavData) -> WavData | None:
    """Where a WAV file's samples really lie, if its header tells of too few."""
    end = data.start + (data.size or 0)
    if not is_sound(stored.read_at(end, LOOK_AHEAD_BYTES), stored.name, stored.size - end):
        return None
    tail_start = max(end, stored.size - _MAX_TRAILER_BYTES)
    tail = stored.read_at(tail_start, _MAX_TRAILER_BYTES)
    if data.size and tail_start == end and not tail.strip(b"\0"):  # filled up to a disk block
        return None
    trailer = TRAILER.search(tail)
    return data._replace(size=tail_start + (trailer.start() if trailer else len(tail)) - data.start)


def ends_early(stored: Stored) -> bool:
    """Whether the file is shorter than its header says, or lacks Ogg's last page."""
    if data := wav_data(stored.read_at):
        return stored.size + 1 < data.start + (data.size or 0)
    if stored.head.startswith(b"OggS"):
        tail = stored.read_at(max(0, stored.size - _OGG_PAGE_BYTES), _OGG_PAGE_BYTES)
        page = tail[tail.rfind(b"OggS") :]
        return len(page) < 27 or not page[5] & 4 or len(page) < _ogg_page_size(page)
    fields = _SIZE_FIELDS.get(stored.head[:4], "")
    return stored.size < sum(struct.unpack_from(fields, stored.head.ljust(32))) < _UNSET_LENGTH


def _ogg_page_size(page: bytes) -> int:
    return 27 + page[26] + sum(page[27 : 27 + page[26]])


def link_starts(stored: Stored) -> Iterator[int]:
    """Where each of a chain of Ogg or FLAC files starts. libsndfile would stop after the first."""
    if not (signature := _LINK_SIGNATURES.get(stored.head[:4])):
        return
    side_stream = None
    for block in range(0, stored.size, _SCAN_BYTES):
        for link in signature.finditer(stored.read_at(block, _SCAN_BYTES + 512)):
            if (at := link.start()) < _SCAN_BYTES:
                if block + at != side_stream:
                    yield block + at
                side_stream = block + at + _ogg_page_size(link.string[at : at + 512].ljust(27))


def stated_samples(stored: Stored, rate: int) -> int:
    """What a NIST SPHERE header or an MP3's length tag promises, or else 0."""
    head = stored.head[:_NIST_HEADER_BYTES]
    if head.startswith(b"NIST_1A") and (count := re.search(rb"sample_count -i (\d{1,18})", head)):
        return int(count[1])
    if head.startswith(b"ID3"):
        head = stored.read_at(10 + sum(byte << 7 * n for n, byte in enumerate(head[9:5:-1])), 64)
    tag = re.match(rb"\xff.{12,37}(?:Xing|Info)...[\1\3\5\7\x0b\x0f](....)", head, re.S)
    return int.from_bytes(tag[1]) * (1152 if rate >= 32000 else 576) if tag else 0
