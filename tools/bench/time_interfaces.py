"""Times each task through Python, the command line and C, on small and large inputs.

SENTENCES is a list of read speech and CLIPS one of one-second clips. The hour is the sentences
repeated. Figures are CPU seconds, and a process's include its start-up.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

import click
import numpy as np
import soundfile
from tabulate import tabulate

import fixvox
from fixvox.base.bundled import CSRC, MODELS
from fixvox.formats.lists import Item, read_list

RATE = 16000
FIXVOX = [sys.executable, "-m", "fixvox"]
PEER_SCRIPT = """
import sys, wave, pocketsphinx
decoder = pocketsphinx.Decoder(loglevel="FATAL")
decoder.start_utt()
decoder.process_raw(wave.open(sys.argv[1]).readframes(-1), full_utt=True)
decoder.end_utt()
print(decoder.hyp().hypstr)
"""


def cpu_of(work: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work(*arguments)
        times.append(time.process_time() - started)
    return min(times)


def process_cpu(*command: object) -> float:
    def children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = children()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return children() - started


def process_figures(*command: object) -> str:
    """GNU time starts the command: a child of this process would inherit its peak memory."""
    seconds = min(process_cpu(*command) for _ in range(5))  # the first warms the cache
    timed = ["time", "--format=%M", *map(str, command)]
    peak = int(subprocess.run(timed, check=True, capture_output=True).stderr.split()[-1])
    return f"{seconds:.3f} s, {peak * 1024 / 1e6:.0f} MB"


class Inputs:
    def __init__(self, folder: Path, sentences: list[Item], clips: list[Item]) -> None:
        self.folder = folder
        self.text = " ".join(item.text or "" for item in sentences)
        self.speech = np.concatenate([soundfile.read(i.audio, dtype="int16")[0] for i in sentences])
        self.clips = [item.audio for item in islice(cycle(clips), 1000)]
        self.clip = self.saved("clip.wav", soundfile.read(self.clips[0], dtype="int16")[0])
        self.hour = self.saved("hour.wav", np.resize(self.speech, 3600 * RATE))
        self.program = folder / "decode"
        sources = [Path(__file__).with_name("decode_raw.c"), *CSRC.rglob("*.c")]
        process_cpu("cc", "-O3", f"-I{CSRC}", f"-I{CSRC}/include", *sources, "-o", self.program)

    def saved(self, name: str, samples: np.ndarray, rate: int = RATE) -> Path:
        soundfile.write(self.folder / name, samples, rate)
        samples.tofile((self.folder / name).with_suffix(".raw"))
        return self.folder / name

    def phrases(self, count: int, words: int) -> list[str]:
        random, vocabulary = Random(0), sorted({w for w in self.text.split() if len(w) > 3})
        return [" ".join(random.sample(vocabulary, words)) for _ in range(count)]


def feed_in_10_ms(recognizer: fixvox.Recognizer, samples: np.ndarray) -> None:
    stream, data = recognizer.stream(), samples.tobytes()
    for at in range(0, len(data), RATE // 50):
        stream.feed(data[at : at + RATE // 50])
    stream.finish()


def task_row(name: str, settings: dict[str, object], inputs: Inputs) -> dict[str, object]:
    image, made = inputs.folder / "task.fvx", []
    compiling = cpu_of(lambda: made.append(fixvox.Recognizer(**settings)))
    recognizer, command = made[0], [*FIXVOX, "decode", "--model", image]
    recognizer.save(image)
    return {
        "task": name,
        "compile": compiling,
        "Python: 1 s": cpu_of(recognizer.decode, inputs.clip, repeats=5),
        "1,000 clips": cpu_of(recognizer.decode_many, inputs.clips),
        "an hour": cpu_of(recognizer.decode, inputs.hour),
        "5 min in 10 ms chunks": cpu_of(feed_in_10_ms, recognizer, inputs.speech[: 300 * RATE]),
        "command line: 1 s": process_cpu(*command, inputs.clip),
        "1,000 clips ": process_cpu(*command, *inputs.clips),
        "C: 1 s": process_cpu(inputs.program, image, inputs.clip.with_suffix(".raw")),
        "an hour ": process_cpu(inputs.program, image, inputs.hour.with_suffix(".raw")),
    }


def other_rows(inputs: Inputs, sentences: list[Item]) -> Iterator[tuple[str, str]]:
    short = inputs.saved("short.wav", inputs.speech[: 3 * RATE])
    yield "`fixvox decode` on 3 s", process_figures(*FIXVOX, "decode", short)
    yield (
        "a PocketSphinx script, likewise",
        process_figures(sys.executable, "-c", PEER_SCRIPT, short),
    )
    recognizer = fixvox.Recognizer(phrases=["yes", "no"])
    wide = inputs.saved("wide.wav", np.repeat(inputs.speech[: 600 * RATE], 3), 3 * RATE)
    yield "two phrases on 10 min at 48 kHz", f"{cpu_of(recognizer.decode, wide):.2f} s"
    yield "`mfcc` of an hour", f"{cpu_of(fixvox.mfcc, inputs.hour):.2f} s"
    joined = inputs.saved("joined.wav", inputs.speech)
    seconds = cpu_of(recognizer.align, joined, inputs.text, repeats=2)
    yield f"aligning {len(inputs.speech) / RATE / 60:.0f} min as one file", f"{seconds:.2f} s"
    dictation, walls = fixvox.Recognizer(), []
    for jobs in 1, 2:
        started = time.perf_counter()
        dictation.decode_many([item.audio for item in sentences], jobs)
        walls.append(time.perf_counter() - started)
    yield "`decode_many`, 2 jobs against 1", f"{walls[0] / walls[1]:.2f} times, by the clock"


@click.command(help=__doc__)
@click.argument("sentences_path", metavar="SENTENCES", type=click.Path(path_type=Path))
@click.argument("clips_path", metavar="CLIPS", type=click.Path(path_type=Path))
@click.option("--task", "chosen", multiple=True, help="Only the tasks whose name has this.")
def main(sentences_path: Path, clips_path: Path, chosen: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    sentences = read_list(sentences_path)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FIXVOX_CACHE"] = folder
        inputs = Inputs(Path(folder), sentences, read_list(clips_path))
        tasks: dict[str, dict[str, object]] = {
            "dictation": {},
            "ten phrases": {"phrases": inputs.phrases(10, 2)},
            "numbers.gram": {"grammar": MODELS / "grammars/numbers.gram"},
            "10,000 phrases": {"phrases": inputs.phrases(10_000, 3)},
            "one keyword": {"keywords": inputs.phrases(1, 2)},
            "100 keywords": {"keywords": inputs.phrases(100, 2)},
        }
        names = [name for name in tasks if not chosen or any(part in name for part in chosen)]
        rows = [task_row(name, tasks[name], inputs) for name in names]
        click.echo(tabulate(rows, "keys", "github", floatfmt=".3g"))
        if not chosen:
            click.echo(tabulate(other_rows(inputs, sentences), ["work", "takes"], "github"))


if __name__ == "__main__":
    main()
