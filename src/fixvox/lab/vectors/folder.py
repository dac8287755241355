"""The folder of vectors. Its manifest has each file's checksum, and so knows an edited one."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.errors import FixvoxError

FORMAT, MANIFEST = 1, "manifest.json"

_OPENING = rb'{\s+"format": %d,\s+"kind": "fixvox vectors"' % FORMAT
_OWN_NAME = re.compile(r"(image/)?\w+\.(hex|vh)", re.ASCII)


def check_folder(folder: Path, overwrite: bool) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise FixvoxError(f"{folder}: is a file; the output is a folder")
    check_replaceable(folder / MANIFEST, overwrite, marked(_OPENING))


def write_folder(
    folder: Path,
    manifest: dict[str, Any],
    files: Mapping[str, Callable[[], bytes]],
    overwrite: bool,
) -> dict[str, Any]:
    """Returns the manifest as it is written. Each file is made twice, so that only one is held.

    The earlier files go first, and the new manifest comes before the new files. So whenever a run
    is killed, the manifest in the folder knows every file there.
    """
    check_folder(folder, overwrite)
    earlier = _checksums(folder / MANIFEST)
    for name in files:
        check_replaceable(folder / name, overwrite, partial(_has_checksum, earlier.get(name)))
    about = {
        name: manifest["files"].get(name, {}) | {"sha256": _checksum(make())}
        for name, make in files.items()
    }
    manifest = {"format": FORMAT, "kind": "fixvox vectors", **manifest, "files": about}
    try:
        for name, checksum in earlier.items():
            if os.path.isfile(folder / name) and _has_checksum(checksum, folder / name):
                (folder / name).unlink()
    except OSError as error:
        raise FixvoxError(f"{error.filename}: cannot be replaced: {error.strerror}") from None
    with write_atomically(folder / MANIFEST) as file:
        file.write(json.dumps(manifest, indent=1).encode() + b"\n")
    for name, make in files.items():
        with write_atomically(folder / name) as file:
            file.write(make())
    return manifest


def _checksums(manifest: Path) -> dict[str, str]:
    """Of the files that an earlier run wrote. No name may lead out of the folder."""
    try:
        files = json.loads(manifest.read_bytes())["files"]
        return {name: own["sha256"] for name, own in files.items() if _OWN_NAME.fullmatch(name)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _has_checksum(checksum: str | None, path: Path) -> bool:
    """With plain line ends, since git on Windows converts them."""
    return _checksum(path.read_bytes().replace(b"\r\n", b"\n")) == checksum
