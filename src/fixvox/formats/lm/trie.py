"""PocketSphinx's `.lm.bin`: a bit-packed trie from the predicted word back through its history."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.binary import Cursor
from fixvox.formats.lm.binary import checked_ngrams, child_counts, read_vocabulary
from fixvox.formats.lm.limits import check_counts
from fixvox.formats.lm.model import NgramModel

MAGIC = b"Trie Language Model"
_INDEX_BITS = 16
_UNIGRAM = np.dtype([("probability", "f4"), ("backoff", "f4"), ("child", "u4")])
_NAT_PER_UNIT = math.log(1.0001)


class _Level:
    """The packed entries of one order: a word, table indices, and the first child if any."""

    def __init__(self, cursor: Cursor, count: int, widths: list[int]) -> None:
        self._widths = widths
        self._bits = sum(widths)
        self._data = cursor.array(np.uint8, ((count + 1) * self._bits + 7) // 8 + 8)

    def field(self, index: int, count: int) -> NDArray[np.int32]:
        """Eight entries fill whole bytes, so every eighth has the same stride and shift."""
        values = np.empty(count, np.int32)
        mask = (1 << self._widths[index]) - 1
        for phase in range(min(8, count)):
            byte, shift = divmod(phase * self._bits + sum(self._widths[:index]), 8)
            part = values[phase::8]
            part[:] = np.ndarray(len(part), "<u8", self._data, byte, (self._bits,)) >> shift & mask
        return values


def parse_trie(data: bytes, path: Path) -> NgramModel:
    cursor = Cursor(path, data, len(MAGIC))
    order = int(cursor.array(np.uint8, 1)[0])
    counts: list[int] = cursor.array(np.uint32, order).tolist()
    check_counts(counts, path)
    if order > 1:
        cursor.integer()
    tables = [cursor.array(np.float32, 1 << _INDEX_BITS) for _ in range(2 * order - 3)]
    unigrams = cursor.array(_UNIGRAM, counts[0] + 1)
    words = np.arange(counts[0], dtype=np.int32)[:, None]
    backoffs = unigrams["backoff"][:-1] if order > 1 else np.zeros(counts[0], np.float32)
    orders = [checked_ngrams(cursor, words, unigrams["probability"][:-1], backoffs, _NAT_PER_UNIT)]
    children = unigrams["child"].astype(np.int32)
    for depth in range(1, order):
        is_last = depth == order - 1
        rest = [] if is_last else [_INDEX_BITS, counts[depth + 1].bit_length()]
        level = _Level(cursor, counts[depth], [counts[0].bit_length(), _INDEX_BITS, *rest])
        words = _extended(cursor, words, children, level, counts[depth], counts[0])
        used = len(words)
        probabilities = tables[2 * depth - 2][level.field(1 if is_last else 2, used)]
        if is_last:
            backoffs = np.zeros(used, np.float32)
        else:
            backoffs = tables[2 * depth - 1][level.field(1, used)]
            children = level.field(3, used + 1)
        orders.append(checked_ngrams(cursor, words, probabilities, backoffs, _NAT_PER_UNIT))
    return NgramModel(read_vocabulary(cursor, counts[0]), orders)


def _extended(
    cursor: Cursor,
    parents: NDArray[np.int32],
    children: NDArray[np.int32],
    level: _Level,
    declared: int,
    vocabulary_size: int,
) -> NDArray[np.int32]:
    """Puts each child's word before its parent's. Fewer entries than declared may be in use."""
    sizes = child_counts(cursor, children)
    cursor.require(children[-1] <= declared, "damaged links")
    words = np.empty((children[-1], parents.shape[1] + 1), np.int32)
    words[:, 0] = level.field(0, len(words))
    cursor.require((words[:, 0] < vocabulary_size).all(), "damaged: an n-gram has an unknown word")
    for position, column in enumerate(parents.T, 1):
        words[:, position] = np.repeat(column, sizes)
    return words
