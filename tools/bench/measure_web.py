"""CPU time of a web export under Node, beside Python's stream on the same audio.

python tools/bench/measure_web.py LIST [--files N] [the task's options]
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import click
import numpy as np

import fixvox
from fixvox.audio import read_blocks
from fixvox.cli.options import PATH, recognizer_options
from fixvox.export.device_image import device_image
from fixvox.export.targets.web import write_web
from fixvox.formats.lists import read_list

SCRIPT = """import { readFileSync } from "node:fs"; import { Recognizer } from "./fixvox.js";
const recognizer = await Recognizer.load();
const samples = new Int16Array(new Uint8Array(readFileSync("audio.raw")).buffer);
recognizer.decode(samples); // Node optimises the module meanwhile
const before = process.cpuUsage(), results = recognizer.decode(samples);
console.log(JSON.stringify([process.cpuUsage(before).user / 1e6, results.map((r) => r.score)]));"""


@click.command(help=__doc__)
@click.argument("recordings", type=PATH)
@click.option("--files", default=20)
@recognizer_options()
def main(recordings, files, settings):
    recognizer = fixvox.Recognizer(**settings)
    rate, items = recognizer.sample_rate, read_list(recordings)[:files]
    samples = np.concatenate([read_blocks(item.audio, rate).samples() for item in items])
    stream, before = recognizer.stream(), time.process_time()
    results = [*stream.feed(samples), *stream.finish().utterances]
    native = time.process_time() - before
    with tempfile.TemporaryDirectory() as name:
        write_web(device_image(recognizer), folder := Path(name))
        size = sum(path.stat().st_size for path in folder.iterdir())
        samples.tofile(folder / "audio.raw")
        (folder / "run.js").write_text(SCRIPT)
        web, scores = json.loads(subprocess.check_output(["node", "run.js"], cwd=folder))
    if scores != [result.score for result in results]:
        raise click.ClickException("the scores are not Python's")
    seconds = len(samples) / rate
    print(f"{size:,} bytes in all; the same {len(scores)} scores as Python")
    print(f"CPU ms a second: Node {1e3 * web / seconds:.1f}, Python {1e3 * native / seconds:.1f}")


if __name__ == "__main__":
    main()
