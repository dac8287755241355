"""A word lattice, and how those of a recording's pieces are joined."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")

NO_WORD = -1
LINK = np.dtype(
    [(name, "i4") for name in ("source", "target", "word", "cost", "language", "slack")]
)
"""`language` is part of `cost`, and the best path through a link loses by its `slack`."""


class Entry(NamedTuple):
    """A word of the task."""

    text: str
    number: int
    spoken: tuple[str, ...]  # its spoken_words


def spoken_words(text: str) -> tuple[str, ...]:
    """What tells sentences apart: "a." is "A", and "e-mail" is "e mail"."""
    return tuple(word.rstrip(".") for word in _HYPHEN.sub(" ", text.casefold()).split())


class Scales(NamedTuple):
    unit: float  # nats in a step of cost
    language_weight: float
    word_penalty: float


@dataclass(frozen=True, eq=False)
class Lattice:
    """Nodes are in order of time; the first is the start and the last the end. Links are in order
    of their targets. One that has NO_WORD is silence or noise."""

    times: NDArray[np.float64] = field(repr=False)  # of each node, in seconds
    links: NDArray[Any] = field(repr=False)  # of LINK
    entries: tuple[Entry, ...] = field(repr=False)
    scales: Scales

    @cached_property
    def node_slack(self) -> NDArray[np.int32]:
        """By which the best path through each node loses."""
        return np.pad(np.minimum.reduceat(self.links["slack"], self.first_links[1:-1]), (1, 0))

    @cached_property
    def first_links(self) -> NDArray[np.intp]:
        """Where the links into each node start, and where the last node's end."""
        return self.links["target"].searchsorted(np.arange(len(self.times) + 1))

    @cached_property
    def _earliest_sources(self) -> NDArray[np.int32]:
        """Of the links from each on."""
        return np.minimum.accumulate(self.links["source"][::-1])[::-1].copy()

    @cached_property
    def kinds(self) -> tuple[dict[str, int], NDArray[np.intp]]:
        """A number for each text, which those that are spoken alike share; and that of each entry,
        and last of NO_WORD."""
        numbers: dict[tuple[str, ...], int] = {}
        kinds = {e.text: numbers.setdefault(e.spoken, len(numbers)) for e in self.entries}
        return kinds, np.array([*(kinds[entry.text] for entry in self.entries), len(numbers)])

    def around(self, first: int, end: int) -> NDArray[Any]:
        """The links that end at node `first` or later, and start before node `end`."""
        links = self.links[
            self.first_links[first] : self._earliest_sources.searchsorted(np.int32(end))
        ]
        return links[links["source"] < end]


def joined(lattices: Sequence[Lattice], scales: Scales) -> Lattice:
    """One after another, with a free link between each two. That of none is one such link."""
    if not lattices:
        return Lattice(np.zeros(2), np.array([(0, 1, NO_WORD, 0, 0, 0)], LINK), (), scales)
    if len(lattices) == 1:
        return lattices[0]
    numbers: dict[Entry, int] = {}
    parts, nodes = [], 0
    for lattice in lattices:
        if nodes:
            parts.append(np.array([(nodes - 1, nodes, NO_WORD, 0, 0, 0)], LINK))
        words = [numbers.setdefault(entry, len(numbers)) for entry in lattice.entries]
        parts.append(links := lattice.links.copy())
        links["word"] = np.array([*words, NO_WORD])[links["word"]]
        links["source"] += nodes
        links["target"] += nodes
        nodes += len(lattice.times)
    times = np.maximum.accumulate(np.concatenate([lattice.times for lattice in lattices]))
    return Lattice(times, np.concatenate(parts), tuple(numbers), scales)
