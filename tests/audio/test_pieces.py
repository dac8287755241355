"""Long audio, cut at its pauses."""

import numpy as np
import pytest

from fixvox.audio import cut_at_pauses, unpadded

RATE = 16000


def loudness(samples):
    """Stands in for the VAD."""
    return np.abs(samples.astype(float)).reshape(-1, 160).mean(axis=1)


@pytest.mark.parametrize("length", [0, 1, 40 * RATE])
def test_short_audio_stays_whole(length):
    [(start, piece)] = cut_at_pauses([np.ones(length, np.int16)], RATE, 160, loudness)
    assert (start, len(piece)) == (0, length)


def test_cuts_fall_in_pauses_whatever_the_block_size():
    samples = np.random.default_rng(0).integers(-32768, 32768, 150 * RATE + 7, np.int16)
    seconds = np.arange(len(samples)) / RATE
    samples[seconds % 7 > 6.5] //= 100
    samples[seconds % 1 < 0.05] = 0
    all_starts = set()
    for size in (999, 65536, len(samples)):
        blocks = (samples[at : at + size] for at in range(0, len(samples), size))
        starts, pieces = zip(*cut_at_pauses(blocks, RATE, 160, loudness), strict=True)
        assert np.array_equal(np.concatenate(pieces), samples)
        assert list(starts[1:]) == np.cumsum([len(piece) for piece in pieces[:-1]]).tolist()
        all_starts.add(starts)
    [starts] = all_starts
    assert len(starts) > 3
    assert all(start % 160 == 0 and 6.6 <= start / RATE % 7 <= 6.96 for start in starts[1:])


def test_digital_silence_is_dropped_on_the_frame_grid():
    sound = np.array([256, 0, 1], np.int16)
    start, piece = unpadded(0, np.pad(sound, 1000), 160)
    assert (start, piece.tolist()) == (960, [0] * 40 + [256, 0, 1])
