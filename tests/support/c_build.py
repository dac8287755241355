"""Builds C programs against the core, for tests."""

import shutil
import subprocess
from pathlib import Path

from tests.support.needs import need

ROOT = Path(__file__).parents[2]
CORE = sorted((ROOT / "csrc").rglob("*.c"))
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wvla", "-Werror"]
OPTIONS = [*STRICT, f"-I{ROOT}/csrc", f"-I{ROOT}/csrc/include", "-DFV_HOSTED"]
CHECKED = ["-DFV_CHECKED", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def need_tools(*names):
    for name in names:
        need(shutil.which(name), name)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def build(compiler, program, sources, *flags):
    need_tools(compiler)
    run(compiler, *OPTIONS, *flags, *sources, *CORE, "-o", program)
    return program
