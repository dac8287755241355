"""Sphinx cepstra files: a count of values, then the values, in either byte order."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.binary import MAX_MODEL_FILE_BYTES, Cursor
from fixvox.formats.text import read_bytes


def read_mfc(path: Path, cepstra: int) -> NDArray[np.float32]:
    """[frame, cepstrum]. The file does not say how many values make a frame."""
    cursor = Cursor(path, read_bytes(path, MAX_MODEL_FILE_BYTES))
    count = cursor.remaining // 4 - 1
    cursor.big_endian = int.from_bytes(cursor.data[:4], "big") == count
    cursor.require(
        cursor.remaining % 4 == 0 and cursor.integer() == count,
        "not a Sphinx cepstra file, or cut short: its count does not match its size",
    )
    cursor.require(count % cepstra == 0, f"its {count} values are not frames of {cepstra} cepstra")
    return cursor.floats(count).reshape(-1, cepstra)
