"""N-grams as the nodes of a trie, in which back-off is a link to a suffix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.lm.model import Ngrams

Numbers = NDArray[np.signedinteger]  # 32 bits wherever there is one for each n-gram
Nats = NDArray[np.float32]


def distinct(keys: Numbers) -> tuple[Numbers, Numbers]:
    """As np.unique with its inverse, in half the memory. Sorts `keys` in place."""
    order = np.argsort(keys)
    keys.sort()
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    which = np.empty(len(keys), np.int32)
    which[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return keys[is_new], which


class Trie:
    """Every given n-gram and every prefix of one, level by level. Node 0 is the empty history, and
    node 1 + w the word w. `tables` are [n-gram, position], and `nodes` has each row's node."""

    def __init__(self, tables: Sequence[Numbers], words: int) -> None:
        self.words = words
        self.starts = [0, 1, 1 + words]  # of each level, and the end of the last
        self.nodes: list[Numbers] = [table[:, 0] + 1 for table in tables]
        keys: list[Numbers] = [np.arange(-1, words)]
        for depth in range(1, max(table.shape[1] for table in tables)):
            longer = [n for n, table in enumerate(tables) if table.shape[1] > depth]
            level, which = distinct(
                np.concatenate([self._key(self.nodes[n], tables[n][:, depth]) for n in longer])
            )
            which += self.starts[-1]
            for n in longer:
                self.nodes[n], which = np.split(which, [len(tables[n])])
            keys.append(level)
            self.starts.append(self.starts[-1] + len(level))
        self._keys = np.concatenate(keys)  # ascending, as parents are
        self.parent = (self._keys // words).astype(np.int32)
        self.word = (self._keys % words).astype(np.int32)

    def __len__(self) -> int:
        return len(self._keys)

    def levels(self, first: int) -> list[slice]:
        return [
            slice(a, b) for a, b in zip(self.starts[first:], self.starts[first + 1 :], strict=False)
        ]

    def weights(self, orders: Sequence[Ngrams], first: int = 0) -> tuple[Nats, Nats]:
        """Each node's cost, or NaN, and back-off, in a model whose tables start at `first`."""
        cost, backoff = np.full(len(self), np.nan, np.float32), np.zeros(len(self), np.float32)
        for order, nodes in zip(orders, self.nodes[first:], strict=False):
            cost[nodes], backoff[nodes] = order.cost, order.backoff
        return cost, backoff

    @cached_property
    def suffix(self) -> Numbers:
        """Each node's longest proper suffix that is a node."""
        suffix = self.word + 1
        suffix[: self.starts[2]] = 0
        for level in self.levels(3):
            waiting, history = np.arange(level.start, level.stop), suffix[self.parent[level]]
            while len(waiting):
                key = self._key(history, self.word[waiting])
                place = self._keys.searchsorted(key).clip(max=len(self) - 1)
                found = self._keys[place] == key
                suffix[waiting[found]] = place[found]
                waiting, history = waiting[~found], suffix[history[~found]]
        return suffix

    def detour(self, level: slice, cost: Nats, backoff: Nats) -> Nats:
        """What each node of a level would cost by backing off, if it were not listed."""
        history, suffix = self.parent[level], self.suffix[level]
        detour = backoff[history] + cost[suffix]
        waiting, goal = np.arange(len(history)), self.parent[suffix]
        while len(waiting):
            history = self.suffix[history]
            passed = np.flatnonzero(history != goal)
            waiting, history, goal = waiting[passed], history[passed], goal[passed]
            detour[waiting] += backoff[history]
        return detour

    def complete(self, cost: Nats, backoff: Nats) -> Nats:
        """Gives each node whose cost is NaN that of its detour, and returns every node's detour."""
        detour = np.full(len(self), np.inf, np.float32)
        for level in self.levels(1):
            if level.start > 1:
                detour[level] = self.detour(level, cost, backoff)
            np.copyto(cost[level], detour[level], where=np.isnan(cost[level]))
        return detour

    def _key(self, parent: Numbers, word: Numbers) -> Numbers:
        return parent.astype(np.int64) * self.words + word
