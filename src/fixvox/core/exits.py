"""Has a decoder keep its word exits, and reads each utterance's lattice from them."""

import mmap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import Image, dtype_of, lib
from fixvox.lattices import tuning
from fixvox.lattices.lattice import LINK, NO_WORD, Entry, Lattice, Scales, spoken_words
from fixvox.results import Word


class ExitLog:
    """Serves one decoder from a reset to the next, in `size` bytes."""

    def __init__(self, image: Image, decoder: Any, scales: Scales, size: int) -> None:
        self._ffi, self._lib, self._decoder = image.core.ffi, image.core.lib, decoder
        self._memory = self._ffi.from_buffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
        self._scales, self._link = scales, dtype_of("fv_link", image.core)
        self.needed = 0
        """The most bytes that an utterance took. One that took more than `size` has no lattice."""
        self._lib.fv_keep_exits(decoder, self._memory, size)

    def lattice(
        self, words: Sequence[Word], first_frame: int, frame_seconds: float
    ) -> Lattice | None:
        """At the event of the utterance that has these words."""
        needed = self._lib.fv_exit_bytes(self._decoder)
        self.needed = max(self.needed, needed)
        if not 0 < needed <= len(self._memory):
            return None
        frames = round((words[-1].end - words[0].start) / frame_seconds)
        found = _whole_words(self._links(tuning.LINKS_PER_FRAME * frames + tuning.SPARE_LINKS))
        nodes, numbers = np.unique([found["source"], found["target"]], return_inverse=True)
        ends = np.zeros(len(nodes))
        ends[numbers] = found["start"], found["end"]
        said = (found["label"] >> lib.FV_LABEL_WORD_SHIFT).astype(np.int32) - 1
        used = np.unique(said[said != NO_WORD])
        links = np.empty(len(found), LINK)
        links["source"], links["target"] = numbers
        links["word"] = np.where(said == NO_WORD, NO_WORD, used.searchsorted(said))
        for name in ("cost", "language", "slack"):
            links[name] = found[name]
        times = np.rint((first_frame + ends) * (frame_seconds * 1e6)) / 1e6
        return Lattice(times, links, tuple(map(self._entry, used.tolist())), self._scales)

    def _links(self, most: int) -> NDArray[Any]:
        """In order of their targets, within the widest beam that gives no more than `most`."""
        links, unit = np.empty(most, self._link), self._scales.unit
        out, misfit = self._ffi.from_buffer("fv_link[]", links), round(tuning.MISFIT_NATS / unit)
        for nats in tuning.BEAMS_NATS:
            if count := self._lib.fv_get_links(
                self._decoder, round(nats / unit), misfit, out, most
            ):
                break
        return links[:count][::-1]

    def _entry(self, word: int) -> Entry:
        spelling: bytes = self._ffi.string(self._lib.fv_vocabulary_word(self._decoder, word))
        text = spelling.decode(errors="replace")
        return Entry(text, word, spoken_words(text))


def _whole_words(links: NDArray[Any]) -> NDArray[Any]:
    """A static graph has a link for each phone. Between two nodes, a word keeps its best."""
    inside = (links["label"] > 0) & (links["label"] < lib.FV_LABEL_FILLER)
    inside &= links["target"] != links["source"][-1]  # a path that was cut off in a word
    if not inside.any():
        return links
    slacks, whole = {0: 0}, []
    begun: dict[int, dict[int, tuple[int, int, int, int]]] = {}  # by node, and its word's start
    for link, is_inside in zip(links.tolist(), inside.tolist(), strict=True):
        source, target, start, end, label, cost, language, slack = link
        slacks[target] = min(slack, slacks.get(target, slack))
        ways = begun.get(source) or {source: (slacks[source], start, 0, 0)}
        for origin, (loss, since, costs, languages) in ways.items():
            way = loss + slack - slacks[source], since, costs + cost, languages + language
            if is_inside:
                onward = begun.setdefault(target, {})
                onward[origin] = min(way, onward.get(origin, way))
            else:
                whole.append((origin, target, since, end, label, *way[2:], way[0]))
    return np.array(whole, links.dtype)
