"""The output folder: resuming, and leaving alone what is not this sweep's."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fixvox import FixvoxError, FixvoxWarning, Plan
from fixvox.base import workers
from fixvox.lab.sweep import subject, sweep
from fixvox.lab.sweep.points import Point, parse_axes
from fixvox.lab.sweep.recognizer import subject as recognizer_subject
from fixvox.lab.sweep.recognizer.subject import RecognizerSubject
from tests.support.commands import run
from tests.support.sweeps import COMMANDS, OPTIONS, SAMPLES, TASK, Counting, points_run, rows_in


def test_a_killed_sweep_loses_no_finished_point(clips, tmp_path):
    out, vary = tmp_path / "out", ["--vary", "mfcc=4..11", "--vary", "fft=8..12"]
    arguments = ["sweep", clips, *vary, *OPTIONS, "-o", out]
    with subprocess.Popen([sys.executable, "-m", "fixvox", *arguments]) as process:
        while process.poll() is None and len(list(out.glob("plans/*.toml"))) < 5:
            time.sleep(0.005)
        process.kill()
    kept, shown = len(list(out.glob("points/*.json"))), rows_in(out)
    assert 5 <= len(shown) <= kept < 42
    axes = parse_axes(vary[1::2])
    assert len(points_run(clips, axes, output=out, **TASK)) == 42 - kept
    assert len(rows_in(out)) == 42 and all(row in rows_in(out) for row in shown)
    next(out.glob("points/*.json")).write_text('{"format": 1, "resu')
    assert len(points_run(clips, axes, output=out, **TASK)) == 1
    assert "42 of its points were there already" in run(*arguments).stderr
    assert not list(out.glob("earlier*"))


@pytest.mark.parametrize("change", ["audio", "list", "grammar", "live", "threshold", "code"])
def test_stale_points_are_never_used(clips, tmp_path, monkeypatch, change):
    grammar = Path(shutil.copy(COMMANDS, tmp_path))
    options = {"grammar": grammar, "output": tmp_path / "out"}
    assert len(points_run(clips, {"mfcc": [8]}, **options)) == 3
    if change == "audio":
        shutil.copy(SAMPLES / "wake.wav", tmp_path / "b.wav")
    elif change == "list":
        clips.write_text("audio\ttext\na.wav\tgo\n")
    elif change == "grammar":
        grammar.write_text(grammar.read_text().replace("yes", "yet"))
    elif change == "code":
        for module in (subject, recognizer_subject, workers):
            monkeypatch.setattr(module, "code_version", lambda: "another")
    else:
        options[change] = {"live": True, "threshold": 0.9}[change]
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert len(points_run(clips, {"mfcc": [8]}, **options)) == 3


def test_audio_that_changes_during_a_sweep_stops_it(clips, tmp_path):
    class Meddling(Counting):
        def submit(self, function, job):
            shutil.copy(SAMPLES / "wake.wav", tmp_path / "b.wav")
            return super().submit(function, job)

    with Meddling() as executor, pytest.raises(FixvoxError, match="changed during"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path / "out", executor=executor, **TASK)
    assert not list(tmp_path.glob("out/points/*.json"))


def test_a_folder_keeps_earlier_results_and_reuses_their_points(clips, tmp_path):
    out = tmp_path / "out"
    sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    before = {n: (out / n).read_bytes() for n in ("sweep.csv", "report.html", "plans/mfcc-8.toml")}
    clips.write_text(clips.read_text().replace("yes", "stop"))
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert points_run(clips, {"mfcc": [8, 9]}, output=out, **TASK) == {Point(Plan(mfcc=9))}
    assert before == {name: (out / "earlier-1" / name).read_bytes() for name in before}
    assert float(rows_in(out / "earlier-1")[-2]["wer"]) > float(rows_in(out)[-2]["wer"]) == 0
    record = json.loads((out / "sweep.json").read_text())
    assert (record["format"], record["finished"], len(record["rows"])) == (1, True, 4)


@pytest.mark.parametrize("name", ["sweep.csv", "report.html"])
@pytest.mark.parametrize("finished", [True, False])
def test_a_rerun_keeps_what_the_user_edited(clips, tmp_path, monkeypatch, name, finished):
    out = tmp_path / "out"
    sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    if not finished:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(RecognizerSubject, "formats", lambda *_: 1 / 0)
            sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    ours = (out / name).read_bytes()
    (out / name).write_bytes(edited := ours + b"my note\n")
    for _ in range(2):
        with pytest.raises(FixvoxError, match=f"{name}: was edited"):
            sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    assert (out / name).read_bytes() == edited
    (out / name).write_bytes(ours.replace(b"\n", b"\r\n") if finished else edited)
    sweep(clips, {"mfcc": [8]}, output=out, overwrite=not finished, **TASK)
    assert (out / name).read_bytes() == ours


def test_a_table_that_is_edited_during_a_sweep_stops_it(clips, tmp_path):
    table = tmp_path / "out/sweep.csv"

    class Editing(Counting):
        def submit(self, function, job):
            if table.exists():
                table.write_text("mine")
            return super().submit(function, job)

    with Editing() as executor, pytest.raises(FixvoxError, match="was edited"):
        sweep(clips, {"mfcc": [8]}, output=table.parent, executor=executor, **TASK)
    assert table.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "text"),
    [("report.html", "mine"), ("sweep.json", "[]"), ("sweep.json", '{"format": 2, "id": "a"}')],
)
def test_files_of_others_are_left_alone(clips, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(FixvoxError, match=f"{name}.*another output"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path, **TASK)
    assert (tmp_path / name).read_text() == text


def test_two_sweeps_cannot_share_a_folder(clips, tmp_path):
    class Intruding(Counting):
        def submit(self, function, job):
            sweep(clips, {"fft": [8]}, output=tmp_path / "out", **TASK)

    with Intruding() as executor, pytest.raises(FixvoxError, match="another sweep is writing"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path / "out", executor=executor, **TASK)


def test_users_text_stays_text(tmp_path):
    path = Path(shutil.copy(SAMPLES / "command.wav", tmp_path / "=<script>&.wav"))
    sweep([path], {"fft": [2]}, output=tmp_path / "out", **TASK)
    page = (tmp_path / "out/report.html").read_text()
    assert "=&lt;script&gt;&amp;.wav" in page and "<script" not in page
    assert "script" not in (tmp_path / "out/sweep.csv").read_text()
