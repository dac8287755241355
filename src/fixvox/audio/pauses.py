"""Cuts long audio into pieces that can be decoded apart."""

from collections.abc import Iterable, Iterator

import numpy as np

from fixvox.audio.recording import Block, Samples, joined

WHOLE_SECONDS = 40
SHORTEST_SECONDS, LONGEST_SECONDS = 4, 12
_PAUSE_MILLISECONDS = (200, 600)


def cut_at_pauses(
    blocks: Iterable[Samples], rate: int, frame_shift: int
) -> Iterator[tuple[int, Samples]]:
    """Yields (first sample, piece). The pieces add up to the audio, and there is at least one.

    Cuts fall on multiples of `frame_shift` samples, and depend on the samples alone.
    """
    held: list[Samples] = []
    start = count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count > (LONGEST_SECONDS + SHORTEST_SECONDS if start else WHOLE_SECONDS) * rate:
            samples = joined(held)
            cut = _best_pause(samples, rate, frame_shift)
            yield start, samples[:cut]
            held, start, count = [samples[cut:]], start + cut, count - cut
    yield start, joined(held)


def _best_pause(samples: Samples, rate: int, frame_shift: int) -> int:
    """The frame boundary with the least sound near it.

    The short window keeps the cut out of a word. The long one prefers a pause between sentences
    to the closure of a stop, and the middle of a pause to its edge.
    """
    reaches = [max(1, ms * rate // (2000 * frame_shift)) for ms in _PAUSE_MILLISECONDS]
    first, last = (seconds * rate // frame_shift for seconds in (SHORTEST_SECONDS, LONGEST_SECONDS))
    margin = max(reaches)
    span = samples[(first - margin) * frame_shift : (last + margin) * frame_shift + 1]
    running = np.concatenate([[0], np.cumsum(_loudness(span, frame_shift))])
    centres = np.arange(margin, margin + last - first)
    cost = sum((running[centres + r] - running[centres - r]) * margin // r for r in reaches)
    return (first + int(np.argmin(cost))) * frame_shift


def _loudness(samples: Samples, frame_shift: int) -> Block:
    """Per frame. Differences ignore an offset and hum, and bring out weak fricatives."""
    steps = np.subtract(samples[1:], samples[:-1], dtype=np.int32)
    loudness: Block = np.abs(steps, out=steps).reshape(-1, frame_shift).sum(axis=1, dtype=np.int64)
    return loudness
