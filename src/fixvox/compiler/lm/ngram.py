"""Compiles a language model and a dictionary into the sections that csrc/lm/ngram.h reads."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.base.doubts import doubt
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.hmms import HmmSet, check_phone_count
from fixvox.compiler.graph.triphones import right_context_variants
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.lm.states import ngram_states
from fixvox.compiler.lm.tree import pronunciation_tree
from fixvox.core.native import dtype_of, lib
from fixvox.errors import FormatError
from fixvox.formats.dictionary import fold
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.formats.text import quoted
from fixvox.ngrams.trie import Numbers
from fixvox.plan import Plan
from fixvox.text.lexicon import Lexicon, Phones
from fixvox.text.marks import is_mark

_MAX_TARGETS = (1 << 24) - 1
_FILLER = re.compile(r"<.*>|\[.*\]|\+\+.*\+\+")
_NO_WORD = -2


class NgramGraph:
    """The parts of an n-gram graph that depend on no plan."""

    def __init__(self, model: AcousticModel, lm: NgramModel, lexicon: Lexicon) -> None:
        check_phone_count(model, "dictation")
        self._model = model
        lm = _with_given_words(lm, lexicon)
        said = [_pronunciations(model, lexicon, word) for word in lm.vocabulary]
        folded = [word.lower() for word in lm.vocabulary]
        marks = [folded.index(mark) if mark in folded else None for mark in ("<s>", "</s>")]
        kept = [
            n
            for n, found in enumerate(said)
            if found and lm.orders[0].cost[n] < 2 * tuning.NEVER_NATS
        ]
        if not kept:
            raise FormatError("the language model has no word that can be pronounced")
        _tell_left_out(word for word, found in zip(lm.vocabulary, said, strict=True) if not found)
        self._owners = np.repeat(np.arange(len(kept)), [len(said[n]) for n in kept])
        self._tree = pronunciation_tree(model, [phones for n in kept for phones in said[n]])
        kept += [mark for mark in marks if mark is not None]
        numbers = np.full(len(said), -1)
        numbers[kept] = np.arange(len(kept))
        self._start, self._end = (_NO_WORD if m is None else int(numbers[m]) for m in marks)
        self._states = ngram_states(lm, numbers, self._start, self._end)
        self.words = [lm.vocabulary[n] for n in kept]
        self.slots: list[tuple[str, ...]] = []
        tree = self._tree
        used = np.r_[
            model.fillers, tree.sound[tree.is_hmm], tree.first_hmms.flat, tree.last_hmms.flat
        ]
        self.hmms = HmmSet(model, used[used >= 0])

    def sections(self, columns: NDArray[np.integer], costs: Costs, plan: Plan) -> Sections:
        probes = columns[self.hmms.hmm_senones[:, 0]]
        return {
            **self._language_sections(costs, plan),
            **self._fan_out_sections(probes),
            **self._onset_sections(probes, costs),
            "lrun": self.hmms.runs(columns, costs),
            "lpar": c_struct(
                "fv_lookahead_params",
                block=tuning.LOOKAHEAD_BLOCK_FRAMES,
                horizon=tuning.LOOKAHEAD_HORIZON_FRAMES,
                phones=len(self._model.phones),
                states=self.hmms.states,
                state_cost=costs.whole(tuning.LOOKAHEAD_STATE_COST),
                phone_cost=costs.whole(tuning.LOOKAHEAD_PHONE_COST),
            ),
        }

    def search_fields(self, max_hmms: int, columns: NDArray[np.integer]) -> dict[str, int]:
        """The part of fv_search_params that depends on the kind of graph."""
        size = len(self._owners) + len(self._states.cost)  # a small model needs small tables
        max_hmms = min(max_hmms, tuning.DICTATION_HMMS_PER_ENTRY * size)
        spare = min(tuning.DICTATION_SPARE_ROWS, tuning.DICTATION_SPARE_ROWS_PER_ENTRY * size)
        rows = 2 * max_hmms + spare
        cache_arcs = np.clip(
            tuning.CACHED_ARCS_PER_HMM * max(max_hmms, rows // 4), *tuning.CACHED_ARCS
        )
        return {
            "final_probe": columns[self._model.hmm_senones[self._model.silence, 0]],
            "max_hmms": max_hmms,
            "rows": rows,
            "forks": rows * 3 // 2,
            "batch": np.clip(rows // 2, *tuning.DICTATION_BATCH),
            "backpointers": np.clip(
                tuning.DICTATION_BACKPOINTERS_PER_ROW * rows, *tuning.DICTATION_BACKPOINTERS
            ),
            "cache_arcs": 1 << int(cache_arcs - 1).bit_length(),
        }

    def _language_sections(self, costs: Costs, plan: Plan) -> Sections:
        states, tree = self._states, self._tree
        owners = self._owners[tree.order]
        if self._end != _NO_WORD:
            owners = np.r_[owners, self._end]
        target_ends = np.cumsum(np.diff(states.word_states, prepend=1)[owners])
        targets = max(int(target_ends[-1]), len(states.backoff_state))
        if targets > _MAX_TARGETS or len(tree.end) > lib.FV_MAX_TREE_NODES:
            raise FormatError(
                f"the language model is too large: the limits are {_MAX_TARGETS:,} histories, "
                f"counted once for each pronunciation, and {lib.FV_MAX_TREE_NODES:,} tree nodes"
            )
        firsts, target, nats, leaf = self._successors(owners, target_ends)
        alternate = np.r_[np.diff(self._owners, prepend=-1)[tree.order] == 0, False][: len(owners)]
        nats = np.r_[states.unigram_cost[owners], nats].clip(0, tuning.NEVER_NATS)
        nats = (
            nats * plan.language_weight
            + plan.word_penalty
            + tuning.ALTERNATE_PRONUNCIATION_NATS * np.r_[alternate, alternate[leaf]]
        )
        unigram, cost = np.split(costs.language(nats), [len(owners)])
        del nats, leaf
        most_bonus = tuning.MOST_BACKOFF_BONUS_NATS
        backoff = states.backoff_cost.clip(-most_bonus, tuning.NEVER_NATS - most_bonus)
        backoff = costs.language(backoff * plan.language_weight)

        bits = min(32 - targets.bit_length(), tuning.NGRAM_COST_BITS)
        bonus = -min(backoff.min(), 0)
        step = max(1, int(np.ceil(max(cost.max(initial=0), backoff.max() + bonus) / (2**bits - 2))))
        zero = int(np.ceil(bonus / step))
        sections = {
            "npar": c_struct(
                "fv_ngram_params",
                phones=len(self._model.phones),
                silence=self._model.silence,
                start_state=0 if self._start == _NO_WORD else states.word_states[self._start] - 1,
                cost_bits=bits,
                cost_step=step,
                backoff_zero=zero,
            ),
            "nwst": states.word_states.astype("<u4"),
            "ntre": self._tree_nodes(owners, target_ends, unigram, costs),
            "nsta": costs.structs(
                "fv_ngram_state",
                first=firsts,
                backoff=np.r_[_packed(states.backoff_state, backoff / step + zero, bits), 0],
            ),
            "nsuc": _packed(target, cost / step, bits),
        }
        return sections | ({"nsuf": cost, "nbof": backoff} if costs.exact else {})

    def _successors(
        self, owners: Numbers, target_ends: Numbers
    ) -> tuple[Numbers, Numbers, NDArray[np.floating], Numbers]:
        """Where each state's successors start, and for each, once for each pronunciation and sorted
        by target: that target, its cost and its leaf."""
        states = self._states
        by_word = np.argsort(owners, kind="stable").astype(np.int32)
        counts = np.bincount(owners, minlength=len(self.words)).astype(np.int32)
        copies = counts[states.word]
        shifts = np.cumsum(counts, dtype=np.int32)[states.word] - np.cumsum(copies, dtype=np.int32)
        leaf = by_word[np.arange(copies.sum(), dtype=np.int32) + shifts.repeat(copies)]
        target = target_ends.astype(np.int32)[leaf]
        target -= (states.word_states[states.word] - states.target).repeat(copies)
        order = np.argsort(states.source.astype(np.int64).repeat(copies) << 24 | target)
        sizes = np.bincount(states.source, copies, len(states.backoff_state)).astype(np.int64)
        return (
            np.r_[0, sizes.cumsum()],
            target[order],
            states.cost.repeat(copies)[order],
            leaf[order],
        )

    def _tree_nodes(
        self, owners: Numbers, target_ends: Numbers, unigram: NDArray[np.float64], costs: Costs
    ) -> NDArray[np.void]:
        tree, ending = self._tree, len(self._model.phones)
        spans = np.stack([tree.first, tree.end], 1).ravel()
        least = np.minimum.reduceat(np.r_[unigram, 0], spans)[::2]
        least[tree.first == tree.end] = costs.impossible
        least[ending] = 0 if self._end == _NO_WORD else unigram[-1]
        ends = np.r_[0, target_ends][tree.end]
        ends[ending] = target_ends[-1]
        word = np.r_[owners, 0][tree.first]
        numbers = self.hmms.numbers[tree.sound * tree.is_hmm]
        return costs.structs(
            "fv_tree_node",
            span=ends << 8 | tree.children,
            link=np.where(tree.children > 0, tree.first_child, word),
            sound=np.where(tree.is_hmm, numbers, tree.sound),
            unigram=least,
        )

    def _fan_out_sections(self, probes: NDArray[np.integer]) -> Sections:
        count, numbers = len(self._model.phones), self.hmms.numbers
        fan_outs, variants, rights = [], list[tuple[int, int, int]](), list[int]()
        for index, row in enumerate(self._tree.last_hmms.reshape(-1, count).tolist()):
            groups = right_context_variants((r, numbers[h]) for r, h in enumerate(row) if h >= 0)
            probe = _commonest(probes[hmm] for hmm, group in groups.items() for _ in group)
            fan_outs.append((len(variants), index // count % count, probe))
            for hmm, group in groups.items():
                variants.append((len(rights), hmm, probes[hmm]))
                rights += group
        fan_outs.append((len(variants), 0, 0))
        variants += [(len(rights), 0, 0), (len(rights) + count, 0, 0)]
        return {
            "nfan": np.array(fan_outs, dtype_of("fv_fan_out")),
            "nvar": np.array(variants, dtype_of("fv_variant")),
            "nrig": np.array([*rights, *range(count)], "u1"),
        }

    def _onset_sections(self, probes: NDArray[np.integer], costs: Costs) -> Sections:
        model, tree, numbers = self._model, self._tree, self.hmms.numbers
        count = len(model.phones)
        starting = np.concatenate([tree.first_hmms, tree.last_hmms[1]], axis=2).swapaxes(0, 1)
        rows = np.where(starting >= 0, probes[numbers[starting]].astype(int), -1)
        onsets = np.array(
            [_commonest(c for c in row if c >= 0) for row in rows.reshape(count**2, -1).tolist()]
        ).reshape(count, count)
        onsets[:, model.silence] = probes[numbers[model.silence]]
        fillers = [model.silence, *(phone for phone in model.fillers if phone != model.silence)]
        nats = [tuning.DICTATION_SILENCE_NATS] + [tuning.DICTATION_NOISE_NATS] * (len(fillers) - 1)
        return {
            "nfir": np.where(tree.first_hmms >= 0, numbers[tree.first_hmms], 0).astype("<u2"),
            "nons": onsets.astype("<u2"),
            "npro": probes.astype("<u2"),
            "nfil": costs.structs("fv_filler", hmm=numbers[fillers], cost=costs.of(nats)),
        }


def _with_given_words(lm: NgramModel, lexicon: Lexicon) -> NgramModel:
    """A word of `words=` that the model lacks becomes a unigram of average probability."""
    if not lexicon.given:
        return lm
    present = set(map(fold, lm.vocabulary))
    new = [spelling for key, spelling in lexicon.given.items() if key not in present]
    vocabulary, old = lm.vocabulary + new, lm.orders[0]
    unigrams = Ngrams(
        np.arange(len(vocabulary), dtype=np.int32)[:, None],
        np.pad(old.cost, (0, len(new)), constant_values=np.log(len(vocabulary))),
        np.pad(old.backoff, (0, len(new))),
    )
    return NgramModel(vocabulary, [unigrams, *lm.orders[1:]])


def _pronunciations(model: AcousticModel, lexicon: Lexicon, word: str) -> list[Phones]:
    """None for sentence marks and noises: the search has its own."""
    if _FILLER.fullmatch(word) or (is_mark(word) and not lexicon.known(word)):
        return []
    try:
        found = lexicon.known(word) or lexicon.pronounce(word)[: tuning.DICTATION_GUESSES]
    except FormatError:  # punctuation, or a script that the dictionary does not use
        return []
    return [phones for phones in found if phones[0] not in model.fillers]


def _tell_left_out(unsaid: Iterable[str]) -> None:
    words = [word for word in unsaid if not _FILLER.fullmatch(word) and any(map(str.isalnum, word))]
    if words:
        message = (
            f"left out {len(words):,} of the language model's words, such as "
            f"{', '.join(map(quoted, words[:5]))}: the dictionary cannot say them in the acoustic "
            "model's phones; give dictionary= or words="
        )
        doubt(None, message)


def _packed(numbers: Numbers, codes: NDArray[np.float64], bits: int) -> NDArray[np.uint32]:
    packed: NDArray[np.uint32] = numbers.astype("<u4") << bits | np.rint(codes).astype("<u4")
    return packed


def _commonest(values: Iterable[Any]) -> int:
    counts = Counter(values)
    return int(max(counts, key=counts.__getitem__, default=0))
