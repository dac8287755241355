"""Bytes that can be read more than once, whether they came from a path or a pipe."""

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO

from fixvox import tuning

_HEAD_BYTES = 1024


class Stored:
    """`open` gives a file at its start. Only one may be in use at a time."""

    def __init__(self, name: str, open: Callable[[], IO[bytes]], path: Path | None = None) -> None:
        self.name, self.open, self.path = name, open, path
        with open() as file:
            self.head = file.read(_HEAD_BYTES)
            self.size = file.seek(0, os.SEEK_END)

    def read_at(self, start: int, count: int) -> bytes:
        with self.open() as file:
            file.seek(min(start, self.size))
            return file.read(count)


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
