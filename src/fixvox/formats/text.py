"""The one place where files become bytes, and bytes become text."""

import codecs
import io
import os
from pathlib import Path

from fixvox import tuning
from fixvox.errors import FormatError

MAX_TEXT_BYTES = 256 << 20
MAX_LINES = 5_000_000
_QUOTED_CHARACTERS = 60


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, with or without a byte-order mark. Every line end becomes a line feed."""
    return decode_text(read_bytes(path, limit), path)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = read_within(file, limit, os.fstat(file.fileno()).st_size)
    except OSError as error:
        raise FormatError(f"{path}: {error.strerror or error}") from None
    if data is None:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise FormatError(f"{path}: larger than the limit of {size}")
    return data


def read_within(file: io.BufferedIOBase, limit: int, size: int = 0) -> bytes | None:
    """All of a file, or None if it passes the limit. Counts as it reads: a pipe has no size."""
    blocks: list[bytes] = []
    total = 0
    while max(size, total) <= limit:
        block = file.read(max(size - total, tuning.TEXT_BLOCK_BYTES))
        if not block:
            return b"".join(blocks)
        blocks.append(block)
        total += len(block)
    return None


def decode_text(data: bytes, path: Path, first_line: int = 1, errors: str = "strict") -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FormatError(f"{path}: the text is UTF-16; save it as UTF-8")
    if b"\0" in data:
        raise FormatError(f"{path}: holds binary data or UTF-16; save it as plain UTF-8 text")
    data = with_line_feeds(data)
    if len(data) > MAX_LINES and data.count(b"\n") > MAX_LINES:
        raise FormatError(f"{path}: has more than the limit of {MAX_LINES:,} lines")
    try:
        return data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise FormatError(
            f"{path}: line {line} is not UTF-8 (byte 0x{error.object[error.start]:02X}); "
            "save the file as UTF-8"
        ) from None


def quoted(text: str) -> str:
    """A piece of a file for a message: short, and with control characters escaped."""
    return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)


def with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
