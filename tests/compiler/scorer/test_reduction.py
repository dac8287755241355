"""Merging, quantising and clustering Gaussians, where the answer is known."""

import numpy as np
import pytest

from fixvox.compiler.scorer.merging import merge_gaussians
from fixvox.compiler.scorer.quantisers import cluster_gaussians, lloyd_levels


def test_merging_joins_the_closest_pair_and_keeps_its_moments():
    means = np.array([[[0.0], [9.0], [1.0], [-9.0]]])
    mean, variance, owner = merge_gaussians(
        means, np.ones_like(means), np.array([[3.0, 1, 1, 1]]), 3
    )
    joined = owner[0, 0]
    assert owner[0, 2] == joined and len(set(owner[0])) == 3
    assert np.allclose(mean[0, owner[0], 0], [0.25, 9, 0.25, -9])
    assert np.isclose(variance[0, joined, 0], 1 + 3 / 16)


def test_merging_gives_up_unused_gaussians_first():
    means = np.array([[[0.0], [2.0], [8.0]]])
    mean, _, _ = merge_gaussians(means, np.ones_like(means), np.array([[1.0, 1, 1e-6]]), 2)
    assert np.allclose(np.sort(mean.ravel()), [0, 2], atol=1e-3)


def test_lloyd_finds_the_known_levels_of_a_gaussian():
    values = np.linspace(-4, 4, 801)
    levels = values[lloyd_levels(np.exp(-(values**2) / 2), values, 4)]
    assert np.allclose(levels, [-1.510, -0.453, 0.453, 1.510], atol=0.03)


@pytest.mark.parametrize("each", [20, 7000])
def test_clustering_finds_separate_groups(each):
    centres = np.array([[-20.0, 0], [0, 5], [30, 0]])
    means = np.repeat(centres, each, axis=0) + np.random.default_rng(0).normal(
        0, 0.1, (3 * each, 2)
    )
    found, variances, cluster = cluster_gaussians(means, np.ones_like(means), np.ones(3 * each), 3)
    assert np.allclose(found[cluster], np.repeat(centres, each, axis=0), atol=0.1)
    assert np.allclose(variances, 1.01, atol=0.01)
