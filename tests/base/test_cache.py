import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fixvox import FixvoxError
from fixvox.base import cache
from fixvox.base.cache import cached, fingerprint
from fixvox.base.files import write_atomically


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXVOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def full_disk(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)


def load(data):
    if data[:] != b"good":
        raise FixvoxError("damaged")
    return data[:]


def fetch(builds, key="key"):
    def build():
        builds.append(key)
        time.sleep(0.02)
        return b"good"

    assert cached(key, ".bin", build, load) == b"good"


def test_concurrent_callers_build_once(folder):
    builds = []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, [builds] * 8))
    assert builds == ["key"]


@pytest.mark.parametrize("damage", [b"", b"goo"])
def test_a_damaged_entry_is_rebuilt(folder, damage):
    fetch(builds := [])
    next(folder.glob("*.bin")).write_bytes(damage)
    fetch(builds)
    fetch(builds)
    assert len(builds) == 2


def test_a_build_killed_while_writing_leaves_no_entry_and_no_lock(folder):
    script = """import os, fixvox.base.cache
os.fsync = lambda _: os.kill(os.getpid(), 9)
fixvox.base.cache.cached("key", ".bin", lambda: b"good", bytes)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    fetch(builds := [])
    assert builds == ["key"]


def test_a_cache_that_cannot_be_made_still_serves(folder):
    folder.write_text("a file in the way")
    fetch([])


def test_a_full_cache_still_serves(folder, full_disk):
    fetch([])
    assert {path.suffix for path in folder.iterdir()} <= {".lock"}


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 8), ("MAX_ENTRIES", 2)])
def test_only_our_least_recently_used_entries_go(folder, monkeypatch, limit, value):
    monkeypatch.setattr(cache, limit, value)
    folder.mkdir()
    (folder / "fixvox-mine.bin").write_bytes(bytes(100))
    builds = []
    for key in "abacab":
        fetch(builds, key)
        time.sleep(0.02)
    assert builds == list("abcb")
    assert len(list(folder.glob("*.bin"))) == 3
    assert (folder / "fixvox-mine.bin").exists()


@pytest.mark.parametrize("size", [10, 100_000])
def test_fingerprints_notice_a_change_that_keeps_size_and_date(tmp_path, size):
    path = tmp_path / "deep/means"
    path.parent.mkdir()
    path.write_bytes(b"a" * size)
    before, status = (fingerprint(path), fingerprint(tmp_path)), path.stat()
    assert before == (fingerprint(path), fingerprint(tmp_path))
    time.sleep(0.02)
    path.write_bytes(b"b" * size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not {fingerprint(path), fingerprint(tmp_path)} & set(before)


def test_fingerprints_keep_parts_apart():
    assert fingerprint("ab", "c") != fingerprint("a", "bc")


def test_a_full_disk_loses_no_earlier_output(tmp_path, full_disk):
    (path := tmp_path / "out").write_text("earlier")
    with pytest.raises(FixvoxError, match=r"out: .*No space"), write_atomically(path) as file:
        file.write(b"later")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_writing_keeps_links_and_permissions(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    (usual := tmp_path / "usual").touch()
    for path in (link, tmp_path / "new/file"):
        with write_atomically(path) as file:
            file.write(b"later")
    assert link.is_symlink()
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("later", 0o600)
    assert (tmp_path / "new/file").stat().st_mode == usual.stat().st_mode


def test_an_entry_that_windows_will_not_delete_does_not_keep_the_others(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXVOX_CACHE", str(tmp_path))
    for age, key in enumerate(["in use", "older", "oldest"]):
        cached(key, "bin", key.encode, bytes)
        (entry,) = [path for path in tmp_path.glob("*.bin") if path.read_text() == key]
        os.utime(entry, (time.time() - 9 * age,) * 2)
    unlink = Path.unlink

    def as_on_windows(path, **options):
        if path.is_file() and path.read_bytes() == b"in use":
            raise PermissionError
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    monkeypatch.setattr("fixvox.base.cache.MAX_ENTRIES", 1)
    cached("new", "bin", "new".encode, bytes)
    assert {path.read_text() for path in tmp_path.glob("*.bin")} == {"in use", "new"}
