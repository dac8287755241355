"""Lays out the words of a flat graph as lists of HMM arcs, with cross-word triphones.

All of it is done on arrays, so that a task with a new list is ready in milliseconds. A list is
known by a 64-bit hash: of its arcs inside a word, where equal lists are then kept once, and of its
state and contexts between words. A million lists have a clash once in thirty million graphs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.compiler.grammar.flat import Numbers
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST, AcousticModel

EMPTY, FINAL = lib.FV_EMPTY_ARC - 2**16, lib.FV_FINAL_ARC - 2**16  # for an HMM; read as signed
MAX_ARCS = 12_000_000
DEAD_END = 0

Names = NDArray[np.uint64]
Floats = NDArray[np.float64]
Masks = NDArray[np.bool_]  # [row, phone]

_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class Spoken(NamedTuple):
    """A row for each pronunciation of each word arc. `phones` holds those of all rows."""

    source: Numbers
    target: Numbers
    nats: Floats
    word: Numbers  # its number in the vocabulary, plus one; 0 for none
    first: Numbers  # in `phones`
    length: Numbers
    phones: Numbers


class Links(NamedTuple):
    """Arcs, each in the list `owner`."""

    owner: Names
    hmm: Numbers
    nats: Floats
    label: Numbers
    following: Names


def links(
    owner: Names, hmm: ArrayLike, nats: ArrayLike, label: ArrayLike, following: ArrayLike
) -> Links:
    """A single value stands for all."""

    def column(values: ArrayLike, kind: type) -> NDArray[Any]:
        return np.broadcast_to(np.asarray(values, kind), len(owner))

    return Links(
        owner,
        column(hmm, np.intp),
        column(nats, np.float64),
        column(label, np.intp),
        column(following, np.uint64),
    )


def hashed(*columns: Any) -> Names:
    total = np.zeros(len(columns[0]), np.uint64)
    for column in map(np.asarray, columns):
        total += column.view(np.uint64) + _ODD[0]
        total *= _ODD[1]
        total ^= total >> np.uint64(29)
        total *= _ODD[0]
        total ^= total >> np.uint64(32)
    return total


def runs(firsts: Numbers, counts: Numbers) -> tuple[Numbers, Numbers]:
    """For each member of each run: the run's number, and the member's."""
    ends = np.cumsum(counts)
    _check_size(ends[-1] if len(ends) else 0)
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (firsts - ends + counts)[run]


def _check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise FormatError(f"the task needs more than {MAX_ARCS:,} phone arcs")


def _classes(keys: NDArray[Any]) -> tuple[Numbers, Numbers]:
    """A member of each class of equal keys, in their order, and the class of each key."""
    order = np.argsort(keys)
    starts = _starts(keys[order])
    classes = np.empty(len(keys), np.intp)
    classes[order] = np.cumsum(starts) - 1
    return order[starts], classes


def _starts(ordered: NDArray[Any]) -> Masks:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def _joined(parts: Sequence[Any]) -> list[NDArray[Any]]:
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def _phone_label(phones: Numbers) -> Numbers:
    """Only alignment reads the number back, so the highest phones may share one."""
    return np.asarray(np.minimum(phones + 1, lib.FV_MAX_PHONES))


class PhoneLists:
    """Words from one state share their first phones. `rights` has the phones that a word's last is
    told apart by, for each state; what starts with any other is said after a pause."""

    def __init__(self, model: AcousticModel, spoken: Spoken, rights: Masks) -> None:
        self._triphones, self._silence, self._spoken = model.triphones, model.silence, spoken
        self._phone_count = count = len(model.phones)
        self._phone_names = hashed(np.arange(count))
        self._rights, self._rights_names = rights, self._mask_names(rights)
        self._parts: list[Links] = []
        self._asked: list[tuple[Names, Numbers, Numbers, Masks]] = []
        states, silent = np.arange(len(rights)), np.full(len(rights), model.silence)
        self.after_silence = self._boundaries(states, silent, rights)
        only_silence = np.broadcast_to(np.arange(count) == model.silence, rights.shape)
        self.pauses = self._boundaries(states, silent, only_silence)
        """For each state, the list that the owner adds its fillers to."""

    def add(self, arcs: Links) -> None:
        self._parts.append(arcs)
        _check_size(sum(len(part.owner) for part in self._parts))

    def finish(self) -> tuple[Floats, Numbers, int]:
        """The table and the counts of a StaticGraph, and its first list."""
        self._lay_boundaries(*self._lay_trees())
        owner, hmm, nats, label, following = self._narrow_lists()
        starts = np.flatnonzero(_starts(owner))
        names = np.append(np.uint64(DEAD_END), owner[starts])
        wanted, places = _classes(following)  # sorted, they are found far sooner
        numbers = np.searchsorted(names, following[wanted])[places]
        counts = np.diff(starts, prepend=0, append=len(owner))
        start = int(np.searchsorted(names, self.after_silence[0]))
        return np.column_stack([hmm, nats, label, numbers]), counts, start

    def _narrow_lists(self) -> list[NDArray[Any]]:
        """All arcs, by list. A wide list leads by empty arcs to its parts."""
        columns, widest = _joined(self._parts), tuning.WIDEST_ARC_LIST
        settled: list[list[NDArray[Any]]] = []
        while len(columns[0]):
            order = np.argsort(columns[0], kind="stable")
            owner, *others = (column[order] for column in columns)
            starts = np.flatnonzero(_starts(owner))
            counts = np.diff(starts, append=len(owner))
            wide = counts > widest
            run, at = runs(starts[wide], counts[wide])
            place, whole = at - starts[wide][run], owner[at]
            owner[at] = parts = hashed(whole, place // widest, np.full(len(at), len(settled)))
            settled.append([owner, *others])
            heads = place % widest == 0
            columns = list(links(whole[heads], EMPTY, 0, 0, parts[heads]))
        columns = _joined(settled)
        order = np.argsort(columns[0], kind="stable")
        return [column[order] for column in columns]

    def _mask_names(self, masks: Masks) -> Names:
        rows, phones = np.nonzero(masks)
        return np.add.reduceat(self._phone_names[phones], np.flatnonzero(_starts(rows)))

    def _boundaries(self, states: Numbers, lefts: Numbers, masks: Masks) -> Names:
        """The lists that go on from the states with one of the phones in their masks."""
        own = self._mask_names(masks)
        lefts = np.where(own == self._phone_names[self._silence], self._silence, lefts)
        self._asked.append((hashed(states, lefts, own), states, lefts, masks))
        return self._asked[-1][0]

    def _fan_out(
        self, owner: Names, rows: Numbers, left: Numbers, nats: Floats, position: int
    ) -> None:
        """The last phone of each row, in a variant for each HMM that what follows can choose."""
        if not len(rows):
            return
        spoken, count = self._spoken, self._phone_count
        phone, target = spoken.phones[(spoken.first + spoken.length - 1)[rows]], spoken.target[rows]
        member, kind = _classes(hashed(phone, left, self._rights_names[target]))
        of_kind, right = np.nonzero(self._rights[target[member]])
        hmms = self._triphones[position, phone[member][of_kind], left[member][of_kind], right]
        first, variant = _classes(of_kind << 32 | hmms)
        masks = np.zeros((len(first), count), bool)
        masks[variant, right] = True
        variants = np.bincount(of_kind[first])
        firsts = np.cumsum(variants) - variants
        # Rows of one kind that lead to one state lead to the same lists.
        twin, ending = _classes(target * len(member) + kind)
        sizes = variants[kind[twin]]
        own, variant = runs(firsts[kind[twin]], sizes)
        following = self._boundaries(target[twin][own], phone[twin][own], masks[variant])
        row, at = runs((np.cumsum(sizes) - sizes)[ending], sizes[ending])
        label = spoken.word[rows] << lib.FV_LABEL_WORD_SHIFT | _phone_label(phone)
        self.add(links(owner[row], hmms[first][variant[at]], nats[row], label[row], following[at]))

    def _lay_trees(self) -> tuple[Numbers, Floats, Names]:
        """From the second phone on. Returns a row, the least nats and the list of each branch that
        a state's first two phones lead to."""
        spoken, count = self._spoken, self._phone_count
        rows = np.flatnonzero(spoken.length > 1)
        node = spoken.source[rows] * count + spoken.phones[spoken.first[rows]]
        levels: list[tuple[Numbers, Numbers, Floats, Numbers, Numbers]] = []
        while len(rows):
            depth = len(levels) + 1
            member, own = _classes(node * count + spoken.phones[spoken.first[rows] + depth])
            least = np.full(len(member), np.inf)
            np.minimum.at(least, own, spoken.nats[rows])
            ends = spoken.length[rows] == depth + 1
            levels.append((rows[member], node[member], least, rows[ends], own[ends]))
            rows, node = rows[~ends], own[~ends]
        branches = np.zeros(0, np.intp), np.zeros(0), np.zeros(0, np.uint64)
        parent, lists, inner, last, before = branches[0], [], [], [], 0
        for depth in range(len(levels), 0, -1):
            heads, above, least, rows, node = levels[depth - 1]
            at, (children, child_least, child_names) = spoken.first[rows] + depth, branches
            left, nats = spoken.phones[at - 1], spoken.nats[rows] - least[node]
            names = np.zeros(len(heads), np.uint64)
            word = spoken.word[rows], spoken.target[rows]
            np.add.at(names, node, hashed(left, spoken.phones[at], nats, *word))
            last.append((node + before, rows, left, nats))
            at = spoken.first[children] + depth
            phone = spoken.phones[at]
            hmm = self._triphones[INSIDE, phone, spoken.phones[at - 1], spoken.phones[at + 1]]
            arcs = (
                hmm.astype(np.intp),
                child_least - least[parent],
                _phone_label(phone),
                child_names,
            )
            np.add.at(names, parent, hashed(*arcs))
            inner.append((parent + before, *arcs))
            lists.append(names)
            parent, branches, before = above, (heads, least, names), before + len(heads)
        if levels:
            names, kept = np.concatenate(lists), np.zeros(before, bool)
            kept[_classes(names)[0]] = True
            ending, (passing, *onward) = _joined(last), _joined(inner)
            node, rows, left, nats = (column[kept[ending[0]]] for column in ending)
            self._fan_out(names[node], rows, left, nats, LAST)
            self.add(Links(names[passing[kept[passing]]], *(c[kept[passing]] for c in onward)))
        return branches

    def _lay_boundaries(self, heads: Numbers, least: Floats, names: Names) -> None:
        """Only a word's first phone depends on the word before. A word of one phone asks for more
        lists, so this takes rounds."""
        spoken, count, silence = self._spoken, self._phone_count, self._silence
        onsets = spoken.source * count + spoken.phones[spoken.first]
        alone = np.flatnonzero(spoken.length == 1)
        alone = alone[np.argsort(onsets[alone], kind="stable")]
        laid = np.zeros(0, np.uint64)
        while self._asked:
            owner, state, left, masks = _joined(self._asked)
            self._asked = []
            new = _classes(owner)[0]
            new = new[~np.isin(owner[new], laid, assume_unique=True)]
            new = new[np.argsort(state[new])]  # in order, their words are found far sooner
            owner, state, left, masks = owner[new], state[new], left[new], masks[new]
            laid = np.append(laid, owner)
            pausing = owner == self.pauses[state]
            passing = masks[:, silence] & ~pausing
            masks[pausing] = ~self._rights[state[pausing]]
            masks[:, silence] = pausing
            asker, phone = np.nonzero(masks)
            wanted = state[asker] * count + phone
            pair, at = _matches(onsets[alone], wanted)
            rows, pair = alone[at], asker[pair]
            self._fan_out(owner[pair], rows, left[pair], spoken.nats[rows], ALONE)
            pair, at = _matches(onsets[heads], wanted)
            first, pair = spoken.first[heads[at]], asker[pair]
            hmm = self._triphones[FIRST, spoken.phones[first], left[pair], spoken.phones[first + 1]]
            label = _phone_label(spoken.phones[first])
            self.add(links(owner[pair], hmm, least[at], label, names[at]))
            self.add(links(owner[passing], EMPTY, 0, 0, self.pauses[state[passing]]))


def _matches(ordered: Numbers, wanted: Numbers) -> tuple[Numbers, Numbers]:
    """Each pair of a wanted key's number and a place that holds it."""
    firsts = np.searchsorted(ordered, wanted)
    return runs(firsts, np.searchsorted(ordered, wanted, "right") - firsts)
