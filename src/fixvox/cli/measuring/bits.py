"""fixvox bits"""

from pathlib import Path
from typing import Any

import click

from fixvox.base.progress import progress_bar
from fixvox.cli.console import emit, say
from fixvox.cli.frontends import chosen_frontend, figure_option, frontend_options
from fixvox.cli.inputs import seconds_of, source_of
from fixvox.cli.options import (
    ONE_TASK,
    PATH,
    audio_options,
    live_option,
    overwrite_option,
    recognizer_options,
)
from fixvox.errors import FixvoxError
from fixvox.lab import frontend as frontends
from fixvox.lab.measuring.bits_file import Bits, check_folder
from fixvox.lab.measuring.measure import bits
from fixvox.lab.measuring.recordings import recordings_of


@click.command("bits")
@click.argument("inputs", metavar="LIST|FILE...", type=PATH, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="Folder for report.html and bits.json."
)
@overwrite_option
@live_option
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Draws another sample of values."
)
@audio_options
@frontend_options
@figure_option
@recognizer_options(*ONE_TASK)
def command(
    inputs: tuple[Path, ...],
    output: Path | None,
    overwrite: bool,
    live: bool,
    seed: int,
    rate: int | None,
    channel: int | None,
    frontend: str | None,
    logmel: bool,
    figure: Any,
    settings: dict[str, Any],
) -> None:
    """Measure the bits that each stage stores, uses and keeps.

    Takes recordings, folders or lists. With labels, it also compares accuracy with float64's.
    Given an earlier bits.json, it shows that again.
    """
    if len(inputs) == 1 and inputs[0].suffix.lower() == ".json":
        return _show(Bits.load(inputs[0]), output, overwrite)
    own = chosen_frontend(frontend, logmel, settings | ({"live": live} if live else {}), figure)
    recordings = recordings_of([source_of(path) for path in inputs])
    if output:
        _make_folder(output)
        check_folder(output, overwrite)
    paths = [getattr(each, "audio", each) for each in recordings]
    lengths = [seconds_of(path, rate) if isinstance(path, Path) else None for path in paths]
    total = None if None in lengths else sum(filter(None, lengths))
    with progress_bar("measuring", total, "s") as report:
        shared: dict[str, Any] = {"channel": channel, "seed": seed, "progress": report}
        if own:
            found = frontends.bits(own, recordings, rate, logmel=logmel, figure=figure, **shared)
        else:
            found = bits(recordings, rate, live=live, **shared, **settings)
    return _show(found, output, overwrite)


def _show(found: Bits, output: Path | None, overwrite: bool) -> None:
    if output:
        found.save(output, overwrite=overwrite)
    emit(str(found))
    if output:
        say(f"wrote {output / 'report.html'} and {output / 'bits.json'}")


def _make_folder(folder: Path) -> None:
    """Before the work, which would otherwise be lost."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FixvoxError(f"{folder}: cannot be made a folder: {error.strerror}") from None
