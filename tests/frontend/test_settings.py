"""Settings are taken as people write them, and impossible ones are refused with the cause."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError, Frontend
from fixvox.frontend.keys import PRESETS
from tests.support.signals import babble

UNUSUAL = Frontend("librosa", window="20ms", hop=100, top_db=None, logspec=8, log_range=(-90, 10.5))


@pytest.mark.parametrize(
    ("preset", "settings", "cause"),
    [
        ("kaldi", {"bands": 300}, "300 bands are more than the 255 bins"),
        ("librosa", {"bands": 1100}, "more than the 1023 bins"),
        ("kaldi", {"bands": 200}, "too narrow"),
        ("sphinx", {"bands": 120}, "too narrow"),
        ("kaldi", {"hop": 401}, "hop of 401 samples is past the window of 400"),
        ("librosa", {"fft_size": 256}, "hop of 512 samples is past the window of 256"),
        ("kaldi", {"hop": "0.01ms"}, "shorter than one sample"),
        ("kaldi", {"fft_size": 256}, "too short for the window"),
        ("kaldi", {"window": "10s"}, "16 to 16384"),
        ("kaldi", {"fft_size": 8191}, "prime factor"),
        ("kaldi", {"cepstra": 24}, "more than the 23 bands"),
        ("kaldi", {"upper_hz": 9000}, "above half the sample rate"),
        ("kaldi", {"lower_hz": 8000}, "not below"),
        ("kaldi", {"fft_scaling": "fixed"}, "needs fft=16"),
        ("kaldi", {"floor": 1e-20}, "floor"),
        ("kaldi", {"fft": 28}, "2 to 24 bits, or 32"),
        ("kaldi", {"bands": True}, "whole number"),
        ("kaldi", {"preemphasis": float("nan")}, "from 0 to 1"),
        ("kaldi", {"window": None}, "give a window or an fft_size"),
        ("librosa", {"n_mels": 40}, "here it is called bands"),
        ("librosa", {"window": "hann"}, "window_shape"),
        ("htk", {}, "no such front end"),
        (40, {}, "starts from"),
    ],
)
def test_refusals_name_the_cause(preset, settings, cause):
    with pytest.raises(FixvoxError, match=cause):
        Frontend(preset, **settings)


def test_what_depends_on_the_audios_rate_is_refused_with_the_audio():
    with pytest.raises(FixvoxError, match="above half the sample rate of 8000"):
        Frontend("librosa", upper_hz=7000).logmel(babble(), 8000)


def test_lengths_follow_the_rate():
    front = Frontend("kaldi", sample_rate=22050)
    assert (front.window, front.hop, front.fft_size, front.upper_hz) == (551, 220, 1024, 11025)
    assert Frontend("sphinx", sample_rate=8000, bands=10).cepstra == 10
    assert Frontend("kaldi", window=0.03).window == Frontend("kaldi", window="30 ms").window == 480


def test_a_front_end_is_a_value():
    front = Frontend("kaldi", bands=np.int64(40))
    assert {front} == {Frontend(" Kaldi, bands = 40")} and front != front.replace(bands=41)
    assert Frontend(str(UNUSUAL)) == UNUSUAL == eval(repr(UNUSUAL))
    with pytest.raises(AttributeError, match="replace"):
        front.bands = 20


def test_a_plan_narrows_only_the_stages_that_it_narrows():
    assert Frontend("kaldi", plan="mfcc=8,top_n=2") == Frontend("kaldi", mfcc=8)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("bands", "BANDS").replace("librosa", "Librosa").encode(),
    ],
)
def test_a_file_holds_every_setting(tmp_path, saved):
    (path := tmp_path / "my, front.toml").write_bytes(saved(UNUSUAL.to_toml()))
    assert Frontend(path) == UNUSUAL
    assert Frontend(f"{path},hop=80", bands=40) == UNUSUAL.replace(hop=80, bands=40)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2\nmfcc = 8", "names a preset"),
        ('format = 2\npreset = "kaldi"', "format"),
        ('preset = "kaldi"\nbands = [1]', "bands cannot be"),
        ("preset = kaldi", "not valid TOML"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (path := tmp_path / "front.toml").write_text(text)
    with pytest.raises(FixvoxError, match=f"front.toml: .*{cause}"):
        Frontend(path)


VALUES = st.one_of(
    *(st.none(), st.booleans(), st.floats(), st.integers(-5, 600), st.integers()),
    *(st.text("0123456789.ems:- ", max_size=6), st.tuples(st.floats(-99, 99), st.floats(-99, 99))),
)


@pytest.mark.filterwarnings("error")
@given(st.sampled_from(list(PRESETS)), st.sampled_from(list(PRESETS["kaldi"])), st.data())
def test_any_value_works_or_is_refused(preset, key, data):
    for value in data.draw(st.lists(VALUES, min_size=4, max_size=4)):
        with contextlib.suppress(FixvoxError):
            front = Frontend(preset, **{key: value})
            assert Frontend(str(front)) == front
            features = front.mfcc(babble(600), front.sample_rate or 16000)
            assert np.isfinite(features.to_float()).all()


def test_a_plan_that_names_the_16_bit_fft_gets_it():
    assert Frontend("kaldi", plan="fft=16").fft == 16
    assert Frontend("kaldi", plan="logspec=8").fft == 32
