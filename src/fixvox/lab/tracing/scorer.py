"""Traces stages 5 to 9 and the network's costs, a block of frames at a time."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.scorer.sections import CompiledScorer
from fixvox.lab import tuning
from fixvox.lab.scorer_stages import ScorerOutput, ScorerStages
from fixvox.lab.tracing import blame
from fixvox.lab.tracing.frontend import Heard
from fixvox.lab.tracing.traces import (
    HYBRID,
    Block,
    Floats,
    Integers,
    Series,
    StageTrace,
    Trace,
    joined,
)
from fixvox.reference import scorer as exact
from fixvox.reference.listener import Listener
from fixvox.reference.scorer import Picks, Wanted

_DISTANCES = ("euclid", "mahalanobis", "density")

_Mask = NDArray[np.bool_]


class _Reference(NamedTuple):
    """For each frame."""

    features: Floats
    wanted: Wanted
    picks: Picks
    scores: Floats


class ScorerTracer:
    """`columns` places each of the reference's columns among the core's, and `unit` is the nats in
    a step of the search's costs.

    With a network, values are compared only where both the core and the reference compute them.
    """

    def __init__(
        self,
        compiled: CompiledScorer,
        listener: Listener,
        columns: Integers,
        unit: float,
        seed: int,
    ) -> None:
        reference, self._listener, self._unit = listener.scorer, listener, unit
        self._stages, self._exact, self._columns = ScorerStages(compiled), reference, columns
        self._params = self._stages.image.struct("spar", "fv_scorer_params")
        self._logarithmic = bool(compiled.scales.lowest_octaves)
        self._gaussians = [reference.gaussians(n) for n in range(len(reference.streams))]
        self._stored = blame.StoredModel(self._stages)
        self._sizes = compiled.sections["sbok"][:, 0].astype(np.int64)
        self._ranks = np.arange(reference.top_n) < self._sizes[:, None]  # that a codebook fills
        # The 16-bit sum of squares may saturate before the density's own clamp is reached.
        far = np.full((1, self._gaussians[0][0].shape[1]), 1e9)
        self._farthest = int(self._stages.density(far, 0, np.zeros(1, np.int64)).codes[0])
        shape = len(reference.streams), 1, tuning.TRACE_GAUSSIANS_FOLLOWED
        self._followed = np.random.default_rng(seed).integers(self._sizes.sum(), size=shape)

    def run(self, heard: Heard, first: int, random: np.random.Generator) -> tuple[Block, Floats]:
        """Of frames that begin with a step. With the scores for the reference's search, in nats."""
        listener, count = self._listener, len(heard.scores)
        frames = np.arange(first, first + count, listener.step)
        steps = heard.rows(slice(None, None, listener.step))
        exact_wanted = listener.wanted(steps.exact)
        picks = self._exact.picks(steps.exact.values, exact_wanted)
        gaussians = self._exact.mix(picks)
        exact_scores = listener.weigh(gaussians, steps.exact, exact_wanted)
        trace: Trace = {}
        series: Series = {}
        errors: blame.Errors = {}
        scored = ~listener.gate.is_shut(steps.own.presence)
        if scored.any():
            own, wanted = steps.own.rows(scored), steps.wanted[scored]
            picks = [(numbers[scored], costs[scored]) for numbers, costs in picks]
            reference = _Reference(
                steps.exact.values[scored], exact_wanted[scored], picks, gaussians[scored]
            )
            trace, series, errors = self._gaussian_stages(
                own.values, wanted, reference, frames[scored], random
            )
        if listener.network:
            local = listener.weigh(
                self._own_scores(steps.own.values, steps.wanted), steps.own, steps.wanted
            )
            trace[HYBRID] = self._costs(steps.scores, exact_scores, local, frames)
            series[HYBRID] = _some_columns(trace[HYBRID].codes)
        each_frame = exact_scores.repeat(listener.step, axis=0)[:count]
        return Block(trace, series, errors, int(scored.sum())), each_frame

    def _gaussian_stages(
        self,
        features: Floats,
        wanted: Wanted,
        reference: _Reference,
        frames: Integers,
        random: np.random.Generator,
    ) -> tuple[Trace, Series, blame.Errors]:
        own, both = (_with_garbage(each) for each in (wanted, wanted & reference.wanted))
        numbers, densities = self._stages.picks(features)
        densities = np.where(self._ranks & own[:, None, :, None], densities, np.inf)
        excesses = densities - densities.min(axis=(2, 3), keepdims=True)
        normalized = self._stages.normalized(excesses)

        rows = features, reference.features, frames
        trace = self._distances(*rows, self._draw(own.repeat(self._sizes, axis=1), random))
        drawn, drawn_costs = self._best(reference.picks, both, random)
        best = self._distances(*rows, drawn)
        trace |= {f"{name}.best": stage for name, stage in best.items()}
        series = self._followed_codes(features, own)
        whole = {
            "normalized": self._normalized(normalized, excesses, reference.picks, frames),
            "acoustic": self._acoustic(numbers, normalized.values, reference, frames),
        }
        books = np.nonzero(self._ranks)[0], self._exact.column_codebooks
        masks = {}
        for (name, stage), codebooks in zip(whole.items(), books, strict=True):
            shape = len(frames), *[1] * (stage.codes.ndim - 2), -1
            computed = np.broadcast_to(both[:, codebooks].reshape(shape), stage.codes.shape)
            masks[name] = computed
            trace[name] = self._where(stage, computed, codebooks)
            series[name] = self._series(stage.codes, computed)
        unrounded = self._exact.mix(self._as_picks(numbers, normalized.values))[:, :-2]
        errors = self._density_errors(features, reference.features, drawn, drawn_costs)
        errors |= blame.normalized_error(
            whole["normalized"], masks["normalized"], self._exact.limit
        )
        errors |= blame.mixing_errors(whole["acoustic"], unrounded, masks["acoustic"])
        return trace, series, errors

    def _density_errors(
        self, features: Floats, exact_features: Floats, drawn: Integers, costs: Floats
    ) -> blame.Errors:
        exact_rows, rows = (
            each.repeat(tuning.TRACE_GAUSSIANS_DRAWN, 0) for each in (exact_features, features)
        )
        errors: blame.Errors = defaultdict(float)
        for stream, span in enumerate(self._exact.streams):
            chosen = drawn[stream].ravel()
            model, stored = (
                (means[chosen], variances[chosen])
                for means, variances in (self._gaussians[stream], self._stored.gaussians[stream])
            )
            for source, variance in blame.density_errors(
                (exact_rows[:, span], rows[:, span]),
                (model, stored),
                self._chain(rows, stream, chosen),
                blame.rivalry(costs[stream].ravel(), self._exact.limit),
            ).items():
                errors[source] += variance
        return errors

    def _draw(self, allowed: _Mask, random: np.random.Generator) -> Integers:
        """[stream, frame, draw] among the columns that each frame allows."""
        counts = allowed.sum(axis=1)[:, None]
        shape = len(self._gaussians), len(allowed), tuning.TRACE_GAUSSIANS_DRAWN
        starts = counts.cumsum(axis=0) - counts
        return np.asarray(np.nonzero(allowed)[1][starts + random.integers(counts, size=shape)])

    def _best(
        self, picks: Picks, scored: _Mask, random: np.random.Generator
    ) -> tuple[Integers, Floats]:
        """[stream, frame, draw] among the reference's picks, which no rounding has favoured: their
        numbers, and their stage 8."""
        books = np.nonzero(self._ranks)[0]
        numbers = _side_by_side([n for n, _ in picks]) + (self._sizes.cumsum() - self._sizes)[books]
        draws = self._draw(scored[:, books], random)
        costs = _side_by_side([own for _, own in picks])
        return (
            np.take_along_axis(numbers.swapaxes(0, 1), draws, axis=2),
            np.take_along_axis(costs.swapaxes(0, 1), draws, axis=2),
        )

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
        stored_means, stored_variances = (v[gaussians] for v in self._stored.gaussians[stream])
        euclid, distance, density = self._chain(features, stream, gaussians)
        exact_euclid = exact.euclid(exact_features[:, span], means)
        local_euclid = exact.euclid(features[:, span], stored_means)
        if self._logarithmic:
            exact_euclid, local_euclid = np.abs(exact_euclid), np.abs(local_euclid)
        exact_distance = exact.mahalanobis(exact_euclid, variances)
        local_distance = exact.mahalanobis(euclid.values, stored_variances)
        exact_density = exact.density(exact_distance, variances)
        local_density = exact.density(distance.values, stored_variances)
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

    def _followed_codes(self, features: Floats, scored: _Mask) -> Series:
        rows = np.repeat(features, tuning.TRACE_GAUSSIANS_FOLLOWED, axis=0)
        chains = [
            self._chain(rows, stream, np.tile(gaussians.ravel(), len(features)))
            for stream, gaussians in enumerate(self._followed)
        ]
        books = np.searchsorted(self._sizes.cumsum(), self._followed[:, 0], side="right")
        series = {}
        for name, outputs in zip(_DISTANCES, zip(*chains, strict=True), strict=True):
            codes = [own.codes.reshape(len(features), -1) for own in outputs]
            columns = [
                own.repeat(c.shape[1] // len(own)) for own, c in zip(books, codes, strict=True)
            ]
            series[name] = self._series(np.hstack(codes), scored[:, np.concatenate(columns)])
        return series

    def _series(self, codes: NDArray[Any], computed: _Mask) -> NDArray[Any]:
        """With a network, one stream: each column in turn, through the steps that compute it."""
        columns = _some_columns(codes)
        return columns.T[_some_columns(computed).T][:, None] if self._listener.network else columns

    def _where(self, stage: StageTrace, computed: _Mask, codebooks: Integers) -> StageTrace:
        """With a network, a row for each computed value. Saturations come value by value."""
        if not self._listener.network:
            return replace(
                stage, saturations=stage.saturations.reshape(len(computed), -1).sum(axis=1)
            )
        places = np.nonzero(computed)
        index = {"frame": stage.index["frame"][places[0]], "codebook": codebooks[places[-1]]}
        return replace(replace(stage, index={}).rows(computed), index=index)

    def _normalized(
        self, output: ScorerOutput, excesses: Floats, picks: Picks, frames: Integers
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
            codes >= self._params.normalized_max,
        )

    def _acoustic(
        self, numbers: Integers, costs: Floats, reference: _Reference, frames: Integers
    ) -> StageTrace:
        """[frame, senone], without the garbage model's two columns."""
        output = self._stages.acoustic(numbers, costs)
        exact_scores = reference.scores
        local = self._stored.mix(numbers, costs).take(self._columns, axis=1)
        if self._params.acoustic_gain:  # a narrowed score counts from the frame's best
            exact_scores, local = (a - a.min(axis=1, keepdims=True) for a in (exact_scores, local))
        codes = output.codes.take(self._columns[:-2], axis=1)
        return StageTrace(
            *(codes, codes * output.steps, exact_scores[:, :-2], local[:, :-2]),
            np.asarray(output.steps),
            {"frame": frames},
            codes >= (self._params.acoustic_max or 0xFFFF),
        )

    def _own_scores(self, features: Floats, wanted: Wanted) -> Floats:
        """The integer scorer's, in nats. Those of other codebooks mean nothing."""
        rows = zip(features[:, None], _with_garbage(wanted).astype(np.uint8), strict=True)
        scores = np.vstack([self._stages.scores(*row) for row in rows])
        return np.asarray(scores.take(self._columns, axis=1) * self._unit)

    def _costs(
        self, scores: NDArray[np.uint16], exact_scores: Floats, local: Floats, frames: Integers
    ) -> StageTrace:
        """[step, senone] with the network's costs and the gate, each above its step's best."""
        senones = scores.take(self._columns[:-2], axis=1)
        codes, exact_scores, local = (
            a - a.min(axis=1, keepdims=True) for a in (senones, exact_scores[:, :-2], local[:, :-2])
        )
        return StageTrace(
            *(codes, codes * self._unit, exact_scores, local, np.asarray(self._unit)),
            {"frame": frames},
            np.count_nonzero(senones >= 0x7FFF, axis=1),
        )

    def _as_picks(self, numbers: Integers, costs: Floats) -> Picks:
        picks, first = [], 0
        for group in self._exact.groups:
            books, size = group.means.shape[:2]
            own = np.s_[:, :, first : first + books, :size]
            picks.append((numbers[own], costs[own]))
            first += books
        return picks


def _with_garbage(wanted: Wanted) -> _Mask:
    return np.pad(wanted, [(0, 0), (0, 1)], constant_values=True)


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
