"""The user's cache of compiled data. It only ever saves time: no call fails because of it."""

import mmap
import os
import re
import stat
import time
from _blake2 import blake2b  # hashlib's own, without the 3.5 MB of OpenSSL that hashlib loads
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from fixvox.base.files import write_atomically
from fixvox.errors import FixvoxError

T = TypeVar("T")

MAX_BYTES = 1 << 30
MAX_ENTRIES = 400
_LEFTOVER_SECONDS = 24 * 3600
_SMALL_FILE_BYTES = 1 << 16
_OWN_NAME = r"\.?fixvox-[0-9a-f]{32}\..*"


def cache_folder() -> Path:
    if chosen := os.environ.get("FIXVOX_CACHE"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("fixvox", appauthor=False)


def fingerprint(*parts: object) -> str:
    """A key that changes with any part. A Path stands for its file, or for its folder's files;
    anything else for its repr."""
    digest = blake2b(digest_size=16)
    for part in parts:
        identity = list(_identify(part)) if isinstance(part, Path) else part
        digest.update(ascii((type(part).__name__, identity)).encode())
    return digest.hexdigest()


def _identify(path: Path) -> Iterator[object]:
    if not os.path.isdir(path):
        yield _identify_file(path)
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            yield folder.removeprefix(str(path)), name, _identify_file(Path(folder, name))


def _identify_file(path: Path) -> object:
    """Small files are read, since a script can rewrite one within a tick of the file clock."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return os.urandom(16)  # a pipe never holds the same twice
        if status.st_size <= _SMALL_FILE_BYTES:
            return blake2b(path.read_bytes()).hexdigest()
    except OSError as error:
        return error.errno  # the file's reader will name the cause
    # The change time catches a replacement that kept the size and the modification time, except
    # on Windows, where it is the time of creation.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def cached(
    key: str, suffix: str, build: Callable[[], bytes | bytearray], load: Callable[[mmap.mmap], T]
) -> T:
    """Loads the entry for `key`, building it first if it is missing or `load` refuses it."""
    entry = cache_folder() / f"fixvox-{fingerprint(key)}.{suffix.lstrip('.')}"
    with suppress(OSError, FixvoxError):
        return load(_map(entry))
    from filelock import FileLock  # noqa: PLC0415 (loads asyncio, and only a miss needs it)

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # unlocked, the worst is a second build
            entry.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(f"{entry}.lock"))
        with suppress(OSError, FixvoxError):
            return load(_map(entry))  # another process built it while we waited
        data = build()
        return load(_store(entry, data))


def _map(entry: Path) -> mmap.mmap:
    with entry.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            raise FixvoxError(f"{entry}: is empty")
        with suppress(OSError):
            os.utime(entry)  # marks it as recently used
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _store(entry: Path, data: bytes | bytearray) -> mmap.mmap:
    """Maps the data from the cache or, where that is read-only or full, from memory."""
    with suppress(OSError):
        _make_room(entry.parent, len(data))
    with suppress(OSError, FixvoxError):
        with write_atomically(entry) as file:
            file.write(data)
        return _map(entry)
    memory = mmap.mmap(-1, len(data))
    memory[:] = data
    return memory


def _make_room(folder: Path, needed: int) -> None:
    """Deletes the least recently used entries, and what killed builds left behind."""
    own = [(path.stat(), path) for path in folder.iterdir() if re.fullmatch(_OWN_NAME, path.name)]
    entries = 1
    for status, path in sorted(own, key=lambda pair: -pair[0].st_mtime_ns):
        if path.suffix in (".lock", ".tmp"):
            if time.time() - status.st_mtime > _LEFTOVER_SECONDS:
                path.unlink(missing_ok=True)
            continue
        needed += status.st_size
        entries += 1
        if needed > MAX_BYTES or entries > MAX_ENTRIES:
            with suppress(PermissionError):  # Windows keeps a file that a process has mapped
                path.unlink(missing_ok=True)
                Path(f"{path}.lock").unlink(missing_ok=True)
