"""One back-off model mixed into another, with a weight that depends on the history.

After a history that the guest model finds far likelier than the host does, the speaker is probably
in the guest's domain. After one that the guest never saw, the host's n-grams keep their chances.
"""

from typing import NamedTuple

import numpy as np

from fixvox.formats.dictionary import fold
from fixvox.formats.lm.limits import MAX_COST
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.ngrams import tuning
from fixvox.ngrams.sentences import START
from fixvox.ngrams.trie import Nats, Numbers, Trie

_LEAST_LEFT = 1e-5  # of a history's probability: below it, rounding is all that is left


class Weights(NamedTuple):
    """The guest's."""

    unigrams: float
    start: float  # after the start of a sentence
    exponent: float  # of a history's odds


def mix(host: NgramModel, guest: NgramModel, weights: Weights) -> NgramModel:
    """Lists the n-grams of both. The host's words keep their numbers and their spellings."""
    vocabulary, numbers = _joint_vocabulary(host.vocabulary, guest.vocabulary)
    tables = [*(order.words for order in host.orders), *(numbers[o.words] for o in guest.orders)]
    trie = Trie(tables, len(vocabulary))
    own, other = trie.weights(host.orders), trie.weights(guest.orders, len(host.orders))
    is_history = np.zeros(len(trie), bool)
    is_history[trie.parent[~np.isnan(other[0])]] = True
    trie.complete(*own)
    trie.complete(*other)
    start = [1 + numbers[n] for n, word in enumerate(guest.vocabulary) if word.lower() == START]
    share = _shares(trie, own[0], other[0], start, weights)[trie.parent] * is_history[trie.parent]
    cost, mixed = own[0], np.flatnonzero(share)
    cost[mixed] = -np.logaddexp(
        np.log1p(-share[mixed]) - cost[mixed], np.log(share[mixed]) - other[0][mixed]
    )
    cost = cost.clip(0, MAX_COST)
    backoff = _backoffs(trie, cost)
    orders, words = [], np.empty((1, 0), np.int32)
    for first, level in zip(trie.starts, trie.levels(1), strict=False):
        words = np.column_stack([words[trie.parent[level] - first], trie.word[level]])
        orders.append(Ngrams(words, cost[level], backoff[level]))
    return NgramModel(vocabulary, orders)


def _joint_vocabulary(host: list[str], guest: list[str]) -> tuple[list[str], Numbers]:
    """And the guest's words in it. Letter case does not tell words apart."""
    vocabulary, found = list(host), []
    numbers = {fold(word): n for n, word in reversed(list(enumerate(host)))}
    for word in guest:
        found.append(numbers.setdefault(fold(word), len(vocabulary)))
        if found[-1] == len(vocabulary):
            vocabulary.append(word)
    return vocabulary, np.array(found, np.int32)


def _shares(trie: Trie, own: Nats, other: Nats, start: list[int], weights: Weights) -> Nats:
    """The guest's weight after each node, as a history."""
    odds = np.zeros(len(trie), np.float32)
    odds[0] = _log_odds(weights.unigrams)
    for level in trie.levels(1)[:-1]:
        evidence = own[level].clip(max=MAX_COST) - other[level].clip(max=MAX_COST)
        odds[level] = odds[trie.parent[level]] + weights.exponent * evidence
        odds[start] = _log_odds(weights.start)
    return np.minimum(np.exp(-np.logaddexp(0, -odds)), np.float32(tuning.MOST_WEIGHT))


def _log_odds(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def _backoffs(trie: Trie, cost: Nats) -> Nats:
    """With which the probabilities after each history sum to one."""
    backoff = np.zeros(len(trie), np.float32)
    for histories, level in zip(trie.levels(1), trie.levels(2), strict=False):
        parents, count = trie.parent[level] - histories.start, histories.stop - histories.start
        left, shorter = (
            np.maximum(1 - np.bincount(parents, np.exp(-nats), count), _LEAST_LEFT)
            for nats in (cost[level], trie.detour(level, cost, backoff))
        )
        backoff[histories] = np.log(shorter / left)
    return backoff
