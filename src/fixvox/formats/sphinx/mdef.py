"""`mdef`, binary or text: which senones and transition matrix each phone in context uses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.binary import Cursor
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, quoted, read_bytes

MAX_PHONES = 255
MAX_STATES = 5
MAX_SENONES = 65535
MAX_MATRICES = 65535

_POSITIONS = {"i": INSIDE, "b": FIRST, "e": LAST, "s": ALONE}
_COUNTS = ("n_base", "n_tri", "n_state_map", "n_tied_state", "n_tied_ci_state", "n_tied_tmat")
_BINARY_ROW = np.dtype([("sequence", "i4"), ("matrix", "i4"), ("context", "u1", 4)])
_TREE_NODE_BYTES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelDefinition:
    """The file's rows: the base phones, then the triphones. Every index is in range."""

    phones: tuple[str, ...]
    marked_fillers: tuple[int, ...]
    senone_count: int
    matrix_count: int
    sequences: NDArray[np.int32]  # [sequence, state]
    row_sequence: NDArray[np.int32]
    row_matrix: NDArray[np.int32]
    contexts: NDArray[np.uint8]  # [triphone, (position, base, left, right)]

    @property
    def silence(self) -> int:
        return [phone.upper() for phone in self.phones].index("SIL")

    @property
    def fillers(self) -> tuple[int, ...]:
        return tuple(sorted({self.silence, *self.marked_fillers}))


def read_mdef(path: Path) -> ModelDefinition:
    data = read_bytes(path, MAX_TEXT_BYTES)
    if data.startswith((b"BMDF", b"FDMB")):
        definition = _parse_binary(Cursor(path, data, 4))
    else:
        definition = _parse_text(decode_text(data, path), path)
    _check(definition, path)
    return definition


def _check_sizes(path: Path, phones: int, states: int, senones: int, matrices: int) -> None:
    for what, count, limit in (
        ("base phones", phones, MAX_PHONES),
        ("states in a phone", states, MAX_STATES),
        ("senones", senones, MAX_SENONES),
        ("transition matrices", matrices, MAX_MATRICES),
    ):
        if not 1 <= count <= limit:
            raise FormatError(f"{path}: has {count} {what}; 1 to {limit} are supported")


def _check(definition: ModelDefinition, path: Path) -> None:
    phones = definition.phones
    if len(set(phones)) < len(phones):
        raise FormatError(f"{path}: lists the phone {quoted(max(phones, key=phones.count))} twice")
    if "SIL" not in map(str.upper, phones):
        raise FormatError(f"{path}: has no silence phone, SIL")
    for what, indices, count in (
        ("senone", definition.sequences, definition.senone_count),
        ("senone sequence", definition.row_sequence, len(definition.sequences)),
        ("transition matrix", definition.row_matrix, definition.matrix_count),
        ("word position", definition.contexts[:, 0], len(_POSITIONS)),
        ("phone", definition.contexts[:, 1:].T.copy(), len(phones)),
    ):
        if indices.size and (indices.min() < 0 or indices.max() >= count):
            raise FormatError(f"{path}: refers to a {what} outside the {count} that it declares")
    keys = np.sort(definition.contexts.view(np.uint32)[:, 0])
    if (keys[1:] == keys[:-1]).any():
        raise FormatError(f"{path}: lists a triphone twice")


def _parse_binary(cursor: Cursor) -> ModelDefinition:
    cursor.big_endian = cursor.data.startswith(b"FDMB")
    version = cursor.integer()
    cursor.require(version == 1, f"binary mdef version {version} is not supported")
    cursor.counted_bytes()
    bases, row_count, states, _, senones, matrices, sequences, _, nodes, _ = cursor.integers(10)
    cursor.require(states != 0, "phones with differing numbers of states are not supported")
    _check_sizes(cursor.path, bases, states, senones, matrices)
    phones = _read_names(cursor, bases)
    cursor.array(np.uint8, nodes * _TREE_NODE_BYTES)
    rows = cursor.array(_BINARY_ROW, row_count)
    cursor.require(row_count >= bases and cursor.integer() == sequences * states, "damaged counts")
    return ModelDefinition(
        phones=phones,
        marked_fillers=tuple(np.flatnonzero(rows["context"][:bases, 0]).tolist()),
        senone_count=senones,
        matrix_count=matrices,
        sequences=cursor.array(np.uint16, sequences * states).astype(np.int32).reshape(-1, states),
        row_sequence=rows["sequence"].astype(np.int32),
        row_matrix=rows["matrix"].astype(np.int32),
        contexts=rows["context"][bases:],
    )


