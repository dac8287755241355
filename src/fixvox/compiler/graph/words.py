"""Word graphs: what a grammar or a list of phrases allows, as a small weighted automaton."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from fixvox import tuning

MAX_ARCS = 500_000
# Costs are whole millionths of a nat while a graph is built, so that equal paths compare equal.
_COST_UNITS = 1_000_000
_MAX_STEPS = 10 * MAX_ARCS

Label = tuple[str, tuple[str, ...]]  # a word and its tags
_Key = TypeVar("_Key")


class WordArc(NamedTuple):
    word: str
    tags: tuple[str, ...]
    cost: float  # nats, never negative
    target: int


@dataclass
class WordGraph:
    """State 0 starts. Every arc has a word, and every state lies on a path to a final state."""

    arcs: list[list[WordArc]]  # by source state
    finals: dict[int, float]  # the cost of ending there


class TooLargeError(Exception):
    """A limit was passed. Whoever catches this knows which input to name."""


def cost_of(weight: float) -> int:
    """A weight above 0 and at most 1, as a cost for a Draft."""
    return round(-math.log(weight) * _COST_UNITS)


class _State(NamedTuple):
    arcs: list[tuple[Label, int, int]]  # label, cost, target
    final: int | None


class _Budget:
    def __init__(self, amount: int) -> None:
        self._left = amount

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise TooLargeError


class Draft:
    """An automaton under construction, from START to END, in which arcs may be empty."""

    START, END = 0, 1

    def __init__(self) -> None:
        self._words: dict[int, list[tuple[Label, int, int]]] = defaultdict(list)
        self._empties: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._last_state = self.END
        self._room = _Budget(MAX_ARCS)
        self._steps = _Budget(3 * MAX_ARCS)

    def count_step(self) -> None:
        """Bounds the work of a builder whose steps may add no arc."""
        self._steps.spend(1)

    def state(self) -> int:
        self._last_state += 1
        return self._last_state

    def empty(self, source: int, target: int, cost: int = 0) -> None:
        self._room.spend(1)
        self._empties[source].append((cost, target))

    def words(
        self, source: int, target: int, words: list[str], tags: tuple[str, ...] = (), cost: int = 0
    ) -> None:
        """Adds a path that says the words in turn."""
        if not words:
            self.empty(source, target, cost)
        self._room.spend(len(words))
        for position, word in enumerate(words, 1):
            after = target if position == len(words) else self.state()
            self._words[source].append(((word, tags), cost, after))
            source, cost = after, 0

    def finish(self) -> WordGraph:
        """The same sentences at the same least costs, with prefixes and suffixes shared."""
        states = _merge_suffixes(_merge_prefixes(_drop_dead(self._without_empties())))
        arcs = [
            [WordArc(*label, cost / _COST_UNITS, target) for label, cost, target in state.arcs]
            for state in states
        ]
        finals = {n: s.final / _COST_UNITS for n, s in enumerate(states) if s.final is not None}
        return WordGraph(arcs, finals)

    def _without_empties(self) -> list[_State]:
        room, steps = _Budget(MAX_ARCS), _Budget(_MAX_STEPS)
        order, numbers, states = [self.START], {self.START: 0}, []
        for source in order:
            reached = self._closure(source, steps)
            arcs = []
            for state, before in reached.items():
                for label, cost, target in self._words.get(state, ()):
                    after, target = self._skip_relays(target, steps)
                    arcs.append((label, before + cost + after, _number(target, numbers, order)))
            room.spend(len(arcs))
            states.append(_State(arcs, reached.get(self.END)))
        return states

    def _closure(self, source: int, steps: _Budget) -> dict[int, int]:
        """The least cost of each state that empty arcs lead to."""
        reached: dict[int, int] = {}
        heap = [(0, source)]
        while heap:
            so_far, state = heapq.heappop(heap)
            if state not in reached:
                reached[state] = so_far
                for cost, target in self._empties.get(state, ()):
                    steps.spend(1)
                    heapq.heappush(heap, (so_far + cost, target))
        return reached

    def _skip_relays(self, state: int, steps: _Budget) -> tuple[int, int]:
        """Passes states with just one empty arc, or a loop over n words would need n * n arcs."""
        total, seen = 0, {self.END}
        while len(self._empties.get(state, ())) == 1 and not (
            state in seen or state in self._words
        ):
            steps.spend(1)
            seen.add(state)
            cost, state = self._empties[state][0]
            total += cost
        return total, state


def sentences_graph(sentences: Iterable[list[str]]) -> WordGraph:
    """The smallest graph of a plain list. With no costs or loops, one pass over a trie finds it."""
    trie: list[dict[str, int]] = [{}]
    ends, room = set(), _Budget(MAX_ARCS)
    for words in sentences:
        room.spend(len(words))
        node = 0
        for word in words:
            node = trie[node].setdefault(word, len(trie))
            if node == len(trie):
                trie.append({})
        ends.add(node)
    kept: dict[object, int] = {}
    same = [0] * len(trie)
    for node in reversed(range(len(trie))):  # children come after their parents
        future = node in ends, *sorted([(word, same[n]) for word, n in trie[node].items()])
        same[node] = kept.setdefault(future, node)
    order, numbers = [0], {0: 0}
    arcs = [
        [WordArc(word, (), 0.0, _number(same[n], numbers, order)) for word, n in trie[node].items()]
        for node in order
    ]
    return WordGraph(arcs, {numbers[node]: 0.0 for node in order if node in ends})


def _number(key: _Key, numbers: dict[_Key, int], order: list[_Key]) -> int:
    """Numbers keys as they are first seen, and queues them for the caller's loop over `order`."""
    number = numbers.setdefault(key, len(order))
    if number == len(order):
        order.append(key)
    return number


