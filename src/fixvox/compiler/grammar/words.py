"""Word graphs: what a grammar or a list of phrases allows, as a small weighted automaton."""

import heapq
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeVar

from fixvox import tuning
from fixvox.compiler.grammar.runs import Empty, Ending, junctions
from fixvox.compiler.grammar.tuning import RUN_BLOCK
from fixvox.plan import COST_UNIT

MAX_ARCS = 500_000
# Costs are whole millionths of a nat while a graph is built, so that equal paths compare equal.
_COST_UNITS = 1_000_000
_MAX_STEPS = 10 * MAX_ARCS
HANDICAP_NATS = COST_UNIT / tuning.GRAMMAR_WEIGHT

_Key = TypeVar("_Key")
_Place = tuple[int, tuple[str, ...]]  # a state of a draft, and what the next word begins


class Mark(NamedTuple):
    """What a word adds to the meaning of its sentence.

    The kinds are those of a number's `Step`; "begin", which parts two entities of one slot; "value"
    with JSON text in `a`; "wildcard"; and "intent", with its number. A "list" stands for any entry
    of the list `a`, at a handicap of `b`.
    """

    kind: str
    slot: str
    a: int | str = 0
    b: int = 0


Label = tuple[str, tuple[str, ...], tuple[Mark, ...]]  # a word, its tags and its marks
SKIP: Label = "", (), ()  # its source has the arcs of its target too, which is never final


class WordArc(NamedTuple):
    word: str  # empty for a SKIP, or if its first mark is a "list"
    tags: tuple[str, ...]
    cost: float  # nats, never negative
    target: int
    marks: tuple[Mark, ...] = ()


@dataclass
class WordGraph:
    """State 0 starts. Every state lies on a path to a final state. Skips form no loop."""

    arcs: list[list[WordArc]]  # by source state
    finals: dict[int, float]  # the cost of ending there
    intent: int = field(default=0, compare=False)  # of a sentence until a mark changes it


class TooLargeError(Exception):
    """A limit was passed. Whoever catches this knows which input to name."""


def cost_of(weight: float) -> int:
    """A weight above 0 and at most 1, as a cost for a Draft."""
    return round(-math.log(weight) * _COST_UNITS)


def handicap_cost(steps: int) -> int:
    """So many steps of the path score, likewise."""
    return round(steps * HANDICAP_NATS * _COST_UNITS)


class _State(NamedTuple):
    arcs: list[tuple[Label, int, int]]  # label, cost, target
    final: Ending | None


class _Budget:
    def __init__(self, amount: int) -> None:
        self._left = amount

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise TooLargeError


