"""`sweep` and `minimize` for a front end of one's own."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fixvox.core.native import lib
from fixvox.errors import PlanError
from fixvox.frontend import Frontend, FrontendSource
from fixvox.frontend.keys import checked
from fixvox.lab.frontend.judging import Callback, check_callback, stages_of
from fixvox.lab.frontend.results import FrontendSweep
from fixvox.lab.frontend.subject import FrontendSubject
from fixvox.lab.sweep.descent import Goal
from fixvox.lab.sweep.points import (
    Axes,
    Noise,
    check_size,
    checked_axes,
    conditions_of,
    without_noise,
)
from fixvox.lab.sweep.run import Runner
from fixvox.lab.sweep.study import Workers
from fixvox.lab.sweep.subject import Recordings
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
) -> FrontendSweep:
    """Measures every combination of the settings in `vary` or, with `each`, one at a time.

    `figure(features, item)` gives a number for each recording, such as whether a network of yours
    got it right, and their mean is the figure to keep. docs/guide/frontend.md is the reference.
    """
    check_callback(figure)
    base, axes = Frontend(frontend), checked_axes(vary, partial(_checked, logmel))
    conditions = conditions_of(axes, noise)
    check_size(axes, each, len(conditions))
    subject = FrontendSubject(base, recordings, conditions, logmel, figure)
    return Runner(subject, subject.results, axes, output, overwrite, Workers()).sweep(each)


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
) -> FrontendSweep:
    """Searches half of the recordings for the cheapest widths that lose at most `max_loss` points,
    and confirms them on the rest. The result's `frontend` is None if there are none.

    `vary` limits the search to those widths and values. The other arguments are `sweep`'s.
    """
    check_callback(figure)
    goal, base = Goal(cost, max_loss), Frontend(frontend)
    axes = checked_axes(vary or {}, partial(_checked, logmel))
    conditions, rungs = conditions_of(axes, noise), _ladders(base, without_noise(axes), logmel)
    subject = FrontendSubject(base, recordings, conditions, logmel, figure)
    runner = Runner(subject, subject.results, axes, output, overwrite, Workers())
    return runner.minimize(rungs, goal)


def _checked(logmel: bool, key: str, given: Any) -> Any:
    if logmel and key == "mfcc":
        raise PlanError("a log-mel spectrum has no stage mfcc; its last width is logspec")
    if (value := checked(key, given)) is None and key == "sample_rate":
        raise PlanError("a sweep needs a number for sample_rate")
    return value


def _ladders(start: Frontend, axes: Axes, logmel: bool) -> Axes:
    """The values that the search may give each width, widest first."""
    keys = stages_of(logmel)
    if stray := [key for key in axes if key not in keys]:
        raise PlanError(f"the search varies {', '.join(keys)}, not {stray[0]}; a sweep can")
    if axes:
        return {key: sorted(values, reverse=True) for key, values in axes.items()}
    own = {key: start.as_dict()[key] for key in keys}
    below = {key: min(bits - 1, lib.FV_NARROWED_WIDE_BITS) for key, bits in own.items()}
    return {key: [own[key], *range(below[key], 1, -1)] for key in keys}
