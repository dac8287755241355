"""Dictation from Python, with the default model."""

import io
import os
import shutil
import sys

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox.core.native import available_isas
from fixvox.evaluation import run_list, score
from fixvox.formats.lists import read_list
from tests.support.c_build import ROOT, run

SAMPLES = ROOT / "models/samples"
SENTENCE = SAMPLES / "sentence.wav"
TEXT = (SAMPLES / "sentence.txt").read_text().strip()
PEER_WER = 28.7  # PocketSphinx 5.1.1 on read-test


@pytest.fixture(scope="module")
def dictation():
    return fixvox.Recognizer()


@pytest.fixture(scope="module")
def sentences(speech):
    return read_list(speech / "read-test/list.tsv")


def wer(recognizer, items, **options):
    return score("dictation", items, run_list(recognizer, items, **options))["wer"].value


def test_a_path_a_file_object_and_an_array_give_one_result(dictation):
    samples, rate = soundfile.read(SENTENCE, dtype="int16")
    result = fixvox.decode(SENTENCE)
    assert result.text == TEXT
    assert dictation.decode(io.BytesIO(SENTENCE.read_bytes())) == result
    assert dictation.decode(samples, sample_rate=rate) == result


def test_words_follow_one_another_within_the_audio(dictation):
    words = dictation.decode(SENTENCE).words
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert 0 < times[0] < times[-1] <= soundfile.info(SENTENCE).duration
    assert all(word.start < word.end and 0 <= word.confidence <= 1 for word in words)


@pytest.mark.parametrize("count", [0, 1, 409, 16000, 160000])
@pytest.mark.parametrize("level", [0, 30])
def test_silence_and_faint_noise_give_no_words(dictation, count, level):
    samples = np.random.default_rng(count).normal(0, level, count).astype(np.int16)
    result = dictation.decode(samples, sample_rate=16000)
    assert (result.text, result.rejected) == ("", False)


def test_long_silences_leave_a_sentence_as_it_is(dictation):
    samples, rate = soundfile.read(SENTENCE, dtype="int16")
    result = dictation.decode(np.pad(samples, 15 * rate), sample_rate=rate)
    assert result.text == TEXT
    assert result.words[0].start == pytest.approx(
        15 + dictation.decode(SENTENCE).words[0].start, abs=0.05
    )


def test_a_batch_goes_on_past_an_unreadable_file(dictation, tmp_path):
    with pytest.raises(fixvox.BatchError, match=r"absent\.wav") as caught:
        dictation.decode_many([SENTENCE, tmp_path / "absent.wav", SENTENCE], jobs=2)
    first, error, last = caught.value.outcomes
    assert (first.text, last.text) == (TEXT, TEXT)
    assert isinstance(error, fixvox.FixvoxError)


def test_results_do_not_depend_on_kernels_order_or_jobs(dictation, sentences, monkeypatch):
    paths = [item.audio for item in sentences[::20]]
    expected = dictation.decode_many(paths)
    assert dictation.decode_many(paths[::-1], jobs=3)[::-1] == expected
    for isa in available_isas():
        monkeypatch.setenv("FIXVOX_ISA", isa)
        forced = fixvox.Recognizer()
        assert forced.info()["kernels"] == isa
        assert forced.decode_many(paths) == expected


def test_a_kernel_set_that_does_not_exist_is_refused(monkeypatch):
    monkeypatch.setenv("FIXVOX_ISA", "mmx")
    with pytest.raises(fixvox.FixvoxError, match="portable"):
        fixvox.Recognizer()


def test_both_plans_beat_the_peer(dictation, sentences):
    assert wer(dictation, sentences) <= 21
    assert wer(fixvox.Recognizer(plan="fast"), sentences) <= PEER_WER + 0.5


def test_integers_are_as_accurate_as_float64(dictation, sentences):
    some = sentences[::3]
    assert wer(dictation, some) <= wer(fixvox.reference.Recognizer(), some) + 1.0


