"""What the two binary formats of language model share."""

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.binary import Cursor
from fixvox.formats.lm.limits import MAX_COST
from fixvox.formats.lm.model import Ngrams


def child_counts(cursor: Cursor, links: NDArray[np.integer]) -> NDArray[np.int64]:
    """From where each entry's children start, and where the last ones end."""
    counts: NDArray[np.int64] = np.subtract(links[1:], links[:-1], dtype=np.int64)
    cursor.require(links[0] == 0 and (counts >= 0).all(), "damaged links")
    return counts


def checked_ngrams(
    cursor: Cursor,
    words: NDArray[np.int32],
    probabilities: NDArray[np.number],
    backoffs: NDArray[np.number],
    nats_per_unit: float,
) -> Ngrams:
    cursor.require(
        not (np.isnan(probabilities).any() or np.isnan(backoffs).any()), "damaged: holds NaN"
    )
    scale = np.float32(-nats_per_unit)
    with np.errstate(over="ignore"):
        costs, weights = probabilities * scale, backoffs * scale
    return Ngrams(words, np.clip(costs, 0, MAX_COST), np.clip(weights, -MAX_COST, MAX_COST))


def read_vocabulary(cursor: Cursor, count: int) -> list[str]:
    names = cursor.counted_bytes()
    try:
        *vocabulary, _ = names.decode().split("\0")
    except UnicodeDecodeError:
        raise FormatError(
            f"{cursor.path}: its words are not UTF-8; convert it to ARPA and save that as UTF-8"
        ) from None
    cursor.require(len(vocabulary) == count and all(vocabulary), "damaged word list")
    return vocabulary
