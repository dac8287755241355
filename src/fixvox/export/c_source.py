"""Writes data as C source, and joins source files."""

import re
from pathlib import Path

import numpy as np

LONGEST_BYTE_LIST = 1 << 22
"""Past this, compilers need minutes and gigabytes for a list of numbers, so a string is used."""

_ROW = 16
_INCLUDE = re.compile(r'^#include "(.+)".*\n', re.MULTILINE)
_CONDITION = re.compile(r"^#if(?!ndef \w+_H\n)", re.MULTILINE)


def string(text: bytes) -> str:
    """A literal. Octal escapes end by themselves, and no trigraph or comment can form."""
    plain = re.sub(rb"[^A-Za-z0-9 ',._-]", lambda match: b"\\%03o" % match[0][0], text)
    return f'"{plain.decode("ascii")}"'


def byte_initialiser(data: bytes | bytearray) -> str:
    if len(data) <= LONGEST_BYTE_LIST:
        return "{\n" + _rows(data, b"0x%02x,", b"    ", b"\n") + "}"
    return "\n" + _rows(data, b"\\%03o", b'"', b'"\n')


def _rows(data: bytes | bytearray, form: bytes, before: bytes, after: bytes) -> str:
    text = np.array([form % byte for byte in range(256)])[np.frombuffer(data, np.uint8)]
    whole = len(data) // _ROW * _ROW
    rows = text[:whole].view(f"S{text.itemsize * _ROW}").tolist()
    rows += [text[whole:].tobytes()] if whole < len(data) else []
    return (before + (after + before).join(rows) + after).decode("ascii")


def with_includes(path: Path, folder: Path, seen: set[str]) -> str:
    """A file's text, with those that it includes from `folder` in place and noted in `seen`."""
    return joined(path.read_text("utf-8"), folder, seen)


def joined(text: str, folder: Path, seen: set[str]) -> str:
    def included(match: re.Match[str]) -> str:
        name = match[1]
        if name in seen:
            return ""
        if not (folder / name).is_file():
            return match[0]
        if _CONDITION.search(text, 0, match.start()):  # the compiler may skip this copy
            return with_includes(folder / name, folder, set(seen))
        seen.add(name)
        return with_includes(folder / name, folder, seen)

    return _INCLUDE.sub(included, text)
