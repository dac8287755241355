import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import fixvox
from fixvox.corpus import align_corpus
from tests.support.clips import CLIPS, RATE, SAID, noise, one_after_another
from tests.support.commands import run

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def record(name, clip=None, text=None, suffix=".lab"):
    (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
    if clip:
        soundfile.write(path, CLIPS[clip], RATE)
    if suffix:
        path.with_suffix(suffix).write_text(SAID[clip] if text is None else text, "utf-8")


def tiers(path):
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=False)
    return {tier.name: tier.entries for tier in grid.tiers}


def words(intervals):
    return " ".join(interval.label for interval in intervals)


def problems():
    with Path("out/doubtful.csv").open(encoding="utf-8") as file:
        return {(row["file"], row["problem"]) for row in csv.DictReader(file)}


def save_turns(path, speakers, seconds):
    grid = textgrid.Textgrid(0, seconds)
    for name, turns in speakers.items():
        grid.addTier(textgrid.IntervalTier(name, turns, 0, seconds))
    grid.save(path, "long_textgrid", includeBlankSpaces=True)


def test_a_corpus_goes_on_past_bad_files():
    record("ann/a.wav", "sentence")
    record("ann/a.flac", "sentence")
    record("bo/b.1.WAV", "order", suffix=".TXT")
    record("bo/wrong.wav", "sentence", SAID["order"])
    record("bo/guess.wav", "wake", "smart mirrorr")
    record("empty.wav", "go", " ... ")
    record("=alone.wav", "go", suffix=None)
    record("lost.wav", text="hello")
    record("broken.wav", text="hello")
    record("README.wav", text="Not a transcript.", suffix=".txt")
    Path("in/broken.wav").write_text("not audio")
    record("cut.wav", "go")
    Path("in/cut.wav").write_bytes(Path("in/cut.wav").read_bytes()[:-1000])
    told = run("align", "in", "-o", "out", status=1).stderr
    assert "lost.lab: is a transcript without audio" in told and "empty.lab: holds no words" in told
    assert {row for row in problems() if row[0] != "bo/wrong.wav"} == {
        *[("'=alone.wav", "no transcript"), ("lost.lab", "no audio"), ("cut.wav", "audio")],
        *[("empty.wav", "not aligned"), ("broken.wav", "not aligned")],
    }
    assert ("bo/wrong.wav", "different") in problems()
    assert Path("out/guessed.dict").read_text().startswith("mirrorr M ")
    assert words(tiers("out/bo/b.1.TextGrid")["words"]) == SAID["order"]
    alone = fixvox.Recognizer(phrases=["a"]).align(CLIPS["sentence"], SAID["sentence"], RATE)
    phones = [(p.start, p.end, p.text) for word in alone.words for p in word.phones]
    for name in "a.wav", "a.flac":
        assert list(map(tuple, tiers(f"out/ann/{name}.TextGrid")["phones"])) == phones


@pytest.mark.parametrize("stereo", [False, True])
def test_each_speaker_gets_two_tiers(stereo):
    names = "sentence", "order", "go"
    audio, loud = one_after_another(*names)
    turns = [(max(a - 0.3, 0), b + 0.3, SAID[n]) for (a, b), n in zip(loud, names, strict=True)]
    if stereo:  # each side also has the other's words, at the wrong times
        left, right = audio.copy(), audio.copy()
        first, stop = (round(seconds * RATE) for seconds in turns[1][:2])
        left[first:stop], right[:first] = left[first:stop][::-1], right[:first][::-1]
        audio = np.c_[left, right]
    Path("in").mkdir()
    soundfile.write("in/talk.wav", audio, RATE)
    speakers = {'Ann "A"': [turns[0], turns[2], (50, 51, "too late")], "Bo": [turns[1]]}
    save_turns("in/talk.TextGrid", speakers, 60)
    run("align", "in", "-o", "out")
    assert problems() == {("talk.wav", "not aligned")}
    found = tiers("out/talk.TextGrid")
    assert list(found) == [f"{who} - {tier}" for who in speakers for tier in ("words", "phones")]
    assert words(found['Ann "A" - words']) == f"{SAID['sentence']} {SAID['go']}"
    bo = found["Bo - words"]
    assert words(bo) == SAID["order"]
    assert [bo[0].start, bo[-1].end] == pytest.approx(loud[1], abs=0.15)
    run("align", "in/talk.wav", "in/talk.TextGrid", "-o", "one.TextGrid")
    assert tiers("one.TextGrid") == found
    merged = json.loads(run("align", "in/talk.wav", "in/talk.TextGrid", "-f", "json").stdout)
    assert merged["text"] == " ".join(SAID[name] for name in names)


