"""Any front end gives float64's values, and the same bits however it is fed."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import assume, given
from hypothesis import strategies as st

from fixvox import FixvoxError, FixvoxWarning, Frontend
from fixvox.base.bundled import MODELS
from fixvox.core.native import available_isas
from fixvox.frontend.extractor import extractor_for
from fixvox.reference import frontend as reference
from tests.support.signals import EXTREMES, babble, snr

ORDER = MODELS / "samples/order.wav"


@st.composite
def frontends(draw):
    window = draw(st.integers(16, 700))
    settings = {
        "sample_rate": draw(st.sampled_from([8000, 16000, 44100])),
        "window": window,
        "hop": draw(st.integers(max(window // 8, 1), window)),
        "fft_size": window + draw(st.sampled_from([0, 0, 1, 2, 112])),
        "bands": draw(st.integers(1, max(window // 24, 1))),
        "edges": draw(st.sampled_from(["snip", "pad", "zeros", "reflect", "mirror"])),
        "window_shape": draw(st.sampled_from(["hamming", "hann", "povey", "rectangular"])),
        "mel_scale": draw(st.sampled_from(["htk", "kaldi", "slaney"])),
        "preemphasis": draw(st.sampled_from([0, 0.97, 1])),
        "top_db": None,
    }
    switches = "remove_dc", "dither", "unit_area", "remove_noise", "add_floor", "energy"
    settings |= {name: draw(st.booleans()) for name in switches}
    try:
        return Frontend(draw(st.sampled_from(["kaldi", "librosa", "sphinx"])), **settings)
    except FixvoxError as error:
        assume("too narrow" not in str(error))
        raise


@given(frontends())
def test_any_settings_give_float64s_values(front):
    pcm, rate, settings = babble(7000), front.sample_rate, front.at_rate(None)
    for ours, exact in ((front.logmel, reference.log_spectrum), (front.mfcc, reference.cepstra)):
        features, expected = ours(pcm, rate), exact(pcm, settings)
        assert features.values.dtype == np.int16 and features.values.shape == expected.shape
        assert snr(expected, features.values * features.scale) > 45


@given(frontends(), st.integers(0, 2000), st.lists(st.integers(0, 2000), max_size=8), st.booleans())
def test_chunks_change_no_bit(front, count, cuts, logmel):
    pcm, output = babble(count), "logmel" if logmel else "mfcc"
    stream = front.stream(output)
    parts = [stream.feed(chunk) for chunk in np.split(pcm, sorted(cuts))] + [stream.finish()]
    whole = getattr(front, output)(pcm, front.sample_rate)
    np.testing.assert_array_equal(np.concatenate([part.values for part in parts]), whole.values)
    assert len(whole.values) == len(reference.cepstra(pcm, front.at_rate(None)))


@pytest.mark.parametrize("edges", ["snip", "pad", "zeros", "reflect", "mirror"])
def test_a_hop_of_one_sample_loses_no_frame(edges):
    front, pcm = Frontend("kaldi", window=32, hop=1, bands=3, edges=edges), babble(50)
    stream = front.stream()
    parts = [stream.feed(pcm[n : n + 1].tobytes()) for n in range(50)] + [stream.finish()]
    values = np.concatenate([part.to_float() for part in parts])
    np.testing.assert_allclose(values, reference.log_spectrum(pcm, front.at_rate(None)), atol=0.02)


def test_a_frame_comes_with_its_last_sample_and_a_finished_stream_takes_no_more():
    stream = Frontend("kaldi").stream("mfcc")
    assert [len(stream.feed(babble(n)).values) for n in (399, 1, 159, 1)] == [0, 1, 0, 1]
    assert stream.finish().values.shape == stream.finish().values.shape == (0, 13)
    with pytest.raises(FixvoxError, match="finished"):
        stream.feed(babble(10))


def test_a_stream_says_that_it_leaves_out_top_db():
    pcm, front = soundfile.read(ORDER, dtype="int16")[0], Frontend("librosa")
    with pytest.warns(FixvoxWarning, match="top_db"):
        stream = front.stream(sample_rate=16000)
    values = np.concatenate([stream.feed(pcm).values, stream.finish().values])
    np.testing.assert_array_equal(values, front.replace(top_db=None).logmel(ORDER).values)
    assert np.ptp(front.logmel(np.pad(pcm, 3000), 16000).to_float()) == pytest.approx(80, abs=0.01)
    with pytest.raises(FixvoxError, match="sample_rate"):
        front.replace(top_db=None).stream()


def test_other_rates_are_resampled_whole_or_streamed():
    front, pcm = Frontend("kaldi"), soxr.resample(babble(), 16000, 48000)
    whole, stream = front.logmel(pcm, 48000).to_float(), front.stream(sample_rate=48000)
    parts = [stream.feed(chunk) for chunk in np.array_split(pcm, 7)] + [stream.finish()]
    streamed = np.concatenate([part.to_float() for part in parts])
    assert snr(whole[:, :-1], streamed[:, :-1]) > 45  # the two filters part near 8 kHz
    assert len(whole) == len(front.logmel(babble(), 16000).values)


@pytest.mark.parametrize("gain", [1e-3, 1, 1.9])
@pytest.mark.parametrize("preset", ["kaldi", "sphinx"])
def test_floats_keep_their_level_whatever_the_reader_scales_them_by(preset, gain):
    front = Frontend(preset)
    floats = babble() / np.abs(babble()).max() * gain * 0.55
    exact = reference.cepstra(floats * 32768, front.at_rate(None))
    assert snr(exact, front.mfcc(floats, 16000).to_float()) > 35


@pytest.mark.parametrize("name", EXTREMES)
@pytest.mark.parametrize("size", [400, 512, 625, 4096, 16384])
def test_extreme_signals_keep_their_loudest_bands(name, size):
    front = Frontend(
        "kaldi",
        window=size,
        fft_size=size,
        hop=size // 2,
        remove_dc=False,
        preemphasis=0,
        lower_hz=0,
    )
    pcm = np.resize(EXTREMES[name], 2 * size).astype(np.int16)
    exact = reference.log_spectrum(pcm, front.at_rate(None))
    loud = exact > exact.max() - 12
    np.testing.assert_allclose(front.logmel(pcm, 16000).to_float()[loud], exact[loud], atol=0.02)


@pytest.mark.parametrize("isa", available_isas()[1:])
def test_kernel_sets_give_the_same_bits(monkeypatch, isa):
    pcm, results = np.concatenate([babble(), *EXTREMES.values()]).astype(np.int16), []
    for name in ["portable", isa]:
        monkeypatch.setenv("FIXVOX_ISA", name)
        extractor_for.cache_clear()
        sizes = (400, 406, 512, 1024)
        results.append([Frontend(fft_size=size).mfcc(pcm, 16000).values for size in sizes])
    extractor_for.cache_clear()
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("size", [400, 512])
@pytest.mark.parametrize("stage", ["audio", "fft", "logspec", "mfcc"])
def test_each_bit_of_a_stage_counts(stage, size):
    front = Frontend("kaldi", fft_size=size)
    exact = reference.cepstra(babble(), front.at_rate(None))
    narrowed = [front.replace(**{stage: bits}).mfcc(babble(), 16000) for bits in (2, 5, 8, 11, 16)]
    assert np.diff([snr(exact, features.to_float()) for features in narrowed]).min() > 1


def test_a_range_of_ones_own_holds_a_narrow_log_spectrum():
    exact = Frontend("kaldi").logmel(ORDER).to_float()
    narrow = Frontend("kaldi", logspec=8, log_range=(0, 25.5)).logmel(ORDER)
    assert narrow.values.min() >= 0 and narrow.values.max() <= 255
    np.testing.assert_allclose(narrow.to_float(), exact.clip(0, 25.5), atol=0.052)


def test_threads_and_processes_may_share_a_front_end():
    front, clips = Frontend("sphinx"), [babble(n) for n in range(8000, 24000, 500)]
    alone = [pickle.loads(pickle.dumps(front)).mfcc(pcm, 16000).values for pcm in clips]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda pcm: front.mfcc(pcm, 16000).values, clips)
    assert all(map(np.array_equal, alone, together))
