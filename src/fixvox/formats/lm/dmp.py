"""Sphinx's old DMP: trigrams with 16-bit word numbers, each order pointing into the next."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.binary import Cursor
from fixvox.formats.lm.binary import checked_ngrams, child_counts, read_vocabulary
from fixvox.formats.lm.limits import check_counts
from fixvox.formats.lm.model import NgramModel, Ngrams

MAGIC = b"Darpa Trigram LM\0"  # after its own length
_OLDEST_WIDE_VERSION = -3
_SEGMENT_BITS = 9  # a bigram's link is relative to that of its segment of bigrams
_UNIGRAM = np.dtype([("id", "i4"), ("probability", "f4"), ("backoff", "f4"), ("child", "i4")])
_BIGRAM = np.dtype([("word", "u2"), ("probability", "u2"), ("backoff", "u2"), ("child", "u2")])
_TRIGRAM = np.dtype([("word", "u2"), ("probability", "u2")])


def parse_dmp(data: bytes, path: Path) -> NgramModel:
    cursor = Cursor(path, data)
    cursor.big_endian = data[0] == 0
    words, pairs, triples = _read_counts(cursor)
    unigrams = cursor.array(_UNIGRAM, words + 1)[:-1]
    bigrams = cursor.array(_BIGRAM, pairs + bool(pairs))
    trigrams = cursor.array(_TRIGRAM, triples)
    grams = np.arange(words, dtype=np.int32)[:, None]
    orders = [
        _ngrams(cursor, grams, unigrams["probability"], unigrams["backoff"] if pairs else None)
    ]
    if pairs:
        links = np.append(unigrams["child"], pairs)
        grams = _extended(cursor, grams, links, bigrams["word"][:-1], words)
        logs = _looked_up(cursor, bigrams["probability"][:-1])
        backoffs = _looked_up(cursor, bigrams["backoff"][:-1]) if triples else None
        orders.append(_ngrams(cursor, grams, logs, backoffs))
    if triples:
        logs = _looked_up(cursor, trigrams["probability"])
        bases = _looked_up(cursor, np.arange(pairs + 1) >> _SEGMENT_BITS, "i4")
        links = bases.astype(np.int64) + bigrams["child"]
        grams = _extended(cursor, grams, links, trigrams["word"], words)
        orders.append(_ngrams(cursor, grams, logs, None))
    return NgramModel(read_vocabulary(cursor, words), orders)


def _read_counts(cursor: Cursor) -> list[int]:
    cursor.counted_bytes()  # the magic
    cursor.counted_bytes()  # the name of its ARPA file
    first = cursor.integer()  # a version, or in the oldest files the count of words
    if first <= 0:
        cursor.require(first > _OLDEST_WIDE_VERSION, "32-bit DMP is not read; convert it to ARPA")
        cursor.integer()  # a date
        while cursor.counted_bytes():  # a description
            pass
        first = cursor.integer()
    counts = [first, *cursor.integers(2)]
    cursor.require(min(counts) >= 0 and (counts[1] or not counts[2]), "damaged counts")
    check_counts(counts, cursor.path)
    return counts


def _looked_up(
    cursor: Cursor, indices: NDArray[np.integer], kind: str = "f4"
) -> NDArray[np.number]:
    table = cursor.array(kind, cursor.integer())
    cursor.require(indices.max() < len(table), "damaged: an index is past its table")
    values: NDArray[np.number] = table[indices]
    return values


def _extended(
    cursor: Cursor,
    parents: NDArray[np.int32],
    links: NDArray[np.integer],
    last: NDArray[np.integer],
    vocabulary_size: int,
) -> NDArray[np.int32]:
    cursor.require(links[-1] == len(last), "damaged links")
    cursor.require(last.max() < vocabulary_size, "damaged: an n-gram has an unknown word")
    return np.column_stack([parents.repeat(child_counts(cursor, links), axis=0), last])


def _ngrams(
    cursor: Cursor,
    words: NDArray[np.int32],
    logs: NDArray[np.number],
    backoffs: NDArray[np.number] | None,
) -> Ngrams:
    backoffs = np.zeros(len(words), np.float32) if backoffs is None else backoffs
    return checked_ngrams(cursor, words, logs, backoffs, math.log(10))
