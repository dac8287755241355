"""A back-off n-gram model in memory, whichever file it came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The distinct n-grams of one order, in no particular sequence. Costs are -ln."""

    words: NDArray[np.int32]  # [n-gram, position], oldest word first
    cost: NDArray[np.float32]
    backoff: NDArray[np.float32]  # zero where the file gives none


@dataclass(frozen=True, eq=False)
class NgramModel:
    vocabulary: list[str]  # as the file spells them; unigram i is word i
    orders: list[Ngrams]  # unigrams first
