"""The package installs, decodes and exports away from the checkout."""

import os
import shutil
import sys

import pytest

from tests.support.c_build import ROOT, run
from tests.support.needs import need

SENTENCE = ROOT / "models/samples/sentence.wav"


@pytest.fixture
def decodes_after_installing(tmp_path):
    need(os.environ.get("CI"), "CI=true, since it downloads packages")
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def check(requirement):
        run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
        pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
        run(*pip, "install", "--no-compile", requirement, env=settings)
        clip = shutil.copy(SENTENCE, tmp_path)
        heard = run(tmp_path / "venv/bin/fixvox", "decode", clip, cwd=tmp_path, env=settings)
        assert heard.split() == SENTENCE.with_suffix(".txt").read_text().split()
        export = ["export", "--phrases", "stop,go", "--plan", "tiny", "-o", "speech"]
        run(tmp_path / "venv/bin/fixvox", *export, cwd=tmp_path, env=settings)
        run("make", "-C", tmp_path / "speech", "test", "CFLAGS=-O0")

    return check


def test_a_wheel_built_from_the_sdist(decodes_after_installing, tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    (wheel,) = (tmp_path / "dist").glob("*-abi3-*.whl")
    decodes_after_installing(wheel)


def test_a_git_url(decodes_after_installing):
    decodes_after_installing(f"git+{ROOT.as_uri()}")
