"""Exports a task, and measures its firmware on an emulated Cortex-M."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from replay import build, replay
from targets import Target, linked_size

from fixvox.audio import Samples, read_blocks
from fixvox.export.device_image import device_image
from fixvox.export.firmware import write_firmware
from fixvox.formats.lists import read_list
from fixvox.recognizer import Recognizer
from fixvox.results import Result


@dataclass(frozen=True)
class Measurement:
    """Bytes, and emulated instructions."""

    flash: int
    image: int
    ram: int
    arena: int
    stack: int
    per_second: float
    worst_frame: float
    init: float


def recordings_of(path: Path, count: int, rate: int) -> list[Samples]:
    paths = [item.audio for item in read_list(path)] if path.suffix == ".tsv" else [path]
    count = min(count, len(paths))
    return [read_blocks(paths[n * len(paths) // count], rate).samples() for n in range(count)]


def streamed(recognizer: Recognizer, samples: Samples) -> list[Result]:
    stream = recognizer.stream()
    return [*stream.feed(samples), stream.finish()]


def delays(recognizer: Recognizer, samples: Samples) -> list[float]:
    """Seconds from the last word of each result to the 10 ms chunk that brought it."""
    stream, step = recognizer.stream(), recognizer.sample_rate // 100
    return [
        (at + step) / recognizer.sample_rate - result.words[-1].end
        for at in range(0, len(samples), step)
        for result in stream.feed(samples[at : at + step])
        if result.words
    ]


def measure(
    recognizer: Recognizer, recordings: list[Samples], target: Target, fast: bool = False
) -> Measurement:
    """Fails unless the firmware's results are those of the recognizer's streams."""
    device = device_image(recognizer)
    with tempfile.TemporaryDirectory() as name:
        write_firmware(device, folder := Path(name))
        core = target.compile(folder / "fixvox.c", "-O2", *(["-DFV_FAST"] if fast else []))
        flash, statics = linked_size(target, core, target.compile(folder / "fixvox_model.c"))
        frame_seconds = device.frontend.frame_shift / recognizer.sample_rate
        run = replay(target, build(target, folder, core), recordings, frame_seconds)
    for samples, results in zip(recordings, run.results, strict=True):
        if results != streamed(recognizer, samples):
            raise RuntimeError(f"the firmware's results differ from Python's: {results}")
    if not run.figures["guards"]:
        raise RuntimeError("the firmware wrote outside its arena")
    return Measurement(
        flash,
        device.image.size,
        device.arena + statics + run.figures["stack"],
        device.arena,
        run.figures["stack"],
        run.instructions("total") * recognizer.sample_rate / sum(map(len, recordings)),
        run.instructions("worst"),
        run.instructions("init"),
    )
