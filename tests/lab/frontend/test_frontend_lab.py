"""A front end of one's own in `bits` and `sweep`, from Python and from the command line."""

import csv
import json
import re
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pytest import approx

from fixvox import FixvoxError, FixvoxWarning, Frontend
from fixvox.base.bundled import MODELS
from fixvox.formats.lists import read_list
from fixvox.lab import Bits
from fixvox.lab.frontend import bits, minimize, sweep
from fixvox.lab.frontend.subject import FrontendSubject
from fixvox.lab.frontend.tracing import trace
from fixvox.reference import frontend as reference
from tests.support.commands import run
from tests.support.signals import babble, snr

ORDER = MODELS / "samples/order.wav"
FRONT = Frontend("kaldi", bands=40)
CLIPS = 24

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture
def tones(in_an_empty_folder):
    """Two pitches in noise, so near that a coarse log spectrum cannot tell them apart."""
    random, lines = np.random.default_rng(0), ["audio\ttext"]
    for number in range(CLIPS):
        label, hz = [("low", 1645), ("high", 1680)][number % 2]
        wave = 900 * np.sin(np.arange(4000) * hz / 8000 * np.pi) + random.normal(0, 100, 4000)
        soundfile.write(f"{number}.wav", wave.astype(np.int16), 16000)
        lines.append(f"{number}.wav\t{label}")
    Path("list.tsv").write_text("\n".join(lines))
    return "list.tsv"


def is_right(features, item):
    mean = features.mean(axis=0)
    lower, higher = mean[18] - mean[19], mean[19] - mean[18]
    return (higher if item.text == "high" else lower) > 0.02


@pytest.mark.parametrize(
    "spec",
    [
        "kaldi,edges=mirror,dither=yes",
        "kaldi,fft=9,audio=8,logspec=6,mfcc=7",
        "sphinx,fft_size=441,fft=12",
        "librosa,edges=reflect,fft_size=400,hop=160,bands=40",
    ],
)
@pytest.mark.parametrize("output", ["logmel", "mfcc"])
def test_a_trace_ends_in_the_front_ends_own_values(spec, output):
    front = Frontend(spec)
    extractor = front.extractor(output, 16000)
    stages = trace(extractor, babble(5000)).stages
    last, exact = list(stages.values())[-1], {"logmel": reference.log_spectrum}
    np.testing.assert_array_equal(
        last.values, getattr(front, output)(babble(5000), 16000).to_float()
    )
    expected = exact.get(output, reference.cepstra)(babble(5000), extractor.settings)
    np.testing.assert_allclose(last.reference, expected, atol=1e-9)
    assert snr(stages["fft"].local.ravel(), stages["fft"].values.ravel()) > 2 * front.fft


def test_bits_charges_the_narrow_stage():
    found = bits(FRONT.replace(logspec=6), ORDER)
    assert [stage["stored_bits"] for stage in found.stages] == [16, 32, 6, 16]
    assert found["logspec"]["local"]["snr_db"] < 35 < 60 < found["mfcc"]["local"]["snr_db"]
    assert "loses more than 1" in found.decision[0] and "log spectrum" in found.decision[-1]
    assert "FFT" in bits(FRONT.replace(fft=8), ORDER, logmel=True).decision[-1]
    found.save("out")
    assert str(Bits.load("out/bits.json")) == str(found)


def test_bits_tells_a_range_that_is_too_narrow_from_steps_that_are_too_coarse():
    speech, narrow = babble(8000), FRONT.replace(logspec=8)
    assert "log spectrum's steps" in bits(narrow, speech, 16000, logmel=True).decision[-1]
    padded = np.pad(speech, 2000)  # digital silence lies far below the usual range
    clamped = bits(narrow, padded, 16000, logmel=True)
    advice = re.search(r"log spectrum's range. (log_range=\S+)", clamped.decision[-1])[1]
    mended = bits(f"{narrow},{advice}", padded, 16000, logmel=True)
    assert mended["logspec"]["snr_db"] > clamped["logspec"]["snr_db"] + 30


def test_one_recording_is_never_enough():
    assert bits(FRONT, ORDER).decision[0].startswith("Try")
    lines = sweep(FRONT, [ORDER], {"fft": [24, 32]}).verdict()
    assert lines[0].startswith("Try") and "One recording cannot" in lines[3]


@pytest.mark.parametrize(("bands", "kept"), [([8, 40, 64], 40), ([8, 64], 64)])
def test_without_a_figure_fewer_bands_are_not_taken_for_free(tones, bands, kept):
    result = sweep(FRONT, tones, {"bands": bands, "fft": [24, 32]}, logmel=True)
    assert result.frontend == FRONT.replace(bands=kept, fft=24)
    assert "takes a figure" in result.verdict()[-1]


def test_bits_refuses_silence():
    with pytest.raises(FixvoxError, match="nothing to measure"):
        bits(FRONT, np.zeros(4000, np.int16), 16000)


def test_a_sweep_without_a_figure_measures_the_error():
    result = sweep(
        FRONT, [ORDER, ORDER.with_stem("wake")], {"fft": [6, 16, 32]}, logmel=True, output="out"
    )
    narrow, middle, wide = result.records()
    assert narrow["loss"] > 1 > middle["loss"] > wide["loss"] > 0
    assert wide["feature_snr_db"] == approx(-20 * np.log10(wide["loss"] / 100), abs=1)
    assert narrow["bit_operations"] < middle["bit_operations"] < wide["bit_operations"]
    assert result.frontend == FRONT.replace(fft=16) == Frontend(Path("out", middle["plan"]))