def test_a_second_run_does_only_what_has_changed():
    for name in "abcd":
        record(f"{name}.wav", "go", "go left" if name != "d" else "go left now please")
    first, table = align_corpus("in", "out"), Path("out/doubtful.csv").read_text()
    assert (first.aligned, first.resumed, list(first.doubts)) == (4, 0, ["d.wav"])
    Path("out/a.TextGrid").unlink()
    Path("in/b.lab").write_text("Go left!")
    Path("out/c.TextGrid").write_text("corrected")
    assert align_corpus("in", "out").resumed == 2
    assert words(tiers("out/b.TextGrid")["words"]) == "Go left!" and tiers("out/a.TextGrid")
    assert Path("out/doubtful.csv").read_text() == table
    Path("in/c.lab").write_text("Go left!")
    assert "--overwrite" in align_corpus("in", "out").failed["c.wav"]
    assert Path("out/c.TextGrid").read_text() == "corrected"
    assert align_corpus("in", "out", overwrite=True).resumed == 3 and tiers("out/c.TextGrid")
    assert align_corpus("in", "out", words={"go": "G OW W"}).resumed == 0


def test_a_killed_run_resumes():
    for number in range(80):
        record(f"{number}.wav", "order")
    with subprocess.Popen([sys.executable, "-m", "fixvox", "align", "in", "-o", "out"]) as process:
        while process.poll() is None and len(list(Path("out").glob("*.TextGrid"))) < 3:
            time.sleep(0.002)
        process.kill()
    kept = len(list(Path("out").glob("*.TextGrid")))
    summary = align_corpus("in", "out")
    assert (summary.aligned, summary.resumed, summary.failed) == (80, kept, {}) and kept >= 3


def test_no_file_of_the_user_is_replaced():
    record("a.wav", "go", suffix=None)
    save_turns("in/a.TextGrid", {"Ann": [(0, 1, "go left")]}, 1)
    transcript = Path("in/a.TextGrid").read_text()
    assert "would be replaced" in run("align", "in", "-o", "in", "--overwrite", status=1).stderr
    assert Path("in/a.TextGrid").read_text() == transcript
    for _ in range(2):  # its own TextGrids are then not taken for transcripts without audio
        run("align", "in", "-o", "in/aligned")
    Path("in/aligned/doubtful.csv").write_text("my notes")
    assert "was edited" in run("align", "in", "-o", "in/aligned", status=1).stderr


def test_a_dictionary_from_the_montreal_forced_aligner():
    record("a.wav", "go", "{LG} go left")
    soundfile.write("in/a.wav", np.r_[noise(0.3), noise(0.3, 2000), CLIPS["go"]], RATE)
    lines = ["go\t0.99\t0.1\t1.0\t1.0\tG OW1", "left\t1.0\tL EH1 F T", "{LG}\tspn", "<unk>\tspn"]
    Path("mfa.dict").write_text("\n".join(lines))
    run("align", "in", "-o", "out", "--dictionary", "mfa.dict")
    assert words(tiers("out/a.TextGrid")["phones"][1:]) == "G OW L EH F T" and not problems()
    Path("ipa.dict").write_text("go\t0.99\t\u0261 ow\nleft\t1.0\tl \u025b f t\n", "utf-8")
    [line] = run("align", "in", "-o", "b", "--dictionary", "ipa.dict", status=1).stderr.splitlines()
    assert "is for another phone set" in line


def test_what_is_no_corpus_is_named():
    record("a.wav", text="hello")
    assert "a.lab is a transcript without audio" in run("align", "in", "-o", "o", status=1).stderr
    assert "-o DIR" in run("align", "in", status=2).stderr
    shutil.rmtree("in")
    assert "no such file or folder" in run("align", "in", "-o", "o", status=1).stderr


def test_linked_speaker_folders_are_aligned_once():
    record("ann/a.wav", "go")
    record("../elsewhere/bo/b.wav", "go")
    record("../elsewhere/other.wav", "go")
    Path("in/bo").symlink_to("../elsewhere/bo")
    Path("in/alias").symlink_to("ann")
    Path("elsewhere/bo/up").symlink_to("..")
    assert align_corpus("in", "out").aligned == 2
    assert sorted(Path("out").rglob("*.TextGrid")) == [
        Path("out/ann/a.TextGrid"),
        Path("out/bo/b.TextGrid"),
    ]


def test_a_recording_with_nothing_aligned_has_failed():
    record("late.wav", "go", suffix=None)
    save_turns("in/late.TextGrid", {"Ann": [(50, 51, "too late")]}, 60)
    record("none.wav", text="go")
    soundfile.write("in/none.wav", np.zeros(0), RATE)
    summary = align_corpus("in", "out")
    assert not summary.aligned and not list(Path("out").glob("*.TextGrid"))
    assert "outside the audio" in summary.failed["late.wav"]
    assert "no samples" in summary.failed["none.wav"]


def test_corrected_guesses_are_kept_and_can_be_moved_away():
    record("a.wav", "wake", "smart mirrorr")
    align_corpus("in", "out")
    (guesses := Path("out/guessed.dict")).write_text("mirrorr M IH R ER R\n")
    with pytest.raises(fixvox.FixvoxError, match="move or delete it"):
        align_corpus("in", "out")
    assert guesses.rename("mine.dict").read_text() == "mirrorr M IH R ER R\n"
    assert align_corpus("in", "out").resumed == 1
