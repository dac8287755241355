"""A word graph as arrays, with the words of its lists in the places of their arcs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.grammar.words import HANDICAP_NATS, Label, Mark, WordGraph
from fixvox.errors import FormatError

MAX_FLAT_ARCS = 3_000_000
EXIT = -1

Numbers = NDArray[np.intp]


class Arcs(NamedTuple):
    source: Numbers
    target: Numbers
    cost: NDArray[np.float64]
    label: Numbers


class Piece(NamedTuple):
    """The sentences of a list, from state 0 to EXIT. Their marks lack a slot."""

    arcs: Arcs
    labels: list[tuple[str, tuple[Mark, ...]]]  # of each arc
    states: int


class FlatGraph(NamedTuple):
    arcs: Arcs
    labels: list[Label]
    final_costs: NDArray[np.float64]  # of each state; infinite where no sentence ends
    skips: list[tuple[int, int, float]]  # source, target and cost


def piece_of(arcs: Sequence[tuple[int, int, float, tuple[str, tuple[Mark, ...]]]]) -> Piece:
    """From each arc's source, target, cost and label."""
    source, target, cost, labels = zip(*arcs, strict=True)
    columns = Arcs(np.array(source), np.array(target), np.array(cost), np.arange(len(arcs)))
    return Piece(columns, list(labels), max(source) + 1)


def flattened(graph: WordGraph, pieces: Sequence[Piece] = ()) -> FlatGraph:
    splicer, plain, skips = _Splicer(len(graph.arcs), pieces), [], []
    labels = splicer.labels
    for source, arcs in enumerate(graph.arcs):
        for word, tags, cost, target, marks in arcs:
            if word:
                label = labels.setdefault((word, tags, marks), len(labels))
                plain.append((source, target, cost, label))
            elif marks:
                splicer.splice(source, target, cost, tags, marks)
            else:
                skips.append((source, target, cost))
    source, target, cost, label = np.array(plain).reshape(-1, 4).T
    parts = [(*(a.astype(np.intp) for a in (source, target)), cost, label.astype(np.intp))]
    final_costs = np.full(splicer.states, np.inf)
    final_costs[list(graph.finals)] = list(graph.finals.values())
    columns = map(np.concatenate, zip(*parts, *splicer.arcs(), strict=True))
    return FlatGraph(Arcs(*columns), list(labels), final_costs, skips)


class _Splicer:
    """Uses of a list that lead to one state share all but their first words."""

    def __init__(self, states: int, pieces: Sequence[Piece]) -> None:
        self.states, self._pieces = states, pieces
        self.labels: dict[Label, int] = {}
        self._blocks: list[Arcs] = []  # a list's first words or its others, with their labels
        self._numbers: dict[object, int] = {}  # of those
        self._laid: list[tuple[int, int, int, int, float]] = []  # as `_lay` takes them
        self._arc_count = 0
        self._copies: dict[object, int] = {}

    def splice(
        self, source: int, target: int, cost: float, tags: tuple[str, ...], marks: tuple[Mark, ...]
    ) -> None:
        use, copy = marks[0], (marks[0], tags, target)
        if copy not in self._copies:
            self._copies[copy] = before = self.states - 1
            self.states += self._pieces[int(use.a)].states - 1
            self._lay(self._block(use, tags, None), before, before, target, 0)
        self._lay(self._block(use, tags, marks[1:]), source, self._copies[copy], target, cost)

    def arcs(self) -> Iterator[Arcs]:
        """All that were laid, if any."""
        if not self._laid:
            return
        block, first, before, end, more = map(np.array, zip(*self._laid, strict=True))
        sizes = np.array([len(own.source) for own in self._blocks])
        counts = sizes[block]
        use = np.arange(len(block)).repeat(counts)
        rows = np.arange(len(use)) + (sizes.cumsum()[block] - counts.cumsum())[use]
        source, target, cost, label = (
            np.concatenate(c)[rows] for c in zip(*self._blocks, strict=True)
        )
        target = np.where(target == EXIT, end[use], target + before[use])
        yield Arcs(source + first[use], target, cost + more[use], label)

    def _lay(self, block: int, first: int, before: int, end: int, cost: float) -> None:
        """Its sources count from `first`, and its targets from `before`, but EXIT is `end`."""
        self._laid.append((block, first, before, end, cost))
        self._arc_count += len(self._blocks[block].source)
        if self._arc_count > MAX_FLAT_ARCS:
            raise FormatError(
                f"the lists, in all their uses, pass the limit of {MAX_FLAT_ARCS:,} words"
            )

    def _block(self, use: Mark, tags: tuple[str, ...], opening: tuple[Mark, ...] | None) -> int:
        """The arcs of first words, which also get the marks `opening`; with None, the others."""
        key = use, tags, opening
        if key not in self._numbers:
            arcs, own, _ = self._pieces[int(use.a)]
            chosen = np.flatnonzero((arcs.source == 0) == (opening is not None))
            labels, numbers, slot, more = self.labels, [], use.slot, opening or ()
            for word, marks in map(own.__getitem__, chosen.tolist()):
                marks = (
                    tuple([Mark(m[0], slot, m[2], m[3]) for m in marks]) if marks and slot else ()
                )
                numbers.append(labels.setdefault((word, tags, marks + more), len(labels)))
            cost = arcs.cost[chosen] + use.b * HANDICAP_NATS
            label = np.array(numbers, np.intp)
            self._numbers[key] = len(self._blocks)
            self._blocks.append(Arcs(arcs.source[chosen], arcs.target[chosen], cost, label))
        return self._numbers[key]