def test_the_reference_has_the_same_interface():
    reference = fixvox.reference.Recognizer()
    samples, rate = soundfile.read(SENTENCE, dtype="int16")
    assert reference.decode(SENTENCE).text == TEXT

    def streamed(step):
        stream = reference.stream()
        ended = [
            r for at in range(0, len(samples), step) for r in stream.feed(samples[at : at + step])
        ]
        return [word for result in [*ended, stream.finish()] for word in result.words]

    assert streamed(500) == streamed(len(samples)) != []
    ours, exact = fixvox.mfcc(samples, sample_rate=rate), fixvox.reference.mfcc(samples, rate)
    assert ours.values.dtype == np.int16
    assert np.median(np.abs(ours.to_float() - exact)) < 0.05


def test_one_utterance_may_outgrow_every_table(dictation, sentences):
    """The core is given minutes of speech uncut, so it must hand words out as it goes."""
    some = sentences[:70]
    samples = np.concatenate([soundfile.read(item.audio, dtype="int16")[0] for item in some])
    words = dictation._borrow(16000).whole(samples).words
    assert len(words) == pytest.approx(sum(len(item.text.split()) for item in some), rel=0.05)
    assert words[-1].end == pytest.approx(len(samples) / 16000, abs=1.5)


def test_sizes(dictation):
    info = dictation.info()
    assert info["words"] > 72_000
    assert info["image_bytes"] <= 40e6
    assert info["arena_bytes"] <= 32e6


def test_a_saved_image_keeps_its_task_and_threshold(tmp_path):
    command, path = SAMPLES / "command.wav", tmp_path / "task.fvx"
    recognizer = fixvox.Recognizer(phrases=["stop", "go"])
    recognizer.save(path)
    assert fixvox.Recognizer(model=path).decode(command) == recognizer.decode(command)
    recognizer.threshold = 1
    recognizer.save(path)
    assert fixvox.Recognizer(model=path).decode(command).best.text == "stop"
    with pytest.raises(fixvox.FixvoxError, match="its own plan"):
        fixvox.Recognizer(model=path, plan="fast")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "checksum"),
        (lambda data: data[:4] + b"\x63" + data[5:], "format version"),
        (lambda data: b"", "not a fixvox image"),
    ],
)
def test_a_damaged_image_is_named(tmp_path, damage, cause):
    path = tmp_path / "task.fvx"
    fixvox.Recognizer(phrases=["stop", "go"]).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(fixvox.FixvoxError, match=f"task.fvx.*{cause}"):
        fixvox.Recognizer(model=path)


def test_a_changed_language_model_is_noticed(tmp_path):
    def decode_with(words):
        grams = "".join(f"-1 {word}\n" for word in ["<s>", "</s>", *words])
        arpa = f"\\data\\\nngram 1={len(words) + 2}\n\n\\1-grams:\n{grams}\n\\end\\\n"
        (tmp_path / "my.lm").write_text(arpa)
        return fixvox.Recognizer(lm=tmp_path / "my.lm").decode(
            shutil.copy(SAMPLES / "command.wav", tmp_path)
        )

    assert decode_with(["stop", "moon"]).text == "stop"
    assert decode_with(["shop", "moon"]).text == "shop"


def test_words_that_dictation_must_leave_out_are_told(tmp_path):
    grams = "".join(f"-1 {word}\n" for word in ["<unk>", ",", "stop", "loch"])
    (tmp_path / "my.lm").write_text(f"\\data\\\nngram 1=4\n\\1-grams:\n{grams}\\end\\\n")
    (tmp_path / "my.dic").write_text("stop S T AA P\nloch L AA X\n")
    with pytest.warns(fixvox.FixvoxWarning, match="left out 1 .* 'loch':"):
        fixvox.Recognizer(lm=tmp_path / "my.lm", dictionary=tmp_path / "my.dic")


