"""Bytes that can be read more than once, whether they came from a path or a pipe."""

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from typing import IO

from fixvox import tuning

_HEAD_BYTES = 1 << 17  # all of a short clip, which is then opened only once


class Stored:
    """`open` gives a file at its start. Only one may be in use at a time. `on_disk` tells
    that the name is the file's path."""

    def __init__(self, name: str, open: Callable[[], IO[bytes]], on_disk: bool = False) -> None:
        self.name, self.open, self.on_disk = name, open, on_disk
        with open() as file:
            self.size = file.seek(0, os.SEEK_END)
            file.seek(0)
            self.head = read_fully(file, min(self.size, _HEAD_BYTES))

    def read_at(self, start: int, count: int) -> bytes:
        end = min(start + count, self.size)
        if end <= len(self.head) or start >= end:
            return self.head[start:end]
        with self.open() as file:
            file.seek(start)
            return read_fully(file, end - start)


def copy_aside(name: str, start: bytes, rest: IO[bytes]) -> Stored:
    """Keeps a little in memory, and more than that in a temporary file."""
    start += read_fully(rest, tuning.PIPE_KEPT_BYTES - len(start))
    if len(start) < tuning.PIPE_KEPT_BYTES:
        return Stored(name, lambda: io.BytesIO(start))
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the recording)

    def reopen() -> IO[bytes]:
        os.lseek(copy.fileno(), 0, os.SEEK_SET)
        return os.fdopen(os.dup(copy.fileno()), "rb")

    weakref.finalize(reopen, copy.close)
    copy.write(start)
    shutil.copyfileobj(rest, copy)
    copy.flush()
    return Stored(name, reopen)


def read_fully(file: IO[bytes], count: int) -> bytes:
    parts = []
    while count > 0 and (part := file.read(count)):
        parts.append(part)
        count -= len(part)
    return b"".join(parts)
