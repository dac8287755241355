"""Runs exported firmware under qemu-system-arm. Counts are emulated instructions, not cycles."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.options import PATH, recognizer_options
from fixvox.evaluation import run_list, score
from fixvox.export.core import core_source, public_header
from fixvox.export.emulation.measure import delays, measure, recordings_of
from fixvox.export.emulation.targets import CORTEX_M, linked_size
from fixvox.export.parts import PARTS
from fixvox.formats.lists import read_list
from fixvox.plan import load_plan

MODELS: dict[str, dict[str, Any]] = {
    "plain 8-bit": {"gaussians": None, "compression": "none", "weight": 8, "top_n": 4},
    "merged, 8-bit weights": {"compression": "none", "weight": 8},
    "merged": {"compression": "none"},
    "merged, qHMM": {"compression": "qhmm"},
    "merged, SDCHMM": {"compression": "sdchmm"},
}
"""Changes to the tiny plan."""

files_option = click.option("--files", default=40, help="How many to emulate, evenly spaced.")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("audio", type=PATH)
@click.option("--cpu", type=click.Choice(list(CORTEX_M)), default="m4")
@click.option("-O", "level", default="2", help="The optimisation level.")
@files_option
@recognizer_options()
def run(audio: Path, cpu: str, level: str, files: int, settings: dict[str, Any]) -> None:
    """Flash, RAM and instructions for a task, on a recording or a .tsv list of them."""
    recognizer = fixvox.Recognizer(**settings)
    recordings = recordings_of(audio, files, recognizer.sample_rate)
    m = measure(recognizer, recordings, CORTEX_M[cpu], level)
    print(f"flash {m.flash:,} bytes: image {m.image:,} + code {m.flash - m.image:,}")
    print(f"RAM {m.ram:,} bytes: arena {m.arena:,}, peak stack {m.stack:,}")
    print(f"instructions: {m.per_second / 1e6:.1f} million a second of audio", end=", ")
    print(f"{m.worst_frame:,.0f} in the worst frame, {m.init:,.0f} to initialise")
    if waits := [delay for samples in recordings for delay in delays(recognizer, samples)]:
        print(f"delay: median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s")
    print(f"results on {len(recordings)} recordings are identical to Python's stream()")


@main.command()
@click.argument("labelled", type=PATH)
@files_option
@recognizer_options("model", "dictionary", "grammar", "phrases", "keywords", "threshold")
def table(labelled: Path, files: int, settings: dict[str, Any]) -> None:
    """Bytes, instructions and accuracy for each way to store a model, as a Markdown table.

    Accuracy is from Python's streams on the whole list, since the firmware's results are the same.
    """
    items = read_list(labelled)
    print("| model | image | arena | M instructions a second | accuracy, live |")
    print("|---|---|---|---|---|")
    for name, changes in MODELS.items():
        recognizer = fixvox.Recognizer(plan=load_plan("tiny").replace(**changes), **settings)
        recordings = recordings_of(labelled, files, recognizer.sample_rate)
        m = measure(recognizer, recordings, CORTEX_M["m4"])
        decoded = run_list(recognizer, items, live=True, jobs=1)
        accuracy = next(iter(score(recognizer.task, items, decoded, recognizer.keywords).values()))
        sizes = f"{m.image:,} | {m.arena:,} | {m.per_second / 1e6:.1f}"
        print(f"| {name} | {sizes} | {accuracy.value:.1f} {accuracy.unit} |", flush=True)


@main.command()
def parts() -> None:
    """The code that each part of the core takes, for src/fixvox/export/parts.py."""
    target = CORTEX_M["m4"]
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "fixvox.c")
        source.with_suffix(".h").write_text(public_header())

        def size(*kept: str) -> int:
            source.write_text(core_source(kept))
            return linked_size(target, target.compile(source, "-O2"))[0]

        # A decoder always has a network or the plain path, so each is measured beside the other.
        usual = ("DECODER", "NETWORK", "PLAIN_PATH")
        front_end, whole = size(), size(*usual)
        sizes = {part: whole - size(*{*usual} - {part}) for part in usual[1:]}
        sizes["DECODER"] = whole - front_end - sum(sizes.values())
        sizes |= {part: size(*usual, part) - whole for part in PARTS if part not in usual}
        print("front end", front_end)
        for part in PARTS:
            print(part, sizes[part])


main()
