"""Writing files so that neither a slip, a full disk nor a kill loses earlier work."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fixvox.errors import FixvoxError

IsOurs = Callable[[Path], bool]
"""Whether an existing file is an earlier output of the same kind."""

_MARK_BYTES = 1024


def marked(pattern: bytes) -> IsOurs:
    """For a kind of output whose start always matches the pattern."""

    def is_ours(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(_MARK_BYTES), re.DOTALL))

    return is_ours


def may_replace(path: Path, overwrite: bool, is_ours: IsOurs | None = None) -> bool:
    """The rule for every output: only `overwrite` replaces what is not known to be ours.

    An empty file, a pipe and a device hold nothing to lose.
    """
    try:
        if overwrite or not (os.path.isfile(path) and path.stat().st_size):
            return True
        return is_ours is not None and is_ours(path)
    except OSError:
        return False


def check_replaceable(path: Path, overwrite: bool, is_ours: IsOurs | None = None) -> None:
    """Call it before long work as well as before writing, so that a refusal wastes nothing."""
    if not may_replace(path, overwrite, is_ours):
        cause = "was edited, or written by something else" if is_ours else "exists"
        raise FixvoxError(
            f"{path}: {cause}; name another output, or replace it with --overwrite (overwrite=True)"
        )


@contextmanager
def write_atomically(path: str | os.PathLike[str], sync: bool = True) -> Iterator[BinaryIO]:
    """Yields a binary file that takes the place of `path` once the block ends without error.

    Missing folders are made. A link is followed, and a replaced file keeps its permissions.
    Without `sync` it does not wait for the disk, for a file that is checked before it is trusted.
    """
    target = Path(os.path.realpath(path) if os.path.islink(path) else path)  # noqa: PTH114
    try:
        try:
            mode: int | None = os.stat(path).st_mode  # noqa: PTH116
        except FileNotFoundError:
            mode = None
        if mode is None or stat.S_ISREG(mode):
            yield from _replace(target, mode, sync)
        else:  # /dev/stdout or a pipe cannot be replaced
            with Path(path).open("wb") as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FixvoxError(f"{path}: cannot be written: {error.strerror or error}") from error


def _replace(target: Path, mode: int | None, sync: bool) -> Iterator[BinaryIO]:
    if mode is None and not os.path.isdir(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                with suppress(OSError):  # a file system without permissions
                    draft.chmod(stat.S_IMODE(mode))
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
