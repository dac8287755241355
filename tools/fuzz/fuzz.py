"""Fuzzes the image loader, and a decode with each damaged image that it accepts.

    python tools/fuzz/fuzz.py FOLDER -max_total_time=1200

FOLDER/corpus holds the images to start from, and keeps new ones for the next run. The options are
libFuzzer's. A failing image is left in FOLDER, and `FOLDER/fuzzer IMAGE` repeats the failure.
`clang @FOLDER/core.flags PROGRAM.c` links another user of exercise.h with the same checked core.
"""

import shlex
import subprocess
import sys
from pathlib import Path

from fixvox.base.bundled import CSRC

HERE = Path(__file__).resolve().parent
FLAGS = [
    *("-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    *("-DFV_HOSTED", "-DFV_CHECKED", "-DFV_ARENA_GAPS=256"),
    *(f"-I{folder}" for folder in (CSRC, CSRC / "include", HERE)),
]


def build_fuzzer(folder: Path) -> Path:
    objects, counters = [], "-fsanitize-coverage=inline-8bit-counters,pc-table"
    for source in [*sorted(CSRC.rglob("*.c")), HERE / "exercise.c"]:
        objects.append(str(folder / f"{source.parent.name}-{source.stem}.o"))
        subprocess.run(["clang", *FLAGS, counters, "-c", source, "-o", objects[-1]], check=True)
    (core := folder / "core.flags").write_text(shlex.join([*FLAGS, *objects]))
    fuzzing, fuzzer = ("-fsanitize=fuzzer", "-fno-sanitize-coverage=trace-cmp"), folder / "fuzzer"
    subprocess.run(["clang", f"@{core}", *fuzzing, HERE / "target.c", "-o", fuzzer], check=True)
    return fuzzer


if __name__ == "__main__":
    work = Path(sys.argv[1]).resolve()
    if not any(work.glob("corpus/*")):
        sys.exit(f"{work}/corpus holds no images; see docs/internals/development.md")
    options = f"-artifact_prefix={work}/", "-timeout=30", "-print_final_stats=1", *sys.argv[2:]
    sys.exit(subprocess.call([build_fuzzer(work), work / "corpus", *options]))
