"""Counts the work that the core does. Its kernels report their own; what lies between them is the
same for each frame or step, and follows from the image."""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import Image, dtype_of, ffi, lib
from fixvox.lab.cost.prices import Work

Counts = NDArray[np.int64]
"""The fields of fv_work."""

_FIELDS = dtype_of("fv_work").names or ()


class MeteredDecoder(IntegerDecoder):
    """Adds its work to `counted`, on the thread that last reset it."""

    def reset(self, *arguments: Any, **options: Any) -> None:
        super().reset(*arguments, **options)
        lib.fv_trace_watch(self.state)


def counted() -> Counts:
    """By all the metered decoders of this thread so far."""
    return np.frombuffer(ffi.buffer(lib.fv_trace_work()), np.int64).copy()


def work_of(image: Image, counts: Counts, live: bool) -> Work:
    """From what one recording added to `counted`."""
    work = Counter(dict(zip(_FIELDS, counts.tolist(), strict=True)))
    has_network = "epar" in image.sections
    work.update(_between_frontend_kernels(image, work["frames"], work["bands"], has_network))
    steps = work.pop("normalizations") // len(image.array("sstr", "uint16_t"))
    work.update(_in_features(image, work, steps, live))
    work.update(_in_scorer(image, work, steps))
    columns = len(image.array("scol", "uint16_t"))
    work.update(searched_columns=work["frames"] * columns)
    work["cached_arcs" if "npar" in image.sections else "stored_arcs"] = work["tried_arcs"]
    if has_network:
        work.update(enhanced_bands=work["bands"], joined_senones=work["senones"])
        work.update(joined_columns=steps * columns)
    return +work


def frontend_work(image: Image, frames: int) -> Work:
    """Of stages 1 to 4 alone, which do the same work in every frame."""
    parameters = image.struct("fpar", "fv_frontend_parameters")
    bands = frames * parameters.filters
    bins = frames * len(image.array("fwgt", "uint16_t"))
    work = Counter(frames=frames, bands=bands, filter_bins=bins)
    work.update(wide_bins=bins * ("frad" in image.sections))
    if "fdct" in image.sections:
        work.update(dct_rows=frames * parameters.cepstra)
        work.update(dct_products=frames * len(image.array("fdct", "int16_t")))
    work.update(_between_frontend_kernels(image, frames, bands, has_network=False))
    return +work


def _between_frontend_kernels(
    image: Image, frames: int, bands: int, has_network: bool
) -> dict[str, int]:
    parameters = image.struct("fpar", "fv_frontend_parameters")
    fft = _in_wide_fft(image) if "frad" in image.sections else _in_fft(image, has_network)
    return {event: frames * count for event, count in fft.items()} | {
        "samples": frames * parameters.frame_shift,
        "suppressed_bands": bands * (parameters.remove_noise and not has_network),
    }


def _in_fft(image: Image, has_network: bool) -> dict[str, int]:
    """For one frame."""
    parameters = image.struct("fpar", "fv_frontend_parameters")
    windowed = len(image.array("fwin", "int16_t"))
    has_energy = "fopt" in image.sections and image.struct("fopt", "fv_frontend_options").energy
    points = parameters.fft_size // 2
    passes = points.bit_length() - 1
    return {
        "summed_samples": parameters.window_length * has_energy,
        "windowed_samples": windowed,
        "centred_samples" if parameters.remove_dc or has_network else "plain_samples": windowed,
        "butterflies": passes * points // 2,
        "split_pairs": points // 2,
        "levels": windowed // 2 + passes * points,
        "narrowed_points": (passes + 2) * points * (parameters.fft_bits < 16),
    }


def _in_wide_fft(image: Image) -> Work:
    """For one frame. A turn is a complex product, and a term joins one pair of an odd radix's
    inputs to one pair of its outputs."""
    parameters = image.struct("fpar", "fv_frontend_parameters")
    radices = image.array("frad", "uint16_t").tolist()
    points = math.prod(radices)
    work = Counter(
        summed_samples=parameters.window_length, wide_samples=len(image.array("fwin", "int32_t"))
    )
    for number, radix in enumerate(radices):
        turns, pairs = (radix - 1) * (radix != 4 or number > 0), radix // 2 * (radix % 2)
        groups = points // radix
        work.update(wide_turns=groups * turns, wide_terms=groups * pairs**2, wide_points=points)
        work.update(wide_sums=groups * (5 * pairs or radix**2 // 2))
    if points < parameters.fft_size:
        work.update(wide_turns=points // 2, wide_sums=points // 2 * 4, wide_points=points)
    return work


def _in_features(image: Image, work: Work, steps: int, live: bool) -> dict[str, int]:
    features = image.struct("ffea", "fv_features_parameters")
    events = {
        "cepstra": work["frames"] * features.cepstra,
        "differences": steps * features.cepstra,
        "lda_products": steps * features.dimensions * features.terms * ("flda" in image.sections),
    }
    if "fada" not in image.sections:
        return events
    adaptation, observed = image.struct("fada", "fv_adaptation_parameters"), work["observations"]
    tried, row = work.pop("warpings") - observed, lib.FV_ADAPTED
    if live:
        period = adaptation.period
        fits = max(observed // period - (adaptation.least_frames - 1) // period, 0)
    else:
        fits = lib.FV_FITTING_PASSES * (observed > 0)
    moments = (2 * observed * features.cepstra + tried) * row
    # A fit multiplies matrices in RAM, with the kernel that is counted as reading the classes.
    rows = fits * (3 * adaptation.steps + 1) * features.cepstra * row
    return events | {
        "class_rows": -rows,
        "class_products": -rows * row,
        "adaptation_products": moments + rows * row + fits * adaptation.steps * row * row,
    }


def _in_scorer(image: Image, work: Work, steps: int) -> dict[str, int]:
    scorer, lengths = image.struct("spar", "fv_scorer_params"), image.array("sstr", "uint16_t")
    dimensions, streams = int(lengths.sum()), len(lengths)
    events = {
        "points": steps * dimensions,
        "stream_scores": work["senones"] * streams,
        "log_adds": work["weights"] - work["senones"] * streams,
        "narrowed_senones": work["senones"] * bool(scorer.acoustic_gain),
        "constants": work["gaussians"] * (not scorer.compression),
        "scaled_distances": work["distances"] * (scorer.distance == lib.FV_DISTANCE_SCALED),
    }
    if selections := work["picks"] // scorer.top_n:
        # In a random order, the nth Gaussian is among the best so far with this chance.
        chances = scorer.top_n / np.arange(scorer.top_n + 1, work["gaussians"] // selections + 1)
        events["displaced_picks"] = round(selections * chances.sum())
    if scorer.distance == lib.FV_DISTANCE_LOG:  # which has no kernel
        rows = steps * scorer.prototypes if scorer.compression else work["gaussians"] // streams
        events["log_distances"] = rows * dimensions
    return events
