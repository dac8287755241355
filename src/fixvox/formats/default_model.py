"""Finds and checks the default model, which lies in another project's wheel."""

import os
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from fixvox.base.bundled import MODELS
from fixvox.errors import FixvoxError
from fixvox.formats.text import read_bytes

_LARGEST_FILE = 1 << 26


@cache
def _source() -> dict[str, Any]:
    return tomllib.loads((MODELS / "en-us.toml").read_text("utf-8"))


def _licences(site: Path) -> list[Path]:
    return sorted(site.glob(f"{_source()['package']}-*.dist-info/**/LICENSE"))


@cache
def _site() -> Path | None:
    """The entry of sys.path that holds the files. The import system is not asked, since it would
    stop at a user's own script of the package's name."""
    inside = Path(_source()["package"], _source()["folder"])
    sites = [Path(entry).absolute() for entry in sys.path if os.path.isdir(Path(entry, inside))]
    if len(sites) > 1:  # an installed wheel goes before a checkout in the working folder
        sites.sort(key=lambda site: not _licences(site))
    return sites[0] if sites else None


def _file(part: str) -> Path | None:
    source, site = _source(), _site()
    return site and Path(site, source["package"], source["folder"], source[part])


def _remedy() -> str:
    return "pip install --force-reinstall {package}=={known_version}".format_map(_source())


def default_file(part: str) -> Path:
    """The default "model", "dictionary" or "lm"."""
    path = _file(part)
    if path is None or not os.path.exists(path):
        raise FixvoxError(f"{path or 'the default model'} is missing: {_remedy()}")
    return path


def is_default(path: Path | None) -> bool:
    return path is not None and path in map(_file, ("model", "dictionary", "lm"))


def check_default_model(folder: Path) -> None:
    """Passes any other folder. The dictionary is left alone, since people add words to it."""
    if not is_default(folder):
        return
    import hashlib  # noqa: PLC0415 (loads OpenSSL, and only compiling needs it)

    for name, digest in _source()["sha256"].items():
        path = folder / name
        data = read_bytes(path, _LARGEST_FILE) if os.path.isfile(path) else b""
        if hashlib.sha256(data).hexdigest() != digest:
            raise FixvoxError(
                f"{path}: is missing, damaged or of another version of the default model: "
                f"{_remedy()}, or copy its folder and name the copy as the model"
            )


def package_licence() -> Path | None:
    site = _site()
    return next(iter(_licences(site)), None) if site else None
