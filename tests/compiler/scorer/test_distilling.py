"""A sharp merge tells a task's senones apart better than a plain one of the same size."""

import numpy as np
import pytest

from fixvox.compiler.scorer.mixtures import grouped, stream_spans, task_mixtures
from fixvox.compiler.scorer.quantisers import cluster_gaussians
from fixvox.compiler.scorer.sections import mixture_groups
from fixvox.compiler.sources import Sources
from fixvox.plan import load_plan
from fixvox.recipe import make_recipe
from fixvox.reference.scorer import Scorer


@pytest.fixture(scope="module")
def task():
    sources = Sources(make_recipe())
    model = sources.model
    phones = [model.phones.index(name) for name in ("SIL", "AA", "AH", "AO", "OW", "M", "N")]
    return sources, grouped(model, model.hmm_senones[phones].ravel())


def test_it_names_the_senones_of_new_frames_more_often(task):
    sources, senones = task
    whole, random = task_mixtures(sources.model, senones, None), np.random.default_rng(5)
    truth = np.arange(8000) % len(senones)
    books, parts = np.repeat(np.arange(len(whole.sizes)), whole.sizes)[truth], []
    for costs, span in zip(whole.weight_costs, stream_spans(sources.model), strict=True):
        chosen = books, (random.gumbel(size=costs.T[truth].shape) - costs.T[truth]).argmax(axis=1)
        parts.append(random.normal(whole.means[chosen], np.sqrt(whole.variances[chosen]))[:, span])

    def share_right(merging):
        plan = load_plan(f"gaussians=4,merging={merging}")
        scores = Scorer(sources.model, plan, senones).score(np.hstack(parts))
        return np.mean(scores.argmin(axis=1) == truth)

    assert share_right("sharp") > share_right("plain") + 0.005


def test_storing_it_as_prototypes_loses_nothing(task):
    sources, senones = task
    plan = load_plan("micro")
    groups = mixture_groups(sources.model, plan, senones, sources.garbage(plan))
    means = np.concatenate([group.means[..., 20].reshape(-1, 1) for group in groups])
    variances = np.concatenate([group.variances[..., 20].reshape(-1, 1) for group in groups])
    *prototypes, codes = cluster_gaussians(means, variances, np.ones(len(means)), 16)
    assert np.array_equal(prototypes[0][codes], means)
    assert np.array_equal(prototypes[1][codes], variances)
