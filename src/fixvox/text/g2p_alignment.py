"""Finds which phones each letter of a dictionary's words stands for: none, one or two."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning

Integers = NDArray[np.intp]
_Floats = NDArray[np.float64]


class Batch(NamedTuple):
    """Words of one shape, a column each. Phones count from 1."""

    letters: Integers
    phones: Integers


class LetterPhones(NamedTuple):
    """The first and second phone of each letter, or 0."""

    letters: Integers
    first: Integers
    second: Integers


class _Chances(NamedTuple):
    """By letter and phone. The two phones of a pair are independent, which keeps tables small."""

    silent: _Floats
    single: _Floats
    first: _Floats
    second: _Floats


def align(batches: list[Batch], letter_count: int, phone_count: int) -> list[LetterPhones]:
    """Viterbi training on a sample, then one pass over all."""
    words = sum(batch.letters.shape[1] for batch in batches)
    step = max(
        1, words // max(tuning.G2P_SAMPLE_WORDS, tuning.G2P_SAMPLE_WORDS_PER_LETTER * letter_count)
    )
    sample = [Batch(letters[:, ::step], phones[:, ::step]) for letters, phones in batches]
    shape = letter_count, phone_count + 1
    aligned = [_evenly(batch) for batch in sample]
    for _ in range(tuning.G2P_ALIGNMENT_ROUNDS):
        chances = _estimate(aligned, shape)
        aligned = [_best_path(batch, chances) for batch in sample]
    chances = _estimate(aligned, shape)
    return [_best_path(batch, chances) for batch in batches]


def _evenly(batch: Batch) -> LetterPhones:
    letters, phones = len(batch.letters), len(batch.phones)
    edges = (2 * np.arange(letters + 1) * phones + letters) // (2 * letters)
    columns = np.zeros(batch.letters.shape[1], np.intp)
    return _cut(batch, edges[:-1, None] + columns, np.diff(edges)[:, None] + columns)


def _cut(batch: Batch, starts: Integers, counts: Integers) -> LetterPhones:
    padded = np.pad(batch.phones, ((0, 2), (0, 0)))
    first = np.take_along_axis(padded, starts, 0) * (counts > 0)
    second = np.take_along_axis(padded, starts + 1, 0) * (counts > 1)
    return LetterPhones(batch.letters, first, second)


def _estimate(aligned: list[LetterPhones], shape: tuple[int, int]) -> _Chances:
    letters, first, second = (
        np.concatenate(part, axis=None) for part in zip(*aligned, strict=True)
    )

    def count(chosen: NDArray[np.bool_], phones: Integers) -> Integers:
        cells = letters[chosen] * shape[1] + phones[chosen]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    pair = second > 0
    total = np.bincount(letters, minlength=shape[0])[:, None] + 1
    pairs = np.bincount(letters[pair], minlength=shape[0])[:, None] + 1
    single = (count(~pair, first) + tuning.G2P_UNSEEN_COUNT) / total
    return _Chances(
        single[:, 0],
        single,
        (count(pair, first) + tuning.G2P_UNSEEN_COUNT) / total,
        (count(pair, second) + tuning.G2P_UNSEEN_COUNT) / pairs,
    )


def _best_path(batch: Batch, chances: _Chances) -> LetterPhones:
    letters, phones = batch
    words = np.arange(letters.shape[1])
    best = np.zeros((len(phones) + 1, len(words)))  # by phones used so far
    best[0] = 1
    taken = np.zeros((len(letters), *best.shape), np.int8)
    for letter, choice in zip(letters, taken, strict=True):
        cells = letter * chances.single.shape[1] + phones
        one = best[:-1] * chances.single.take(cells)
        two = best[:-2] * chances.first.take(cells[:-1]) * chances.second.take(cells[1:])
        best = best * chances.silent[letter]
        for count, chance in ((1, one), (2, two)):
            # The margin settles ties, as between the letters of "ll", the same way in all words.
            np.putmask(choice[count:], chance > best[count:] * 1.000001, count)
            np.maximum(best[count:], chance, out=best[count:])
    starts, counts = np.zeros_like(letters), np.zeros_like(letters)
    used = np.full(len(words), len(phones))
    for position in reversed(range(len(letters))):
        counts[position] = taken[position, used, words]
        starts[position] = used = used - counts[position]
    return _cut(batch, starts, counts)
