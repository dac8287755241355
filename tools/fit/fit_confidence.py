"""Fits the confidence weights on half of the speakers, and reports on the other half.

python tools/fit/fit_confidence.py SPEECH [--write] [--task grammar] [--plan tiny]
"""

import json
import re
import warnings
from collections import Counter
from pathlib import Path

import click
import numpy as np
from confidence_trials import TRIALS, Sets, Trial
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from tabulate import tabulate

from fixvox.compiler.confidence import WEIGHTS, weight_set
from fixvox.plan import load_plan
from fixvox.tuning import THRESHOLD

Floats = NDArray[np.float64]

# A worse fit must never raise a confidence, however far a new task is from these.
_AGAINST, _FOR, _FREE = (-31, 0), (0, 31), (-31, 31)
_BOUNDS = [
    _FREE,
    *[_AGAINST] * 5,
    _FOR,
    _AGAINST,
    *[_FREE] * 3,
    _AGAINST,
    _FOR,
    _AGAINST,
    _FREE,
    _AGAINST,
]
_RIDGE = 1e-4
_BINS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def features_of(trials: list[Trial]) -> Floats:
    return np.array([trial.features for trial in trials]) / 256


def fit(trials: list[Trial]) -> list[float]:
    """A group counts by the root of its size, so that no set drowns the others."""
    sizes = Counter(trial.group for trial in trials)
    shares = np.array([sizes[trial.group] ** -0.5 for trial in trials])
    shares /= shares.sum()
    features, right = features_of(trials), np.array([trial.right for trial in trials])
    centres = np.r_[0, shares @ features[:, 1:]]
    features -= centres

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = features @ weights
        value = shares @ (np.logaddexp(0, odds) - right * odds) + _RIDGE * weights @ weights
        return value, features.T @ (shares * (expit(odds) - right)) + 2 * _RIDGE * weights

    weights = minimize(loss, np.zeros(len(_BOUNDS)), jac=True, bounds=_BOUNDS).x
    weights[0] -= weights @ centres
    return [round(float(weight), 3) + 0.0 for weight in weights]


def summary(name: str, trials: list[Trial], weights: list[float], missed: int) -> list[object]:
    right = np.array([trial.right for trial in trials])
    confidence = expit(features_of(trials) @ weights)
    bins, accepted = np.digitize(confidence, _BINS), confidence >= THRESHOLD
    error = np.abs(np.bincount(bins, confidence - right)).sum() / len(right)
    return [
        *(name, len(right), right.mean(), confidence.mean(), error),
        f"{(accepted & right).sum()}/{right.sum() + missed}",
        f"{(accepted & ~right).sum()}/{(~right).sum()}",
    ]


def report(trials: list[Trial], weights: list[float], missed: Counter[str]) -> str:
    groups = {trial.group: [t for t in trials if t.group == trial.group] for trial in trials[::5]}
    rows = [summary(name, own, weights, missed[name]) for name, own in groups.items()]
    rows.append(summary("all", trials, weights, missed.total()))
    bins, edges = np.digitize(expit(features_of(trials) @ weights), _BINS), [0, *_BINS, 1]
    for number in np.unique(bins):
        own = [trial for trial, at in zip(trials, bins, strict=True) if at == number]
        rows.append(summary(f"{edges[number]} to {edges[number + 1]}", own, weights, 0)[:4])
    header = ["held out", "trials", "right", "confidence", "error", "right kept", "wrong kept"]
    return tabulate(rows, header, floatfmt=".2f")


@click.command(help=__doc__)
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.option("--task", "tasks", multiple=True, type=click.Choice(list(TRIALS)), default=[*TRIALS])
@click.option("--plan", "plans", multiple=True, default=["default", "tiny"])
@click.option("--write", is_flag=True, help="Fit and save; otherwise judge the saved weights.")
def main(speech: Path, tasks: list[str], plans: list[str], write: bool) -> None:
    warnings.simplefilter("ignore")  # guessed pronunciations
    sets, fitted = Sets(speech), json.loads(WEIGHTS.read_text())
    for name in plans:
        for task in tasks:
            plan = load_plan(name)
            trials, saved = list(TRIALS[task](sets, plan)), fitted[weight_set(plan)]
            missed = Counter(t.group for t in trials if t.kind == "missed" and t.held_out)
            for kind in sorted({trial.kind for trial in trials} - {"missed"}):
                own = [trial for trial in trials if trial.kind == kind]
                if write:
                    saved[task][kind] = fit([trial for trial in own if not trial.held_out])
                print(f"\n{name} plan, {task}, each {kind}: {saved[task][kind]}")
                print(report([t for t in own if t.held_out], saved[task][kind], missed), flush=True)
    if write:
        text = json.dumps(fitted, indent=2)
        WEIGHTS.write_text(re.sub(r"\[[^]]*]", lambda m: json.dumps(json.loads(m[0])), text) + "\n")


if __name__ == "__main__":
    main()
