import shutil
import warnings

import numpy as np
import pocketsphinx
import pytest
import soundfile

import fixvox
from fixvox.adapting import adapt
from fixvox.adapting.estimation import mllr
from fixvox.adapting.speech import Utterance, contested
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.formats.lists import read_list
from fixvox.formats.sphinx import read_acoustic_model
from tests.support.clips import CLIPS, RATE, SAID, one_after_another
from tests.support.commands import run

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
NAMES = "sentence", "order", "dim", "turn"


def write_list(path, rows):
    path.write_text("audio\ttext\n" + "".join(f"{audio}\t{text}\n" for audio, text in rows))
    return path


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name in NAMES:
        for take, gain in enumerate([1, 0.5]):
            soundfile.write(folder / f"{name}{take}.wav", (CLIPS[name] * gain).astype("i2"), RATE)
            (folder / f"{name}{take}.lab").write_text(SAID[name])
    for name, text in ("wrong", SAID["dim"]), ("blank", ""):
        soundfile.write(folder / f"{name}.wav", CLIPS["sentence"], RATE)
        (folder / f"{name}.lab").write_text(text)
    (folder / "lost.lab").write_text("hello")
    return folder


@pytest.fixture(scope="module")
def adapted(recordings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted") / "me"
    return folder, run("adapt", recordings, "-o", folder)


def test_mllr_finds_the_map_that_moved_the_speech():
    rng = np.random.default_rng(0)
    means, counts = rng.normal(size=(200, 3)), rng.uniform(0, 20, (200, 1))
    moved, precisions = means @ rng.normal(size=(3, 3)) + [1, 2, 3], rng.uniform(1, 9, (200, 3))
    np.testing.assert_allclose(mllr(means, precisions, counts, counts * moved, 0), moved)
    np.testing.assert_allclose(mllr(means, precisions, 0 * counts, 0 * moved, 10), means)


def test_it_reports_and_names_what_it_skips(adapted):
    _, outcome = adapted
    assert "8 utterances" in outcome.stdout and "WER before" in outcome.stdout
    assert "wrong.wav: is skipped: does not match its text" in outcome.stderr
    assert "blank.wav: is skipped: the text to align has no words" in outcome.stderr
    assert "lost.lab: is a transcript without audio" in outcome.stderr


@pytest.mark.parametrize("plan", ["default", "fast", "tiny"])
def test_the_model_keeps_its_network_and_confidence(adapted, plan):
    with warnings.catch_warnings(action="error"):
        rec, plain = (
            fixvox.Recognizer(model=model, phrases=list(SAID.values()), plan=plan)
            for model in (adapted[0], None)
        )
    for section in "ewei", "tcon":
        assert bytes(rec.image.sections[section]) == bytes(plain.image.sections[section])
    assert bytes(rec.image.data) != bytes(plain.image.data)
    assert rec.decode(CLIPS["go"], RATE).text == SAID["go"]


def test_it_exports_and_pocketsphinx_loads_it(adapted, tmp_path):
    run("export", "--model", adapted[0], "--plan", "tiny", "--phrases", "yes,no", "-o", tmp_path)
    decoder = pocketsphinx.Decoder(hmm=str(adapted[0]))
    decoder.start_utt()
    decoder.process_raw(CLIPS["sentence"].tobytes(), full_utt=True)
    decoder.end_utt()
    assert decoder.hyp().hypstr == SAID["sentence"]


def test_it_replaces_only_its_own_files(adapted, recordings, tmp_path, en_us):
    shutil.copytree(adapted[0], output := tmp_path / "me")
    (output / "notes.txt").write_text("mine")
    run("adapt", recordings, "-o", output, "--jobs", 1)
    assert (output / "means").read_bytes() == (adapted[0] / "means").read_bytes()
    (output / "mllr_matrix").write_text("mine")
    assert "--overwrite" in run("adapt", recordings, "-o", output, status=1).stderr
    assert {path.name for path in output.iterdir()} == {
        *(path.name for path in adapted[0].iterdir()),
        *("notes.txt", "mllr_matrix"),
    }
    own = ["--model", adapted[0], "-o", adapted[0], "--overwrite"]
    assert "starts from" in run("adapt", recordings, *own, status=1).stderr


def test_a_rare_confusion_is_a_wrong_text_and_a_common_one_an_accent():
    takes = [Utterance(text, CLIPS["go"], RATE, [text]) for text in ["five"] * 5 + ["six"] * 5]
    heard = ["nine", "five", "five", "", "Five", "eight", "eight", "six", "six", "six"]
    assert list(contested(dict(zip(takes, heard, strict=True)))) == takes[:1]


def test_too_little_speech_is_refused(recordings, tmp_path):
    rows = [(recordings / f"{name}0.wav", SAID[name]) for name in NAMES[:3]]
    for some in rows[:1], rows:
        with pytest.raises(FixvoxError, match="too little speech to adapt on"):
            adapt(write_list(tmp_path / "list.tsv", some), tmp_path / "me")
    assert [path.name for path in tmp_path.iterdir()] == ["list.tsv"]


def test_a_slip_in_a_long_recording_loses_only_its_part(tmp_path):
    names = ["sentence", "dim", "turn"] * 2 + ["order"] + ["dim", "sentence", "go"] * 2
    soundfile.write(tmp_path / "long.wav", one_after_another(*names)[0], RATE)
    texts = [SAID[name].replace("coffee", "strawberry") for name in names]
    listed = write_list(tmp_path / "list.tsv", [("long.wav", " ".join(texts))])
    with pytest.warns(FixvoxWarning, match=r"long.wav, [\d.]+ to [\d.]+ s: is skipped"):
        report = adapt(listed, tmp_path / "me", phrases=texts)
    assert len(report.skipped) == 1 and report.utterances >= 3


@pytest.mark.filterwarnings("ignore:.*is skipped")
def test_a_continuous_model_takes_its_dictionary_along(sphinx_testdata, speech, tmp_path):
    items = read_list(speech / "an4/list.tsv")[:12]
    listed = write_list(tmp_path / "list.tsv", [(item.audio, item.text) for item in items])
    source, [dictionary] = sphinx_testdata / "an4_ci_cont", (speech / "an4").glob("*.dic*")
    adapt(listed, tmp_path / "me", model=source, dictionary=dictionary)
    before, after = read_acoustic_model(source), read_acoustic_model(tmp_path / "me")
    assert 0.01 < np.abs(after.means[0] - before.means[0]).mean() < 1
    with warnings.catch_warnings(action="error"):
        rec = fixvox.Recognizer(model=tmp_path / "me", phrases=[item.text for item in items])
    assert rec.decode(items[0].audio).text == items[0].text


@pytest.mark.filterwarnings("ignore::fixvox.FixvoxWarning")
def test_half_of_each_speakers_digits_halve_the_errors_on_the_rest(speech, tmp_path):
    items, errors = read_list(speech / "digits-8k/list.tsv"), np.zeros((2, 2), int)
    for speaker in {item.speaker for item in items}:
        own = [item for item in items if item.speaker == speaker]
        rows = [(item.audio, item.text) for item in own[::2]]
        adapt(write_list(tmp_path / "list.tsv", rows), tmp_path / speaker)
        for row, plan in enumerate(["default", "tiny"]):
            for column, model in enumerate([None, tmp_path / speaker]):
                rec = fixvox.Recognizer(model=model, phrases=DIGITS, plan=plan)
                errors[row, column] += sum(rec.decode(i.audio).text != i.text for i in own[1::2])
    assert (errors[:, 1] <= errors[:, 0] / 2).all(), errors