def _sources(states: list[_State]) -> list[list[int]]:
    sources: list[list[int]] = [[] for _ in states]
    for source, state in enumerate(states):
        for target in {target for _, _, target in state.arcs}:
            sources[target].append(source)
    return sources


def _drop_dead(states: list[_State]) -> list[_State]:
    """Removes the arcs that lead to no final state. Their targets go in the last renumbering."""
    sources = _sources(states)
    queue = [number for number, state in enumerate(states) if state.final is not None]
    alive = set(queue)
    for number in queue:
        found = [source for source in sources[number] if source not in alive]
        alive.update(found)
        queue += found
    if len(alive) == len(states):
        return states
    return [_State([arc for arc in s.arcs if arc[2] in alive], s.final) for s in states]


def _merge_prefixes(states: list[_State]) -> list[_State]:
    """Weighted determinisation. That can grow without end: the graph then stays as it was."""
    size = sum(len(state.arcs) for state in states)
    room = _Budget(
        min(tuning.DETERMINISED_ARCS_PER_ARC * size + tuning.DETERMINISED_ARCS, MAX_ARCS)
    )
    steps = _Budget(tuning.DETERMINISING_STEPS_PER_ARC * size + tuning.DETERMINISING_STEPS)
    order: list[tuple[tuple[int, int], ...]] = [((0, 0),)]  # sets of (state, cost still owed)
    numbers, merged = {order[0]: 0}, []
    try:
        for subset in order:
            steps.spend(sum(len(states[number].arcs) for number, _ in subset))
            arcs = []
            for label, targets in _moves(states, subset).items():
                least = min(targets.values())
                owed = tuple(sorted([(target, cost - least) for target, cost in targets.items()]))
                arcs.append((label, least, _number(owed, numbers, order)))
            room.spend(len(arcs))
            ends = [cost + end for n, cost in subset if (end := states[n].final) is not None]
            merged.append(_State(arcs, min(ends, default=None)))
    except TooLargeError:
        return states
    return merged


def _moves(states: list[_State], subset: Iterable[tuple[int, int]]) -> dict[Label, dict[int, int]]:
    """For each label, the least cost of each state that it leads to."""
    moves: dict[Label, dict[int, int]] = defaultdict(dict)
    for number, owed in subset:
        for label, cost, target in states[number].arcs:
            targets = moves[label]
            targets[target] = min(owed + cost, targets.get(target, owed + cost))
    return moves


def _merge_suffixes(states: list[_State]) -> list[_State]:
    """Keeps one state of each class, numbered breadth first."""
    classes = _classes(states)
    member = {group: number for number, group in reversed(list(enumerate(classes)))}
    order, numbers, merged = [classes[0]], {classes[0]: 0}, []
    for group in order:
        state = states[member[group]]
        arcs = [(label, cost, _number(classes[t], numbers, order)) for label, cost, t in state.arcs]
        merged.append(_State(list(dict.fromkeys(arcs)), state.final))
    return merged


def _classes(states: list[_State]) -> list[int]:
    """Groups states with the same future, by splitting one class until nothing changes.

    Only the sources of a state that moved are looked at again, so long chains take linear time.
    """
    sources, steps = _sources(states), _Budget(_MAX_STEPS)
    classes, sizes = [0] * len(states), [len(states)]
    unsettled = set(range(len(states)))
    while unsettled:
        splits: dict[int, dict[object, list[int]]] = defaultdict(dict)
        for number in unsettled:
            arcs, final = states[number]
            steps.spend(len(arcs))
            future = final, frozenset([(label, cost, classes[t]) for label, cost, t in arcs])
            splits[classes[number]].setdefault(future, []).append(number)
        unsettled = set()
        for group, split in splits.items():
            parts = sorted(split.values(), key=len)
            if sum(map(len, parts)) == sizes[group]:
                parts.pop()  # no settled member keeps the class, so its largest part does
            for part in parts:
                for number in part:
                    classes[number] = len(sizes)
                    unsettled.update(sources[number])
                sizes[group] -= len(part)
                sizes.append(len(part))
    return classes
