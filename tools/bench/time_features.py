"""Times each feature at a usual size and at ten times that, to show growth faster than linear.

SENTENCES is a list of read speech and CLIPS one of one-second clips. Each figure is from a forked
process of its own: the CPU time of the work alone, and that process's peak memory. A second table
has whole commands on one clip, with their images in the cache, which is mostly their start-up.
"""

import asyncio
import cProfile
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random

import click
import numpy as np
import soundfile
from tabulate import tabulate
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncClient

import fixvox
from fixvox import Grammar, Recognizer, cli, writers
from fixvox.adapting import adapt
from fixvox.audio import read_blocks
from fixvox.corpus import align_corpus
from fixvox.formats.default_model import default_file
from fixvox.formats.lists import Item, read_list
from fixvox.ngrams import make_lm
from fixvox.serve import Server

RATE = 16000
COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
Work = Callable[[], object]
LISTS: dict[str, list[Item]] = {}

# Inputs. Each size has its own seed, so that no cache holds what another has made.


def items(kind: str, count: int) -> list[Item]:
    return list(islice(cycle(LISTS[kind]), count))


def speech(seconds: int) -> np.ndarray:
    parts = [read_blocks(item.audio, RATE).samples() for item in LISTS["sentences"][:seconds]]
    return np.resize(np.concatenate(parts), seconds * RATE)


@cache
def vocabulary() -> list[str]:
    lines = default_file("dictionary").read_text().splitlines()
    return [word for line in lines if (word := line.split()[0]).isalpha()]


def phrases(count: int, words: int = 2) -> list[str]:
    random = Random(count)
    return [" ".join(random.sample(vocabulary(), words)) for _ in range(count)]


def unknown_words(count: int) -> list[str]:
    return [f"{a[:4]}{b[-4:]}ix" for a, b in map(str.split, phrases(count))]


