"""Counts the instructions that an AArch64 CPU executes for a second of audio, by function.

It builds the core with aarch64-linux-gnu-gcc, and streams a recording through it under
qemu-aarch64, whose log names each block of code that runs. What a run without audio takes is
left out. The counts are exact, but they are not cycles: QEMU has no caches and no pipeline.
"""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

import fixvox
from fixvox.audio import Samples, read_blocks
from fixvox.base.bundled import CSRC
from fixvox.cli.options import PATH, recognizer_options


def build(program: Path, flags: list[str]) -> None:
    sources = [Path(__file__).with_name("decode_raw.c"), *sorted(CSRC.rglob("*.c"))]
    compiler = ["aarch64-linux-gnu-gcc", *flags, f"-I{CSRC}", f"-I{CSRC}/include"]
    objects = [program.with_name(f"{number}.o") for number in range(len(sources))]
    for source, output in zip(sources, objects, strict=True):
        subprocess.run([*compiler, "-c", source, "-o", output], check=True)
    subprocess.run([*compiler, "-static", *objects, "-o", program], check=True)


def executed(program: Path, image: Path, samples: Samples) -> Counter[str]:
    """The log lists a block's instructions once, just before the first line that traces it."""
    samples.tofile(audio := program.with_name("audio.raw"))
    command = ["qemu-aarch64", "-d", "in_asm,exec,nochain", str(program), str(image), str(audio)]
    runs: Counter[bytes] = Counter()
    sizes, listed = {}, 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as qemu:
        for line in qemu.stderr or ():
            if line.startswith(b"Trace"):
                runs[line] += 1
                if listed:
                    sizes[line], listed = listed, 0
            elif line.startswith(b"0x"):
                listed += 1
    if qemu.returncode or not runs or runs.keys() != sizes.keys():
        raise click.ClickException("the program failed, or QEMU's log lists no instructions")
    counts: Counter[str] = Counter()
    for line, count in runs.items():
        counts[line.partition(b"]")[2].strip().decode().partition(".")[0]] += count * sizes[line]
    return counts


@click.command(help=__doc__)
@click.argument("recording", type=PATH)
@click.option("--cflags", default="-O2", help="Add -DFV_PORTABLE_ONLY to count portable C.")
@click.option("--top", default=15, help="How many functions to list.")
@recognizer_options()
def main(recording: Path, cflags: str, top: int, settings: dict[str, Any]) -> None:
    recognizer = fixvox.Recognizer(**settings)
    samples = read_blocks(recording, recognizer.sample_rate).samples()
    with tempfile.TemporaryDirectory() as folder:
        program, image = Path(folder, "decode"), Path(folder, "image.fvx")
        image.write_bytes(recognizer.image.data[:])
        build(program, cflags.split())
        counts = executed(program, image, samples) - executed(program, image, samples[:0])
    million_seconds = 1e6 * len(samples) / recognizer.sample_rate
    rows = [*counts.most_common(top), ("all", counts.total())]
    table = [(name, count / million_seconds) for name, count in rows]
    click.echo(tabulate(table, ["function", "million a second"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
