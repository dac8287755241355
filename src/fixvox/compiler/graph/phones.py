"""Expands a word graph into the static graph of HMM arcs that csrc/base/graph.h reads."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.graph.costs import Costs, structs
from fixvox.compiler.graph.garbage_hmms import ANY, GarbageHmm, HmmsWithGarbage
from fixvox.compiler.graph.hmms import MAX_NAMED_PHONES
from fixvox.compiler.graph.words import WordArc, WordGraph
from fixvox.compiler.image import Sections
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST, AcousticModel
from fixvox.text.lexicon import Phones

EMPTY, FINAL = -2, -1  # in place of an HMM
FILLER_LABEL = 0x80
WORD_SHIFT = 8
MAX_ARCS = 4_000_000
_DEEPEST_NESTING = 6  # of lists within lists
_MOST_BRANCHES = 8000  # rows, forks and back-pointers are numbered in 16 bits
_MOST_NATS = 1000.0


class _Way(NamedTuple):
    """One pronunciation of one word arc."""

    phones: Phones
    nats: float
    word: int
    target: int


Arc = tuple[int, float, int, int]  # HMM, nats, label, the list that follows


def _phone_label(phone: int) -> int:
    """Only alignment reads the number back, so the highest phones may share one."""
    return min(phone + 1, MAX_NAMED_PHONES)


class StaticGraph:
    """Lists of arcs. Each row of `table` is an Arc, list after list, as `counts` says."""

    words: list[str]
    slots: list[tuple[str, ...]]

    def __init__(
        self,
        model: AcousticModel,
        table: NDArray[np.float64],
        counts: NDArray[np.intp],
        start: int,
        garbage: list[GarbageHmm],
    ) -> None:
        self._table, self._counts = table, counts
        self._firsts = np.cumsum(counts) - counts
        self._start_list = int(self._firsts[start] << 8 | counts[start])
        hmms = table[:, 0].astype(np.intp)
        self.hmms = HmmsWithGarbage(model, hmms[hmms >= 0], garbage)
        self.hmm_arcs = int((hmms >= 0).sum())

    def search_fields(self, max_hmms: int, columns: NDArray[np.integer]) -> dict[str, int]:
        """The part of fv_search_params that depends on the kind of graph.

        HMMs are entered before their scores are known, and a full table turns away whichever come
        last. So there is always room for the widest choice, and to tell its branches apart.
        """
        choice = min(self._widest_choice(), _MOST_BRANCHES)
        max_hmms = max(max_hmms, 2 * choice)
        rows = min(max_hmms + max(choice, max_hmms // tuning.HMMS_PER_SPARE_ROW), self.hmm_arcs)
        return {
            "max_hmms": min(max_hmms, rows),
            "start": self._start_list,
            "rows": rows,
            "forks": rows + tuning.SPARE_FORKS,
            "batch": max(tuning.GRAMMAR_WIDEST_LIST, rows // tuning.ROWS_PER_BATCH_ARC),
            "backpointers": tuning.SPARE_BACKPOINTERS + 2 * rows,
        }

    def _widest_choice(self) -> int:
        """The most HMMs that one token enters at once, through any empty arcs."""
        hmm, following = self._table[:, [0, 3]].T.astype(np.intp)
        owner = np.repeat(np.arange(len(self._counts)), self._counts)
        reach: NDArray[np.number] = np.zeros(len(self._counts))
        for _ in range(_DEEPEST_NESTING):
            reach = np.bincount(owner, np.where(hmm >= 0, 1, reach[following]), len(reach))
        return int(reach.max())

    def sections(self, columns: NDArray[np.integer], costs: Costs) -> Sections:
        hmm, label, following = self._table[:, [0, 2, 3]].T.astype(np.int64)
        return {
            "garc": structs(
                len(hmm),
                next=("<u4", self._firsts[following]),
                label=("<u4", label),
                hmm=("<u2", np.where(hmm >= 0, self.hmms.numbers[hmm], hmm & 0xFFFF)),
                count_=("u1", self._counts[following]),
                index=("u1", 0),
            ),
            "gtst": costs.tests(costs.language(self._table[:, 1].clip(0, _MOST_NATS))),
        }


class PhoneGraph(StaticGraph):
    """Lists of arcs with cross-word triphones, and optional silence or noise between words.

    Words from one state share their first phones, and lists with the same arcs are kept once.
    """

    _FREE_CHOICES = tuning.GRAMMAR_FREE_CHOICES

    def __init__(
        self, model: AcousticModel, graph: WordGraph, pronounce: Callable[[str], list[Phones]]
    ) -> None:
        self._model, self._finals = model, graph.finals
        self._first_extra = len(model.hmm_phone)
        numbers: dict[tuple[str, tuple[str, ...]], int] = {}
        self._ways: list[dict[int, list[_Way]]] = []  # by state and first phone
        for arcs in graph.arcs:
            ways, crowding = defaultdict(list), math.log(max(len(arcs) / self._FREE_CHOICES, 1))
            for arc in arcs:
                entry = self._entry(arc)
                word = numbers.setdefault(entry, len(numbers) + 1) if entry else 0
                nats = max(arc.cost, crowding) * tuning.GRAMMAR_WEIGHT + tuning.GRAMMAR_WORD_NATS
                for phones in pronounce(arc.word):
                    ways[phones[0]].append(_Way(phones, nats, word, arc.target))
            self._ways.append(ways)
        self.words, self.slots = [w for w, _ in numbers], [tags for _, tags in numbers]
        self._lists: list[list[Arc]] = [[]]  # list 0 is a dead end
        self._known: dict[Hashable, int] = {}
        self._unbuilt: list[tuple[int, int, int, tuple[int, ...]]] = []
        self.arc_count = 0
        start = self._after_silence(0)
        while self._unbuilt:
            number, *crossing = self._unbuilt.pop()
            self._fill(number, self._crossing_arcs(*crossing))  # type: ignore[arg-type]
        table = np.array([arc for arcs in self._lists for arc in arcs])
        counts = np.array([len(arcs) for arcs in self._lists])
        super().__init__(model, table, counts, start, self._garbage())

    def _garbage(self) -> list[GarbageHmm]:
        """The HMMs that are numbered from `_first_extra`."""
        return [GarbageHmm(ANY, tuning.GRAMMAR_NOISE_FRAME_NATS)]

    def _entry(self, arc: WordArc) -> tuple[str, tuple[str, ...]] | None:
        """The word and tags that a result shows for an arc."""
        return arc.word, arc.tags

    def _fill(self, number: int, arcs: list[Arc]) -> None:
        while len(arcs) > tuning.GRAMMAR_WIDEST_LIST:
            parts = [
                arcs[at : at + tuning.GRAMMAR_WIDEST_LIST]
                for at in range(0, len(arcs), tuning.GRAMMAR_WIDEST_LIST)
            ]
            arcs = [(EMPTY, 0.0, 0, self._list_of(part)) for part in parts]
        self._lists[number] = arcs
        self.arc_count += len(arcs)
        if self.arc_count > MAX_ARCS:
            raise FormatError(f"the task needs more than {MAX_ARCS:,} phone arcs")

    def _list_of(self, arcs: list[Arc]) -> int:
        number = self._known.setdefault(tuple(arcs), len(self._lists))
        if number == len(self._lists):
            self._lists.append([])
            self._fill(number, arcs)
        return number

    def _crossing(self, state: int, left: int, rights: tuple[int, ...]) -> int:
        """The list that goes on from `state` with one of `rights`. Graphs have cycles, so it is
        numbered now and built later."""
        left = self._model.silence if rights == (self._model.silence,) else left
        number = self._known.setdefault((state, left, rights), len(self._lists))
        if number == len(self._lists):
            self._lists.append([])
            self._unbuilt.append((number, state, left, rights))
        return number

    def _rights(self, state: int) -> Iterable[int]:
        return dict.fromkeys([*self._ways[state], self._model.silence])

    def _after_silence(self, state: int) -> int:
        return self._crossing(state, self._model.silence, tuple(self._rights(state)))

    def _crossing_arcs(self, state: int, left: int, rights: tuple[int, ...]) -> list[Arc]:
        arcs = []
        for right in rights:
            if right != self._model.silence:
                arcs += self._arcs_at(self._ways[state][right], 0, left, 0.0, state)
            elif len(rights) > 1:
                arcs.append((EMPTY, 0.0, 0, self._crossing(state, left, (right,))))
            else:
                arcs += self._pause_arcs(state)
        return arcs

    def _pause_arcs(self, state: int) -> list[Arc]:
        silence, after = self._model.silence, self._after_silence(state)
        ending = lib.FV_PAUSE_OPEN if self._ways[state] else lib.FV_PAUSE_CLOSED
        label = FILLER_LABEL | (ending if state in self._finals else lib.FV_PAUSE_INSIDE)
        arcs = [
            (silence, tuning.GRAMMAR_SILENCE_NATS, label, after),
            (self._first_extra, tuning.GRAMMAR_NOISE_NATS, label, after),
        ]
        if state in self._finals:
            arcs.append((FINAL, self._finals[state] * tuning.GRAMMAR_WEIGHT, 0, 0))
        return arcs + self._arcs_at(self._ways[state].get(silence, []), 0, silence, 0.0, state)

    def _arcs_at(self, ways: list[_Way], at: int, left: int, paid: float, state: int) -> list[Arc]:
        """The arcs for phone `at` of ways that agree up to and including it."""
        arcs: list[Arc] = []
        going_on = defaultdict(list)
        for way in ways:
            if len(way.phones) > at + 1:
                going_on[way.phones[at + 1]].append(way)
            else:
                arcs += self._fan_out(way, LAST if at else ALONE, left, way.nats - paid)
        for right, group in going_on.items():
            phone, least = group[0].phones[at], min([way.nats for way in group])
            key = state, phone, right, "rest"  # the same after any left context
            rest = None if at else self._known.get(key)
            if rest is None:
                rest = self._list_of(self._arcs_at(group, at + 1, phone, least, state))
            if not at:
                self._known[key] = rest
            hmm = self._model.triphones.item(INSIDE if at else FIRST, phone, left, right)
            arcs.append((hmm, least - paid, _phone_label(phone), rest))
        return arcs

    def _fan_out(self, way: _Way, position: int, left: int, nats: float) -> list[Arc]:
        phone, variants = way.phones[-1], defaultdict(list)
        for right in self._rights(way.target):
            variants[self._model.triphones.item(position, phone, left, right)].append(right)
        label = way.word << WORD_SHIFT | _phone_label(phone)
        return [
            (hmm, nats, label, self._crossing(way.target, phone, tuple(rights)))
            for hmm, rights in variants.items()
        ]
