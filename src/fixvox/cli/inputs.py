"""The recordings that a command line names."""

import os
import sys
import warnings
from collections import Counter
from pathlib import Path, PurePath
from typing import IO

from fixvox.audio import header_seconds
from fixvox.cli.console import Failures
from fixvox.errors import FixvoxError
from fixvox.formats.lists import audio_files

STANDARD_INPUT = Path("-")


def source_of(path: Path) -> Path | IO[bytes]:
    if path != STANDARD_INPUT:
        return path
    if sys.stdin is None or sys.stdin.isatty():
        raise FixvoxError("-: pipe audio into standard input; `fixvox listen` takes the microphone")
    return sys.stdin.buffer


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or (os.access(path, os.F_OK) and not path.is_file())


def seconds_of(path: Path, rate: int | None) -> float | None:
    """The length, where a header tells it. Decoding will report whatever is wrong with the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return None if is_pipe(path) else header_seconds(path, rate)
    except FixvoxError:
        return None


def recordings_in(argument: Path) -> list[Path]:
    if not os.path.isdir(argument):
        return [argument]
    if not (found := audio_files(argument)):
        raise FixvoxError(f"{argument}: holds no audio files")
    return found


def all_recordings(arguments: tuple[Path, ...], failures: Failures) -> list[Path]:
    paths = []
    for argument in arguments:
        with failures:
            paths += recordings_in(argument)
    return paths


def distinct_labels(paths: list[Path], arguments: tuple[Path, ...]) -> list[str]:
    """A name for each recording: its path below the arguments' common folder, without the suffix
    if that can be spared. No two are alike, even where a file system ignores case."""

    def full(path: Path) -> PurePath:
        absolute = Path(os.path.normpath(path.absolute()))
        return PurePath(absolute.drive.strip(":\\"), *absolute.parts[1:])

    named = [path for path in paths if path != STANDARD_INPUT]
    folders = {full(path).parent for path in named}
    folders |= set(map(full, filter(os.path.isdir, arguments)))
    root = os.path.commonpath(folders) if folders else ""
    below = [PurePath("stdin") if p == STANDARD_INPUT else full(p).relative_to(root) for p in paths]
    stems = [(path.parent / path.stem).as_posix() for path in below]
    uses = Counter(map(str.casefold, stems))
    labels: dict[str, str] = {}
    for path, stem in zip(below, stems, strict=True):
        label = base = stem if uses[stem.casefold()] == 1 else path.as_posix()
        copies = 1
        while label.casefold() in labels:
            copies += 1
            label = f"{base}-{copies}"
        labels[label.casefold()] = label
    return list(labels.values())
