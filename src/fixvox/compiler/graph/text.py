"""The graph of a known text, which a path may leave at a cost. See docs/internals/search.md."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.graph.garbage_hmms import ANY, QUIET, GarbageHmm
from fixvox.compiler.graph.phones import (
    EMPTY,
    FILLER_LABEL,
    FINAL,
    WORD_SHIFT,
    StaticGraph,
)
from fixvox.compiler.graph.triphones import triphone
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.text.lexicon import Phones

STRAY = ""  # the word for speech that is not in the text; the others are spelt as their numbers


# Noise may not stand for speech, or it would hide a word that the text lacks.
_GARBAGE = [
    GarbageHmm(QUIET, tuning.ALIGN_NOISE_FRAME_NATS),
    GarbageHmm(ANY, tuning.ALIGN_STRAY_FRAME_NATS),
]
# The lists of the gap before each word, and after the last.
_GAP_LISTS = 7
_DEAD_END, _AFTER_SILENCE, _PAUSE, _BEFORE_EXTRA, _AFTER_EXTRA, _ASTRAY, _SKIPPING = range(7)

_Entries = list[tuple[int, int | None]]  # lists, each with the phone before it
_Rows = NDArray[np.float64]  # an arc's own list, then the Arc


class TextGraph(StaticGraph):
    """Words in order. Between any two, a path may leave the text, pass any amount of other speech,
    skip words at `skip_nats` each, and come back. Unless the audio `ends`, it may stop anywhere.

    That way out leads through a pause, and a short word left out or put in has none around it.
    So each of those slips has arcs of its own, on which its neighbours keep fitting contexts.

    One is built for every few seconds of audio. It shares no suffixes and no right-context
    variants, as PhoneGraph does, because finding them takes longer than they save.
    """

    def __init__(
        self,
        model: AcousticModel,
        words: Sequence[list[Phones]],
        skip_nats: float,
        slips: tuning.SlipNats,
        ends: bool,
    ) -> None:
        self.words = [*map(str, range(len(words))), STRAY]
        self.slots = [()] * len(self.words)
        rows = np.concatenate(
            [_word_rows(model, words, slips), _gap_rows(model, len(words), skip_nats, slips, ends)]
        )
        owners = rows[:, 0].astype(np.intp)
        counts = np.bincount(owners)
        if counts.max() > lib.FV_WIDEST_LIST:
            raise FormatError("a word of the text has too many pronunciations to be aligned")
        table = rows[np.argsort(owners, kind="stable"), 1:]
        super().__init__(model, table, counts, _AFTER_SILENCE, _GARBAGE)

    def search_fields(self, max_hmms: int, columns: NDArray[np.integer]) -> dict[str, int]:
        """Skipping visits two lists for each word, several times in one frame. Under a wide beam
        many paths stay apart for long, and a full history would lose good ones."""
        rows = min(max_hmms + max_hmms // tuning.HMMS_PER_SPARE_ROW, self.hmm_arcs)
        return {
            "start": self._start_list,
            "rows": rows,
            "forks": min(rows + tuning.SPARE_FORKS * len(self.words), 0xFFFF),
            "batch": max(lib.FV_WIDEST_LIST, rows // tuning.ROWS_PER_BATCH_ARC),
            "backpointers": 0xFFFF,
        }


def _word_rows(
    model: AcousticModel, words: Sequence[list[Phones]], slips: tuning.SlipNats
) -> _Rows:
    """Each phone in each of its contexts. A word's pronunciations share their first phones."""
    silence = model.silence
    lists: dict[Hashable, int] = defaultdict(count((len(words) + 1) * _GAP_LISTS).__next__)

    def boundary(gap: int, left: int, right: int) -> int:
        if silence in (left, right):
            return gap * _GAP_LISTS + (_PAUSE if right == silence else _AFTER_SILENCE)
        return lists[gap, left, right]

    def in_context(phones: Phones, at: int, left: int | None, right: int | None) -> int:
        """Beside an extra word the context is not known, and the base phone serves."""
        if left is None or right is None:
            return phones[at]
        return triphone(model, phones, at, left, right)

    rows: list[tuple[int, int, float, int, int]] = []
    for n, pronunciations in enumerate(words):
        lefts = {silence, *[phones[-1] for word in words[max(n - 2, 0) : n] for phones in word]}
        # The phone that follows, the gap before that, and the price of getting there.
        onwards = [(silence, n + 1, 0.0)]
        for gap, price in (n + 1, 0.0), (n + 2, slips.dropped):
            onwards += [(phones[0], gap, price) for word in words[gap : gap + 1] for phones in word]
        for phones in pronunciations:
            entries: _Entries = [(boundary(n, left, phones[0]), left) for left in lefts]
            entries.append((n * _GAP_LISTS + _AFTER_EXTRA, None))
            nats, last = tuning.ALIGN_WORD_NATS, len(phones) - 1
            for at in range(last):
                label, rest = phones[at] + 1, lists[n, phones[: at + 2]]
                for own, left in entries:
                    rows.append((own, in_context(phones, at, left, silence), nats, label, rest))
                entries, nats = [(rest, silence)], 0.0
            label = n + 1 << WORD_SHIFT | phones[last] + 1
            exits = [(boundary(gap, phones[last], r), r, price) for r, gap, price in onwards]
            for rest, right, price in [*exits, ((n + 1) * _GAP_LISTS + _BEFORE_EXTRA, None, 0.0)]:
                for own, left in entries:
                    hmm = in_context(phones, last, left, right)
                    rows.append((own, hmm, nats + price, label, rest))
    return np.fromiter(chain.from_iterable(dict.fromkeys(rows)), np.float64).reshape(-1, 5)


