"""How sure a lattice is of a word: its share of the evidence at the word's middle."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.lattices import tuning
from fixvox.lattices.lattice import Lattice

_LEAST_CHANCE = 3e-4


def word_shares(lattice: Lattice, words: Sequence[tuple[str, float, float]]) -> NDArray[np.float64]:
    """For each (text, start, end). Every different word there, and silence, weighs as its best path
    does. Summing over all paths instead is slower, and calibrates no better."""
    middles, place = np.unique([(a + b) / 2 + 1e-4 for _, a, b in words], return_inverse=True)
    links = lattice.around(*lattice.times.searchsorted(middles[[0, -1]]).tolist())
    first, end = (middles.searchsorted(lattice.times[links[n]]) for n in ("source", "target"))
    (kinds, kind), counts = lattice.kinds, end - first
    covered, width = np.arange(counts.sum()) + (end - counts.cumsum()).repeat(counts), kind[-1] + 1
    keys, which = np.unique(
        covered * width + kind[links["word"]].repeat(counts), return_inverse=True
    )
    weights = np.zeros(len(keys))
    np.maximum.at(weights, which, odds(lattice, links["slack"]).repeat(counts))
    own = keys.searchsorted(place * width + [kinds[text] for text, _, _ in words])
    return np.asarray(weights[own] / np.bincount(keys // width, weights)[place])


def odds(lattice: Lattice, losses: ArrayLike) -> NDArray[np.float64]:
    """Of paths that lose by so much, against the best one."""
    return np.asarray(np.exp(np.multiply(losses, -lattice.scales.unit / tuning.TEMPERATURE_NATS)))


def confidence_features(core: ArrayLike, shares: ArrayLike) -> NDArray[np.float64]:
    """[word, feature], from the core's confidences and the lattice's shares."""
    chances = np.array([core, shares]).T.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.column_stack([np.ones(len(chances)), np.log(chances / (1 - chances))])


def combined(core: ArrayLike, shares: ArrayLike) -> NDArray[np.float64]:
    log_odds = confidence_features(core, shares) @ tuning.CONFIDENCE_WEIGHTS
    return np.asarray(1 / (1 + np.exp(-log_odds)))
