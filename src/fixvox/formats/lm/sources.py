"""The arguments that give text to learn from: files, folders and sentences."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from fixvox.errors import FixvoxError

Source = Path | str
"""A file or a folder, or the text itself."""

TextLike = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_FILE_NAME = re.compile(r"\S*\.(txt|md|rst|lab|srt|vtt|tsv|csv|arpa|lm|bin|gz|bz2|xz)", re.I)


def text_sources(name: str, given: TextLike | None) -> tuple[Source, ...]:
    """From the argument `name`: a path, or a list of paths and of sentences. In a list, a string is
    a path if it ends like a file's name, or has a slash and exists."""
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        return (given if isinstance(given, str) and "\n" in given else Path(given).absolute(),)
    parts = tuple(given) if isinstance(given, Iterable) else ()
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise FixvoxError(f"{name}= takes a path, or a list of one or more paths or sentences")
    return tuple(
        part if isinstance(part, str) and not _names_a_file(part) else Path(part).absolute()
        for part in parts
    )


def _names_a_file(text: str) -> bool:
    if _FILE_NAME.fullmatch(text):
        return True
    return bool(re.search(r"[/\\]|\w\.\w+$", text)) and os.path.exists(text)
