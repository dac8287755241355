"""fixvox decode"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.progress import progress_bar, progress_shows
from fixvox.base.threads import map_in_order
from fixvox.cli.console import Failures
from fixvox.cli.inputs import all_recordings, distinct_labels, is_pipe, seconds_of, source_of
from fixvox.cli.options import (
    PATH,
    audio_options,
    jobs_option,
    live_option,
    recognizer_options,
    scheduler_option,
)
from fixvox.cli.output import Output, output_options
from fixvox.errors import FixvoxError
from fixvox.recognizer.stream import decode_live
from fixvox.results import Result, merge_results
from fixvox.writers import FORMATS, Origin

_Report = Callable[[float], object]


@click.command("decode")
@click.argument("files", nargs=-1, required=True, type=PATH)
@output_options(default="text", lattices=True)
@click.option(
    "--alternatives",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also give up to N other sentences, with their costs; for text and json.",
)
@audio_options
@live_option
@jobs_option(default=1)
@scheduler_option
@recognizer_options()
def command(
    files: tuple[Path, ...],
    format: str | None,
    output: Path | None,
    overwrite: bool,
    alternatives: int,
    rate: int | None,
    channel: int | None,
    live: bool,
    jobs: int,
    scheduler: str | None,
    settings: dict[str, Any],
) -> None:
    """Transcribe audio files, folders of them, or standard input (-)."""
    failures = Failures()
    paths = all_recordings(files, failures)
    sink = Output(format, "text", output, overwrite, several=len(files) > 1 or paths != list(files))
    if scheduler is not None and (pipes := list(filter(is_pipe, paths))):
        raise FixvoxError(f"{pipes[0]}: a scheduler's workers cannot read a pipe")
    _check_lattices(alternatives, sink.format, live)
    origins, english = [], "model" not in settings
    for path, label in zip(paths, distinct_labels(paths, files), strict=True):
        with failures:
            origin = Origin(str(path), label, channel, None, english, alternatives)
            sink.check_free(origin)
            origins.append(origin)
    if origins:
        recognizer = fixvox.Recognizer(**settings)
        recognizer.task  # noqa: B018 (one that can only align says so once, not for each file)
        _Batch(recognizer, rate, live, sink, failures).run(origins, jobs, scheduler)
    if failures.count:
        raise SystemExit(1)


def _check_lattices(alternatives: int, format: str, live: bool) -> None:
    if alternatives and format not in ("text", "json"):
        raise click.UsageError(f"{format} has no place for --alternatives; use text or json")
    if live and (alternatives or format == "slf"):
        raise click.UsageError("alternatives and lattices need whole recordings, so not --live")


@dataclass
class _Batch:
    recognizer: "fixvox.Recognizer"
    rate: int | None
    live: bool
    sink: Output
    failures: Failures

    def run(self, origins: list[Origin], jobs: int, scheduler: str | None) -> None:
        first, alone = origins[0], len(origins) == 1
        if alone and self.live and is_pipe(Path(first.file)) and self.sink.takes_utterances:
            self.sink.write_utterances(self._utterances(first, lambda seconds: None), first)
            return
        if progress_shows() or not FORMATS[self.sink.format].appendable:
            origins = [o._replace(seconds=seconds_of(Path(o.file), self.rate)) for o in origins]
        with progress_bar("decoding", sum(o.seconds or 0 for o in origins) or None, "s") as report:
            if scheduler is None:
                outcomes = self._outcomes(origins, jobs, report)
            else:
                outcomes = self._remote_outcomes(origins, scheduler, report)
            for origin, outcome in zip(origins, outcomes, strict=True):
                with self.failures:
                    if isinstance(outcome, FixvoxError):
                        raise outcome
                    self.sink.write(outcome, origin)

    def _outcomes(
        self, origins: list[Origin], jobs: int, report: _Report
    ) -> Iterator[Result | FixvoxError]:
        """Jobs go to files first, and any that are left over to the pieces of each."""
        jobs_each = max(1, jobs // len(origins))
        lock, total = threading.Lock(), 0.0

        def attempt(origin: Origin) -> Result | FixvoxError:
            reached = 0.0

            def advance(seconds: float) -> None:
                nonlocal total, reached
                with lock:
                    total, reached = total + seconds - reached, seconds
                    report(total)

            return self._attempt(origin, jobs_each, advance)

        return map_in_order(attempt, origins, min(jobs, len(origins)))

    def _remote_outcomes(
        self, origins: list[Origin], scheduler: str, report: _Report
    ) -> Iterator[Result | FixvoxError]:
        from fixvox.base.workers import map_on_workers  # noqa: PLC0415 (seldom needed)

        places = [origin._replace(file=str(Path(origin.file).absolute())) for origin in origins]
        done = accumulate(origin.seconds or 0 for origin in origins)
        for outcome in map_on_workers(self._attempt, places, 1, scheduler):
            report(next(done))
            yield outcome

    def _attempt(
        self, origin: Origin, jobs: int = 1, report: _Report | None = None
    ) -> Result | FixvoxError:
        try:
            return self._decode(origin, jobs, report or (lambda seconds: None))
        except FixvoxError as error:
            return error

    def _decode(self, origin: Origin, jobs: int, report: _Report) -> Result:
        if self.live:
            return merge_results(self._utterances(origin, report))
        source = source_of(Path(origin.file))
        return self.recognizer.decode(
            source,
            self.rate,
            channel=origin.channel,
            jobs=jobs,
            progress=report,
            alternatives=origin.alternatives,
            lattice=self.sink.format == "slf",
        )

    def _utterances(self, origin: Origin, report: _Report) -> Iterator[Result]:
        source = source_of(Path(origin.file))
        audio = read_blocks(source, None, sample_rate=self.rate, channel=origin.channel, live=True)
        return decode_live(self.recognizer, audio, report)
