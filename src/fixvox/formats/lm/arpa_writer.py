"""Writes ARPA text, a block of lines at a time so that no Python code runs once a line."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fixvox.base.threads import map_in_order
from fixvox.formats.lm.limits import MAX_COST
from fixvox.formats.lm.model import NgramModel, Ngrams

_LINES_AT_ONCE = 1 << 15


class _Pieces:
    """All that lines are made of. A number is three pieces: "-12." and two of three digits."""

    def __init__(self, vocabulary: list[str]) -> None:
        kinds = {
            "nothing": [""],
            "line end": ["\n"],
            "tab": ["\t"],
            "whole": [f"{sign}{n}." for sign in ("", "-") for n in range(100)],
            "digits": [f"{n:03}" for n in range(1000)],
            "word": [f" {word}" for word in vocabulary],
        }
        self.first = dict(zip(kinds, np.cumsum([0, *map(len, kinds.values())]), strict=False))
        pieces = [piece.encode() for kind in kinds.values() for piece in kind]
        self._bytes = np.frombuffer(b"".join(pieces), np.uint8)
        self._sizes = np.fromiter(map(len, pieces), np.int32)
        self._ends = np.cumsum(self._sizes)

    def number(self, nats: NDArray[np.float32]) -> list[NDArray[np.int64]]:
        """As a logarithm to base 10, with six decimals."""
        millionths = np.rint(nats.astype(np.float64) * (1e6 / math.log(10))).astype(np.int64)
        millionths[nats >= np.float32(MAX_COST)] = 99_000_000  # which stands for zero
        whole, part = np.divmod(np.minimum(np.abs(millionths), 99_000_000), 1_000_000)
        digits = [self.first["digits"] + three for three in np.divmod(part, 1000)]
        return [self.first["whole"] + whole + 100 * (millionths > 0), *digits]

    def lines(self, ngrams: Ngrams, rows: slice) -> bytes:
        words, backoff = self.first["word"] + ngrams.words[rows].T, ngrams.backoff[rows]
        tab, line_end = (np.full(len(backoff), self.first[key]) for key in ("tab", "line end"))
        optional = [piece * (backoff != 0) for piece in (tab, *self.number(backoff))]
        table = np.column_stack([*self.number(ngrams.cost[rows]), tab, *words, *optional, line_end])
        sizes = self._sizes[table]
        sizes[:, 4] -= 1  # the first word goes without its space
        shifts = self._ends[table.ravel()] - np.cumsum(sizes)
        places = shifts.repeat(sizes.ravel())
        places += np.arange(len(places))
        return bytes(self._bytes.take(places))


def arpa_blocks(model: NgramModel, jobs: int = 1) -> Iterator[tuple[int, bytes]]:
    """Each block, with the number of n-grams in it."""
    pieces = _Pieces(model.vocabulary)
    counts = "".join(f"ngram {n}={len(order.cost)}\n" for n, order in enumerate(model.orders, 1))
    yield 0, f"\\data\\\n{counts}".encode()

    def block(part: tuple[Ngrams, slice]) -> tuple[int, bytes]:
        return len(part[0].cost[part[1]]), pieces.lines(*part)

    for n, order in enumerate(model.orders, 1):
        yield 0, f"\n\\{n}-grams:\n".encode()
        starts = range(0, len(order.cost), _LINES_AT_ONCE)
        yield from map_in_order(
            block, ((order, slice(a, a + _LINES_AT_ONCE)) for a in starts), jobs
        )
    yield 0, b"\n\\end\\\n"
