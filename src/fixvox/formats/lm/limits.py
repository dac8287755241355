"""The bounds that all kinds of language model file share."""

import math
from pathlib import Path

from fixvox.core.native import lib
from fixvox.errors import FormatError

MAX_NGRAMS = 100_000_000
MAX_COST = 99 * math.log(10)
"""ARPA files write a probability of zero as 10^-99."""


def check_counts(counts: list[int], path: Path) -> None:
    if not 1 <= len(counts) <= lib.FV_MAX_ORDER:
        raise FormatError(f"{path}: has order {len(counts)}; 1 to {lib.FV_MAX_ORDER} are supported")
    if sum(counts) > MAX_NGRAMS:
        raise FormatError(f"{path}: has {sum(counts):,} n-grams; the limit is {MAX_NGRAMS:,}")
    if counts[0] == 0:
        raise FormatError(f"{path}: has no words")