def _gap_rows(
    model: AcousticModel, words: int, skip_nats: float, slips: tuning.SlipNats, ends: bool
) -> _Rows:
    """The arcs that pause, stray, skip and stop, which are alike in each gap."""
    quiet, anything = len(model.hmm_phone), len(model.hmm_phone) + 1
    stray = words + 1 << WORD_SHIFT
    everywhere = [
        (_AFTER_SILENCE, EMPTY, 0, 0, _PAUSE),
        (_PAUSE, model.silence, tuning.ALIGN_PAUSE_NATS, FILLER_LABEL, _AFTER_SILENCE),
        (_PAUSE, quiet, tuning.GRAMMAR_NOISE_NATS, FILLER_LABEL, _AFTER_SILENCE),
        (_PAUSE, EMPTY, tuning.ALIGN_STRAYING_NATS, 0, _ASTRAY),
        (_ASTRAY, EMPTY, 0, 0, _AFTER_SILENCE),
        (_ASTRAY, anything, 0, stray, _ASTRAY),
        (_ASTRAY, model.silence, 0, FILLER_LABEL, _ASTRAY),
        (_ASTRAY, quiet, 0, FILLER_LABEL, _ASTRAY),
        (_ASTRAY, FINAL, 0, 0, _DEAD_END),
        (_SKIPPING, EMPTY, 0, 0, _AFTER_SILENCE),
        (_BEFORE_EXTRA, anything, slips.extra, stray, _AFTER_EXTRA),
    ]
    skips = [(own, EMPTY, skip_nats, 0, _GAP_LISTS + _SKIPPING) for own in (_ASTRAY, _SKIPPING)]
    skips.append((_PAUSE, EMPTY, slips.dropped, 0, _GAP_LISTS + _AFTER_SILENCE))
    starts = np.arange(words + 1)[:, None, None] * [_GAP_LISTS, 0, 0, 0, _GAP_LISTS]
    stop = [(_PAUSE, FINAL, 0, 0, _DEAD_END)]
    parts = (starts, everywhere), (starts[:-1], skips), (starts[-1:] if ends else starts, stop)
    return np.concatenate([(gaps + np.array(arcs)).reshape(-1, 5) for gaps, arcs in parts])
