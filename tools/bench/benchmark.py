"""fixvox beside PocketSphinx on one list: accuracy, CPU time, load time and peak memory.

Each decoder runs alone, on one thread, in a fresh process. Reading the audio is not timed,
nor is mixing it; every decoder hears the same mixtures.
"""

import ast
import json
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np
from tabulate import tabulate

import fixvox
from fixvox.audio import read_blocks
from fixvox.cli.conditions import SeveralValues, condition_options
from fixvox.cli.options import PATH, live_option, recognizer_options
from fixvox.core.native import available_isas
from fixvox.evaluation import Condition, Run, decode_source, score
from fixvox.formats.lists import Item, read_list

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Work:
    items: list[Item]
    settings: dict[str, Any]
    live: bool
    align: bool
    condition: Condition

    @property
    def task(self) -> str:
        if "keywords" in self.settings:
            return "keywords"
        return "grammar" if self.settings.keys() & {"grammar", "phrases"} else "dictation"


@dataclass(frozen=True)
class Row:
    decoder: str
    setting: str
    condition: str
    figures: dict[str, float]
    cpu_per_second: float
    load_seconds: float
    peak_megabytes: float


def measure_fixvox(work: Work, plan: str, isa: str) -> Row:
    os.environ["FIXVOX_ISA"] = isa
    make = fixvox.Recognizer  # imports are not part of the load time
    started = time.perf_counter()
    recognizer = make(**work.settings, plan=plan)
    if work.align:
        load_aligner(recognizer)
    load_seconds = time.perf_counter() - started

    def decode(item: Item, samples: Any, rate: int) -> fixvox.Result:
        if work.align:
            return recognizer.align(samples, item.text or "", rate)
        return decode_source(recognizer, samples, rate, work.live)

    run, peak = timed(work, None, decode)
    return row_of("fixvox", f"{plan}, {isa}", work, run, load_seconds, peak)


def measure_peer(work: Work, options: str) -> Row:
    import peer

    started = time.perf_counter()
    decoder = peer.Peer(work.settings, {} if options == "default" else keys_of(options))
    load_seconds = time.perf_counter() - started

    def decode(item: Item, samples: Any, rate: int) -> fixvox.Result:
        if work.align:
            return decoder.align(samples, item.text or "")
        return decoder.decode(samples, work.live)

    run, peak = timed(work, peer.SAMPLE_RATE, decode)
    seconds = run.seconds
    if work.align:  # its time counts against the sentences that it could align
        seconds = [s * bool(result.words) for s, result in zip(seconds, run.results, strict=True)]
    grammar = work.settings.get("grammar")
    results = peer.with_slots(run.results, grammar) if grammar else run.results
    run = Run(results, seconds, run.cpu_seconds / max(1, len(decoder.keywords)), 0)
    return row_of("PocketSphinx", options, work, run, load_seconds, peak)


def timed(
    work: Work, rate: int | None, decode: Callable[[Item, Any, int], fixvox.Result]
) -> tuple[Run, float]:
    """The run, and the process's peak memory in MB."""
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    results, seconds, cpu = [], [], 0.0
    for item in work.items:
        heard, own_rate = work.condition.heard(item.audio)
        audio = read_blocks(heard, rate, sample_rate=own_rate)
        samples = audio.samples()
        started = time.process_time()
        results.append(decode(item, samples, audio.rate))
        cpu += time.process_time() - started
        seconds.append(len(samples) / audio.rate)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / 1e6
    return Run(results, seconds, cpu, 0), peak


def row_of(decoder: str, setting: str, work: Work, run: Run, load: float, peak: float) -> Row:
    if work.align:
        figures = {"aligned": float(sum(bool(result.words) for result in run.results))}
    elif all(item.labelled for item in work.items):
        scored = score(work.task, work.items, run, work.settings.get("keywords", ()))
        figures = {name: figure.value for name, figure in scored.items()}
    else:
        figures = {}
    cpu = run.cpu_seconds / sum(run.seconds)
    return Row(decoder, setting, str(work.condition), figures, cpu, load, peak)


