"""A back-off n-gram model as an automaton: states, their successors and their back-offs."""

from dataclasses import dataclass

import numpy as np

from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.ngrams.scoring import renumbered
from fixvox.ngrams.trie import Nats, Numbers, Trie


@dataclass(frozen=True)
class NgramStates:
    """State 0 has no history. The rest are grouped by their last word, and the state whose
    history is that word alone ends each group."""

    word_states: Numbers  # per word, the end of its group
    unigram_cost: Nats  # per word
    backoff_state: Numbers
    backoff_cost: Nats
    source: Numbers  # per successor, as are the next three
    word: Numbers
    target: Numbers
    cost: Nats


def _usable(model: NgramModel, numbers: Numbers, start: int, end: int) -> list[Ngrams]:
    """The n-grams that can be said, with their words renumbered."""
    orders = renumbered(model, numbers)
    for n, order in enumerate(orders):
        keep = (order.words[:, 1:] != start).all(1) & (order.words[:, :-1] != end).all(1)
        words = order.words[keep]
        goes_on = (words[:, -1] != end) & (n + 1 < len(orders))
        orders[n] = Ngrams(words, order.cost[keep], order.backoff[keep] * goes_on)
    return orders


def ngram_states(model: NgramModel, numbers: Numbers, start: int, end: int) -> NgramStates:
    """`numbers` gives each of the file's words a number from 0 up, or -1 to leave it out; `start`
    and `end` are those of the sentence marks, or -2. A successor is dropped if backing off leads
    to the same state at no more cost."""
    words = int(numbers.max()) + 1
    orders = _usable(model, numbers, start, end)
    trie = Trie([order.words for order in orders], words)
    cost, backoff = trie.weights(orders)
    del orders
    suffix, worthwhile = trie.suffix, trie.complete(cost, backoff) > cost
    is_state = backoff != 0
    is_state[: words + 1] = True
    for level in reversed(trie.levels(2)):
        worthwhile[level] |= is_state[level]
        is_state[trie.parent[level][worthwhile[level]]] = True

    nodes = np.flatnonzero(is_state)[:0:-1]  # the longest histories first
    nodes = np.r_[0, nodes[np.argsort(trie.word[nodes], kind="stable")]]
    state_of = np.zeros(len(is_state), np.int32)
    state_of[nodes] = np.arange(len(nodes))
    for level in trie.levels(2):
        state_of[level] = np.where(is_state[level], state_of[level], state_of[suffix[level]])
    successors = np.flatnonzero(worthwhile & (trie.parent > 0))
    return NgramStates(
        word_states=state_of[1 : words + 1] + 1,
        unigram_cost=cost[1 : words + 1],
        backoff_state=state_of[suffix[nodes]],
        backoff_cost=backoff[nodes],
        source=state_of[trie.parent[successors]],
        word=trie.word[successors],
        target=state_of[successors],
        cost=cost[successors],
    )
