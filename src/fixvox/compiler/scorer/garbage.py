"""A small model of all sounds, against which a task's senones are judged."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.scorer.mixtures import Floats, Mixtures, grouped, stream_spans, task_mixtures
from fixvox.compiler.scorer.quantisers import cluster_gaussians
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan

_LEAST_WEIGHT = 1e-7
_TINY = 1e-300


class Garbage(NamedTuple):
    """One codebook, with weights for the base phones or their states; the quiet ones come first."""

    means: Floats  # [Gaussian, dimension], streams side by side
    variances: Floats
    weight_costs: NDArray[np.float32]  # [stream, Gaussian, state]
    quiet: NDArray[np.bool_]  # [state]

    def mixtures(self) -> Mixtures:
        sizes = np.array([len(self.quiet)])
        return Mixtures(self.means[None], self.variances[None], self.weight_costs, sizes)


def garbage_size(plan: Plan) -> int:
    """Gaussians in each stream: all that `fit_garbage` takes from the plan."""
    return min(2 * (plan.gaussians or tuning.GARBAGE_GAUSSIANS), tuning.GARBAGE_GAUSSIANS)


def is_pooled(plan: Plan) -> bool:
    return garbage_size(plan) <= tuning.GARBAGE_POOLED_GAUSSIANS


def fit_garbage(model: AcousticModel, plan: Plan) -> Garbage:
    """Clusters the Gaussians of all base phones. It does not depend on the task."""
    states = model.hmm_senones[: len(model.phones)]
    kept = grouped(model, states.ravel())
    whole = task_mixtures(model, kept, None)
    books, gaussians, _ = whole.means.shape
    size = min(garbage_size(plan), books * gaussians)
    state_books = np.repeat(np.arange(books), whole.sizes)
    means, variances, all_weights = [], [], []
    for span, use, cost in zip(
        stream_spans(model), whole.occupancy(), whole.weight_costs, strict=True
    ):
        mean, variance, cluster = cluster_gaussians(
            whole.means[..., span].reshape(use.size, -1),
            whole.variances[..., span].reshape(use.size, -1),
            use.ravel(),
            size,
        )
        weights = np.full((size, len(kept)), _LEAST_WEIGHT)
        owners = cluster.reshape(books, gaussians)[state_books].T
        np.add.at(weights, (owners, np.arange(len(kept))), np.exp(-cost, dtype=float))
        means.append(mean)
        variances.append(variance)
        all_weights.append(weights)
    quiet = np.isin(np.arange(len(states)), [model.silence, *model.fillers])
    phones = np.argsort(~quiet, kind="stable")
    columns = (states[phones, :, None] == kept).argmax(axis=2)
    weights = np.array(all_weights)[:, :, columns]  # [stream, Gaussian, phone, state]
    if is_pooled(plan):
        weights = weights.mean(axis=3, keepdims=True)
    costs = -np.log(weights.reshape(*weights.shape[:2], -1), dtype=np.float32)
    quiet = np.repeat(quiet[phones], weights.shape[3])
    fitted = Garbage(np.hstack(means), np.hstack(variances), costs, quiet)
    handicap = _own_llr(model, fitted) - tuning.GARBAGE_USUAL_LLR[is_pooled(plan)]
    return fitted._replace(weight_costs=costs + np.float32(max(handicap, 0) / len(means)))


def _own_llr(model: AcousticModel, garbage: Garbage) -> float:
    """The mean of a senone's cost less the garbage model's, on frames drawn from that senone."""
    draw = np.random.default_rng(0)
    hmms = draw.integers(len(model.hmm_phone), size=tuning.GARBAGE_SAMPLED_HMMS)
    own = task_mixtures(model, model.hmm_senones[hmms].ravel(), None)
    books = np.repeat(np.arange(len(own.sizes)), own.sizes)
    ours = theirs = np.zeros((len(books), 1))
    for stream, span in enumerate(stream_spans(model)):
        means, variances = own.means[books][..., span], own.variances[books][..., span]
        costs = own.weight_costs[stream].T
        chosen = np.arange(len(books)), (draw.gumbel(size=costs.shape) - costs).argmax(axis=1)
        frames = draw.normal(means[chosen], np.sqrt(variances[chosen]))[:, None]
        likelihoods = _densities(frames, means, variances) * np.exp(-costs, dtype=float)
        ours = ours - np.log(likelihoods.sum(axis=1, keepdims=True))
        densities = _densities(frames, garbage.means[:, span], garbage.variances[:, span])
        theirs = theirs - np.log(
            densities @ np.exp(-garbage.weight_costs[stream], dtype=float) + _TINY
        )
    return float(np.median(ours[:, 0] - theirs.min(axis=1)))


def _densities(frames: Floats, means: Floats, variances: Floats) -> Floats:
    """Up to a constant factor."""
    densities: Floats = np.exp(-((frames - means) ** 2 / variances + np.log(variances)).sum(-1) / 2)
    return densities


def chosen_garbage(model: AcousticModel, plan: Plan, garbage: bool | Garbage) -> Garbage | None:
    if isinstance(garbage, Garbage):
        return garbage
    return fit_garbage(model, plan) if garbage else None
