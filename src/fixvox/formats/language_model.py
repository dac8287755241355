"""A language model file of any kind, told by its content and not by its name."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.lm import dmp, trie
from fixvox.formats.lm.arpa import MAX_HEADER_BYTES, is_arpa, parse_arpa
from fixvox.formats.lm.model import NgramModel
from fixvox.formats.text import quoted, read_bytes, read_within

MAX_BYTES = 4 << 30
MAX_PACKING_RATIO = 30  # ARPA text shrinks 3 to 7 times
_ALWAYS_UNPACKED_BYTES = 16 << 20
_PACKERS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (b"\x1f\x8b", gzip.open),
    "bzip2": (b"BZh", bz2.open),
    "xz": (b"\xfd7zXZ", lzma.open),
}
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def read_language_model(path: Path) -> NgramModel:
    """Costs are finite, those of n-grams are not negative, and the last order has no back-off."""
    model = _parse(unpacked(read_bytes(path, MAX_BYTES), path, MAX_BYTES), path)
    if len(set(model.vocabulary)) < len(model.vocabulary):
        last = {word: index for index, word in enumerate(model.vocabulary)}
        word = next(word for index, word in enumerate(model.vocabulary) if last[word] != index)
        raise FormatError(f"{path}: lists the word {quoted(word)} twice")
    for ngrams in model.orders[1:]:
        if repeated := _repeated_row(ngrams.words):
            text = " ".join(model.vocabulary[word] for word in repeated)
            raise FormatError(f"{path}: lists the {len(repeated)}-gram {quoted(text)} twice")
    return model


def holds_language_model(path: Path) -> bool:
    """Looks at a file's start, and leaves a pipe alone."""
    if not os.path.isfile(path):
        return False
    with suppress(OSError, EOFError, zlib.error, lzma.LZMAError), path.open("rb") as file:
        magic = file.peek(8)
        packers = (opener for mark, opener in _PACKERS.values() if magic.startswith(mark))
        return is_language_model(next(packers, lambda plain: plain)(file).read(MAX_HEADER_BYTES))
    return False


def is_language_model(data: bytes) -> bool:
    return data.startswith(trie.MAGIC) or data.startswith(dmp.MAGIC, 4) or is_arpa(data)


def unpacked(data: bytes, path: Path, most: int) -> bytes:
    name = next((name for name, (magic, _) in _PACKERS.items() if data.startswith(magic)), None)
    if name is None:
        return data
    limit = min(most, max(_ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * len(data)))
    try:
        with _PACKERS[name][1](io.BytesIO(data)) as file:
            plain = read_within(file, limit)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise FormatError(f"{path}: damaged {name} data ({error})") from None
    if plain is None:
        raise FormatError(f"{path}: unpacks to more than {limit >> 20} MiB, the limit for its size")
    return plain


def _parse(data: bytes, path: Path) -> NgramModel:
    if data.startswith(trie.MAGIC):
        return trie.parse_trie(data, path)
    if data.startswith(dmp.MAGIC, 4):
        return dmp.parse_dmp(data, path)
    return parse_arpa(data, path)


def _repeated_row(words: NDArray[np.int32]) -> list[int]:
    """Sorting one hash a row is many times quicker than sorting the rows."""
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        hashes += column.astype(np.uint64)
        hashes *= _HASH_FACTOR
    ordered = np.sort(hashes)
    for suspect in ordered[1:][ordered[1:] == ordered[:-1]]:
        rows, counts = np.unique(words[hashes == suspect], axis=0, return_counts=True)
        if counts.max() > 1:
            return [int(word) for word in rows[counts.argmax()]]
    return []
