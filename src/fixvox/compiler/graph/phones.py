"""Expands a word graph into the static graph of HMM arcs that csrc/base/graph.h reads."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.garbage_hmms import ANY, GarbageHmm, HmmsWithGarbage
from fixvox.compiler.graph.triphones import right_context_variants, triphone
from fixvox.compiler.graph.words import WordArc, WordGraph
from fixvox.compiler.image import Sections
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.text.lexicon import Phones

EMPTY, FINAL = lib.FV_EMPTY_ARC - 2**16, lib.FV_FINAL_ARC - 2**16  # for an HMM; read as signed
FILLER_LABEL, WORD_SHIFT = lib.FV_LABEL_FILLER, lib.FV_LABEL_WORD_SHIFT
MAX_ARCS = 4_000_000
_DEEPEST_NESTING = 6  # of lists within lists
_MOST_BRANCHES = 8000  # rows, forks and back-pointers are numbered in 16 bits
_MOST_NATS = 1000.0


class _Pronunciation(NamedTuple):
    """One pronunciation of one word arc."""

    phones: Phones
    nats: float
    word: int
    target: int


Arc = tuple[int, float, int, int]  # HMM, nats, label, the list that follows
_Branch = tuple[Phones, float, int]  # one of its pronunciations, their least nats, and its list
_NO_CONTEXT = 0  # for a side on which the word has a phone of its own


def _phone_label(phone: int) -> int:
    """Only alignment reads the number back, so the highest phones may share one."""
    return min(phone + 1, lib.FV_MAX_PHONES)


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
            "batch": max(tuning.WIDEST_ARC_LIST, rows // tuning.ROWS_PER_BATCH_ARC),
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
            "garc": costs.structs(
                "fv_arc",
                next=self._firsts[following],
                label=label,
                hmm=np.where(hmm >= 0, self.hmms.numbers[hmm], hmm & lib.FV_FINAL_ARC),
                count=self._counts[following],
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
        choices = np.array([len(arcs) for arcs in graph.arcs if arcs])
        self.branching = float(choices @ np.log2(choices) / choices.sum())
        """log2 of how many words a word usually competes with."""
        self._first_extra = len(model.hmm_phone)
        numbers: dict[tuple[str, tuple[str, ...]], int] = {}
        self._leaving: list[dict[int, list[_Pronunciation]]] = []  # by state and first phone
        for state, arcs in enumerate(graph.arcs):
            leaving = defaultdict(list)
            crowded = len(arcs) > self._FREE_CHOICES and _is_in_a_loop(graph, state)
            crowding = math.log(len(arcs) / self._FREE_CHOICES) if crowded else 0.0
            for arc in arcs:
                entry = self._entry(arc)
                word = numbers.setdefault(entry, len(numbers) + 1) if entry else 0
                nats = max(arc.cost, crowding) * tuning.GRAMMAR_WEIGHT + tuning.GRAMMAR_WORD_NATS
                for phones in pronounce(arc.word):
                    leaving[phones[0]].append(_Pronunciation(phones, nats, word, arc.target))
            self._leaving.append(leaving)
        self.words, self.slots = [w for w, _ in numbers], [tags for _, tags in numbers]
        self._lists: list[list[Arc]] = [[]]  # list 0 is a dead end
        self._known: dict[Hashable, int] = {}
        self._onsets: dict[tuple[int, int], tuple[list[_Pronunciation], list[_Branch]]] = {}
        self._unbuilt: list[tuple[int, int, int, tuple[int, ...]]] = []
        self.arc_count = 0
        start = self._after_silence(0)
        while self._unbuilt:
            number, state, left, rights = self._unbuilt.pop()
            self._fill(number, self._boundary_arcs(state, left, rights))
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
        while len(arcs) > tuning.WIDEST_ARC_LIST:
            parts = [
                arcs[at : at + tuning.WIDEST_ARC_LIST]
                for at in range(0, len(arcs), tuning.WIDEST_ARC_LIST)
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

    def _boundary(self, state: int, left: int, rights: tuple[int, ...]) -> int:
        """The list that goes on from `state` with one of `rights`. Graphs have cycles, so it is
        numbered now and built later."""
        left = self._model.silence if rights == (self._model.silence,) else left
        number = self._known.setdefault((state, left, rights), len(self._lists))
        if number == len(self._lists):
            self._lists.append([])
            self._unbuilt.append((number, state, left, rights))
        return number

    def _rights(self, state: int) -> Iterable[int]:
        return dict.fromkeys([*self._leaving[state], self._model.silence])

    def _after_silence(self, state: int) -> int:
        return self._boundary(state, self._model.silence, tuple(self._rights(state)))

    def _boundary_arcs(self, state: int, left: int, rights: tuple[int, ...]) -> list[Arc]:
        arcs = []
        for right in rights:
            if right != self._model.silence:
                arcs += self._first_arcs(state, right, left)
            elif len(rights) > 1:
                arcs.append((EMPTY, 0.0, 0, self._boundary(state, left, (right,))))
            else:
                arcs += self._pause_arcs(state)
        return arcs

    def _pause_arcs(self, state: int) -> list[Arc]:
        silence, after = self._model.silence, self._after_silence(state)
        ending = lib.FV_PAUSE_OPEN if self._leaving[state] else lib.FV_PAUSE_CLOSED
        label = FILLER_LABEL | (ending if state in self._finals else lib.FV_PAUSE_INSIDE)
        arcs = [
            (silence, tuning.GRAMMAR_SILENCE_NATS, label, after),
            (self._first_extra, tuning.GRAMMAR_NOISE_NATS, label, after),
        ]
        if state in self._finals:
            arcs.append((FINAL, self._finals[state] * tuning.GRAMMAR_WEIGHT, 0, 0))
        return arcs + self._first_arcs(state, silence, silence)

    def _first_arcs(self, state: int, phone: int, left: int) -> list[Arc]:
        """Only a word's first phone depends on the word before, so the rest is built once."""
        if (state, phone) not in self._onsets:
            ending, going_on = _by_phone(self._leaving[state].get(phone, []), 1)
            self._onsets[state, phone] = ending, list(map(self._branch, going_on.values()))
        return self._arcs(0, left, 0.0, *self._onsets[state, phone])

    def _branch(self, pronunciations: list[_Pronunciation]) -> _Branch:
        """For those that share two phones. Their tree is laid out from its root and built from its
        leaves, without recursion, as a word may be very long."""
        nodes, splits = [(pronunciations, 1)], []
        for group, first in nodes:
            last = first if len(group) > 1 else len(group[0].phones) - 1
            ending, going_on = _by_phone(group, last + 1)
            splits.append((last, ending, range(len(nodes), len(nodes) + len(going_on))))
            nodes += [(others, last + 1) for others in going_on.values()]
        built: dict[int, _Branch] = {}
        for node in reversed(range(len(nodes))):
            (group, first), (last, ending, children) = nodes[node], splits[node]
            least, branches = min([each.nats for each in group]), [built[n] for n in children]
            for at in range(last, first - 1, -1):
                arcs = self._arcs(at, _NO_CONTEXT, least, ending, branches)
                ending, branches = [], [(group[0].phones, least, self._list_of(arcs))]
            built[node] = branches[0]
        return built[0]

    def _arcs(
        self, at: int, left: int, paid: float, ending: list[_Pronunciation], branches: list[_Branch]
    ) -> list[Arc]:
        """Phone `at`: the fan-out of each word that ends with it, and an arc into each branch."""
        model, arcs = self._model, []
        for phones, nats, word, target in ending:
            hmms = [(r, triphone(model, phones, at, left, r)) for r in self._rights(target)]
            label = word << WORD_SHIFT | _phone_label(phones[at])
            for hmm, rights in right_context_variants(hmms).items():
                after = self._boundary(target, phones[at], tuple(rights))
                arcs.append((hmm, nats - paid, label, after))
        for phones, nats, after in branches:
            hmm = triphone(model, phones, at, left, _NO_CONTEXT)
            arcs.append((hmm, nats - paid, _phone_label(phones[at]), after))
        return arcs


def _by_phone(
    pronunciations: list[_Pronunciation], at: int
) -> tuple[list[_Pronunciation], dict[int, list[_Pronunciation]]]:
    """Those that end before phone `at`, and the others by that phone."""
    ended: list[_Pronunciation] = []
    others: dict[int, list[_Pronunciation]] = defaultdict(list)
    for each in pronunciations:
        (others[each.phones[at]] if len(each.phones) > at else ended).append(each)
    return ended, others


def _is_in_a_loop(graph: WordGraph, state: int) -> bool:
    """Only there can a wide choice add words, by fitting each scrap of sound with one."""
    seen: set[int] = set()
    front = {state}
    while front and state not in seen:
        front = {arc.target for own in front for arc in graph.arcs[own]} - seen
        seen |= front
    return state in seen
