"""A back-off n-gram model as an automaton: states, their successors and their back-offs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.lm.model import NgramModel, Ngrams

Numbers = NDArray[np.signedinteger]  # 32 bits wherever there is one for each n-gram
Nats = NDArray[np.float32]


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


def _distinct(keys: Numbers) -> tuple[Numbers, Numbers]:
    """As np.unique with its inverse, in half the memory. Sorts `keys` in place."""
    order = np.argsort(keys)
    keys.sort()
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    which = np.empty(len(keys), np.int32)
    which[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return keys[is_new], which


class _Trie:
    """Every n-gram and every prefix of one, level by level. Node 0 is the empty history."""

    def __init__(self, orders: list[Ngrams], words: int) -> None:
        self.words = words
        self.starts = [0, 1]  # of each level, and the end of the last
        keys = [np.array([-1])]
        nodes: list[Numbers] = [np.zeros(len(order.cost), np.int32) for order in orders]
        for level in range(len(orders)):
            longer = range(level, len(orders))
            distinct, which = _distinct(
                np.concatenate([self.key(nodes[n], orders[n].words[:, level]) for n in longer])
            )
            which += self.starts[-1]
            nodes[level:] = np.split(which, np.cumsum([len(nodes[n]) for n in longer])[:-1])
            keys.append(distinct)
            self.starts.append(self.starts[-1] + len(distinct))
        self.keys = np.concatenate(keys)  # ascending, as parents are
        self.parent = (self.keys // words).astype(np.int32)
        self.word = (self.keys % words).astype(np.int32)
        self.cost = np.full(len(self.keys), np.nan, np.float32)
        self.backoff = np.zeros(len(self.keys), np.float32)
        for order, own in zip(orders, nodes, strict=True):
            self.cost[own], self.backoff[own] = order.cost, order.backoff

    def key(self, parent: Numbers, word: Numbers) -> Numbers:
        return parent.astype(np.int64) * self.words + word

    def levels(self, first: int) -> list[slice]:
        return [
            slice(a, b) for a, b in zip(self.starts[first:], self.starts[first + 1 :], strict=False)
        ]

    def back_off(self) -> tuple[Numbers, Nats]:
        """Each node's longest proper suffix that is a node, and its cost by way of that suffix.

        A prefix that the file left out gets that cost as its own."""
        suffix = np.zeros(len(self.keys), np.int32)
        detour = np.full(len(self.keys), np.inf, np.float32)
        for level in self.levels(2):
            waiting, history = np.arange(level.start, level.stop), self.parent[level]
            so_far = np.zeros(len(waiting), np.float32)
            while len(waiting):
                so_far, history = so_far + self.backoff[history], suffix[history]
                key = self.key(history, self.word[waiting])
                place = self.keys.searchsorted(key).clip(max=len(self.keys) - 1)
                found = self.keys[place] == key
                suffix[waiting[found]] = place[found]
                detour[waiting[found]] = so_far[found] + self.cost[place[found]]
                waiting, history, so_far = waiting[~found], history[~found], so_far[~found]
            self.cost[level] = np.where(np.isnan(self.cost[level]), detour[level], self.cost[level])
        return suffix, detour


def _usable(model: NgramModel, numbers: Numbers, start: int, end: int) -> list[Ngrams]:
    """The n-grams that can be said, with their words renumbered."""
    orders, numbers = [], numbers.astype(np.int32)
    for order in model.orders:
        words = numbers[order.words]
        keep = (words >= 0).all(1) & (words[:, 1:] != start).all(1) & (words[:, :-1] != end).all(1)
        words = words[keep]
        goes_on = (words[:, -1] != end) & (order is not model.orders[-1])
        orders.append(Ngrams(words, order.cost[keep], order.backoff[keep] * goes_on))
    return orders


def ngram_states(model: NgramModel, numbers: Numbers, start: int, end: int) -> NgramStates:
    """`numbers` gives each of the file's words a number from 0 up, or -1 to leave it out; `start`
    and `end` are those of the sentence marks, or -2. A successor is dropped if backing off leads
    to the same state at no more cost."""
    words = int(numbers.max()) + 1
    trie = _Trie(_usable(model, numbers, start, end), words)
    suffix, detour = trie.back_off()
    worthwhile = trie.cost < detour
    is_state = trie.backoff != 0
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
        unigram_cost=trie.cost[1 : words + 1],
        backoff_state=state_of[suffix[nodes]],
        backoff_cost=trie.backoff[nodes],
        source=state_of[trie.parent[successors]],
        word=trie.word[successors],
        target=state_of[successors],
        cost=trie.cost[successors],
    )
