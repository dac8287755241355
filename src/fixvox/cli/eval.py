"""fixvox eval"""

import json
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.base.progress import progress_bar
from fixvox.cli.console import emit, say
from fixvox.cli.options import PATH, jobs_option, live_option, recognizer_options
from fixvox.evaluation import Figure, Run, check_labels, run_list, score
from fixvox.formats.lists import read_list

_TITLES = {
    "wer": "WER",
    "slots_right": "all slots right",
    "found": "keywords found",
}


@click.command("eval")
@click.argument("list_path", metavar="LIST", type=PATH)
@click.option(
    "-f", "--format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@live_option
@jobs_option(default=1)
@recognizer_options()
def command(list_path: Path, format: str, live: bool, jobs: int, settings: dict[str, Any]) -> None:
    """Measure accuracy and speed on a labelled list.

    LIST is a table with the columns audio and text (or slots), a LibriSpeech folder, or a folder
    of audio with matching .txt files.
    """
    items = read_list(list_path)
    recognizer = fixvox.Recognizer(**settings)
    if labelled := items[0].labelled:
        check_labels(recognizer.task, items)
    else:
        say(f"warning: {list_path}: has no text or slots, so only speed is measured")
    with progress_bar("decoding", len(items), "files") as report:
        run = run_list(recognizer, items, live=live, jobs=jobs, progress=report)
    figures = score(recognizer.task, items, run, recognizer.keywords) if labelled else {}
    emit((_as_json if format == "json" else _as_text)(list(figures.values()), run))


def _as_text(figures: list[Figure], run: Run) -> str:
    rows = {}
    for figure in figures:
        low, high = figure.interval()
        of = f"of {figure.totals.sum():.0f}" if figure.unit == "%" else "in all"
        rows[_TITLES.get(figure.name, figure.name.replace("_", " "))] = (
            f"{figure.value:.1f} {figure.unit} "
            f"({figure.counts.sum():.0f} {of}; 95 % interval {low:.1f} to {high:.1f})"
        )
    seconds = sum(run.seconds)
    rows["audio"] = f"{seconds:.1f} s in {len(run.results)} file{'s' * (len(run.results) > 1)}"
    if seconds:
        rows["speed"] = (
            f"{run.cpu_seconds / seconds:.3g} CPU s per s of audio, {run.wall_seconds:.2f} s in all"
        )
    return "".join(f"{title:17}{text}\n" for title, text in rows.items())


def _as_json(figures: list[Figure], run: Run) -> str:
    fields: dict[str, float] = {}
    for figure in figures:
        names = (figure.name, f"{figure.name}_low", f"{figure.name}_high")
        fields |= zip(names, (figure.value, *figure.interval()), strict=True)
    fields |= {
        "files": len(run.results),
        "audio_seconds": sum(run.seconds),
        "cpu_seconds": run.cpu_seconds,
        "wall_seconds": run.wall_seconds,
    }
    return json.dumps(fields) + "\n"
