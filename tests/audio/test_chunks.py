"""Audio that arrives in chunks."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError
from fixvox.audio import ChunkConverter, read_blocks
from tests.support.signals import chord

pytestmark = pytest.mark.filterwarnings("error::fixvox.FixvoxWarning")

RATE = 16000


PCM = np.rint(chord() * 32768).astype(np.int16)


def snr(samples, ideal):
    return 10 * np.log10(np.sum(ideal**2) / np.sum((samples - ideal) ** 2))


@given(st.sampled_from([8000, RATE, 44100]), st.lists(st.integers(0, 20000), max_size=30))
def test_chunk_sizes_never_change_the_samples(rate, cuts):
    samples = PCM[30000:40000]
    data, cuts = samples.tobytes(), [0, *sorted(cuts), None]
    converter = ChunkConverter(RATE, rate)
    for chunks in ([data[a:b] for a, b in pairwise(cuts)], [samples], [samples / 32768]):
        converted = np.concatenate([*map(converter.convert, chunks), converter.flush()])
        assert np.array_equal(
            converted, read_blocks(samples, RATE, sample_rate=rate, live=True).samples()
        )


RATES = [8000, 11025, 22050, 32000, 44100, 44101, 48000, 96000]


@pytest.mark.parametrize("rate", RATES)
def test_a_stream_is_resampled_within_20_ms(rate):
    converter, step, made = ChunkConverter(RATE, rate), rate // 1000, 0
    for fed in range(step, rate // 2, step):
        made += len(converter.convert(PCM[:step]))
        assert fed / rate - made / RATE < 0.013


@pytest.mark.parametrize("rate", RATES)
def test_a_stream_is_resampled_as_well_as_a_file(rate):
    converter, sound = ChunkConverter(RATE, rate), chord(rate)
    if rate > 22050:  # which must not fold down
        sound = chord(rate) + 0.2 * np.hanning(len(sound)) * np.sin(
            2 * np.pi * 8600 * np.arange(len(sound)) / rate
        )
    for _ in range(2):
        converted = np.concatenate([converter.convert(sound), converter.flush()])
        assert snr(converted, chord() * 32768) > 70


@pytest.mark.parametrize("rate", [1000, 8000, 48000, 768000])
@pytest.mark.parametrize("length", [0, 1, 50, 3000])
def test_a_short_stream_gives_no_more_than_its_length(rate, length):
    converter = ChunkConverter(RATE, rate)
    made = len(converter.convert(PCM[:length])) + len(converter.flush())
    assert -1 <= length * RATE / rate - made <= 96 * max(1, RATE / rate)


@pytest.mark.parametrize("chunk", [PCM.astype(float), np.array([np.nan]), PCM.astype(int), "text"])
def test_bad_chunks_are_refused(chunk):
    with pytest.raises(FixvoxError, match="the stream"):
        ChunkConverter(RATE).convert(chunk)
