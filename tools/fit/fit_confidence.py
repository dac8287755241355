"""Fits the confidence weights on half of the speakers, and reports on the other half.

python tools/fit/fit_confidence.py SPEECH NOISE... [--write] [--task grammar] [--plan tiny]
"""

import json
import re
import warnings
from collections import Counter
from itertools import product
from pathlib import Path

import click
import numpy as np
from confidence_sets import Sets
from confidence_trials import TRIALS, Trial
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from tabulate import tabulate

from fixvox.compiler.confidence import WEIGHTS, weight_set
from fixvox.compiler.sources import Sources
from fixvox.core.native import ffi, lib
from fixvox.plan import load_plan
from fixvox.recipe import make_recipe
from fixvox.tuning import THRESHOLD

Floats = NDArray[np.float64]

# A worse fit must never raise a confidence, however far a new task is from these.
_AGAINST = (
    *("MEAN_LLR_RATE", "TOTAL_LLR_RATE", "EXCESS_LLR_RATE", "WORST_RUN_LLR", "MEAN_PATH_GAP"),
    *("LONGEST_SEGMENT", "FILLER_LLR", "FILLER_LLR_RATE", "SPEECH_OUTSIDE_WORDS"),
)
_FOR = ("WORD_MARGIN", "CONTEXT_LLR_RATE")
_BOUNDS = [
    (0 if name[3:] in _FOR else -31, 0 if name[3:] in _AGAINST else 31)
    for _, name in sorted(ffi.typeof("fv_confidence_feature").elements.items())[:-1]
]
# One for each set of weights.
_PLANS = ("default", "tiny", "network=small", "network=none", "tiny,network=none,gaussians=28")
_RIDGE = 1e-4
_BINS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def features_of(trials: list[Trial]) -> Floats:
    return np.array([trial.features for trial in trials]) / 256


def _emphasis(group: str) -> int:
    """A device hears far more talk and noise than commands."""
    return 4 if group.startswith(("talk", "no speech")) else 1


def fit(trials: list[Trial], branches: bool) -> list[float]:
    """A group counts by the root of its size, so that no set drowns the others. Unless the choice
    `branches`, its width has no weight: a command is no less likely for being in a long list."""
    bounds = [*_BOUNDS[: lib.FV_BRANCHING], (-31 * branches, 0)]
    sizes = Counter(trial.group for trial in trials)
    shares = np.array([sizes[trial.group] ** -0.5 * _emphasis(trial.group) for trial in trials])
    shares /= shares.sum()
    features = features_of(trials)
    right = np.array([trial.right or trial.mostly_right for trial in trials])
    centres = np.r_[0, shares @ features[:, 1:]]
    features -= centres

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = features @ weights
        value = shares @ (np.logaddexp(0, odds) - right * odds) + _RIDGE * weights @ weights
        return value, features.T @ (shares * (expit(odds) - right)) + 2 * _RIDGE * weights

    weights = minimize(loss, np.zeros(len(_BOUNDS)), jac=True, bounds=bounds).x
    weights[0] -= weights @ centres
    return [round(float(weight), 3) + 0.0 for weight in weights]


def summary(name: str, right: NDArray[np.bool_], confidence: Floats, missed: int) -> list[object]:
    bins, accepted = np.digitize(confidence, _BINS), confidence >= THRESHOLD
    error = np.abs(np.bincount(bins, confidence - right)).sum() / len(right)
    return [
        *(name, len(right), right.mean(), confidence.mean(), error),
        f"{(accepted & right).sum()}/{right.sum() + missed}",
        f"{(accepted & ~right).sum()}/{(~right).sum()}",
    ]


def report(trials: list[Trial], confidence: Floats, missed: Counter[str]) -> str:
    held, right = np.array([(trial.held_out, trial.right) for trial in trials]).T
    groups = np.array([trial.group for trial in trials])
    rows = [
        summary(name, right[own], confidence[own], missed[name])
        for name in dict.fromkeys(groups[held].tolist())
        for own in [held & (groups == name)]
    ]
    rows.append(summary("all", right[held], confidence[held], missed.total()))
    bins, edges = np.digitize(confidence, _BINS), [0, *_BINS, 1]
    for number in np.unique(bins[held]):
        own, name = held & (bins == number), f"{edges[number]} to {edges[number + 1]}"
        rows.append(summary(name, right[own], confidence[own], 0)[:4])
    header = ["held out", "trials", "right", "confidence", "error", "right kept", "wrong kept"]
    return tabulate(rows, header, floatfmt=".2f")


@click.command(help=__doc__)
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.argument("noises", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--task", "tasks", multiple=True, type=click.Choice(list(TRIALS)), default=[*TRIALS])
@click.option("--plan", "plans", multiple=True, default=_PLANS)
@click.option("--write", is_flag=True, help="Fit and save; otherwise judge the saved weights.")
def main(speech: Path, noises: list[Path], tasks: list[str], plans: list[str], write: bool) -> None:
    warnings.simplefilter("ignore")  # guessed pronunciations
    sets, fitted = Sets(speech, noises), json.loads(WEIGHTS.read_text())
    for name, task in product(plans, tasks):
        plan = load_plan(name)
        trials = list(TRIALS[task](sets, plan))
        saved = fitted[weight_set(plan, Sources(make_recipe()).network(plan))][task]
        missed = Counter(t.group for t in trials if t.kind == "missed" and t.held_out)
        for kind in sorted(saved, reverse=True):  # utterances depend on their words
            own = [trial for trial in trials if trial.kind == kind]
            if write:
                saved[kind] = fit(
                    [trial for trial in own if not trial.held_out],
                    (task, kind) == ("grammar", "word"),
                )
            words = [np.prod([expit(w / 256 @ saved["word"]) for w in t.words]) for t in own]
            confidence = expit(features_of(own) @ saved[kind]) * words
            print(f"\n{name} plan, {task}, each {kind}: {saved[kind]}")
            print(report(own, confidence, missed), flush=True)
    if write:
        text = json.dumps(fitted, indent=2)
        WEIGHTS.write_text(re.sub(r"\[[^]]*]", lambda m: json.dumps(json.loads(m[0])), text) + "\n")


if __name__ == "__main__":
    main()