def _read_names(cursor: Cursor, count: int) -> tuple[str, ...]:
    *names, _ = cursor.data[cursor.offset : cursor.offset + 256 * count].split(b"\0", count)
    cursor.require(len(names) == count and all(names), "damaged phone names")
    length = sum(map(len, names)) + count
    cursor.array(np.uint8, length + -length % 4)
    try:
        return tuple(name.decode() for name in names)
    except UnicodeDecodeError:
        raise FormatError(f"{cursor.path}: the phones' names are not UTF-8") from None


def _parse_text(text: str, path: Path) -> ModelDefinition:
    lines = [
        (number, line)
        for number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and not line.startswith("#")
    ]
    bases, triphones, state_map, senones, _, matrices = _parse_counts(lines, path)
    rows = lines[1 + len(_COUNTS) :]
    if len(rows) != bases + triphones or not rows:
        raise FormatError(f"{path}: declares {bases + triphones} phones but lists {len(rows)}")
    states = state_map // len(rows) - 1
    _check_sizes(path, bases, states, senones, matrices)
    phones = tuple(line.split()[0] for _, line in rows[:bases])
    contexts, row_matrix, row_senones = _parse_rows(rows, phones, states, path)
    sequences: dict[tuple[int, ...], int] = {}
    row_sequence = [sequences.setdefault(row, len(sequences)) for row in row_senones]
    try:
        return ModelDefinition(
            phones=phones,
            marked_fillers=tuple(p for p in range(bases) if rows[p][1].split()[4] == "filler"),
            senone_count=senones,
            matrix_count=matrices,
            sequences=np.array(list(sequences), np.int32),
            row_sequence=np.array(row_sequence, np.int32),
            row_matrix=np.array(row_matrix, np.int32),
            contexts=np.array(contexts, np.uint8).reshape(-1, 4),
        )
    except OverflowError:
        raise FormatError(f"{path}: a senone or matrix number is out of range") from None


def _parse_counts(lines: list[tuple[int, str]], path: Path) -> list[int]:
    if not lines or lines[0][1] != "0.3":
        raise FormatError(f"{path}: not an mdef file, which starts with BMDF or the version 0.3")
    counts = {}
    for number, line in lines[1 : 1 + len(_COUNTS)]:
        try:
            count, name = line.split()
            counts[name] = int(count)
        except ValueError:
            raise FormatError(f"{path}: line {number} is not a count like '42 n_base'") from None
    for name in _COUNTS:
        if not 0 <= counts.get(name, -1) < 1 << 31:
            raise FormatError(f"{path}: the count {name} is missing or out of range")
    return [counts[name] for name in _COUNTS]


def _parse_rows(
    rows: list[tuple[int, str]], phones: tuple[str, ...], states: int, path: Path
) -> tuple[list[int], list[int], list[tuple[int, ...]]]:
    """Returns the triphones' contexts, flat, and each row's matrix and senones."""
    ids = {phone: index for index, phone in enumerate(phones)}
    contexts: list[int] = []
    matrices, senones = [], []
    for row, (number, line) in enumerate(rows):
        try:
            base, left, right, position, _, matrix, *numbers, end = line.split()
            if len(numbers) != states or end != "N" or (position == "-") != (row < len(phones)):
                raise ValueError
            if position != "-":
                contexts += _POSITIONS[position], ids[base], ids[left], ids[right]
            matrices.append(int(matrix))
            senones.append(tuple(map(int, numbers)))
        except KeyError as error:
            raise FormatError(
                f"{path}: line {number}: unknown phone or position {quoted(error.args[0])}"
            ) from None
        except ValueError:
            raise FormatError(
                f"{path}: line {number} is not 'base left right position attribute matrix', "
                f"{states} senones and 'N', with the base phones first"
            ) from None
    return contexts, matrices, senones