class Draft:
    """An automaton under construction, from START to its ends, in which arcs may be empty."""

    START, END = 0, 1

    def __init__(self, intents: Sequence[int] = (0,)) -> None:
        """It has an end for each of `intents`, numbered from END. The first wins a tie."""
        self._words: dict[int, list[tuple[Label, int, int]]] = defaultdict(list)
        self._empties: dict[int, list[Empty]] = defaultdict(list)
        self._intents, self._last_state = intents, len(intents)
        self._room = _Budget(MAX_ARCS)
        self._steps = _Budget(3 * MAX_ARCS)

    def count_step(self) -> None:
        """Bounds the work of a builder whose steps may add no arc."""
        self._steps.spend(1)

    def state(self) -> int:
        self._last_state += 1
        return self._last_state

    def empty(self, source: int, target: int, cost: int = 0, begins: tuple[str, ...] = ()) -> None:
        """`begins` has the tags from here on; an entity of the last begins with the next word."""
        self._room.spend(1)
        self._empties[source].append((cost, target, begins))

    def words(
        self,
        source: int,
        target: int,
        words: list[str],
        tags: tuple[str, ...] = (),
        cost: int = 0,
        marks: tuple[Mark, ...] = (),
    ) -> None:
        """Adds a path that says the words in turn. The last has the marks."""
        if not words:
            self.empty(source, target, cost)
        self._room.spend(len(words))
        for position, word in enumerate(words, 1):
            after, own = (target, marks) if position == len(words) else (self.state(), ())
            self._words[source].append(((word, tags, own), cost, after))
            source, cost = after, 0

    def finish(self, skips: bool = True) -> WordGraph:
        """The same sentences at the same least costs, with prefixes and suffixes shared."""
        ends = range(self.END, self.END + len(self._intents))
        cuts = junctions(self._empties, self._words, ends) if skips else {}
        states = _merge_prefixes(_drop_needless_begins(_drop_dead(self._without_empties(cuts))))
        intent, states = _mark_intents(states, self._intents)
        states = _merge_suffixes(states)
        arcs = [
            [
                WordArc(word, tags, cost / _COST_UNITS, to, marks)
                for (word, tags, marks), cost, to in own
            ]
            for own, _ in states
        ]
        finals = {n: s.final[0] / _COST_UNITS for n, s in enumerate(states) if s.final}
        return WordGraph(arcs, finals, intent)

    def _without_empties(self, cuts: dict[int, Ending | None]) -> list[_State]:
        room, steps = _Budget(MAX_ARCS), _Budget(_MAX_STEPS)
        order: list[tuple[_Place, bool]] = [((self.START, ()), False)]
        numbers, states = {order[0]: 0}, []
        relayed = cache(lambda state: self._skip_relays(state, steps))
        for source, skipped_to in order:
            arcs, ends = [], []
            reached, skipped = self._closure(source, cuts, steps)
            for place, before in skipped.items():
                arcs.append((SKIP, before, _number((place, True), numbers, order)))
                if ending := cuts[place[0]]:
                    ends.append((before + ending[0], ending[1]))
            for (state, begins), before in reached.items():
                if self.END <= state <= len(self._intents):
                    ends.append((before, state - self.END))
                for label, cost, target in self._words.get(state, ()):
                    after, target = relayed(target)
                    label = _beginning(label, begins) if begins else label
                    target = _number(((target, ()), False), numbers, order)
                    arcs.append((label, before + cost + after, target))
            room.spend(len(arcs))
            states.append(_State(arcs, None if skipped_to else min(ends, default=None)))
        return states

    def _closure(
        self, source: _Place, cuts: Container[int], steps: _Budget
    ) -> tuple[dict[_Place, int], dict[_Place, int]]:
        """The least cost of each place that empty arcs lead to, and of each junction where it
        stopped. It passes those that are near."""
        reached: dict[_Place, int] = {}
        skipped: dict[_Place, int] = {}
        heap = [(0, *source)]
        while heap:
            so_far, state, begins = heapq.heappop(heap)
            if (state, begins) in reached:
                continue
            if state in cuts and len(reached) >= RUN_BLOCK:
                skipped.setdefault((state, begins), so_far)
            else:
                reached[state, begins] = so_far
                empties = self._empties.get(state, ())
                steps.spend(len(empties))
                for cost, target, more in empties:
                    # Entities that were begun and had no word are not among the new one's tags.
                    kept = (*(t for t in begins if t in more[:-1]), more[-1]) if more else begins
                    heapq.heappush(heap, (so_far + cost, target, kept))
        return reached, skipped

    def _skip_relays(self, state: int, steps: _Budget) -> tuple[int, int]:
        """Passes states with just one empty arc, or a loop over n words would need n * n arcs."""
        total, seen = 0, set[int]()
        while len(self._empties.get(state, ())) == 1 and not (
            state in seen or state in self._words or self._empties[state][0][2]
        ):
            steps.spend(1)
            seen.add(state)
            cost, state, _ = self._empties[state][0]
            total += cost
        return total, state


def _beginning(label: Label, begins: tuple[str, ...]) -> Label:
    word, tags, marks = label
    return word, tags, (*marks, *(Mark("begin", tag) for tag in begins if tag in tags))


def _skipped_to(states: list[_State]) -> set[int]:
    """These are shared by many states, so nothing is known of what was said before them."""
    return {target for state in states for label, _, target in state.arcs if label == SKIP}


def _drop_needless_begins(states: list[_State]) -> list[_State]:
    """An entity begins anyway where the word before cannot have its tag."""
    before: list[set[str]] = [set() for _ in states]
    for state in states:
        for (_, tags, _), _, target in state.arcs:
            before[target].update(tags)
    shared = _skipped_to(states)
    for number, (state, tagged) in enumerate(zip(states, before, strict=True)):
        for n, ((word, tags, marks), cost, target) in enumerate(state.arcs):
            if marks and marks[-1].kind == "begin" and number not in shared:
                kept = tuple(m for m in marks if m.kind != "begin" or m.slot in tagged)
                state.arcs[n] = (word, tags, kept), cost, target
    return states


def _mark_intents(states: list[_State], intents: Sequence[int]) -> tuple[int, list[_State]]:
    """Each state takes the intent of its nearest end, and a word is marked where that changes. So
    sentences of different intents share their last words as well as their first."""
    nearest = {n: intents[state.final[1]] for n, state in enumerate(states) if state.final}
    if len(set(nearest.values())) > 1:
        sources, queue = _sources(states), list(nearest)
        for number in queue:
            found = [source for source in sources[number] if source not in nearest]
            nearest |= dict.fromkeys(found, nearest[number])
            queue += found
        shared = _skipped_to(states)
        for number in nearest:
            for n, ((word, tags, marks), cost, to) in enumerate(states[number].arcs):
                if to not in shared and (number in shared or nearest[to] != nearest[number]):
                    label = word, tags, (*marks, Mark("intent", "", nearest[to]))
                    states[number].arcs[n] = label, cost, to
    first = nearest.get(0, next(iter(nearest.values()), 0))
    return first, [_State(arcs, final and (final[0], 0)) for arcs, final in states]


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
            ends = [(cost + end[0], end[1]) for n, cost in subset if (end := states[n].final)]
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
