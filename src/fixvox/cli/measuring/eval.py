"""fixvox eval"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

import fixvox
from fixvox.base.progress import progress_bar
from fixvox.cli.conditions import SeveralValues, condition_options
from fixvox.cli.console import emit, say
from fixvox.cli.options import PATH, jobs_option, live_option, recognizer_options, scheduler_option
from fixvox.evaluation import Condition, Figure, Run, check_labels, mean_figures, run_list, score
from fixvox.evaluation.conditions import QUIET
from fixvox.evaluation.figures import title_of
from fixvox.formats.lists import read_list

Figures = dict[str, Figure]


@click.command("eval", cls=SeveralValues)
@click.argument("list_path", metavar="LIST", type=PATH)
@click.option(
    "-f", "--format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@live_option
@jobs_option(default=1)
@scheduler_option
@condition_options
@recognizer_options()
def command(
    list_path: Path,
    format: str,
    live: bool,
    jobs: int,
    scheduler: str | None,
    conditions: list[Condition],
    settings: dict[str, Any],
) -> None:
    """Measure accuracy and speed on a labelled list, as it is or in noise and rooms.

    LIST is a table with the columns audio and text (or slots), a LibriSpeech folder, or a folder
    of audio with matching .txt files.
    """
    items = read_list(list_path)
    recognizer = fixvox.Recognizer(**settings)
    if labelled := items[0].labelled:
        check_labels(recognizer.task, items)
    else:
        say(f"warning: {list_path}: has no text or slots, so only speed is measured")
    runs = []
    for condition in conditions:
        label = "decoding" if condition == QUIET else str(condition)
        with progress_bar(label, len(items), "files") as report:
            runs.append(
                run_list(
                    recognizer,
                    items,
                    live=live,
                    jobs=jobs,
                    scheduler=scheduler,
                    condition=condition,
                    progress=report,
                )
            )
    scores = [
        score(recognizer.task, items, r, recognizer.keywords) if labelled else {} for r in runs
    ]
    rows = [row for row in zip(conditions, scores, strict=True) if row[0] != QUIET]
    emit((_as_json if format == "json" else _as_text)(rows, mean_figures(scores), _totals(runs)))


def _totals(runs: list[Run]) -> dict[str, float]:
    return {
        "files": sum(len(run.results) for run in runs),
        "audio_seconds": sum(sum(run.seconds) for run in runs),
        "cpu_seconds": sum(run.cpu_seconds for run in runs),
        "wall_seconds": sum(run.wall_seconds for run in runs),
    }


def _as_text(rows: list[tuple[Condition, Figures]], mean: Figures, totals: dict[str, float]) -> str:
    lines = {}
    for figure in mean.values():
        low, high = figure.interval()
        of = f"of {figure.totals.sum():.0f}" if figure.unit == "%" else "in all"
        lines[title_of(figure.name)] = (
            f"{figure.value:.1f} {figure.unit} "
            f"({figure.counts.sum():.0f} {of}; 95 % interval {low:.1f} to {high:.1f})"
        )
    files, seconds, cpu, wall = totals.values()
    lines["audio"] = f"{seconds:.1f} s in {files} file{'s' * (files > 1)}"
    if seconds:
        lines["speed"] = f"{cpu / seconds:.3g} CPU s per s of audio, {wall:.2f} s in all"
    summary = "".join(f"{title:17}{text}\n" for title, text in lines.items())
    if not (rows and mean):
        return summary
    table = [[str(name), *(f.value for f in own.values())] for name, own in [*rows, ("mean", mean)]]
    titles = ["condition", *(f"{title_of(figure.name)}, {figure.unit}" for figure in mean.values())]
    return f"{tabulate(table, titles, floatfmt='.1f')}\n\n{summary}"


def _as_json(rows: list[tuple[Condition, Figures]], mean: Figures, totals: dict[str, float]) -> str:
    fields: dict[str, Any] = _fields(mean) | totals
    if rows:
        fields["conditions"] = [asdict(condition) | _fields(own) for condition, own in rows]
    return json.dumps(fields, default=str) + "\n"


def _fields(figures: Figures) -> dict[str, float]:
    fields: dict[str, float] = {}
    for name, figure in figures.items():
        names = (name, f"{name}_low", f"{name}_high")
        fields |= zip(names, (figure.value, *figure.interval()), strict=True)
    return fields
