"""The package installs, decodes, sweeps and exports away from the checkout."""

import csv
import os
import shutil
import sys

import pytest

from fixvox.export.targets.layouts import LAYOUTS
from tests.support.c_build import ROOT, run
from tests.support.exports import export
from tests.support.needs import need

SENTENCE = ROOT / "models/samples/sentence.wav"
TASK = ("--phrases", "stop,go", "--plan", "tiny")


def names_in(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


@pytest.fixture
def works_after_installing(tmp_path):
    need(os.environ.get("CI"), "CI=true, since it downloads packages")
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def fixvox(*arguments):
        python = tmp_path / "venv/bin/python"  # which, with -m, looks in the working folder first
        return run(python, "-m", "fixvox", *arguments, cwd=tmp_path, env=settings)

    def check(*requirements):
        run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
        pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
        run(*pip, "install", "--no-compile", *requirements, env=settings)
        (tmp_path / "pocketsphinx.py").write_text("raise SystemExit(9)")
        clip = shutil.copy(SENTENCE, tmp_path)
        heard = run(tmp_path / "venv/bin/fixvox", "decode", clip, cwd=tmp_path, env=settings)
        assert heard.split() == SENTENCE.with_suffix(".txt").read_text().split()

        shutil.copy(SENTENCE.with_name("command.wav"), tmp_path)
        (tmp_path / "list.tsv").write_text("audio\ttext\ncommand.wav\tstop\n")
        fixvox("sweep", "list.tsv", *TASK, "--vary", "mfcc=6,8", "-o", "swept")
        rows = csv.DictReader((tmp_path / "swept/sweep.csv").read_text().splitlines())
        assert {"6", "8"} <= {row["mfcc"] for row in rows}

        for target in LAYOUTS:
            fixvox("export", *TASK, "--target", target, "-o", target)
            export(*TASK, "--target", target, folder=tmp_path / "expected" / target)
            assert names_in(tmp_path / target) == names_in(tmp_path / "expected" / target)
            notice = (tmp_path / target / "fixvox_model_LICENSE.txt").read_text("utf-8")
            assert "Carnegie Mellon University" in notice
        run("make", "-C", tmp_path / "c", "test", "CFLAGS=-O0")

    return check


def test_a_wheel_built_from_the_sdist_beside_an_older_pocketsphinx(
    works_after_installing, tmp_path
):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    (wheel,) = (tmp_path / "dist").glob("*-abi3-*.whl")
    works_after_installing(wheel, "pocketsphinx==5.0.4")


def test_a_git_url(works_after_installing):
    works_after_installing(f"git+{ROOT.as_uri()}")
