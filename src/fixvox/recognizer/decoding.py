"""Decoding of a whole recording: cut into pieces, searched, and put together again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Audio, Samples, cut_at_pauses, unpadded
from fixvox.base.threads import map_in_order
from fixvox.core.decoder import Decoder
from fixvox.formats.mfc import read_mfc
from fixvox.results import Result, merge_results, split_at_pauses

Progress = Callable[[float], object] | None
Hear = Callable[[Decoder], Result]


@dataclass(slots=True)
class Decoding:
    """For one call. Those who want lattices replace `search` and `finish`."""

    borrow: Callable[[int], Decoder]
    """A decoder that has been reset, by the number of its first frame."""
    release: Callable[[Decoder], object]
    frame_shift: int
    pause: float | None
    """Dictation is searched across its pauses, and split afterwards at those of this length."""

    def of_audio(self, audio: Audio, jobs: int, progress: Progress) -> Result:
        pieces = cut_at_pauses(audio, audio.rate, self.frame_shift, self._vad)
        results = []
        for done, result in map_in_order(self._of_piece, pieces, jobs):
            results.append(result)
            if progress:
                progress(done / audio.rate)
        return self.finish(results[0] if len(results) == 1 else merge_results(results), results)

    def of_cepstra(self, path: Path) -> Result:
        result = self.search(0, lambda d: d.whole_cepstra(read_mfc(path, d.coefficients)))
        return self.finish(result, [result])

    def search(self, first_frame: int, hear: Hear) -> Result:
        """One piece, in any thread."""
        result = hear(decoder := self.borrow(first_frame))
        self.release(decoder)
        return result

    def finish(self, result: Result, pieces: Iterable[Result]) -> Result:
        """`result` is merged from the pieces."""
        return result if self.pause is None else split_at_pauses(result, self.pause)

    def _of_piece(self, piece: tuple[int, Samples]) -> tuple[int, Result]:
        start, samples = unpadded(*piece, self.frame_shift)
        result = self.search(start // self.frame_shift, lambda decoder: decoder.whole(samples))
        return start + len(samples), result

    def _vad(self, samples: Samples) -> NDArray[np.float64]:
        odds = (decoder := self.borrow(0)).presence(samples)
        self.release(decoder)
        return odds
