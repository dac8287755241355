"""Cuts long audio into pieces that can be decoded apart."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio.recording import Samples, joined

Vad = Callable[[Samples], NDArray[np.float64]]
"""From samples to the log odds of speech in each of their frames."""


def cut_at_pauses(
    blocks: Iterable[Samples], rate: int, frame_shift: int, vad: Vad
) -> Iterator[tuple[int, Samples]]:
    """Yields (first sample, piece). The pieces add up to the audio, and there is at least one.

    Cuts fall on multiples of `frame_shift` samples, and depend on the samples alone.
    """
    held: list[Samples] = []
    start = count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count > (sum(tuning.PIECE_SECONDS) if start else tuning.WHOLE_SECONDS) * rate:
            samples = joined(held)
            cut = _best_pause(samples, rate / frame_shift, frame_shift, vad) * frame_shift
            yield start, samples[:cut]
            held, start, count = [samples[cut:]], start + cut, count - cut
    yield start, joined(held)


def _best_pause(samples: Samples, frame_rate: float, frame_shift: int, vad: Vad) -> int:
    """The frame with the least speech near it.

    The short window keeps the cut out of a word. The longer ones prefer a pause between sentences
    to one inside them, and the middle of a pause to its edge.
    """
    reaches = [max(1, round(seconds * frame_rate / 2)) for seconds in tuning.CUT_WINDOW_SECONDS]
    first, last = (round(seconds * frame_rate) for seconds in tuning.PIECE_SECONDS)
    margin = max(reaches)
    odds = vad(samples[(first - margin) * frame_shift : (last + margin) * frame_shift])
    running = np.concatenate([[0], np.cumsum(odds)])
    centres = np.arange(margin, len(odds) - margin)
    cost = sum((running[centres + r] - running[centres - r]) / r for r in reaches)
    return first + int(np.argmin(cost))


def unpadded(start: int, piece: Samples, frame_shift: int) -> tuple[int, Samples]:
    """Without the zeros that an editor put at its ends, so that they change no result."""
    edge = tuning.PADDING_FRAMES * frame_shift
    if len(piece) < edge or (piece[0] and piece[-1]):
        return start, piece
    leads, trails = not np.count_nonzero(piece[:edge]), not np.count_nonzero(piece[-edge:])
    if not (leads or trails):
        return start, piece
    if not len(sounding := np.flatnonzero(piece)):
        return start, piece[:0]
    first = sounding[0] - sounding[0] % frame_shift if leads else 0
    return start + int(first), piece[first : sounding[-1] + 1 if trails else None]
