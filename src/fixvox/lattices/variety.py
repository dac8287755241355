"""Chooses sentences so that one of them is likely to be near what was said.

The cheapest few mostly repeat the same small changes. So each choice is the sentence that most
lowers the expected word errors of the nearest chosen one, if the truth is among the candidates.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from fixvox.lattices import tuning


def varied(texts: Sequence[Sequence[str]], nats: Sequence[float], count: int) -> list[int]:
    """Up to `count` places in `texts`, ascending. Those are sorted by their losses, `nats`. The
    first is the best path, which is left out; the runner-up is always chosen."""
    near = texts[: 1 + tuning.CANDIDATES]
    if len(near) <= 1 + tuning.VARIED:
        return list(range(1, len(near)))[:count]
    errors = cdist(near, near, scorer=Levenshtein.distance)
    chances = np.exp(-np.array(nats[: len(near)]) / tuning.VARIETY_TEMPERATURE_NATS)
    chosen = [0, 1]
    while len(chosen) <= tuning.VARIED:
        expected = np.minimum(errors, errors[chosen].min(axis=0)) @ chances
        expected[chosen] = np.inf
        chosen.append(int(expected.argmin()))
    others = [place for place in range(len(texts)) if place not in chosen]
    return sorted([*sorted(chosen[1:]), *others][:count])
