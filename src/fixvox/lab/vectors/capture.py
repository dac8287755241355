"""Runs a clip through the core, and keeps what enters and leaves each stage."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Samples
from fixvox.compiler.scorer.mixtures import spans
from fixvox.core.native import dtype_of, ffi, lib, pointer
from fixvox.core.stages import Codes
from fixvox.errors import FixvoxError
from fixvox.lab.cost import MeteredDecoder
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.lab.scorer_stages import ScorerStages
from fixvox.lab.vectors.signals import Signal, Stage
from fixvox.lab.vectors.tables import JOINING
from fixvox.recognizer import Recognizer
from fixvox.results import Result

MOST_VALUES = 1 << 26  # in one file


class Steps(NamedTuple):
    """The search of a stream, in the chosen frames."""

    result: Result
    lanes: NDArray[np.void]  # [HMM, lane] of fv_lane_step
    scores: NDArray[np.uint16]
    shifts: NDArray[np.uint16]
    limits: NDArray[np.uint16]


class Clip:
    """As the model hears it, up to the features."""

    def __init__(self, recognizer: Recognizer, pcm: Samples, narrowband: bool) -> None:
        self.recognizer, self.image, self._pcm = recognizer, recognizer.image, pcm
        stages = self._stages = FrontendStages(recognizer.image)
        stages.narrowband = narrowband
        self._analysed = stages.analyse(pcm)
        self.presence, self.features, _ = stages.listen(self._analysed, live=True)
        self.step = lib.FV_STEP_FRAMES if stages.has_network else 1

    def scored(self) -> NDArray[np.intp]:
        """The frames in which the scorer runs."""
        gate = self.image.array("vgat", "fv_gate_step")["silence"]
        frames = np.arange(0, len(self.presence), self.step)
        return np.compress(gate[self.presence[frames] + lib.FV_PRESENCE_REACH] != 0, frames)

    def loudness(self) -> Codes:
        return self._analysed[:, 0]

    def first_stages(self) -> list[Stage]:
        stages, plan = self._stages, self.recognizer.plan
        audio = stages.audio(self._pcm)
        fft = stages.fft(audio.values)
        logspec = stages.logspec(fft.values)
        spectra = {
            "fft": Signal(fft.codes, "frame bin part", plan.fft, True),
            "fft_exponent": Signal(np.log2(fft.steps).ravel().astype(np.int8), "frame", 8, True),
        }
        pcm = {"pcm": Signal(self._pcm, "sample", 16, True)}
        found = [
            Stage(
                "audio", [], {"audio": Signal(audio.codes, "sample", plan.audio, True)}, given=pcm
            ),
            Stage("fft", ["audio"], spectra),
            Stage(
                "logspec",
                list(spectra),
                {"logspec": Signal(logspec.codes, "frame band", plan.logspec, True)},
            ),
        ]
        cepstra, voice = stages.parameters.cepstra, ["voice"] * stages.has_network
        if stages.has_network:
            outputs = {
                "enhanced": Signal(stages.enhanced(logspec.values).codes, "frame band", 16, True),
                "embedding": Signal(stages.embeddings(self._analysed), "frame channel", 7),
                "voice": Signal(self._analysed[:, cepstra], "frame", 8, True),
            }
            found.append(Stage("network", ["logspec"], outputs))
        # A narrow MFCC's codes count from zero, wherever its range lies.
        mfcc = {"mfcc": Signal(self._analysed[:, :cepstra], "frame cepstrum", 16, True)}
        features = {
            "features": Signal(self.features, "frame dimension", 16, True),
            "presence": Signal(self.presence, "frame", 8, True),
        }
        return [
            *found,
            Stage("mfcc", ["enhanced" if voice else "logspec"], mfcc),
            Stage("features", ["mfcc", *voice], features),
        ]

    def search(self, chosen: range) -> Steps:
        """A first pass finds how much room the log needs."""
        params = self.image.struct("gpar", "fv_search_params")
        scores = np.zeros((len(chosen), params.columns), np.uint16)
        shifts, limits = np.zeros((2, len(chosen)), np.uint16)
        arrays = [pointer(array, "uint16") for array in (scores, shifts, limits)]
        decoder, count = MeteredDecoder(self.image, self.recognizer.description.phones), 0
        for _ in range(2):
            check_size(count)
            lanes = np.zeros(count, dtype_of("fv_lane_step"))
            room = ffi.from_buffer("fv_lane_step[]", lanes)
            log = ffi.new("fv_step_log *", [chosen.start, len(chosen), 0, count, room, *arrays])
            decoder.reset(self.recognizer.threshold, self._stages.narrowband)
            lib.fv_trace_steps(log)
            try:
                result = decoder.finish(decoder.feed(self._pcm))
            finally:
                lib.fv_trace_steps(ffi.NULL)
            count = log.count
        return Steps(result, lanes.reshape(-1, params.lanes), scores, shifts, limits)

    def wanted(self, scored: NDArray[np.intp], steps: Steps) -> NDArray[np.uint8]:
        """[scored frame, codebook]. With no network, a static graph wants its active HMMs'."""
        wanted = np.pad(self._stages.wanted(self._analysed[scored]), [(0, 0), (0, 1)])
        if not self._stages.has_network and "garc" in self.image.sections:
            lanes = steps.lanes.shape[1]
            states = steps.lanes[:, 1 : lanes if lanes == lib.FV_PLAIN_LANES else lanes // 2 + 1]
            states = states[np.isin(states["frame"], scored)]
            books = self.image.array("scol", "uint16_t")[states["column"]]
            wanted[:] = False
            wanted[np.searchsorted(scored, states["frame"]), books] = True
        wanted[:, -1] = True
        return wanted.astype(np.uint8)


def check_size(values: int) -> None:
    if values > MOST_VALUES:
        raise FixvoxError(
            f"those frames make {values:,} values in one file, and the limit is {MOST_VALUES:,}; "
            "choose fewer with --frames (frames=)"
        )


def gaussian_stages(clip: Clip, scorer: ScorerStages, scored: NDArray[np.intp]) -> list[Stage]:
    """Stages 5 to 7, for every Gaussian."""
    plan, state, streams = clip.recognizer.plan, scorer.state, scorer.compiled.streams
    means = np.hstack([stream.means for stream in streams])
    precisions = np.hstack([stream.precisions for stream in streams])
    constants = np.minimum([stream.constants for stream in streams], 0xFFFF).astype(np.uint16)
    words, features = pointer((means & 255) << 8 | precisions, "uint16"), clip.features[scored]
    points = np.empty_like(features)
    lib.fv_trace_points(state, pointer(features), len(features), pointer(points))
    euclids, distances = np.empty((2, len(scored), *means.shape), np.int32)
    densities = np.empty((len(scored), *constants.shape), np.int32)
    for point, euclid, distance, density in zip(points, euclids, distances, densities, strict=True):
        held = pointer(np.broadcast_to(point, means.shape))
        lib.fv_trace_euclid(state, held, words, means.size, _words(euclid))
        lib.fv_trace_mahalanobis(state, _words(euclid), words, means.size, _words(distance))
        for n, span in enumerate(spans(scorer.compiled.sections["sstr"])):
            own, terms = distance[:, span], pointer(constants[n], "uint16")
            lib.fv_trace_density(state, _words(own), terms, *own.shape, _words(density[n]))
    each, table = "scored gaussian dimension", "gaussian dimension"
    return [
        Stage(
            "euclid",
            ["features"],
            {"euclid": Signal(euclids, each, plan.euclid, plan.distance != "log")},
            {"means": Signal(means, table, 8, True)},
            {
                "scored_frames": Signal(scored, "scored", 32),
                "points": Signal(points, "scored dimension", 16, True),
            },
        ),
        Stage(
            "mahalanobis",
            ["euclid"],
            {"mahalanobis": Signal(distances, each, plan.mahalanobis)},
            {"precisions": Signal(precisions, table, 8)},
        ),
        Stage(
            "density",
            ["mahalanobis"],
            {
                "density": Signal(densities.swapaxes(1, 2), "scored gaussian stream", plan.density),
                "picks": Signal(
                    _picks(scorer, features) & 0xFFFF, "scored stream codebook rank", 16
                ),
            },
            {"constants": Signal(constants.T, "gaussian stream", 16)},
        ),
    ]


def mixing_stages(
    scorer: ScorerStages, features: Codes, wanted: NDArray[np.uint8], bits: int
) -> list[Stage]:
    """Stages 8 and 9. `bits` is stage 8's width."""
    sections, densities = scorer.compiled.sections, _picks(scorer, features) >> 16
    counted = _filled(scorer) & (wanted[:, None, :, None] != 0)
    least = np.where(counted, densities, 0xFFFF).min(axis=(2, 3), keepdims=True)
    excesses, normalized = np.where(counted, densities - least, 0), np.empty(densities.shape, "i4")
    lib.fv_trace_normalized(scorer.state, _words(excesses), excesses.size, _words(normalized))
    scores = np.vstack([scorer.score(*row) for row in zip(features[:, None], wanted, strict=True)])
    weights = np.concatenate(scorer.stored_weights(), axis=None)
    return [
        Stage(
            "normalized",
            ["density", "picks"],
            {"normalized": Signal(normalized, "scored stream codebook rank", bits)},
            given={"wanted": Signal(wanted, "scored codebook", 1)},
        ),
        Stage(
            "acoustic",
            ["normalized", "picks", "wanted"],
            {"acoustic": Signal(scores * wanted[:, sections["scol"]], "scored senone", 16)},
            {"weights": Signal(weights, "entry", 8)},
        ),
    ]


def search_stages(clip: Clip, steps: Steps, wanted: NDArray[np.uint8]) -> list[Stage]:
    """Without a network every frame is scored, and other codebooks' scores are left unspecified."""
    lanes, has_network = steps.lanes, clip.step > 1
    scores = steps.scores * (1 if has_network else wanted[:, clip.image.array("scol", "uint16_t")])
    given = {
        "hmm_frames": Signal(lanes["frame"][:, 0], "hmm", 32),
        "hmm_columns": Signal(lanes["column"], "hmm lane", 16),
        "hmm_stays": Signal(lanes["stay"], "hmm lane", 8),
        "hmm_moves": Signal(lanes["move"], "hmm lane", 8),
        "path_before": Signal(lanes["before"], "hmm lane", 16),
        "path_shifts": Signal(steps.shifts, "chosen", 16),
        "path_limits": Signal(steps.limits, "chosen", 16),
    }
    return [
        Stage(
            JOINING,
            ["acoustic", "presence", *["embedding"] * has_network],
            {"scores": Signal(scores, "chosen senone", 16)},
        ),
        Stage(
            "lm",
            [],
            {"lm": Signal(lanes["language"][:, 0], "hmm", 16)},
            given={"hmm_arcs": Signal(lanes["arc"][:, 0], "hmm", 32)},
        ),
        Stage("path", ["scores"], {"path": Signal(lanes["after"], "hmm lane", 16)}, given=given),
    ]


def _filled(scorer: ScorerStages) -> NDArray[np.bool_]:
    """[codebook, rank]"""
    ranks = np.arange(scorer.image.struct("spar", "fv_scorer_params").top_n)
    return np.asarray(ranks < scorer.compiled.sections["sbok"][:, :1])


def _picks(scorer: ScorerStages, features: Codes) -> NDArray[np.int64]:
    return np.where(_filled(scorer), scorer.pick_words(features), 0).astype(np.int64)


def _words(values: NDArray[Any]) -> Any:
    return pointer(values, "int32")