def prose(words: int) -> list[str]:
    """Sentences of twelve words, whose frequencies follow Zipf's law."""
    some = np.array(Random(0).sample(vocabulary(), 50_000))
    drawn = some[np.random.default_rng(words).zipf(1.2, (words // 12, 12)) % len(some)]
    return [" ".join(row).capitalize() + "." for row in drawn.tolist()]


def saved(name: str, lines: list[str]) -> Path:
    Path(name).write_text("\n".join(lines))
    return Path(name)


def table(kind: str, count: int) -> Path:
    return saved("list.tsv", ["audio\ttext", *(f"{i.audio}\t{i.text}" for i in items(kind, count))])


# Each of these prepares a size, and returns the work to time.


def decoding(seconds: int, task: dict, **options: object) -> Work:
    return partial(Recognizer(**task).decode, speech(seconds), RATE, **options)


def clips(count: int, **options: object) -> Work:
    paths = [item.audio for item in items("clips", count)]
    return partial(Recognizer(phrases=COMMANDS).decode_many, paths, **options)


def clips_by_command(count: int) -> Work:
    paths = [str(item.audio) for item in items("clips", count)]
    arguments = ["decode", "--phrases", ",".join(COMMANDS), "-f", "json", *paths]
    return partial(cli.main, arguments, standalone_mode=False)


def streaming(seconds: int, task: dict, rate: int = RATE, partials: bool = False) -> Work:
    stream = Recognizer(**task).stream(rate)
    chunks = np.split(speech(seconds).repeat(rate // RATE), seconds * 100)
    return lambda: [(stream.feed(chunk), partials and stream.partial.text) for chunk in chunks]


def serving(seconds: int) -> Work:
    """The client's time is counted too."""
    server = Server(Recognizer(phrases=COMMANDS))
    chunks = np.split(speech(seconds), seconds * 100)

    async def talk() -> None:
        async with server.listening("tcp://127.0.0.1:0") as uri, AsyncClient.from_uri(uri) as own:
            for chunk in chunks:
                await own.write_event(AudioChunk(RATE, 2, 1, chunk.tobytes()).event())
            await own.write_event(AudioStop().event())
            assert (await own.read_event()).type == "transcript"

    return lambda: asyncio.run(talk())


def compiling(**settings: object) -> Work:
    return partial(Recognizer, **settings)


def jsgf(rules: int) -> Work:
    said = zip(*[iter(phrases(4 * rules, 1))] * 4, strict=True)
    lines = [
        f"public <{a}{n}> = {a} [{b}] ({c} | {d}) {{x}};" for n, (a, b, c, d) in enumerate(said)
    ]
    return compiling(grammar=saved("rules.gram", ["#JSGF V1.0;", *lines]))


def optional_run(words: int) -> Work:
    return compiling(grammar=Grammar.parse(f"public <a> = [{'] ['.join(phrases(words, 1))}];"))


def fsg(arcs: int) -> Work:
    random, states = Random(arcs), arcs // 5
    lines = [
        f"T {n % states} {random.randint(n % states + 1, states)} 0.2 {word}"
        for n, word in enumerate(phrases(arcs, 1))
    ]
    head = ["FSG_BEGIN", f"N {states + 1}", "S 0", f"F {states}"]
    return compiling(grammar=saved("arcs.fsg", [*head, *lines, "FSG_END"]))


def sentence_file(intents: int, ending: str) -> Work:
    """`ending` follows each template, with the intent's number in place of N."""
    texts = ["{} [the] ({}|{}) ".format(*own.split()) for own in phrases(intents, 3)]
    data = [[{"sentences": [own + ending.replace("N", str(n))]}] for n, own in enumerate(texts)]
    lists = {"room": {"values": phrases(20, 1)}, "any": {"wildcard": True}}
    file = {"lists": lists, "intents": {f"I{n}": {"data": own} for n, own in enumerate(data)}}
    return compiling(grammar=saved("sentences.json", [json.dumps(file)]))


def language_model(words: int) -> Work:
    make_lm(prose(words), "lm.arpa")
    return compiling(lm="lm.arpa")


def relisting(names: list[str]) -> Work:
    grammar = Grammar.parse("public <call> = (call | text) <name> [at home];")
    recognizer = Recognizer(grammar=grammar, lists={"name": ["anna"]})
    return partial(recognizer.with_lists, {"name": names})


def aligning_folder(kind: str, count: int) -> Work:
    Path("corpus").mkdir()
    for number, item in enumerate(items(kind, count)):
        soundfile.write(f"corpus/{number}.wav", read_blocks(item.audio, RATE).samples(), RATE)
        saved(f"corpus/{number}.lab", [item.text])
    return partial(align_corpus, "corpus", "grids", jobs=1)


def writing(words: int, format: str) -> Work:
    """The same decoded minute again and again."""
    result = Recognizer().decode(speech(60), RATE)
    repeated = [
        replace(word, start=word.start + 60 * minute, end=word.end + 60 * minute)
        for minute in range(words)[: words // len(result.words) + 1]
        for word in result.words
    ]
    return partial(writers.FORMATS[format].render, fixvox.Result(repeated[:words]), ORIGIN)


def writing_lattice(seconds: int) -> Work:
    return partial(writers.to_slf, decoding(seconds, {}, lattice=True)())


def reading(seconds: int, name: str, rate: int = RATE, channels: int = 1, **form: str) -> Work:
    samples = speech(seconds).repeat(rate // RATE)[:, None].repeat(channels, 1)
    with soundfile.SoundFile(name, "w", rate, channels, **form) as file:
        for second in np.split(samples, seconds):
            file.write(second)
    return lambda: sum(map(len, read_blocks(name, RATE)))


def command(line: str, kind: str, size: int) -> Work:
    """In `line`, IN is a list of so many "clips" or "sentences", or a file of so many "seconds",
    or so many "phrases". TEN stands for the ten commands."""
    soundfile.write("noise.wav", np.random.default_rng(0).normal(0, 0.1, 10 * RATE), RATE)
    if kind == "seconds":
        soundfile.write(source := "in.wav", speech(size), RATE)
    else:
        source = ",".join(phrases(size)) if kind == "phrases" else str(table(kind, size))
    words = {"IN": [source], "TEN": ["--phrases", ",".join(COMMANDS)]}
    arguments = [part for word in line.split() for part in words.get(word, [word])]
    return partial(cli.main, arguments, standalone_mode=False)


def sweeping(points: int, key: str, *options: str) -> Work:
    values = ",".join(str(100 + n) for n in range(points))
    return command(f"sweep IN --vary {key}={values} -o out {' '.join(options)}", "clips", 4)


def own_features(seconds: int, spec: str, chunks: int = 0) -> Work:
    front, samples = fixvox.Frontend(spec), speech(seconds)
    if not chunks:
        return partial(front.logmel, samples, RATE)
    stream, parts = front.stream(), np.split(samples, seconds * chunks)
    return lambda: list(map(stream.feed, parts))


def training(steps: int) -> Work:
    line = f"train IN --noise noise.wav --size small --steps {steps} -o net.npz"
    return command(line, "sentences", 4)


ORIGIN, TEN = writers.Origin("talk.wav"), {"phrases": COMMANDS}
FEATURES: dict[str, tuple[int, Callable[[int], Work]]] = {
    "ten commands; FLAC clips": (100, clips),
    "the same, by `fixvox decode`": (100, clips_by_command),
    "the same, with `alternatives=5`": (100, partial(clips, alternatives=5)),
    "ten commands after `wake=`; seconds": (
        60,
        partial(decoding, task=TEN | {"wake": ["computer"]}),
    ),
    "dictation; seconds": (30, partial(decoding, task={})),
    "dictation with `alternatives=10`; seconds": (30, partial(decoding, task={}, alternatives=10)),
    "stream of ten commands; seconds": (30, partial(streaming, task=TEN)),
    "the same, from 48 kHz": (30, partial(streaming, task=TEN, rate=48000)),
    "dictated stream, with every partial; seconds": (
        50,
        partial(streaming, task={}, partials=True),
    ),
    "`serve`, ten commands; seconds": (20, serving),
    "`speech_spans`; seconds": (120, lambda n: partial(fixvox.speech_spans, speech(n), RATE)),
    "compile phrases": (1000, lambda n: compiling(phrases=phrases(n))),
    "compile keywords": (100, lambda n: compiling(keywords=phrases(n))),
    "compile guessed words": (200, lambda n: compiling(phrases=unknown_words(n))),
    "compile JSGF; rules": (200, jsgf),
    "compile a run of optional words": (900, optional_run),
    "compile FSG; transitions": (1000, fsg),
    "compile sentence file; intents": (100, partial(sentence_file, ending="in {room}")),
    "the same, with wildcards": (100, partial(sentence_file, ending="{any} in {room}")),
    "the same, with number ranges": (10, partial(sentence_file, ending="{0..N99:level}")),
    "compile `lm=`; words of its text": (20_000, language_model),
    "compile `domain=`; words": (20_000, lambda n: compiling(domain=prose(n))),
    "compile `boost=`; guessed words": (100, lambda n: compiling(boost=unknown_words(n))),
    "`with_lists`; two-word names": (1000, lambda n: relisting(phrases(n))),
    "`with_lists`; guessed names": (100, lambda n: relisting(unknown_words(n))),
    "`lm`; words": (200_000, lambda n: partial(make_lm, saved("text.txt", prose(n)), "lm.arpa")),
    "`adapt`; sentences": (6, lambda n: partial(adapt, table("sentences", n), "model", jobs=1)),
    "align a folder; sentences": (10, partial(aligning_folder, "sentences")),
    "align a folder; clips, of ten texts": (100, partial(aligning_folder, "clips")),
    "read a list; rows": (2000, lambda n: partial(read_list, table("clips", n))),
    **{
        f"write {format}; words": (10_000, partial(writing, format=format))
        for format in ("json", "srt", "vtt", "ctm", "textgrid")
    },
    "write slf; seconds": (10, writing_lattice),
    "read WAV; seconds": (600, partial(reading, name="a.wav")),
    "read 24-bit stereo WAV at 48 kHz; seconds": (
        60,
        partial(reading, name="a.wav", rate=48000, channels=2, subtype="PCM_24"),
    ),
    "read FLAC; seconds": (120, partial(reading, name="a.flac")),
    "read Ogg Vorbis; seconds": (60, partial(reading, name="a.ogg")),
    "read MP3; seconds": (60, partial(reading, name="a.mp3")),
}
LABORATORY = [  # the web's rows leave out clang, which is another process
    ("eval IN TEN", "clips", 50),
    ("eval IN TEN --noise noise.wav --snr 6 --reverb 0.5", "clips", 50),
    ("bits IN TEN -o out", "clips", 10),
    ("bits IN", "seconds", 3),
    ("bits IN --frontend kaldi", "seconds", 30),
    ("sweep IN TEN --vary mfcc=4,8 -j 1 -o out", "clips", 20),
    ("sweep IN --vary mfcc=4,8 -j 1", "sentences", 1),
    ("sweep IN --frontend kaldi --minimize --max-loss 2 -o out", "clips", 20),
    ("vectors IN TEN -o out", "seconds", 6),
    ("features IN -o a.npy", "seconds", 120),
    ("features IN --frontend kaldi,bands=80 --logmel -o a.npy", "seconds", 120),
    *(
        (f"export --phrases IN --plan tiny --target {target} -o out", "phrases", size)
        for size, target in enumerate(("c", "arduino", "esp-idf", "zephyr", "web"), 20)
    ),
]
FEATURES |= {
    **{
        f"`fixvox {line}`; {kind}": (size, partial(command, line, kind))
        for line, kind, size in LABORATORY
    },
    "sweep of `tiny`; points": (20, lambda n: sweeping(n, "beam", "TEN --plan tiny -j 1")),
    "sweep of a `Frontend`; points": (20, lambda n: sweeping(n, "lower_hz", "--frontend kaldi")),
    "`Frontend`, Kaldi; seconds": (120, partial(own_features, spec="kaldi,bands=80")),
    "`Frontend`, librosa; seconds": (120, partial(own_features, spec="librosa")),
    "`Frontend` in chunks of 10 ms; seconds": (60, partial(own_features, spec="kaldi", chunks=100)),
    **({"`train`, small; steps": (3, training)} if find_spec("torch") else {}),
}


def timed(name: str, size: int, profile: bool) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        work, profiler = FEATURES[name][1](size), cProfile.Profile(time.process_time)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
            started = time.process_time()
            profiler.runcall(work) if profile else work()
            seconds = time.process_time() - started
    if profile:
        profiler.print_stats("cumtime")
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 10**6


def fill_cache() -> None:
    """With what is learnt once from the model and the dictionary."""
    Recognizer(**TEN).align(speech(1), "zorpix", RATE)
    Recognizer()
    fixvox.speech_spans(speech(1), RATE)


COMMAND_LINES = [
    "--help",
    "decode a.wav",
    "decode a.wav --phrases yes,no",
    "decode a.wav --grammar a.gram",
    "spans a.wav",
    "features a.wav -o a.npy --overwrite",
    "align a.wav a.txt",
    "lm a.txt -o a.arpa --overwrite",
    "compile --phrases yes,no -o a.fvx",
    "info",
]


def command_seconds(line: str, folder: str) -> float:
    """The least of three runs, after one that fills the caches of images and of bytecode."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    command, totals = [sys.executable, "-m", "fixvox", *line.split()], []
    for _ in range(4):
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        totals.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    return min(np.diff(totals))


def command_rows(folder: str) -> list[tuple[str, float]]:
    clip = LISTS["clips"][0]
    soundfile.write(f"{folder}/a.wav", read_blocks(clip.audio, RATE).samples(), RATE)
    saved(f"{folder}/a.txt", [clip.text])
    saved(f"{folder}/a.gram", ["public <a> = volume <fixvox.percentage>;"])
    return [(f"`fixvox {line}`", command_seconds(line, folder)) for line in COMMAND_LINES]


def apart(function: Callable[..., object], *arguments: object) -> object:
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


@click.command(help=__doc__)
@click.argument("sentences", type=Path)
@click.argument("clip_list", metavar="CLIPS", type=Path)
@click.option("--only", multiple=True, help="The features whose name has this.")
@click.option("--scale", default=1, help="Multiplies every size.")
@click.option("--profile", is_flag=True, help="Print a profile of the larger size.")
def main(sentences: Path, clip_list: Path, only: list[str], scale: int, profile: bool) -> None:
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    LISTS.update(sentences=read_list(sentences.absolute()), clips=read_list(clip_list.absolute()))
    for module in ("av", "lark", "filelock", "hassil", "fixvox.compiler.relisting"):
        import_module(module)  # loading is no part of the figures
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FIXVOX_CACHE"] = folder
        apart(fill_cache)
        for name in (n for n in FEATURES if not only or any(part in n for part in only)):
            size = FEATURES[name][0] * scale
            usual, peak = apart(timed, name, size, False)
            large, large_peak = apart(timed, name, 10 * size, profile)
            rows.append([name, f"{size:,}", usual, large, large / usual, peak, large_peak])
        commands = [] if only else command_rows(folder)
    heads = ["feature", "usual size", "CPU s", "at ten times", "ratio", "peak MB", "at ten times"]
    click.echo(tabulate(rows, heads, "github", floatfmt=("", "", ".3f", ".2f", ".1f")))
    if commands:
        click.echo("\n" + tabulate(commands, ["command", "CPU s"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
