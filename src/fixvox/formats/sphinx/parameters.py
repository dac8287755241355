"""SphinxTrain's parameter files: Gaussians, mixture weights, transitions and the LDA matrix."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.binary import MAX_MODEL_FILE_BYTES, Cursor
from fixvox.formats.text import read_bytes

MAX_STREAMS = 64
_WEIGHT_FLOOR = 1e-7
_TRANSITION_FLOOR = 1e-4
_BYTE_ORDER_MARK = bytes.fromhex("11223344")
_HEADER_END = b"endhdr\n"


def read_gaussians(path: Path) -> tuple[NDArray[np.float32], ...]:
    """Means or variances, per stream: [codebook, Gaussian, dimension]."""
    cursor = _open(path)
    codebooks, streams, gaussians = _sizes(cursor, 3)
    cursor.require(streams <= MAX_STREAMS, f"{streams} streams; the limit is {MAX_STREAMS}")
    lengths = _sizes(cursor, streams)
    values = _values(cursor, [codebooks, gaussians * sum(lengths)])
    parts = np.split(values, gaussians * np.cumsum(lengths[:-1], dtype=np.int64), axis=1)
    return tuple(np.ascontiguousarray(part).reshape(codebooks, gaussians, -1) for part in parts)


def read_mixture_weights(path: Path) -> NDArray[np.float32]:
    """-ln weight: [stream, Gaussian, senone]. A senone without counts gets equal weights."""
    cursor = _open(path)
    counts = _values(cursor, _sizes(cursor, 3))
    cursor.require((counts >= 0).all(), "holds a negative weight")
    weights = _normalised(np.maximum(_normalised(counts), _WEIGHT_FLOOR))
    return np.ascontiguousarray(-np.log(weights).transpose(1, 2, 0), dtype=np.float32)


def read_transitions(path: Path) -> NDArray[np.float64]:
    """Probabilities [matrix, from, to], left to right, skipping at most one state."""
    cursor = _open(path)
    counts = _values(cursor, _sizes(cursor, 3))
    _, rows, columns = counts.shape
    cursor.require(columns == rows + 1, f"{rows} by {columns} is not a transition matrix's shape")
    cursor.require((counts >= 0).all(), "holds a negative probability")
    cursor.require(not np.tril(counts, -1).any(), "transitions that go back are not supported")
    cursor.require(not np.triu(counts, 3).any(), "skips over two states or more are not supported")
    cursor.require(np.triu(counts, 1).any(axis=2).all(), "has a state that cannot be left")
    return _normalised(np.where(counts > 0, np.maximum(_normalised(counts), _TRANSITION_FLOOR), 0))


def read_lda(path: Path) -> NDArray[np.float64]:
    """[output, input]. Sphinx uses only a file's first matrix."""
    cursor = _open(path)
    return np.array(_values(cursor, _sizes(cursor, 3))[0], dtype=np.float64)


def gaussians_bytes(streams: Sequence[NDArray[np.floating]]) -> bytes:
    """What `read_gaussians` reads."""
    codebooks, gaussians, _ = streams[0].shape
    values = np.hstack([stream.reshape(codebooks, -1) for stream in streams])
    return _file([codebooks, len(streams), gaussians, *(s.shape[2] for s in streams)], values)


def mixture_weights_bytes(costs: NDArray[np.floating]) -> bytes:
    """What `read_mixture_weights` reads."""
    weights = np.exp(-costs).transpose(2, 0, 1)
    return _file(weights.shape, weights)


def _file(sizes: Sequence[int], values: NDArray[np.floating]) -> bytes:
    body = np.array([*sizes, values.size], "<i4").tobytes() + values.astype("<f4").tobytes()
    header = b"s3\nversion 1.0\nchksum0 yes\n      " + _HEADER_END  # padded to whole words
    checksum = _checksum(np.frombuffer(body, "<u4")).to_bytes(4, "little")
    return header + _BYTE_ORDER_MARK[::-1] + body + checksum


def _open(path: Path) -> Cursor:
    data = read_bytes(path, MAX_MODEL_FILE_BYTES)
    end = data.find(_HEADER_END)
    cursor = Cursor(path, data, end + len(_HEADER_END))
    cursor.require(data.startswith(b"s3\n") and end > 0, "not a Sphinx parameter file")
    mark = cursor.array(np.uint8, 4).tobytes()
    cursor.require(mark in (_BYTE_ORDER_MARK, _BYTE_ORDER_MARK[::-1]), "damaged byte-order mark")
    cursor.big_endian = mark == _BYTE_ORDER_MARK
    return cursor


def _sizes(cursor: Cursor, count: int) -> list[int]:
    sizes = cursor.integers(count)
    cursor.require(min(sizes) > 0, "damaged: a size is not positive")
    return sizes


def _values(cursor: Cursor, shape: list[int]) -> NDArray[np.float32]:
    total = cursor.integer()
    cursor.require(
        total == math.prod(shape), f"its sizes call for {math.prod(shape)} values, not {total}"
    )
    values = cursor.floats(total).reshape(shape)
    cursor.require(cursor.remaining in (0, 4), "has more than a checksum after its values")
    _verify_checksum(cursor)
    return values


def _verify_checksum(cursor: Cursor) -> None:
    header = cursor.data[: cursor.data.find(_HEADER_END)]
    if not (cursor.remaining and re.search(rb"chksum0\s+yes", header)):
        return
    cursor.offset = len(header) + len(_HEADER_END) + len(_BYTE_ORDER_MARK)
    words = cursor.array(np.uint32, cursor.remaining // 4)
    cursor.require(_checksum(words[:-1]) == words[-1], "damaged: its checksum does not match")


def _checksum(words: NDArray[np.uint32]) -> int:
    """It covers each 32-bit word after the byte-order mark: rotate left by 20 bits, then add."""
    total = 0
    for word in words.astype(np.uint32).data:
        total = ((total * 0x100000001 >> 12) + word) & 0xFFFFFFFF  # two copies side by side rotate
    return total


def _normalised(counts: NDArray[np.floating]) -> NDArray[np.float64]:
    sums = counts.sum(axis=-1, keepdims=True, dtype=np.float64)
    return np.asarray(counts / np.where(sums > 0, sums, 1), dtype=np.float64)