@pytest.mark.parametrize("make", [fixvox.Recognizer, fixvox.reference.Recognizer])
def test_dictation_learns_a_given_word_that_its_language_model_lacks(tmp_path, make):
    known = ["<s>", "</s>", "WE", "will", "see", "you", "in", "the", "evening"]
    grams = "".join(f"-1 {word} -0.3\n" for word in known)
    arpa = f"\\data\\\nngram 1=9\nngram 2=1\n\\1-grams:\n{grams}\\2-grams:\n-0.2 WE will\n\\end\\\n"
    (tmp_path / "my.lm").write_text(arpa)
    words = {"Mawning": "Z UW", "mawning(2)": "M AO R N IH NG", "we": "W IY"}
    recognizer = make(lm=tmp_path / "my.lm", words=words)
    assert recognizer.decode(SENTENCE).text == "WE will see you in the Mawning"
    assert recognizer.info()["words"] == len(known) + 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"phrases": ["hey zorp"], "words": {"hey zorp": "HH EY Z AO R P"}}, "more than one word"),
        ({"phrases": ["a"], "keywords": ["b"]}, "one task"),
        ({"phrases": "yes"}, "list"),
        ({"phrases": []}, "one or more"),
        ({"threshold": 50}, "0 to 1"),
        ({"threshold": float("nan")}, "0 to 1"),
        ({"model": "absent"}, "absent"),
        ({"lm": "absent.lm"}, "absent.lm"),
        ({"lm": 3}, "path"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(fixvox.FixvoxError, match=cause):
        fixvox.Recognizer(**arguments)


@pytest.mark.parametrize("argument", ["model", "dictionary", "lm", "grammar"])
def test_a_path_that_cannot_be_looked_up_is_named(argument):
    task = {"phrases": ["yes"]} if argument == "dictionary" else {}
    with pytest.raises(fixvox.FixvoxError, match="xxx: File name too long"):
        fixvox.Recognizer(**task, **{argument: "x" * 300})


def test_the_front_end_and_lists_name_such_a_path_too():
    for call in (read_list, lambda path: fixvox.mfcc(SENTENCE, model=path)):
        with pytest.raises(fixvox.FixvoxError, match="xxx: File name too long"):
            call("x" * 300)


@pytest.mark.parametrize("value", [50, -0.1, float("nan"), "high"])
def test_a_refused_threshold_leaves_the_earlier_one(value):
    recognizer = fixvox.Recognizer(phrases=["yes"], threshold=0.9)
    with pytest.raises(fixvox.FixvoxError, match="from 0 to 1"):
        recognizer.threshold = value
    assert recognizer.threshold == 0.9


def test_the_front_end_of_an_image_takes_no_other_plan(tmp_path):
    fixvox.Recognizer(phrases=["yes"]).save(tmp_path / "a.fvx")
    with pytest.raises(fixvox.FixvoxError, match="has its own plan"):
        fixvox.mfcc(SENTENCE, model=tmp_path / "a.fvx", plan=fixvox.Plan(mfcc=8))


@pytest.mark.parametrize(
    "body", ["import <b.word>; public <a> = <word>;", "public <a> = <b.word>;"]
)
def test_a_change_in_a_grammar_that_another_uses_is_noticed(tmp_path, body):
    (tmp_path / "a.gram").write_text(f"#JSGF V1.0; grammar a; {body}")
    for word in ("yes", "stop"):
        (tmp_path / "b.gram").write_text(f"#JSGF V1.0; grammar b; public <word> = {word};")
        spellings = fixvox.Recognizer(grammar=tmp_path / "a.gram").image.sections["wtxt"]
        assert word.encode() in bytes(spellings)


def test_an_image_does_not_depend_on_the_vector_code_that_numpy_picks(tmp_path):
    """Single-precision exp and log differ between instruction sets; the compiler avoids them."""
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(found), "FIXVOX_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "fixvox", "compile", "--phrases", "yes,no", "-o"]
    run(*command, tmp_path / "plain.fvx", env=os.environ | plain)
    run(*command, tmp_path / "usual.fvx")
    assert (tmp_path / "plain.fvx").read_bytes() == (tmp_path / "usual.fvx").read_bytes()
