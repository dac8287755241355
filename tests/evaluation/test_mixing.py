"""Noise and rooms, from the waveform to the command."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy import signal

from fixvox import FixvoxError
from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.evaluation import Condition, every_condition, mixing

SAMPLES = MODELS / "samples"
SENTENCE = SAMPLES / "sentence.wav"
SPEECH, RATE = soundfile.read(SENTENCE, dtype="int16")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def write_noise(name, seconds=1.0, rate=16000):
    soundfile.write(name, np.random.default_rng(0).normal(0, 0.1, round(seconds * rate)), rate)
    return Path(name)


def run(*arguments, status=0):
    outcome = CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome


@pytest.mark.parametrize(("snr", "seconds", "rate"), [(6, 0.3, 16000), (24, 9, 44100)])
def test_the_snr_is_between_the_loudest_blocks(snr, seconds, rate):
    mixed, own_rate = Condition(write_noise("n.wav", seconds, rate), snr).heard(SENTENCE)
    speech = SPEECH * (mixed.astype(float) @ SPEECH / (SPEECH.astype(float) @ SPEECH))
    loudest = [
        (part[: len(part) // 2048 * 2048].reshape(-1, 2048) ** 2).sum(axis=1).max()
        for part in (speech, mixed - speech)
    ]
    assert 10 * np.log10(loudest[0] / loudest[1]) == pytest.approx(snr, abs=0.2)
    assert (own_rate, np.abs(mixed).max()) == (RATE, 16384)


def test_a_mixture_depends_on_the_recording_and_not_on_its_name():
    condition = Condition(write_noise("n.wav", 9), 12, 0.4)
    copy = Path(shutil.copy(SENTENCE, "copy.wav"))
    assert np.array_equal(condition.heard(SENTENCE)[0], condition.heard(copy)[0])


def test_silence_stays_silent():
    soundfile.write("zeros.wav", np.zeros(100), RATE)
    assert not Condition(write_noise("n.wav"), 6, 0.3).heard(Path("zeros.wav"))[0].any()


@pytest.mark.parametrize("seconds", [0.3, 0.9])
def test_a_simulated_room_decays_as_asked_and_sooner_in_the_treble(seconds):
    response = mixing.simulated_room(seconds, 3, RATE, np.random.default_rng(0))

    def reverberation_time(band):
        part = signal.sosfilt(signal.butter(4, band, "band", fs=RATE, output="sos"), response)
        left = 10 * np.log10(np.cumsum(part[::-1] ** 2)[::-1] / (part @ part))
        return 3 * ((left < -35).argmax() - (left < -15).argmax()) / RATE

    assert reverberation_time((350, 700)) == pytest.approx(seconds, rel=0.25)
    assert reverberation_time((4000, 7000)) < reverberation_time((350, 700))
    direct_db = 10 * np.log10(response[0] ** 2 / (response[1:] @ response[1:]))
    assert direct_db == pytest.approx(3, abs=0.5)


def test_a_measured_room_keeps_the_times_of_words():
    soundfile.write("room.wav", 0.5 * (np.arange(900) == 500), RATE)
    heard, _ = Condition(room=Path("room.wav")).heard(SENTENCE)
    assert heard == pytest.approx(SPEECH * (16384 / np.abs(SPEECH).max()), abs=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["zeros.wav"], [6]), "zeros.wav: is silent"),
        ((["gone.wav"], [6]), "gone.wav"),
        ((["n.wav"], []), "give both"),
        ((["n.wav"], [float("nan")]), "SNR of nan"),
        (([], [], [0]), "reverberation time of 0 s"),
    ],
)
def test_bad_conditions_are_refused_before_any_decoding(arguments, cause):
    write_noise("n.wav")
    soundfile.write("zeros.wav", np.zeros(100), RATE)
    with pytest.raises(FixvoxError, match=cause):
        every_condition(*arguments)


@pytest.mark.parametrize("mode", [(), ("--live",)])
def test_eval_gives_each_condition_and_their_mean_whatever_the_jobs(mode):
    noises = ("--noise", write_noise("a.wav"), write_noise("b.wav", 2))
    arguments = (SAMPLES, *noises, "--snr", "-30,50", "--phrases", "stop,smart mirror", *mode)
    one, two = (json.loads(run(*arguments, "-f", "json", "-j", n).stdout) for n in (1, 2))
    rows = one["conditions"]
    assert rows == two["conditions"]
    assert [(r["noise"], r["snr_db"]) for r in rows] == [
        *(("a.wav", -30), ("a.wav", 50), ("b.wav", -30), ("b.wav", 50))
    ]
    assert rows[0]["right"] < rows[1]["right"]
    assert one["right"] == pytest.approx(np.mean([row["right"] for row in rows]))


def test_eval_prints_a_table_and_takes_the_list_last():
    table = run("--phrases", "stop", "--reverb", "0.2,0.6", SAMPLES).stdout.splitlines()
    assert [line[:10].strip() for line in table[2:5]] == ["room 0.2 s", "room 0.6 s", "mean"]
    assert "--snr needs --noise" in run(SAMPLES, "--snr", "6", status=2).stderr


def test_a_long_recording_echoes_across_its_blocks(monkeypatch):
    random = np.random.default_rng(0)
    samples, response = (random.standard_normal(count, np.float32) for count in (1000, 150))
    monkeypatch.setattr(mixing, "_CONVOLVED_AT_ONCE", 64)
    expected = np.convolve(samples, response)[:1000]
    np.testing.assert_allclose(mixing.reverberated(samples, response), expected, atol=1e-4)
