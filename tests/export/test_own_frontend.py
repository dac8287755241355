"""An exported front end of one's own gives Python's bits."""

import sys
from pathlib import Path

import numpy as np
import pytest

from fixvox import Frontend
from fixvox.base.bundled import MODELS
from tests.support.c_build import ROOT, STRICT, need_tools, run
from tests.support.exports import export

COMMAND = MODELS / "samples/command.wav"

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_two_front_ends_share_a_core_and_give_pythons_values():
    need_tools("gcc")
    whisper = "librosa,sample_rate=16000,fft_size=400,hop=160,bands=80,edges=reflect"
    assert "top_db" in export("--frontend", whisper, "--logmel", "--name", "mel").stderr
    export("--frontend", "kaldi,fft=12,edges=mirror")
    run("gcc", *STRICT, "-O1", "-c", "out/fixvox.c")
    for name, compute in (("mel", Frontend.logmel), ("fixvox", Frontend.mfcc)):
        for program in ("selftest", "example"):
            sources = f"out/{name}_{program}.c", f"out/{name}_model.c", "fixvox.o"
            run("gcc", *STRICT, *sources, "-o", program)
        assert "passed" in run("./selftest")
        expected = compute(Frontend(f"out/{name}_plan.toml"), COMMAND).values
        assert np.array_equal(np.loadtxt(run("./example", COMMAND).splitlines()), expected)


def test_the_example_reads_bare_samples_with_a_hop_shorter_than_a_header():
    need_tools("gcc")
    spec, samples = "kaldi,hop=2,window=400", np.arange(999, dtype=np.int16) ** 2 % 2001
    export("--frontend", spec)
    samples.tofile("bare")
    run("gcc", "-c", "out/fixvox.c", "out/fixvox_model.c")
    objects = "fixvox.o", "fixvox_model.o"
    run("gcc", "-fsanitize=address", "out/fixvox_example.c", *objects, "-o", "example")
    expected = Frontend(spec).mfcc(samples, 16000).values
    assert np.array_equal(np.loadtxt(run("./example", "bare").splitlines()), expected)


def test_a_core_without_the_part_refuses_the_image():
    need_tools("gcc")
    export("--frontend", "kaldi,fft=16")
    sources = "out/fixvox.c", "out/fixvox_model.c", "out/fixvox_example.c"
    run("gcc", "-DFV_OMIT_OWN_FRONT_END", *sources, "-o", "example")
    with pytest.raises(AssertionError, match="-8"):
        run("./example", COMMAND)


def test_what_cannot_be_exported_writes_nothing():
    assert "give sample_rate" in export("--frontend", "librosa,top_db=none", status=1).stderr
    assert "this front end" in export("--frontend", "kaldi", "--flash", "8K", status=1).stderr
    assert not Path("out").exists()


def test_a_cortex_m4_gives_the_same_bits():
    """The tool fails if they differ."""
    need_tools("arm-none-eabi-gcc", "qemu-system-arm")
    tool = ROOT / "tools/cortex_m/time_frontend.py"
    table = run(sys.executable, tool, "--frontend", "kaldi,fft_size=480,edges=mirror")
    assert table.count("| fixvox") == 3
