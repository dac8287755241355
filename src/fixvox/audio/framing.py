"""What a file's framing says of its extent, which the decoding libraries keep to themselves."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fixvox.audio.stored import Stored

_UNSET_LENGTH = 0x7E000000  # programs that write to a pipe claim 0 bytes, or about 2 or 4 GiB
_MAX_WAV_HEADER_BYTES = 1 << 20
_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_SCAN_BYTES = 1 << 20
_SIZE_FIELDS = {
    b"RIFX": ">4xI",
    b"RF64": "<20xQ",
    b"riff": "<16xQ",
    b"FORM": ">4xI",
    b".snd": ">4xII",
    b"dns.": "<4xII",
}
"""The fields that add up to the file's size, less at most 8 bytes."""


class WavData(NamedTuple):
    start: int
    size: int | None
    """None where the header leaves it unset."""


def wav_data(read_at: Callable[[int, int], bytes]) -> WavData | None:
    """Where a WAV file's samples lie, reading no further than their start."""
    if read_at(0, 4) != b"RIFF":
        return None
    at = 12
    while at < _MAX_WAV_HEADER_BYTES and len(chunk := read_at(at, 8)) == 8:
        kind, size = struct.unpack("<4sI", chunk)
        if kind == b"data":
            return WavData(at + 8, size if 0 < size < _UNSET_LENGTH else None)
        at += 8 + size + size % 2
    return None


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


def ogg_links(stored: Stored) -> Iterator[int]:
    """Where each of a chain of Ogg files starts. libsndfile would stop after the first."""
    side_stream = None
    for block in range(0, stored.size, _SCAN_BYTES):
        data, at = stored.read_at(block, _SCAN_BYTES + 512), -1
        while 0 <= (at := data.find(b"OggS\0\2", at + 1)) < min(_SCAN_BYTES, len(data) - 27):
            if block + at != side_stream:
                yield block + at
            side_stream = block + at + _ogg_page_size(data[at : at + 512])


def stated_samples(stored: Stored, rate: int) -> int:
    """What a NIST SPHERE header or an MP3's length tag promises, or else 0."""
    head = stored.head
    if head.startswith(b"NIST_1A") and (count := re.search(rb"sample_count -i (\d{1,18})", head)):
        return int(count[1])
    if head.startswith(b"ID3"):
        head = stored.read_at(10 + sum(byte << 7 * n for n, byte in enumerate(head[9:5:-1])), 64)
    tag = re.match(rb"\xff.{12,37}(?:Xing|Info)...[\1\3\5\7\x0b\x0f](....)", head, re.S)
    return int.from_bytes(tag[1]) * (1152 if rate >= 32000 else 576) if tag else 0
