"""Expands a word graph into the static graph of HMM arcs that csrc/base/graph.h reads."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.grammar.flat import FlatGraph, Numbers, Piece, flattened
from fixvox.compiler.grammar.words import Label, Mark, WordGraph
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.garbage_hmms import ANY, GarbageHmm, HmmsWithGarbage
from fixvox.compiler.graph.phone_lists import (
    DEAD_END,
    EMPTY,
    FINAL,
    Floats,
    Masks,
    PhoneLists,
    Spoken,
    hashed,
    links,
    runs,
)
from fixvox.compiler.image import Sections
from fixvox.core.native import lib
from fixvox.formats.grammar.rules import Intent
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.text.lexicon import Phones

__all__ = ["EMPTY", "FILLER_LABEL", "FINAL", "WORD_SHIFT", "PhoneGraph", "StaticGraph"]

FILLER_LABEL, WORD_SHIFT = lib.FV_LABEL_FILLER, lib.FV_LABEL_WORD_SHIFT
_DEEPEST_NESTING = 6  # of lists within lists
_MOST_BRANCHES = 8000  # rows, forks and back-pointers are numbered in 16 bits
_MOST_NATS = 1000.0


class StaticGraph:
    """Lists of arcs. Each row of `table` has an HMM, nats, a label and the list that follows. They
    lie list after list, as `counts` says."""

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
        reach = own = np.bincount(owner, hmm >= 0, len(self._counts))
        owner, following = owner[hmm < 0], following[hmm < 0]
        for _ in range(_DEEPEST_NESTING - 1):
            reach = own + np.bincount(owner, reach[following], len(reach))
        return int(reach.max())

    def sections(self, columns: NDArray[np.integer], costs: Costs) -> Sections:
        hmm, label, following = self._table[:, [0, 2, 3]].T.astype(np.int64)
        return {
            "garc": costs.structs(
                "fv_arc",
                next=self._firsts[following],
                label=label,
                hmm=np.where(hmm >= 0, self.hmms.numbers_of(hmm), hmm & lib.FV_FINAL_ARC),
                count=self._counts[following],
            ),
            "gtst": costs.tests(costs.language(self._table[:, 1].clip(0, _MOST_NATS))),
        }


class PhoneGraph(StaticGraph):
    """Lists of arcs with cross-word triphones, and optional silence or noise between words."""

    _FREE_CHOICES = tuning.GRAMMAR_FREE_CHOICES

    def __init__(
        self,
        model: AcousticModel,
        graph: WordGraph,
        pronounce: Callable[[str], list[Phones]],
        pieces: Sequence[Piece] = (),
        intents: Sequence[Intent] = (),
    ) -> None:
        self._model, self._first_extra = model, len(model.hmm_phone)
        self.intents, self.first_intent = intents, graph.intent
        flat = flattened(graph, pieces)
        skips, choices = np.array(flat.skips).reshape(-1, 3), _choices(flat)
        skip_from, skip_to = skips[:, :2].T.astype(np.intp)
        source, target, _, label = flat.arcs
        self._word_arcs = np.append(source, skip_from), np.append(target, skip_to), len(choices)
        self._widest_run = int(choices[skip_from].max(initial=0))
        self.branching = float(choices @ np.log2(choices.clip(1)) / choices.sum())
        """log2 of how many words a word usually competes with."""
        numbers = self._number_words(flat.labels)
        wild = np.array([bool(marks) and marks[0].kind == "wildcard" for *_, marks in flat.labels])
        self.has_wildcard = bool(wild.any())
        said = [
            [] if w else pronounce(own[0])
            for own, w in zip(flat.labels, wild.tolist(), strict=True)
        ]
        nats = self._word_nats(graph, flat, choices)
        spoken = _spoken(flat, said, nats, numbers)
        rights = np.zeros((len(choices), len(model.phones)), bool)
        rights[spoken.source, spoken.phones[spoken.first]] = rights[:, model.silence] = True
        lists = PhoneLists(model, spoken, self._rights(rights))
        chosen, goes_on = np.flatnonzero(wild[label]), choices > 0
        goes_on[target[chosen]] = True  # as the wildcard itself may
        rests = np.ones(len(choices), bool)  # a pause before a skip belongs to its source
        rests[skip_to] = False
        rests[target] = rests[0] = True
        self._add_pauses(lists, flat.final_costs, goes_on, rests)
        # Words on either side of a skip have silence as their context, or it would need a list
        # for each pair of phones.
        skip_nats, onward = skips[:, 2] * tuning.GRAMMAR_WEIGHT, lists.after_silence[skip_to]
        lists.add(links(lists.pauses[skip_from], EMPTY, skip_nats, 0, onward))
        self._add_wildcards(
            lists, source[chosen], target[chosen], nats[chosen], numbers[label[chosen]]
        )
        super().__init__(model, *lists.finish(), self._garbage())

    def longest_sentence(self, most: int) -> int:
        """In words, or `most` if it may be longer."""
        source, target, states = self._word_arcs
        for words in range(most):
            if not len(source):
                return words
            reached = np.zeros(states, bool)
            reached[target] = True
            onward = reached[source]
            source, target = source[onward], target[onward]
        return most

    def _widest_choice(self) -> int:
        return max(super()._widest_choice(), self._widest_run)

    def _number_words(self, labels: list[Label]) -> Numbers:
        """Sets the vocabulary, and returns each label's number in it, plus one."""
        self.words, self.slots = [own[0] for own in labels], [own[1] for own in labels]
        self.marks: list[tuple[Mark, ...]] = [own[2] for own in labels]
        return np.arange(len(labels)) + 1

    def _word_nats(self, graph: WordGraph, flat: FlatGraph, choices: Numbers) -> Floats:
        least = np.full(len(choices), -np.inf)
        crowded = np.flatnonzero(choices[: len(graph.arcs)] > self._FREE_CHOICES)
        looping = _in_loops(graph, crowded.tolist())
        least[looping] = np.log(choices[looping] / self._FREE_CHOICES)
        costs: Floats = np.maximum(flat.arcs.cost, least[flat.arcs.source])
        return costs * tuning.GRAMMAR_WEIGHT + tuning.GRAMMAR_WORD_NATS

    def _garbage(self) -> list[GarbageHmm]:
        """The HMMs that are numbered from `_first_extra`."""
        wildcard = [GarbageHmm(ANY, tuning.WILDCARD_FRAME_NATS)] * self.has_wildcard
        return [GarbageHmm(ANY, tuning.GRAMMAR_NOISE_FRAME_NATS), *wildcard]

    def _rights(self, first_phones: Masks) -> Masks:
        return first_phones

    def _add_pauses(
        self, lists: PhoneLists, final_costs: Floats, goes_on: Masks, rests: Masks
    ) -> None:
        final, pauses, after = np.isfinite(final_costs), lists.pauses, lists.after_silence[rests]
        ending = np.where(goes_on, lib.FV_PAUSE_OPEN, lib.FV_PAUSE_CLOSED)
        label = FILLER_LABEL | np.where(final, ending, lib.FV_PAUSE_INSIDE)[rests]
        lists.add(
            links(pauses[rests], self._model.silence, tuning.GRAMMAR_SILENCE_NATS, label, after)
        )
        lists.add(
            links(
                pauses[rests],
                self._first_extra,
                tuning.GRAMMAR_NOISE_NATS,
                label | lib.FV_LABEL_NOISE,
                after,
            )
        )
        nats = final_costs[final] * tuning.GRAMMAR_WEIGHT
        lists.add(links(pauses[final], FINAL, nats, 0, DEAD_END))

    def _add_wildcards(
        self, lists: PhoneLists, source: Numbers, target: Numbers, nats: Floats, word: Numbers
    ) -> None:
        """Stretches of the garbage model with pauses between. Only the last has a label, so a path
        notes one word."""
        speech, pause = hashed(word, target), hashed(word, target, target)
        lists.add(links(lists.pauses[source], EMPTY, nats + tuning.WILDCARD_NATS, 0, speech))
        speech, own = np.unique(speech, return_index=True)
        garbage, after = self._first_extra + 1, lists.after_silence[target[own]]
        lists.add(links(speech, garbage, 0, word[own] << WORD_SHIFT, after))
        lists.add(links(speech, garbage, tuning.WILDCARD_PAUSE_NATS, 0, pause[own]))
        lists.add(links(pause[own], self._model.silence, 0, 0, speech))


