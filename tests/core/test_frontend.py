"""The integer front end against the float64 reference, and the reference against PocketSphinx."""

import mmap
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError, Plan
from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.frontend.mean import fit_mean_model
from fixvox.compiler.image import pack
from fixvox.core.native import Image, available_isas, ffi, lib, pointer
from fixvox.core.stages import Stages, quantised_cepstra
from fixvox.formats.lists import read_list
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.reference import frontend as reference
from tests.support.signals import EXTREMES, STAGES, babble, peer_cepstra, snr

NARROW_BAND = {"sample_rate": 8000, "frame_shift": 80, "window_length": 205, "fft_size": 256}
VARIANTS = [
    ({}, {}),
    ({"transform": "htk", "lifter": 23}, {"transform": "htk", "lifter": 23}),
    ({"remove_dc": True, "round_filters": False}, {"remove_dc": True, "round_filters": False}),
    ({"unit_area": False, "remove_noise": True}, {"unit_area": False, "remove_noise": True}),
    ({"preemphasis": 0.0, "fft_size": 1024}, {"alpha": 0.0, "nfft": 1024}),
    (
        NARROW_BAND | {"filters": 31, "lower_hz": 200, "upper_hz": 3500},
        {"samprate": 8000, "nfilt": 31, "lowerf": 200, "upperf": 3500},
    ),
]


@pytest.fixture(scope="module")
def model(en_us):
    return read_acoustic_model(en_us / "en-us")


@pytest.fixture(scope="module")
def build(model):
    mean = fit_mean_model(model)

    def sections(settings=model.settings, **plan):
        kept = mean if settings is model.settings else None
        return compile_frontend(replace(model, settings=settings), Plan(**plan), kept).sections

    return sections


def stages_of(sections):
    return FrontendStages(Image(pack(sections)))


@pytest.mark.parametrize("count", [24000, 410 + 160 * 20, 409])
def test_reference_matches_the_peer(model, en_us, tmp_path, count):
    expected = peer_cepstra(tmp_path, babble(count), en_us / "en-us", {})
    np.testing.assert_allclose(
        reference.cepstra(babble(count), model.settings), expected, atol=0.01
    )


@pytest.mark.parametrize(("settings", "options"), VARIANTS)
def test_reference_matches_the_peer_at_other_settings(en_us, tmp_path, settings, options):
    lines = [f"-{name} {value}".lower() for name, value in options.items()]
    (tmp_path / "params").write_text("\n".join(["-svspec 0-12/13-25/26-38", *lines, ""]))
    options = {"featparams": str(tmp_path / "params"), "remove_noise": False}
    expected = peer_cepstra(tmp_path, babble(), en_us / "en-us", options)
    actual = reference.cepstra(babble(), FeatureSettings(**settings))
    np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize("gain_db", [0, -30])
def test_snr_on_read_speech(build, model, speech, gain_db):
    frontend, exact, integer = stages_of(build()), [], []
    for item in read_list(next((speech / "read-test").glob("*.tsv")))[::16]:
        pcm = np.round(soundfile.read(item.audio, dtype="int16")[0] * 10 ** (gain_db / 20))
        cepstra = reference.cepstra(pcm, model.settings)
        exact.append(cepstra - cepstra.mean(axis=0))
        integer.append(frontend.cepstra(pcm) * frontend.steps - cepstra.mean(axis=0))
    assert snr(np.concatenate(exact), np.concatenate(integer)) >= 48


@pytest.mark.parametrize("settings", [*(s for s, _ in VARIANTS), {"dither": True}])
@pytest.mark.parametrize("divisor", [1, 100])
def test_every_setting_is_honoured(build, settings, divisor):
    settings, pcm = FeatureSettings(**settings), babble() // divisor
    frontend = stages_of(build(settings))
    assert snr(reference.cepstra(pcm, settings), frontend.cepstra(pcm) * frontend.steps) > 45


@pytest.mark.parametrize("name", EXTREMES)
@pytest.mark.parametrize("scaling", ["block", "fixed"])
def test_extreme_signals_keep_their_energy(build, model, name, scaling):
    stages, pcm = stages_of(build(fft_scaling=scaling)), EXTREMES[name]
    exact = reference.fft(pcm.astype(float), model.settings)[:, 1:]
    error = np.abs(stages.fft(pcm).values[:, 1:] - exact)
    assert error.max() < (8 * stages.fft(pcm).steps.max() if pcm.any() else 1e-9)
    stages.cepstra(pcm)
    assert [lib.fv_trace_saturated(stages.state, stage) for stage in range(4)] == [0, 0, 0, 0]


def test_digital_silence_sits_on_the_floor(build, model):
    frontend, pcm = stages_of(build()), np.zeros(2000, np.int16)
    expected = reference.cepstra(pcm, model.settings)
    np.testing.assert_allclose(frontend.cepstra(pcm) * frontend.steps, expected, atol=0.1)


@pytest.mark.parametrize(("count", "frames"), [(0, 0), (1, 1), (409, 1), (410, 2), (570, 3)])
def test_short_inputs(build, model, count, frames):
    stages, pcm = stages_of(build()), babble(count)
    expected = reference.cepstra(pcm, model.settings)
    assert expected.shape == (frames, 13)
    assert len(stages.fft(pcm).codes) == frames
    np.testing.assert_allclose(stages.cepstra(pcm) * stages.steps, expected, atol=0.3)


@pytest.fixture(scope="module")
def dithered(build, model):
    return stages_of(build(replace(model.settings, dither=True)))


