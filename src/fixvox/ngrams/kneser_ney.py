"""Interpolated modified Kneser-Ney smoothing, as a back-off model.

An n-gram's *adjusted count* is the number of different words that come before it. Those of the
highest order, and those that start a sentence, keep their own counts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.lm.limits import MAX_COST
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.ngrams import tuning
from fixvox.ngrams.corpus import START_WORD, Corpus
from fixvox.ngrams.trie import Numbers, distinct


@dataclass(frozen=True)
class _Counted:
    """The n-grams of one order, sorted. Prefixes and suffixes are rows of the order below."""

    words: NDArray[np.int32]
    prefix: Numbers
    suffix: Numbers
    count: Numbers


def estimate(corpus: Corpus, order: int = tuning.ORDER, min_count: int = 1) -> NgramModel:
    """Longer n-grams than words that occur under `min_count` times leave their share to the
    back-off. The vocabulary is closed: no probability is kept for unknown words."""
    counted = _count(corpus, order)
    below = np.array([1 / (len(corpus.vocabulary) - 1)])  # uniform, over all but START
    costs, backoffs, listed = [], [], []
    for n, own in enumerate(counted):
        adjusted = own.count.copy()
        if n + 1 < len(counted):
            after = np.bincount(counted[n + 1].suffix, minlength=len(adjusted))
            np.copyto(adjusted, after, where=after > 0)
        if n == 0:
            adjusted[START_WORD] = 0
        kept = own.count >= (min_count if n else 0)
        discounted = (adjusted - discounts(adjusted)[np.minimum(adjusted, 3)]) * kept
        totals = np.maximum(np.bincount(own.prefix, adjusted, len(below)), 1)
        left = 1 - np.bincount(own.prefix, discounted, len(below)) / totals
        below = discounted / totals[own.prefix] + left[own.prefix] * below[own.suffix]
        costs.append(_nats(below))
        backoffs.append(_nats(left))
        listed.append(kept)
    costs[0][START_WORD] = MAX_COST
    backoffs = [*backoffs[1:], np.zeros_like(costs[-1])]
    orders = [
        Ngrams(own.words[kept], cost[kept], backoff[kept])
        for own, kept, cost, backoff in zip(counted, listed, costs, backoffs, strict=True)
        if kept.any()
    ]
    return NgramModel(corpus.vocabulary, orders)


def discounts(adjusted: Numbers) -> NDArray[np.float64]:
    """For counts of 0, 1, 2, and 3 or more, from how many n-grams have counts of 1 to 4."""
    having, counts = np.bincount(np.minimum(adjusted, 5), minlength=6)[1:5], np.arange(1, 4)
    if having.all():
        fitted = counts - (counts + 1) * having[1:] / having[:-1] / (1 + 2 * having[1] / having[0])
        if (fitted > 0).all():
            return np.array([0, *fitted])
    return np.array([0, *tuning.FALLBACK_DISCOUNTS])


def _count(corpus: Corpus, order: int) -> list[_Counted]:
    text, size = corpus.words, len(corpus.vocabulary)
    root = np.zeros(size, np.int32)
    counted = [
        _Counted(
            np.arange(size, dtype=np.int32)[:, None], root, root, np.bincount(text, minlength=size)
        )
    ]
    ending = text  # by place: the row of the n-gram that ends there, or -1
    for _ in range(1, order):
        inside = (ending[:-1] >= 0) & (text[1:] != START_WORD)
        if not inside.any():
            break
        keys, rows = distinct(ending[:-1][inside].astype(np.int64) * size + text[1:][inside])
        prefix, last = (part.astype(np.int32) for part in np.divmod(keys, size))
        suffix = np.empty(len(keys), np.int32)
        suffix[rows] = ending[1:][inside]
        words = np.column_stack([counted[-1].words[prefix], last])
        counted.append(_Counted(words, prefix, suffix, np.bincount(rows).astype(np.int32)))
        ending = np.full(len(text), -1, np.int32)
        ending[1:][inside] = rows
    return counted


def _nats(probabilities: NDArray[np.float64]) -> NDArray[np.float32]:
    return (-np.log(probabilities)).astype(np.float32)
