"""Runs a sweep of a front end's settings, or a search for its narrowest widths."""

import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from fixvox.audio import read_blocks
from fixvox.base.cache import fingerprint
from fixvox.base.progress import progress_bar
from fixvox.base.workers import code_version
from fixvox.core.native import lib
from fixvox.errors import FixvoxError, PlanError
from fixvox.formats.lists import Item, read_list
from fixvox.frontend import Frontend, FrontendSource
from fixvox.frontend.keys import WIDTHS, checked
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.judging import Callback
from fixvox.lab.frontend.results import Sweep, plan_file
from fixvox.lab.frontend.study import FrontendTrials, Point, Study
from fixvox.lab.measuring.measure import check_opens
from fixvox.lab.report.pages import csv_text
from fixvox.lab.sweep import folder as files
from fixvox.lab.sweep import points as axes_of
from fixvox.lab.sweep.descent import HELD_OUT, SEARCH, Choice, Descent, halves
from fixvox.lab.sweep.points import GAIN, NOISE, SNR, Axes, Noise
from fixvox.lab.sweep.run import Recordings
from fixvox.lab.sweep.study import ALL
from fixvox.lab.sweep.trials import check_search
from fixvox.recipe import PathLike


def sweep(
    frontend: FrontendSource,
    recordings: Recordings,
    vary: Mapping[str, Any],
    *,
    logmel: bool = False,
    figure: Callback | None = None,
    each: bool = False,
    noise: Noise = None,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> Sweep:
    """Measures every combination of the settings in `vary` or, with `each`, one at a time.

    `figure(features, item)` gives a number for each recording, such as whether a network of yours
    got it right, and their mean is the figure to keep. docs/guide/frontend.md is the reference.
    """
    run = _Run(frontend, recordings, vary, logmel, figure, noise)
    axes_of.check_size(run.axes, each, len(run.conditions))
    changes = axes_of.combinations(run.axes, each)
    heard = [(change.pop(GAIN, 0), run.base.replace(**change)) for change in changes]
    points = [Point(front, gain, each) for each in run.conditions for gain, front in heard]
    if stray := [point.frontend for point in points if not point.frontend.sample_rate]:
        raise PlanError(f"{stray[0]}: a sweep needs a number for sample_rate")

    def measure(study: Study) -> None:
        study.measured(points, ALL)

    return run.finish(measure, {"each": each}, len(set(points)), output, overwrite)


def minimize(
    frontend: FrontendSource,
    recordings: Recordings,
    max_loss: float,
    *,
    logmel: bool = False,
    figure: Callback | None = None,
    cost: str = "bits",
    vary: Mapping[str, Any] | None = None,
    noise: Noise = None,
    output: PathLike | None = None,
    overwrite: bool = False,
) -> Sweep:
    """Searches half of the recordings for the cheapest widths that lose at most `max_loss` points,
    and confirms them on the rest. The result's `frontend` is None if there are none.

    `vary` limits the search to those widths and values. The other arguments are `sweep`'s.
    """
    check_search(max_loss, cost)
    run = _Run(frontend, recordings, vary or {}, logmel, figure, noise)
    rungs = _ladders(run.base, axes_of.without_noise(run.axes), logmel)
    run.axes |= rungs
    start = run.base.replace(**{key: values[0] for key, values in rungs.items()})
    seen, unseen = halves(run.items, [True] * len(run.items))

    def search(study: Study) -> Choice[Frontend]:
        study.parts |= {SEARCH: seen, HELD_OUT: unseen}
        trials = FrontendTrials(study, start, run.conditions, cost, max_loss)
        return Descent(trials, start, rungs, cost, max_loss).choose()

    return run.finish(search, {"cost": cost, "max_loss": float(max_loss)}, None, output, overwrite)


def _ladders(start: Frontend, axes: Axes, logmel: bool) -> Axes:
    """The values that the search may give each width, widest first."""
    keys = WIDTHS[: len(WIDTHS) - logmel]
    if stray := [key for key in axes if key not in keys]:
        raise PlanError(f"the search varies {', '.join(keys)}, not {stray[0]}; a sweep can")
    if axes:
        return {key: sorted(values, reverse=True) for key, values in axes.items()}
    own = {key: start.as_dict()[key] for key in keys}
    below = {key: min(bits - 1, lib.FV_NARROWED_WIDE_BITS) for key, bits in own.items()}
    return {key: [own[key], *range(below[key], 1, -1)] for key in keys}


def _checked_axes(vary: Mapping[str, Any]) -> Axes:
    if not isinstance(vary, Mapping):
        raise PlanError(f"vary takes a mapping such as {{'logspec': [4, 6, 8]}}, not {vary!r}")
    axes: Axes = {}
    for key, given in vary.items():
        if key in (GAIN, SNR):
            axes |= axes_of.checked_axes({key: given})
            continue
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        axes[key] = list(dict.fromkeys(checked(key, value) for value in values))
        if not axes[key]:
            raise PlanError(f"{key} is given no values")
    return axes


class _Run:
    """A request, all checked. A front end with no rate takes the first recording's."""

    def __init__(
        self,
        frontend: FrontendSource,
        recordings: Recordings,
        vary: Mapping[str, Any],
        logmel: bool,
        figure: Callback | None,
        noise: Noise,
    ) -> None:
        self.base, self.axes = Frontend(frontend), _checked_axes(vary)
        self.conditions = axes_of.conditions_of(self.axes, noise)
        self._logmel, self._figure, self._name = logmel, figure, "recordings"
        judging.check_callback(figure)
        if logmel and "mfcc" in self.axes:
            raise PlanError("a log-mel spectrum has no stage mfcc; its last width is logspec")
        if isinstance(recordings, str | os.PathLike):
            self._name, recordings = str(Path(recordings).absolute()), read_list(recordings)
        given = [each if isinstance(each, Item) else Item(Path(each)) for each in recordings]
        self.items = [replace(item, audio=item.audio.absolute()) for item in given]
        if not self.items:
            raise FixvoxError("there are no recordings to sweep")
        for item in self.items:
            check_opens(item.audio, None, None)
        if not self.base.sample_rate:
            self.base = self.base.replace(sample_rate=read_blocks(self.items[0].audio, None).rate)

    def finish(
        self,
        work: Callable[[Study], Choice[Frontend] | None],
        request: dict[str, Any],
        points: int | None,
        output: PathLike | None,
        overwrite: bool,
    ) -> Sweep:
        """`points` is None for a search, which does not know them yet."""
        noises = list(dict.fromkeys(each.noise for each in self.conditions if each.noise))
        request = {"frontend": str(self.base), "logmel": self._logmel, "vary": self.axes} | request
        # Nothing tells whether a user's figure has changed, so its earlier results are set aside.
        inputs = [uuid.uuid4()] if self._figure else [*noises, *(i.audio for i in self.items)]
        record = {"id": fingerprint(code_version(), request, *inputs), "list": self._name} | request
        with ExitStack() as stack:
            folder = None
            if output is not None:
                unfinished = record | {"finished": False}
                claim = files.claimed(Path(output), unfinished, points is None, overwrite)
                folder = stack.enter_context(claim)
            report = stack.enter_context(progress_bar("sweeping", points, "points"))
            study = Study(self.base, self._logmel, self.items, self._figure, report)
            choice = work(study)
            keys, rows = [*self.axes, *[NOISE] * (len(noises) > 1)], list(study.rows.values())
            result = Sweep(self.base, self._logmel, keys, rows, len(self.items), choice)
            if folder:
                _write(folder, result, record, "/".join(Path(self._name).parts[-2:]))
        return result


def _write(folder: files.Folder, result: Sweep, record: dict[str, Any], name: str) -> None:
    for frontend in dict.fromkeys(row.frontend for row in result.rows):
        folder.write_plan(plan_file(frontend), frontend.to_toml())
    if result.choice and result.frontend:
        folder.write_plan(files.PLAN, result.frontend.to_toml())
    folder.write(files.TABLE, csv_text(result.records()))
    folder.write(files.PAGE, result.page(name))
    outcome = {"finished": True, "decision": result.verdict(), "rows": result.records()}
    folder.write_record(record | outcome)
