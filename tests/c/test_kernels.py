"""Every kernel set gives portable C's bits. `harness --bench` also times them."""

import re

import pytest

from fixvox.core.native import available_isas
from tests.support.c_build import CHECKED, ROOT, build, need_tools, run

HARNESS = [ROOT / "tests/c/harness.c", *sorted(ROOT.glob("tests/c/check_*.c"))]


def checked_sets(output):
    return [name for name, count in re.findall(r"(\w+): (\d+) comparisons", output) if int(count)]


def test_this_machines_kernels_under_sanitisers(tmp_path):
    harness = build("clang", tmp_path / "harness", HARNESS, "-O1", *CHECKED)
    assert checked_sets(run(harness)) == available_isas()


def test_this_machines_kernels_as_optimised(tmp_path):
    harness = build("gcc", tmp_path / "harness", HARNESS, "-O3")
    assert checked_sets(run(harness)) == available_isas()


def test_neon_kernels_under_emulation(tmp_path):
    need_tools("qemu-aarch64")
    harness = build("aarch64-linux-gnu-gcc", tmp_path / "harness", HARNESS, "-O2", "-static")
    assert checked_sets(run("qemu-aarch64", harness)) == ["portable", "neon"]


@pytest.mark.parametrize(
    ("cpu", "board", "kernels"),
    [("cortex-m4", "mps2-an386", "dsp"), ("cortex-m55", "mps3-an547", "helium")],
)
def test_cortex_m_kernels_under_emulation(tmp_path, cpu, board, kernels):
    need_tools("qemu-system-arm")
    sources = [*HARNESS, ROOT / "tests/c/cortex_m_vectors.c"]
    flags = ("-O2", f"-mcpu={cpu}", "-mfloat-abi=hard", "--specs=rdimon.specs")
    layout = "-Wl,--section-start=.vectors=0,-Tdata=0x21000000"  # both boards have megabytes there
    harness = build("arm-none-eabi-gcc", tmp_path / "harness", sources, *flags, layout)
    qemu = ("qemu-system-arm", "-M", board, "-display", "none", "-semihosting", "-kernel", harness)
    assert checked_sets(run(*qemu, timeout=300)) == ["portable", kernels]
