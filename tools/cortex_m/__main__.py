"""Builds exported firmware, and runs it under QEMU. Counts are emulated instructions, not cycles.

`run`, `table` and `parts` measure. The other commands are their steps, for any of the targets.
"""

import json
import pickle
import statistics
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click
import numpy as np
from measure import delays, measure, recordings_of
from replay import build, replay
from targets import CORTEX_M, TARGETS, Target, linked_size

import fixvox
from fixvox.cli.options import PATH, recognizer_options
from fixvox.evaluation import run_list, score
from fixvox.export.core import core_source, public_header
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
target_argument = click.argument(
    "target", type=click.Choice(list(TARGETS)), callback=lambda _, __, name: TARGETS[name]
)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("audio", type=PATH)
@click.option("--cpu", type=click.Choice(list(CORTEX_M)), default="m4")
@click.option("--fast", is_flag=True, help="Compile for speed, with FV_FAST.")
@click.option("--json", "as_json", is_flag=True, help="Print the sizes and counts as JSON.")
@files_option
@recognizer_options()
def run(
    audio: Path, cpu: str, fast: bool, as_json: bool, files: int, settings: dict[str, Any]
) -> None:
    """Flash, RAM and instructions for a task, on a recording or a .tsv list of them."""
    recognizer = fixvox.Recognizer(**settings)
    recordings = recordings_of(audio, files, recognizer.sample_rate)
    m = measure(recognizer, recordings, CORTEX_M[cpu], fast)
    if as_json:
        print(json.dumps(asdict(m)))
        return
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

        def flash(*kept: str) -> int:
            source.write_text(core_source(kept))
            return linked_size(target, target.compile(source, "-O2"))[0]

        # A decoder always has a network or the plain path, so each is measured beside the other.
        usual = ("DECODER", "NETWORK", "PLAIN_PATH")
        front_end, whole = flash(), flash(*usual)
        sizes = {part: whole - flash(*{*usual} - {part}) for part in usual[1:]}
        sizes["DECODER"] = whole - front_end - sum(sizes.values())
        sizes |= {part: flash(*usual, part) - whole for part in PARTS if part not in usual}
        print("front end", front_end)
        for part in PARTS:
            print(part, sizes[part])


@main.command()
def targets() -> None:
    """The programs that each target needs, as JSON."""
    print(json.dumps({name: target.programs for name, target in TARGETS.items()}))


@main.command("compile", context_settings={"ignore_unknown_options": True})
@target_argument
@click.argument("source", type=PATH)
@click.argument("flags", nargs=-1)
def compile_source(target: Target, source: Path, flags: tuple[str, ...]) -> None:
    """Makes an object file beside the source, and prints its name. Any warning is an error."""
    print(target.compile(source, *flags))


@main.command()
@target_argument
@click.argument("objects", type=PATH, nargs=-1, required=True)
def size(target: Target, objects: tuple[Path, ...]) -> None:
    """The flash and static RAM of Cortex-M objects, once linked."""
    print(*linked_size(target, *objects))


@main.command("replay")
@target_argument
@click.argument("export", type=PATH)
@click.argument("core", type=PATH)
@click.argument("audio", type=PATH, nargs=-1)
@click.option("-o", "--output", type=click.File("wb"), required=True)
@click.option("--frame-seconds", default=0.01)
@click.option("--threshold", type=float)
@click.option("--narrowband", is_flag=True)
@click.option("--turn-frames", default=0, help="The image's tasks take turns of this length.")
def replay_audio(
    target: Target,
    export: Path,
    core: Path,
    audio: tuple[Path, ...],
    output: BinaryIO,
    **options: Any,
) -> None:
    """Links an export's image with a compiled core, and feeds it files of bare 16-bit samples.
    Pickles each one's results, and the firmware's figures."""
    recordings = [np.fromfile(path, np.int16) for path in audio]
    found = replay(target, build(target, export, core), recordings, **options)
    pickle.dump((found.results, found.figures), output)


main()