def test_a_callback_supplies_the_figure(tones):
    result = sweep(FRONT, tones, {"logspec": [2, 8]}, logmel=True, figure=is_right)
    coarse, fine = result.records()
    assert (fine["figure"], fine["loss"]) == (100, 0) and fine["loss_high"] > 1
    assert coarse["loss"] == 100 - coarse["figure"] > 20
    assert result.verdict()[0] == "Try kaldi,bands=40,logspec=8." and "too few" in str(result)
    assert bits(FRONT, tones, logmel=True, figure=is_right).accuracy[0]["integer"] == 100


def test_the_search_keeps_the_figure_with_fewer_bits(tones):
    result = minimize(FRONT, tones, 0, logmel=True, figure=is_right, output="out")
    chosen = Frontend("out/plan.toml")
    assert chosen == result.frontend and result.choice.end_cost < result.choice.start_cost / 2
    assert result.verdict()[0] == f"Try {chosen}." and "too few" in str(result)
    assert sweep(chosen, tones, {}, logmel=True, figure=is_right).records()[0]["figure"] == 100
    with pytest.warns(FixvoxWarning, match="earlier-1"):  # the callback may have changed
        minimize(FRONT, tones, 0, logmel=True, figure=is_right, vary={"fft": [8]}, output="out")
    assert Frontend("out/earlier-1/plan.toml") == chosen


def test_an_interrupted_sweep_resumes_and_gives_the_same_rows(tones, monkeypatch):
    request = FRONT, tones, {"logspec": range(4, 14), "fft": [12, 32]}
    expected, measure, measured = sweep(*request).records(), FrontendSubject._measure, []

    def counting(subject, item, point, extractor):
        measured.append(point)
        if len(measured) == 17 * CLIPS:
            raise KeyboardInterrupt
        return measure(subject, item, point, extractor)

    monkeypatch.setattr(FrontendSubject, "_measure", counting)
    with pytest.raises(KeyboardInterrupt):
        sweep(*request, output="out")
    assert len(Path("out/sweep.csv").read_text().splitlines()) == 1 + 16
    measured.clear()
    result = sweep(*request, output="out")
    assert (result.resumed, len(set(measured))) == (16, 4) and result.records() == expected
    soundfile.write("0.wav", babble(), 16000)
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert sweep(FRONT, tones, {"logspec": [4], "fft": [12]}, output="out").resumed == 0


def test_a_figure_runs_on_the_callers_thread_and_is_never_taken_from_the_folder(tones):
    thread = threading.current_thread()
    sweep(FRONT, tones, {}, figure=lambda *_: 0, output="out")
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        result = sweep(
            FRONT, tones, {}, figure=lambda *_: threading.current_thread() is thread, output="out"
        )
    assert result.records()[0]["figure"] == 100 and not list(Path("out/points").glob("*.json"))


def test_other_speakers_make_another_search(tones):
    """They change the halves, and so the outcome in the folder is not this search's."""
    items = read_list(tones)
    minimize(FRONT, items, 5, vary={"logspec": [8, 16]}, output="out")
    items = [replace(item, speaker=item.text) for item in items]
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        minimize(FRONT, items, 5, vary={"logspec": [8, 16]}, output="out")


def test_a_search_that_finds_nothing_says_so(tones):
    result = minimize(FRONT, tones, 0, vary={"fft": [6, 4]}, output="out")
    assert result.frontend is None and "not even the start" in result.verdict()[0]


def test_level_and_noise_vary(tones):
    soundfile.write("noise.wav", babble(), 16000)
    vary = {"gain_db": [0, -20], "snr_db": ["clean", -10]}
    mean = sweep(FRONT, tones, vary, logmel=True, noise="noise.wav", figure=lambda f, _: f.mean())
    loud, quiet, noisy, _ = mean.records()
    assert quiet["loss"] == approx(100 * np.log(100), rel=0.01) and abs(loud["loss"]) < 0.1
    assert noisy["figure"] != approx(loud["figure"], rel=0.02) and abs(noisy["loss"]) < 0.1


@pytest.mark.parametrize(
    ("vary", "figure", "cause"),
    [
        ({"hop": [160, 900]}, None, "past the window"),
        ({"top_n": [1]}, None, "not a setting"),
        ({}, lambda features, item: features, "must return one number"),
        ({}, "accuracy", "takes a function"),
    ],
)
def test_bad_requests_are_refused(tones, vary, figure, cause):
    with pytest.raises(FixvoxError, match=cause):
        sweep(FRONT, tones, vary, figure=figure)


def test_the_commands(tones):
    run("features", ORDER, "--frontend", FRONT, "--logmel", "--plan", "logspec=8", "-o", "a.npy")
    expected = FRONT.replace(logspec=8).logmel(ORDER).to_float()
    np.testing.assert_array_equal(np.load("a.npy"), expected)
    assert "4 mfcc" in run("bits", ORDER, "--frontend", "librosa", "-o", "bits").stdout
    assert json.loads(Path("bits/bits.json").read_text())["plan"]["preset"] == "librosa"
    Path("net.py").write_text("def wide(features, item):\n    return features.shape[1] > 30\n")
    own = "--frontend", "kaldi", "--logmel", "--figure", "net.py:wide"
    run("sweep", tones, *own, "--vary", "bands=20,40", "-o", "out")
    rows = csv.DictReader(Path("out/sweep.csv").read_text().splitlines())
    assert [(row["bands"], float(row["figure"])) for row in rows] == [("20", 0), ("40", 100)]
    assert "takes no --phrases" in run("bits", ORDER, *own, "--phrases", "a", status=2).stderr
    assert "needs --frontend" in run("features", ORDER, "--logmel", "-o", "b.npy", status=2).stderr
