"""`fixvox train`, for a few seconds, on synthesised speech."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.formats.network import check_model, read_network, write_network
from fixvox.formats.sphinx import read_acoustic_model
from tests.support.networks import random_network
from tests.support.synthetic_model import write_model

SAMPLES = MODELS / "samples"
BRIEFLY = ("--size", "small", "--steps", 1)


@pytest.fixture(autouse=True)
def noise_folder(in_an_empty_folder):
    Path("noise").mkdir()
    soundfile.write("noise/hiss.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 16000)


def run(*arguments, speech=SAMPLES, noise="noise", output="net.npz", status=0):
    arguments = ("train", speech, "--noise", noise, "-o", output, *arguments)
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome.stderr


def validation_losses(told, name):
    return [float(loss) for loss in re.findall(rf"step \d+:.*{name} \S+ \((\S+)\)", told)]


def test_the_loss_falls_and_fine_tuning_goes_on_from_there(model):
    told = run("--size", "small", "--steps", 80, "--validation", SAMPLES, "--credit", "eSpeak NG")
    first, *_, last = validation_losses(told, "states")
    assert last < 0.8 * first
    for name in ("gains", "presence"):
        assert validation_losses(told, name)[-1] < validation_losses(told, name)[0]
    check_model(read_network("net.npz"), model, "net.npz")
    assert [path.name for path in Path().glob("net*")] == ["net.npz"]

    told = run("--from", "net.npz", "--steps", 2, "--validation", SAMPLES, "--credit", "a hiss")
    assert validation_losses(told, "states")[-1] == pytest.approx(last, rel=0.1)
    assert read_network("net.npz").credit == "eSpeak NG\na hiss"


def test_the_large_network_and_its_student_keep_to_their_sizes():
    told = run("--steps", 4, "--student", "small.npz", "--validation", SAMPLES)
    assert validation_losses(told, "senones")[-1] < validation_losses(told, "senones")[0]
    large, small = read_network("net.npz"), read_network("small.npz")
    assert large.senones and large.delay <= 8 and Path("net.npz").stat().st_size < 2e6
    assert sum(layer.weights.size for layer in small.layers().values()) <= 18000
    assert small.delay <= 5 and sum(block.history for block in small.blocks) * small.width <= 768


def test_a_resumed_run_ends_as_an_unbroken_one():
    from fixvox.training import train

    def interrupt(report):
        raise KeyboardInterrupt

    options = ("--size", "small", "--steps", 8)
    run(*options, output="unbroken.npz")
    with pytest.raises(KeyboardInterrupt):
        train(SAMPLES, ["noise"], "net.npz", size="small", steps=8, report=interrupt)
    assert "is not a checkpoint of this run" in run(*options, "--seed", 1, status=1)
    assert re.findall(r"step (\d)", run(*options)) == ["4", "6", "8"]
    with np.load("net.npz") as resumed, np.load("unbroken.npz") as unbroken:
        np.testing.assert_equal(dict(resumed), dict(unbroken))


def test_a_model_with_other_bands_states_and_rate(monkeypatch):
    from fixvox.training import tuning

    monkeypatch.setattr(tuning, "LEAST_CONFIDENCE", 0)  # the model is random numbers
    settings = {"samprate": 8000, "upperf": 3500, "nfilt": 20, "nfft": 256}
    other = write_model("model", states=5, skips=True, tying="cont", lda=20, settings=settings)
    Path("list.tsv").write_text(f"audio\ttext\n{SAMPLES / 'command.wav'}\tboss\n")
    run("--steps", 1, "--model", "model", "--dictionary", other.dictionary, speech="list.tsv")
    network = read_network("net.npz")
    check_model(network, read_acoustic_model(other.folder), "net.npz")
    assert (network.bands, len(network.states.weights)) == (20, 30)


def test_a_silent_file_and_a_wrong_transcript_are_named_and_left_out():
    shutil.copytree(SAMPLES, "speech")
    soundfile.write("speech/wake.wav", np.zeros(16000), 16000)
    Path("speech/order.txt").write_text("the quick brown fox jumps over the lazy dog")
    for _ in ("aligned", "from the cache"):
        told = run(*BRIEFLY, speech="speech")
        assert "wake.wav: is silent, so it is left out" in told
        assert re.search("order.wav: .* its transcript .* so it is left out", told)
        assert "sentence.wav" not in told


def test_overwrite_replaces_what_is_no_network():
    Path("net.npz").write_text("notes")
    run(*BRIEFLY, "--overwrite")
    assert read_network("net.npz").blocks


def test_bad_input_is_refused_in_one_line():
    Path("empty").mkdir()
    soundfile.write("zeros.wav", np.zeros(16000), 16000)
    Path("silent.tsv").write_text("audio\ttext\nzeros.wav\tstop\n")
    Path("bare.tsv").write_text("audio\nzeros.wav\n")
    write_network(random_network(read_acoustic_model(write_model("model").folder)), "other.npz")
    refusals = {
        "empty: holds no noise": run(noise="empty", status=1),
        "zeros.wav: holds no noise, only silence": run(noise="zeros.wav", status=1),
        "has no recording to train on; .*zeros.wav: is silent": run(speech="silent.tsv", status=1),
        "bare.tsv: has no transcripts": run(speech="bare.tsv", status=1),
        "other.npz: was trained for another acoustic model": run("--from", "other.npz", status=1),
        "bare.tsv: was edited, or written by something else; .* --overwrite": run(
            output="bare.tsv", status=1
        ),
        "empty: is a folder": run(output="empty", status=1),
        "cannot hold both networks": run("--student", "net.npz", status=1),
        "bare.tsv/a.npz: cannot be written": run(output="bare.tsv/a.npz", status=1),
    }
    for cause, told in refusals.items():
        assert re.fullmatch(f"fixvox: .*{cause}.*\n", told)
    assert Path("bare.tsv").read_text() == "audio\nzeros.wav\n"


def test_without_pytorch_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("fixvox.cli.making.train.find_spec", lambda name: None)
    assert "pip install 'fixvox[train]'" in run(status=1)
