"""The best different sentences of a lattice, and the best combinations of several such lists."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from fixvox.lattices.lattice import NO_WORD, Entry, Lattice


class Sentence(NamedTuple):
    loss: int  # to the lattice's best path
    words: list[tuple[Entry, float, float]]  # each with its start and its end


def best_sentences(lattice: Lattice, start: float, end: float) -> Iterator[Sentence]:
    """Every different text of the words that end after `start` and by `end` seconds, best first.

    An A* search from the end. Slacks make its estimate exact, and a node is taken up once for each
    text that follows it. Of a node's links, each is queued only when the one before it is taken."""
    first, after = lattice.times.searchsorted([start, end], "right").tolist()
    first, after = max(first, 1), min(after, len(lattice.times) - 1)
    links = lattice.around(first, after)
    leaves = links["target"] >= after
    # All that leave the span become links into one node, whose words are not counted.
    targets = np.minimum(links["target"], after)
    extras = links["slack"] - np.where(leaves, 0, lattice.node_slack[links["target"]])
    order = np.lexsort((extras, targets))
    firsts = targets.searchsorted(np.arange(first, after + 2)).tolist()
    extra, source = extras[order].tolist(), links["source"][order].tolist()
    word = np.where(leaves, NO_WORD, links["word"])[order].tolist()

    texts: dict[tuple[int, str], int] = {}  # a text is its first word and the number of the rest
    taken, ties = set[tuple[int, int]](), count(0, -1)  # the newest wins a tie, to get on
    queue: list[tuple[int, int, int, int, int, Any]] = []

    def offer(loss: int, link: int, node: int, text: int, path: Any) -> None:
        if link < firsts[node - first + 1]:
            heapq.heappush(queue, (loss + extra[link], next(ties), link, node, text, path))

    offer(0, firsts[after - first], after, 0, None)
    while queue:
        loss, _, link, node, text, path = heapq.heappop(queue)
        offer(loss - extra[link], link + 1, node, text, path)
        before = source[link]
        if word[link] != NO_WORD:
            entry = lattice.entries[word[link]]
            for part in reversed(entry.spoken):
                text = texts.setdefault((text, part), len(texts) + 1)
            path = (entry, lattice.times.item(before), lattice.times.item(node)), path
        if (state := (max(before, first - 1), text)) in taken:
            continue
        taken.add(state)
        if before >= first:
            offer(loss, firsts[before - first], before, text, path)
            continue
        words = []
        while path:
            said, path = path
            words.append(said)
        yield Sentence(loss, words)


def best_combinations(losses: Sequence[Sequence[int]]) -> Iterator[tuple[int, dict[int, int]]]:
    """Ways to change one or more parts, best first, as (loss, {part: choice}). `losses` has those
    of each part's choices, ascending."""
    parts = sorted((n for n, own in enumerate(losses) if own), key=lambda n: losses[n][0])
    rows = [losses[part] for part in parts]
    queue: list[tuple[int, tuple[tuple[int, int], ...]]] = [(r[0], ((0, 0),)) for r in rows[:1]]
    while queue:
        loss, picks = heapq.heappop(queue)
        yield loss, {parts[row]: choice for row, choice in picks}
        earlier, (row, choice) = picks[:-1], picks[-1]
        if choice + 1 < len(rows[row]):
            dearer = loss + rows[row][choice + 1] - rows[row][choice]
            heapq.heappush(queue, (dearer, (*earlier, (row, choice + 1))))
        if row + 1 < len(rows):
            heapq.heappush(queue, (loss + rows[row + 1][0], (*picks, (row + 1, 0))))
            if choice == 0:
                moved = loss + rows[row + 1][0] - rows[row][0]
                heapq.heappush(queue, (moved, (*earlier, (row + 1, 0))))
