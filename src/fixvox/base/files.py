"""Writing files so that a full disk or a kill loses no earlier output."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fixvox.errors import FixvoxError


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yields a binary file that takes the place of `path` once the block ends without error.

    Missing folders are made. A link is followed, and a replaced file keeps its permissions.
    """
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # /dev/stdout or a pipe cannot be replaced
            with target.open("wb") as file:
                yield file
        else:
            yield from _replace(Path(os.path.realpath(target)))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FixvoxError(f"{path}: cannot be written: {error.strerror or error}") from error


def _replace(target: Path) -> Iterator[BinaryIO]:
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # no earlier file, or a file system without permissions
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