def _choices(flat: FlatGraph) -> Numbers:
    """How many words can follow each state, those beyond its skips too."""
    choices, onward = (
        np.bincount(flat.arcs.source, minlength=len(flat.final_costs)),
        defaultdict(list),
    )
    for source, target, _ in flat.skips:
        onward[source].append(target)
    for state in TopologicalSorter(onward).static_order():
        choices[state] = min(choices[state] + choices[onward[state]].sum(), len(flat.arcs.source))
    return choices


def _spoken(flat: FlatGraph, said: list[list[Phones]], nats: Floats, words: Numbers) -> Spoken:
    """`said` and `words` are by label."""
    pronunciations = list(chain.from_iterable(said))
    counts, lengths = (np.fromiter(map(len, own), np.intp) for own in (said, pronunciations))
    label = flat.arcs.label
    arc, own = runs((np.cumsum(counts) - counts)[label], counts[label])
    return Spoken(
        flat.arcs.source[arc],
        flat.arcs.target[arc],
        nats[arc],
        words[label[arc]],
        (np.cumsum(lengths) - lengths)[own],
        lengths[own],
        np.fromiter(chain.from_iterable(pronunciations), np.intp),
    )


def _in_loops(graph: WordGraph, states: list[int]) -> list[int]:
    """Only there can a wide choice add words, by fitting each scrap of sound with one."""
    if not states:
        return []
    targets = [{arc.target for arc in arcs} for arcs in graph.arcs]
    waiting = np.bincount([*chain.from_iterable(targets), 0], minlength=len(targets)).tolist()
    waiting[0] -= 1
    free = [state for state, count in enumerate(waiting) if not count]
    for state in free:  # what comes before every loop
        for target in targets[state]:
            waiting[target] -= 1
            free += [target] * (not waiting[target])
    return [state for state in states if waiting[state] and _returns(targets, state)]


def _returns(targets: list[set[int]], state: int) -> bool:
    seen: set[int] = set()
    front = {state}
    while front and state not in seen:
        front = {target for own in front for target in targets[own]} - seen
        seen |= front
    return state in seen
