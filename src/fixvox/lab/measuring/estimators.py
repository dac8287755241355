"""Information in samples, in bits. docs/reference/lab-results.md says how each figure is estimated.

An estimator returns None where the data are too few for its bias to be corrected.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.lab.tracing.traces import Floats, Integers

FEWEST_VALUES = 200
_MOST_SINGLETONS = 0.02  # of a sample, for its counts to stand for the distribution
_CELLS, _VALUES_IN_CELL = 32, 250
_FRACTIONS = 16
_LONGEST_WINDOW = 1 << 15
_SHORTEST_TELLING_MATCH = 2
_PROBES_IN_STRETCH = 100
_SHORTEST_SEGMENT, _LONGEST_SEGMENT, _FEWEST_SEGMENTS = 50, 200, 10


def entropy(codes: ArrayLike) -> float | None:
    """Of the distribution that these integers were drawn from."""
    sample = np.ravel(codes)
    return _entropy(sample) if len(sample) >= FEWEST_VALUES else None


def _entropy(codes: NDArray[Any]) -> float:
    from scipy.special import digamma  # noqa: PLC0415 (slow to load)

    counts = _counts(codes)
    if len(counts) == 1:
        return 0.0
    if np.count_nonzero(counts == 1) > _MOST_SINGLETONS * len(codes):
        # Too wide to count. Spread over its own bin, a code's differential entropy is its entropy.
        spread = codes + np.random.default_rng(0).random(len(codes))
        return max(_spacing_entropy(spread), 0.0)
    # Grassberger's stand-in for the logarithm of a count.
    logs = digamma(counts) + (-1.0) ** counts / 2 * (
        digamma((counts + 1) / 2) - digamma(counts / 2)
    )
    return max(float(np.log(len(codes)) - counts @ logs / len(codes)) / np.log(2).item(), 0.0)


def _counts(codes: NDArray[Any]) -> Integers:
    """Of each value that occurs, from the least up."""
    if codes.dtype.kind != "i" or int(codes.max()) - int(codes.min()) > len(codes):
        return np.unique(codes, return_counts=True)[1]
    counts = np.bincount(np.subtract(codes, codes.min(), dtype=np.int64))
    return counts[counts > 0]


def differential_entropy(values: ArrayLike, step: float = 1.0) -> float | None:
    """A value that recurs, such as a clamp or digital silence, is spread over one `step`."""
    sample = np.ravel(values).astype(np.float64)
    if len(sample) < FEWEST_VALUES:
        return None
    _, which, counts = np.unique(sample, return_inverse=True, return_counts=True)
    spread = step * (np.random.default_rng(0).random(len(sample)) - 0.5)
    return _spacing_entropy(sample + spread * (counts[which] > 1))


def _spacing_entropy(values: Floats) -> float:
    """A gap between neighbours holds a share of the mass whose mean logarithm is known."""
    from scipy.special import digamma  # noqa: PLC0415 (slow to load)

    gaps = np.diff(np.sort(values))
    return float(
        (np.log(gaps[gaps > 0]).mean() + digamma(len(values) + 1) - digamma(1)) / np.log(2)
    )


def mutual_information(codes: ArrayLike, exact: ArrayLike) -> float | None:
    """Between codes and the values that they stand for, given in steps of a code.

    It is the codes' entropy less that of their error given the exact value. Any guess at the code
    and any cells of exact values bound the latter from above, so the least bound is taken.
    """
    codes, exact = np.ravel(codes).astype(np.int64), np.ravel(exact).astype(np.float64)
    if (total := entropy(codes)) is None:
        return None
    cells = int(np.clip(len(codes) // _VALUES_IN_CELL, 1, _CELLS))
    edges = np.quantile(exact, np.linspace(0, 1, cells + 1)[1:-1])
    by_size = _cells(np.searchsorted(edges, exact) + np.searchsorted(edges, exact, "right"))
    lost = total
    for guess in (exact, _fitted(codes, exact)):
        guess = guess.clip(codes.min(), codes.max())
        errors = codes - np.rint(guess).astype(np.int64)
        by_fraction = _cells((guess + 0.5) % 1 * min(cells, _FRACTIONS))
        lost = min(lost, *(_entropy_within(errors, cell) for cell in (by_size, by_fraction)))
    return total - lost


def _fitted(codes: Integers, exact: Floats) -> Floats:
    """The straight line through the codes that are not at a clamp, which absorbs gain and bias."""
    inside = (codes > codes.min()) & (codes < codes.max())
    x, y = (exact[inside], codes[inside]) if inside.any() else (exact, codes)
    slope = np.mean((x - x.mean()) * y) / x.var() if x.var() else 0.0
    return np.asarray(y.mean() + slope * (exact - x.mean()))


def _cells(numbers: NDArray[Any]) -> list[Integers]:
    """The places that have each whole number."""
    small = numbers.astype(np.int8)
    order = np.argsort(small, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(small[order])) + 1)


def _entropy_within(codes: Integers, cells: list[Integers]) -> float:
    return sum(len(cell) * _entropy(codes[cell]) for cell in cells) / len(codes)


class Rate(NamedTuple):
    bits: float  # for each symbol
    uncorrected_bits: float | None  # log2 of the window over the mean match; None if none match
    is_bound: bool  # matches are too short to show what the past tells: the rate may be less


def entropy_rate(series: ArrayLike, probes: int = 4000) -> Rate | None:
    """Of a stream of symbols, or the mean over the columns of [time, stream].

    The longest match in the last n symbols is about (log2 n + c) / rate - 1/2 long. Shuffling a
    stream keeps c and makes its rate its entropy, which takes c and its bias out.
    """
    streams = _columns(series)
    if streams.shape[1] < 2 * FEWEST_VALUES:
        return None
    random = np.random.default_rng(0)
    window = min(streams.shape[1] // 2, _LONGEST_WINDOW)
    count = min(max(probes // len(streams), 1), streams.shape[1] - window)
    places = np.linspace(window, streams.shape[1] - 1, count).astype(int).tolist()
    matches = np.array([_longest_matches(stream, window, places) for stream in streams])
    by_chance = np.array([_longest_matches(random.permutation(s), window, places) for s in streams])
    entropies = np.array([_entropy(stream) for stream in streams])
    gains = (matches + 0.5) / (by_chance.mean(axis=1, keepdims=True) + 0.5)
    gains = np.average(gains, axis=0, weights=entropies) if entropies.any() else np.ones(count)
    # Stretch by stretch, or the long matches of one digital silence would speak for all the rest.
    stretches = np.array_split(gains, min(max(matches.size // _PROBES_IN_STRETCH, 1), count))
    share = np.mean([1 / stretch.mean() for stretch in stretches])
    return Rate(
        float(entropies.mean() * min(share, 1)),
        float(np.log2(window) / matches.mean()) if matches.any() else None,
        bool(np.median(matches) < _SHORTEST_TELLING_MATCH),
    )


def _columns(series: ArrayLike) -> NDArray[Any]:
    array = np.asarray(series)
    return array[None] if array.ndim == 1 else array.T


def _longest_matches(stream: NDArray[Any], window: int, places: list[int]) -> list[int]:
    # As characters, since nothing at hand finds a substring faster than str does.
    ranks = np.unique(stream, return_inverse=True)[1]
    text = ranks.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    longest = (1 << (window - 1).bit_length()) - 1

    def longest_match(at: int) -> int:
        """A longer match starts no earlier than the first shorter one, so the search goes on from
        there. Its steps grow for the long matches in digital silence."""
        start, length, step, most = at - window, 0, 1, min(longest, len(text) - at)
        while step := min(step, most - length):
            end = at + length + step
            if (found := text.find(text[at:end], start, end - 1)) < 0:
                most = length + step - 1
                step = (step + 1) // 2
            else:
                start, length = found, length + step
                step = length // 4 + 1
        return length

    return [longest_match(at) for at in places]


def taylor_exponent(series: ArrayLike) -> float | None:
    """The slope of log sigma on log mu of each symbol's count in a segment: 0.5 for independent
    symbols, and up to 1 where they come in bursts. Columns of [time, stream] share one line."""
    streams = _columns(series)
    length = min(streams.shape[1] // _FEWEST_SEGMENTS, _LONGEST_SEGMENT)
    if length < _SHORTEST_SEGMENT:
        return None
    means, variances = np.hstack([_count_moments(stream, length) for stream in streams])
    varies = variances > 0
    x, y = np.log(means[varies]), np.log(variances[varies]) / 2
    if len(x) < 3 or x.std() < 0.3:  # equally common symbols give no slope
        return None
    return float(np.polyfit(x, y, 1)[0])


def _count_moments(stream: NDArray[Any], length: int) -> Floats:
    segments = len(stream) // length
    symbols = np.unique(stream[: segments * length], return_inverse=True)[1]
    pairs = symbols * segments + np.arange(len(symbols)) // length
    pairs, counts = np.unique(pairs, return_counts=True)
    means = np.bincount(pairs // segments, counts) / segments
    squares = np.bincount(pairs // segments, counts**2)
    variances = (squares - segments * means**2) / (segments - 1)
    # Independent counts are binomial, not Poisson: a common symbol's variance falls short by 1 - p.
    return np.array([means, variances / np.maximum(1 - means / length, 1e-9)])


def divergences(exact: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """For each row of costs in nats: the cross-entropy and the KL divergence from the exact
    costs' posterior to the others'."""
    exact = exact - exact.min(axis=1, keepdims=True)
    costs = costs - costs.min(axis=1, keepdims=True)
    likelihoods = np.exp(-exact)
    totals = likelihoods.sum(axis=1)
    own = np.vecdot(likelihoods, exact) / totals + np.log(totals)
    cross = np.vecdot(likelihoods, costs) / totals + np.log(np.exp(-costs).sum(axis=1))
    return cross / np.log(2), np.maximum(cross - own, 0) / np.log(2)
