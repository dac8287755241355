"""Writes generated files without losing anyone's work.

Each file holds a checksum of the rest of it, on its first line if it has lines. A file whose
checksum is missing or wrong has been written or edited by someone else. No list is kept beside
them, as it could get lost.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from fixvox.base.files import check_replaceable, may_replace, write_atomically
from fixvox.errors import FixvoxError
from fixvox.export.wasm import custom_section

Files = Mapping[str, str | bytes]
"""By their paths inside the folder."""

_NOTE = b"Written by fixvox export; checksum "
_DIGITS = 16
_FIRST_LINES = {
    **dict.fromkeys((".c", ".h", ".ino", ".overlay", ".js", ".ts"), b"/* %s */\n"),
    ".html": b"<!-- %s -->\n",
    ".json": b'{ "//": "%s",\n',  # in place of the opening brace
}


def write_files(folder: Path, generated: Files, starters: Files, overwrite: bool) -> list[str]:
    """Starters are there to be edited, and then stay as they are: returns their names.
    An edited file among the others stops everything, since they must agree with one another."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise FixvoxError(f"{folder}: is a file; the output is a folder")
    files = {
        name: _stamped(Path(name), body if isinstance(body, bytes) else body.encode())
        for name, body in {**generated, **starters}.items()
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
    """Text comes with plain line ends, since git on Windows converts them."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FixvoxError(f"{path}: {error.strerror}") from None
    return data if path.suffix == ".wasm" else data.replace(b"\r\n", b"\n")


def is_stamped(path: Path) -> bool:
    """Whether a text file began as ours, edited or not."""
    return _NOTE in (read_if_present(path) or b"").partition(b"\n")[0]


def _stamped(path: Path, body: bytes) -> bytes:
    if path.suffix != ".wasm":
        body = body.replace(b"\r\n", b"\n").removeprefix(b"{\n" * (path.suffix == ".json"))
    note = _NOTE + hashlib.sha256(body).hexdigest()[:_DIGITS].encode()
    if path.suffix == ".wasm":
        return body + custom_section("stamp", note)
    return _FIRST_LINES.get(path.suffix, b"# %s\n") % note + body


def _is_unedited(path: Path) -> bool:
    data = read_if_present(path) or b""
    if path.suffix == ".wasm":
        return data == _stamped(path, data[: -len(_stamped(path, b""))])
    return data == _stamped(path, data.partition(b"\n")[2])