def with_mean(rows: list[Row]) -> list[Row]:
    """One decoder's rows for each condition and, where there are several, their mean."""
    if len(rows) == 1:
        return rows
    mean = replace(
        rows[0],
        condition="mean",
        figures={name: fmean(row.figures[name] for row in rows) for name in rows[0].figures},
        cpu_per_second=fmean(row.cpu_per_second for row in rows),
        load_seconds=fmean(row.load_seconds for row in rows),
        peak_megabytes=max(row.peak_megabytes for row in rows),
    )
    return [*rows, mean]


def keys_of(text: str) -> dict[str, Any]:
    pairs = (pair.split("=") for pair in text.split(","))
    return {key.strip(): ast.literal_eval(value) for key, value in pairs}


def warm_cache(work: Work, plan: str) -> None:
    """Compiles whatever the run will need; for alignment, its letter rules too."""
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    recognizer = fixvox.Recognizer(**work.settings, plan=plan)
    if work.align:
        load_aligner(recognizer)


def load_aligner(recognizer: fixvox.Recognizer) -> None:
    """The model, dictionary and letter rules are read at their first use. That is load time."""
    with warnings.catch_warnings(action="ignore"):
        recognizer.align(np.zeros(0, np.int16), "zorbleflax", recognizer.sample_rate)


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def table_of(rows: list[Row]) -> str:
    """Speed is a multiple of the first decoder's in the same condition."""
    first = {row.condition: row for row in reversed(rows)}
    mixed = set(first) != {str(Condition())}
    lines = [
        {
            "decoder": row.decoder,
            "setting": row.setting,
            **({"condition": row.condition} if mixed else {}),
            **{name: f"{value:.1f}" for name, value in row.figures.items()},
            "CPU s per s": f"{row.cpu_per_second:.5f}",
            "speed": f"{first[row.condition].cpu_per_second / row.cpu_per_second:.1f}",
            "load s": f"{row.load_seconds:.3f}",
            "peak MB": f"{row.peak_megabytes:.0f}",
        }
        for row in rows
    ]
    return tabulate(lines, "keys", "github", disable_numparse=True)


@click.command(cls=SeveralValues, help=__doc__)
@click.argument("lists", nargs=-1, required=True, type=PATH)
@click.option("--plan", "plans", multiple=True, default=["default"], help="Name, file or k=v,k=v.")
@click.option("--isa", "isas", multiple=True, help="Kernel set; by default each that runs here.")
@click.option("--peer", "peers", multiple=True, default=["default"], help="Its options, k=v,k=v.")
@click.option("--align", is_flag=True, help="Align each recording to its text.")
@click.option("--every", default=1, help="Take every Nth recording.")
@click.option("--json", "json_path", type=PATH, help="Also write the rows here.")
@live_option
@condition_options
@recognizer_options("model", "dictionary", "lm", "grammar", "phrases", "keywords", "threshold")
def main(
    lists: tuple[Path, ...],
    plans: tuple[str, ...],
    isas: tuple[str, ...],
    peers: tuple[str, ...],
    align: bool,
    every: int,
    json_path: Path | None,
    live: bool,
    conditions: list[Condition],
    settings: dict[str, Any],
) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if isinstance(settings.get("keywords"), Path):
        from fixvox.formats.grammar.phrases import read_phrases

        settings["keywords"] = read_phrases(settings["keywords"])
    items = [item for path in lists for item in read_list(path)[::every]]
    works = [Work(items, settings, live, align, condition) for condition in conditions]
    for plan in plans:
        alone(warm_cache, works[0], plan)
    rows = []
    for options in peers:
        rows += with_mean([alone(measure_peer, work, options) for work in works])
    for plan, isa in product(plans, isas or available_isas()[::-1]):
        rows += with_mean([alone(measure_fixvox, work, plan, isa) for work in works])
    click.echo(table_of(rows))
    if json_path:
        json_path.write_text(json.dumps([asdict(row) for row in rows], indent=1))


if __name__ == "__main__":
    main()
