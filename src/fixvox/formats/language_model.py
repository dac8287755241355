"""A language model file of any kind, told by its content and not by its name."""

import gzip
import io
import shlex
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.lm import trie
from fixvox.formats.lm.arpa import parse_arpa
from fixvox.formats.lm.model import NgramModel
from fixvox.formats.text import quoted, read_bytes, read_within

MAX_BYTES = 4 << 30
MAX_GZIP_RATIO = 30  # ARPA text shrinks 3 to 5 times
_ALWAYS_UNPACKED_BYTES = 16 << 20
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def read_language_model(path: Path) -> NgramModel:
    """Costs are finite, those of n-grams are not negative, and the last order has no back-off."""
    model = _parse(_unpacked(read_bytes(path, MAX_BYTES), path), path)
    if len(set(model.vocabulary)) < len(model.vocabulary):
        last = {word: index for index, word in enumerate(model.vocabulary)}
        word = next(word for index, word in enumerate(model.vocabulary) if last[word] != index)
        raise FormatError(f"{path}: lists the word {quoted(word)} twice")
    for ngrams in model.orders[1:]:
        if repeated := _repeated_row(ngrams.words):
            text = " ".join(model.vocabulary[word] for word in repeated)
            raise FormatError(f"{path}: lists the {len(repeated)}-gram {quoted(text)} twice")
    return model


def _unpacked(data: bytes, path: Path) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    limit = min(MAX_BYTES, max(_ALWAYS_UNPACKED_BYTES, MAX_GZIP_RATIO * len(data)))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            unpacked = read_within(file, limit)
    except (OSError, EOFError, zlib.error) as error:
        raise FormatError(f"{path}: damaged gzip data ({error})") from None
    if unpacked is None:
        raise FormatError(f"{path}: unpacks to more than {limit >> 20} MiB, the limit for its size")
    return unpacked


def _parse(data: bytes, path: Path) -> NgramModel:
    if data.startswith(trie.MAGIC):
        return trie.parse_trie(data, path)
    if data.startswith(b"Darpa ", 4):
        command = shlex.join(["sphinx_lm_convert", "-i", str(path), "-o", f"{path}.lm.bin"])
        raise FormatError(f"{path}: the old DMP format is not read; convert it with: {command}")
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