@given(st.lists(st.integers(0, 3000), max_size=12))
def test_chunk_sizes_never_change_a_bit(dithered, cuts):
    pcm, frames = babble(3000), []
    expected = dithered.cepstra(pcm)
    image, out = dithered.image, ffi.new("fv_mfcc **")
    arena = ffi.from_buffer(mmap.mmap(-1, lib.fv_mfcc_size(image.address, image.size)))
    assert lib.fv_mfcc_init(out, arena, len(arena), image.address, image.size) == lib.FV_OK
    used, cepstrum = ffi.new("size_t *"), np.empty(13, np.int16)
    for chunk in np.split(pcm, sorted(cuts)):
        while len(chunk):
            if lib.fv_mfcc_feed(out[0], pointer(chunk), len(chunk), used, pointer(cepstrum)):
                frames.append(cepstrum.copy())
            chunk = chunk[used[0] :]
    assert lib.fv_mfcc_finish(out[0], pointer(cepstrum)) == lib.FV_EVENT
    np.testing.assert_array_equal([*frames, cepstrum], expected)


@pytest.mark.parametrize("isa", available_isas()[1:])
@pytest.mark.parametrize("plan", [{}, {"fft": 5}, {"fft_scaling": "fixed"}])
def test_kernel_sets_give_the_same_bits(build, monkeypatch, isa, plan):
    pcm, results = np.concatenate([babble(), *EXTREMES.values()]), []
    for name in ["portable", isa]:
        monkeypatch.setenv("FIXVOX_ISA", name)
        results.append(stages_of(build(**plan)).cepstra(pcm))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("bits", [2, 7, 16])
def test_stages_alone_chain_to_the_whole(build, bits):
    stages = stages_of(build(**dict.fromkeys(STAGES, bits)))
    values = babble()
    for stage in STAGES:
        output = getattr(stages, stage)(values)
        span = output.codes.max(axis=0).astype(int) - output.codes.min(axis=0)
        assert span.max() < 2**bits
        values = output.values
    np.testing.assert_array_equal(output.codes, stages.cepstra(babble()))


@pytest.mark.parametrize("stage", STAGES)
def test_each_bit_of_a_stage_counts(build, model, stage):
    exact, snrs = reference.cepstra(babble(), model.settings), []
    for bits in [2, 5, 8, 11, 16]:
        frontend = stages_of(build(**{stage: bits}))
        snrs.append(snr(exact, frontend.cepstra(babble()) * frontend.steps))
    assert np.diff(snrs).min() > 1


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({"fft_scaling": "block"}, {"fft_scaling": "fixed"}),
        ({"mfcc": 6, "mfcc_range": "model"}, {"mfcc": 6, "mfcc_range": "fft"}),
    ],
)
def test_scaling_choices_matter(build, model, better, worse):
    exact = reference.cepstra(babble(), model.settings)
    good, bad = (stages_of(build(**plan)) for plan in (better, worse))
    assert snr(exact, good.cepstra(babble()) * good.steps) > 6 + snr(
        exact, bad.cepstra(babble()) * bad.steps
    )


def test_saturation_is_counted(build):
    assert stages_of(build(audio=4)).audio([0, 100, 30000, -30000]).saturated == 2


def test_an_image_alone_gives_rate_and_steps(model):
    compiled = compile_frontend(model, Plan(mfcc=9))
    frontend = Stages(Image(pack(compiled.sections)))
    assert (frontend.parameters.sample_rate, frontend.parameters.frame_shift) == (16000, 160)
    np.testing.assert_array_equal(frontend.steps, compiled.cepstrum_steps)
    codes = frontend.cepstra(babble())
    np.testing.assert_array_equal(quantised_cepstra(frontend.image, codes * frontend.steps), codes)


@pytest.mark.parametrize(
    ("settings", "name"),
    [({"fft_size": 8192}, "-nfft"), ({"upper_hz": 9000}, "-upperf"), ({"filters": 128}, "-nfilt")],
)
def test_impossible_settings_are_refused_by_name(build, settings, name):
    with pytest.raises(FixvoxError, match=name):
        build(FeatureSettings(**settings))


@pytest.mark.parametrize("name", ["fwin", "ftwi", "fmel", "fdct", "frow", "fban", "fpar"])
def test_tables_that_could_overflow_are_refused(build, name):
    sections = build()
    sections[name] = np.full(sections[name].nbytes, 0x90, np.uint8)
    with pytest.raises(FixvoxError, match="inconsistent"):
        stages_of(sections)


def test_the_missing_band_is_predicted(build, model, speech):
    wide = soundfile.read(read_list(speech / "read-test/list.tsv")[0].audio, dtype="int16")[0]
    narrow = soxr.resample(soxr.resample(wide, 16000, 8000), 8000, 16000)[: len(wide)]
    frontend, target = stages_of(build()), reference.cepstra(wide, model.settings)
    plain = frontend.cepstra(narrow) * frontend.steps
    frontend.narrowband = True
    predicted = frontend.cepstra(narrow) * frontend.steps
    assert snr(reference.cepstra(narrow, model.settings, fit_mean_model(model)), predicted) > 45
    assert (predicted - target).var(axis=0).sum() < 0.6 * (plain - target).var(axis=0).sum()


def test_a_telephone_model_needs_no_prediction(build):
    frontend = stages_of(build(FeatureSettings(**VARIANTS[-1][0])))
    plain = frontend.cepstra(babble())
    frontend.narrowband = True
    np.testing.assert_array_equal(frontend.cepstra(babble()), plain)
