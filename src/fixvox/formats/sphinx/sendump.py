"""`sendump`: mixture weights as one-byte costs, or as indices into 16 such costs."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.binary import MAX_MODEL_FILE_BYTES, Cursor
from fixvox.formats.text import read_bytes

_CENTROIDS = 16
_MOST_UNITS = 159  # PocketSphinx adds a density of up to 96, and keeps the sum in a byte
_MAX_HEADER_STRINGS = 1000
_NAT_PER_UNIT = np.float32(1024 * math.log(1.0001))


def read_sendump(path: Path, streams: int, gaussians: int, senones: int) -> NDArray[np.float32]:
    """-ln weight: [stream, Gaussian, senone]. The file need not state its own sizes."""
    cursor = Cursor(path, read_bytes(path, MAX_MODEL_FILE_BYTES))
    header = _read_header(cursor)
    expected = {
        "feature_count": streams,
        "mixture_count": gaussians,
        "model_count": senones,
        "logbase": 1.0001,
        "mixw_shift": 10,
    }
    for name, value in expected.items():
        found = header.get(name, value)
        cursor.require(found == value, f"{name} is {found:g}, but this model needs {value}")
    clusters, bits = header.get("cluster_count", 0), header.get("cluster_bits", 8)
    if (clusters, bits) == (0, 8):
        units = _read_plain(cursor, streams, gaussians, senones)
    elif clusters in (15, 16) and bits == 4:
        units = _read_clustered(cursor, streams, gaussians, senones)
    else:
        raise FormatError(f"{path}: {clusters:g} clusters of {bits:g} bits are not supported")
    cursor.require(cursor.remaining < 4, "has more weights than the model's other files call for")
    return np.multiply(units, _NAT_PER_UNIT, dtype=np.float32)


def sendump_bytes(costs: NDArray[np.floating]) -> bytes:
    """The plain form of what `read_sendump` reads."""
    streams, gaussians, senones = costs.shape
    strings = [
        "Mixture weights",
        "as one-byte costs",
        "cluster_count 0",
        f"feature_count {streams}",
    ]
    header = b"".join((len(s) + 1).to_bytes(4, "little") + s.encode() + b"\0" for s in strings)
    units = np.rint(costs / _NAT_PER_UNIT).clip(0, _MOST_UNITS).astype(np.uint8)
    return header + np.array([0, gaussians, senones], "<i4").tobytes() + units.tobytes()


def _read_header(cursor: Cursor) -> dict[str, float]:
    """The strings that are a name and a number; the others describe the format in prose."""
    first = cursor.data[:4]
    cursor.big_endian = 0 < int.from_bytes(first, "big") < 1000
    cursor.require(
        cursor.big_endian or 0 < int.from_bytes(first, "little") < 1000, "not a sendump file"
    )
    header: dict[str, float] = {}
    for _ in range(_MAX_HEADER_STRINGS):
        string = cursor.counted_bytes()
        if not string:
            return header
        name, _, value = string.rstrip(b"\0").decode("latin-1").partition(" ")
        try:
            header[name] = float(value)
        except ValueError:
            continue
    raise FormatError(f"{cursor.path}: damaged: its header has no end")


def _read_plain(cursor: Cursor, streams: int, gaussians: int, senones: int) -> NDArray[np.uint8]:
    rows, columns = cursor.integers(2)
    # Old writers pad each row to a multiple of four bytes.
    cursor.require(
        rows == gaussians and senones <= columns < senones + 4,
        f"has {rows} Gaussians and {columns} senones, but the model {gaussians} and {senones}",
    )
    units = cursor.array(np.uint8, streams * rows * columns)
    return units.reshape(streams, rows, columns)[:, :, :senones]


def _read_clustered(
    cursor: Cursor, streams: int, gaussians: int, senones: int
) -> NDArray[np.uint8]:
    centroids = cursor.array(np.uint8, _CENTROIDS)
    pairs = cursor.array(np.uint8, streams * gaussians * ((senones + 1) // 2))
    indices = np.stack([pairs & 15, pairs >> 4], axis=1).reshape(streams, gaussians, -1)
    return np.asarray(centroids[indices[:, :, :senones]])
