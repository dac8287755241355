"""Writes generated files without losing anyone's work.

Each file's first line holds a checksum of the rest. A file whose checksum is missing or wrong has
been written or edited by someone else. No list is kept beside them, as it could get lost.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from fixvox.base.files import check_replaceable, may_replace, write_atomically
from fixvox.errors import FixvoxError


def write_files(
    folder: Path, generated: Mapping[str, str], starters: Mapping[str, str], overwrite: bool
) -> list[str]:
    """Starters are there to be edited, and then stay as they are: returns their names.
    An edited file among the others stops everything, since they must agree with one another."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise FixvoxError(f"{folder}: is a file; the output is a folder")
    files = {
        name: _stamped(name, text.encode()) for name, text in {**generated, **starters}.items()
    }
    present = {name: read_if_present(folder / name) for name in files}
    for name in generated:
        check_replaceable(folder / name, overwrite, _is_unedited)
    edited = [name for name in starters if not may_replace(folder / name, overwrite, _is_unedited)]
    for name, data in files.items():
        if name not in edited and data != present[name]:  # an untouched file is not rebuilt
            with write_atomically(folder / name) as file:
                file.write(data)
    return edited


def read_if_present(path: Path) -> bytes | None:
    """With plain line ends, since git on Windows converts them."""
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FixvoxError(f"{path}: {error.strerror}") from None


def _stamped(name: str, body: bytes) -> bytes:
    body = body.replace(b"\r\n", b"\n")
    note = f"Written by fixvox export; checksum {hashlib.sha256(body).hexdigest()[:16]}"
    line = f"/* {note} */\n" if name.endswith((".c", ".h")) else f"# {note}\n"
    return line.encode() + body


def _is_unedited(path: Path) -> bool:
    data = read_if_present(path) or b""
    return data == _stamped(path.name, data.partition(b"\n")[2])
