"""Traces stages 5 to 9, a block of frames at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.scorer.sections import CompiledScorer
from fixvox.lab.scorer_stages import ScorerOutput, ScorerStages
from fixvox.lab.tracing.traces import Floats, Integers, Series, StageTrace, Trace, joined
from fixvox.reference import scorer as exact

_DISTANCES = ("euclid", "mahalanobis", "density")

_Picks = list[tuple[Integers, Floats]]


class ScorerTrace(NamedTuple):
    stages: Trace
    series: Series
    scores: NDArray[np.uint16]  # as the integer search takes them
    exact_scores: Floats  # in nats, with the reference's columns


class ScorerTracer:
    """`columns` places each of the reference's columns among the core's."""

    def __init__(
        self, compiled: CompiledScorer, reference: exact.Scorer, columns: Integers, seed: int
    ) -> None:
        self._stages, self._exact, self._columns = ScorerStages(compiled), reference, columns
        self._params = self._stages.image.struct("spar", "fv_scorer_params")
        self._logarithmic = bool(compiled.scales.lowest_octaves)
        self._gaussians = [reference.gaussians(n) for n in range(len(reference.streams))]
        self._sizes = compiled.sections["sbok"][:, 0].astype(np.int64)
        self._ranks = np.arange(reference.top_n) < self._sizes[:, None]  # that a codebook fills
        # The 16-bit sum of squares may saturate before the density's own clamp is reached.
        far = np.full((1, self._gaussians[0][0].shape[1]), 1e9)
        self._farthest = int(self._stages.density(far, 0, np.zeros(1, np.int64)).codes[0])
        shape = len(reference.streams), 1, tuning.TRACE_GAUSSIANS_FOLLOWED
        self._followed = np.random.default_rng(seed).integers(self._sizes.sum(), size=shape)

    def run(
        self, features: Floats, exact_features: Floats, first: int, random: np.random.Generator
    ) -> ScorerTrace:
        stages, frames = self._stages, first + np.arange(len(features))
        numbers, densities = stages.picks(features)
        densities = np.where(self._ranks, densities, np.inf)
        excesses = densities - densities.min(axis=(2, 3), keepdims=True)
        normalized, picks = stages.normalized(excesses), self._exact.picks(exact_features)
        exact_scores = self._exact.mix(picks)

        shape = len(self._gaussians), len(frames), tuning.TRACE_GAUSSIANS_DRAWN
        drawn = random.integers(self._sizes.sum(), size=shape)
        trace = self._distances(features, exact_features, frames, drawn)
        best = self._distances(features, exact_features, frames, self._best(picks, random))
        trace |= {f"{name}.best": stage for name, stage in best.items()}
        trace["normalized"] = self._normalized(normalized, excesses, picks, frames)
        trace["acoustic"] = self._acoustic(numbers, normalized.values, exact_scores, frames)
        series = self._followed_codes(features)
        series |= {name: _some_columns(trace[name].codes) for name in ("normalized", "acoustic")}
        return ScorerTrace(trace, series, stages.scores(features), exact_scores)

    def _best(self, picks: _Picks, random: np.random.Generator) -> Integers:
        """[stream, frame, draw] among the reference's picks, which no rounding has favoured."""
        books = np.nonzero(self._ranks)[0]
        numbers = _side_by_side([n for n, _ in picks]) + (self._sizes.cumsum() - self._sizes)[books]
        draws = random.integers(len(books), size=(*numbers.shape[:2], tuning.TRACE_GAUSSIANS_DRAWN))
        return np.take_along_axis(numbers, draws, axis=2).swapaxes(0, 1)

    def _chain(self, features: Floats, stream: int, gaussians: Integers) -> list[ScorerOutput]:
        euclid = self._stages.euclid(features, stream, gaussians)
        distance = self._stages.mahalanobis(euclid.values, stream, gaussians)
        return [euclid, distance, self._stages.density(distance.values, stream, gaussians)]

    def _distances(
        self, features: Floats, exact_features: Floats, frames: Integers, drawn: Integers
    ) -> Trace:
        """One row for each value, since streams may differ in length."""
        rows = (
            features.repeat(tuning.TRACE_GAUSSIANS_DRAWN, 0),
            exact_features.repeat(tuning.TRACE_GAUSSIANS_DRAWN, 0),
            frames.repeat(tuning.TRACE_GAUSSIANS_DRAWN),
        )
        streams = [self._stream(stream, own.ravel(), *rows) for stream, own in enumerate(drawn)]
        return {name: joined([trace[name] for trace in streams]) for name in _DISTANCES}

    def _stream(
        self,
        stream: int,
        gaussians: Integers,
        features: Floats,
        exact_features: Floats,
        frames: Integers,
    ) -> Trace:
        span = self._exact.streams[stream]
        means, variances = (values[gaussians] for values in self._gaussians[stream])
        euclid, distance, density = self._chain(features, stream, gaussians)
        exact_euclid, local_euclid = (
            exact.euclid(points[:, span], means) for points in (exact_features, features)
        )
        if self._logarithmic:
            exact_euclid, local_euclid = np.abs(exact_euclid), np.abs(local_euclid)
        exact_distance = exact.mahalanobis(exact_euclid, variances)
        local_distance = exact.mahalanobis(euclid.values, variances)
        exact_density, local_density = (
            exact.density(distances, variances) for distances in (exact_distance, distance.values)
        )
        index = {"frame": frames, "stream": np.asarray(stream), "gaussian": gaussians}
        by_dimension = {name: numbers[..., None] for name, numbers in index.items()}
        by_dimension["dimension"] = np.arange(span.start, span.stop)
        clamps, logs = self._params.distances, self._logarithmic
        return {
            "euclid": _flat(
                euclid, exact_euclid, local_euclid, by_dimension, clamps.euclid_max, logs
            ),
            "mahalanobis": _flat(
                distance, exact_distance, local_distance, by_dimension, clamps.mahalanobis_max, logs
            ),
            "density": _flat(density, exact_density, local_density, index, self._farthest, False),
        }

    def _followed_codes(self, features: Floats) -> Series:
        rows = np.repeat(features, tuning.TRACE_GAUSSIANS_FOLLOWED, axis=0)
        chains = [
            self._chain(rows, stream, np.tile(gaussians.ravel(), len(features)))
            for stream, gaussians in enumerate(self._followed)
        ]
        return {
            name: _some_columns(
                np.hstack([own.codes.reshape(len(features), -1) for own in outputs])
            )
            for name, outputs in zip(_DISTANCES, zip(*chains, strict=True), strict=True)
        }

    def _normalized(
        self, output: ScorerOutput, excesses: Floats, picks: _Picks, frames: Integers
    ) -> StageTrace:
        """[frame, stream, pick]: each codebook's best in rising order, one after another."""
        codes = output.codes[..., self._ranks]
        return StageTrace(
            codes,
            output.values[..., self._ranks],
            _side_by_side([costs for _, costs in picks]),
            exact.normalized(excesses[..., self._ranks], np.zeros(1), self._exact.limit),
            np.asarray(output.steps),
            {"frame": frames},
            (codes >= self._params.normalized_max).sum(axis=(1, 2)),
        )

    def _acoustic(
        self, numbers: Integers, costs: Floats, exact_scores: Floats, frames: Integers
    ) -> StageTrace:
        """[frame, senone], without the garbage model's two columns."""
        output = self._stages.acoustic(numbers, costs)
        local = self._exact.mix(self._as_picks(numbers, costs))
        if self._params.acoustic_gain:  # a narrowed score counts from the frame's best
            exact_scores, local = (a - a.min(axis=1, keepdims=True) for a in (exact_scores, local))
        codes = output.codes.take(self._columns[:-2], axis=1)
        return StageTrace(
            *(codes, codes * output.steps, exact_scores[:, :-2], local[:, :-2]),
            np.asarray(output.steps),
            {"frame": frames},
            np.count_nonzero(codes >= (self._params.acoustic_max or 0xFFFF), axis=1),
        )

    def _as_picks(self, numbers: Integers, costs: Floats) -> _Picks:
        picks, first = [], 0
        for group in self._exact.groups:
            books, size = group.means.shape[:2]
            own = np.s_[:, :, first : first + books, :size]
            picks.append((numbers[own], costs[own]))
            first += books
        return picks


def _side_by_side(groups: list[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate([group.reshape(*group.shape[:2], -1) for group in groups], axis=2)


def _some_columns(codes: NDArray[Any]) -> NDArray[Any]:
    rows = codes.reshape(len(codes), -1)
    count = min(rows.shape[1], tuning.TRACE_SCORER_SERIES)
    # Steps of the golden ratio favour no stream, rank or state, as even steps might.
    chosen = np.argsort(np.arange(rows.shape[1]) * 0.618034 % 1)[:count]
    return rows[:, chosen]


def _flat(
    output: ScorerOutput,
    reference: Floats,
    local: Floats,
    index: dict[str, Integers],
    largest: int,
    logarithmic: bool,
) -> StageTrace:
    def each(array: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(array, output.codes.shape).ravel()

    return StageTrace(
        *(each(output.codes), each(output.values), each(reference), each(local)),
        each(output.steps),
        {name: each(numbers) for name, numbers in index.items()},
        each((output.codes >= largest) | (output.codes < -largest)),
        logarithmic,
    )
