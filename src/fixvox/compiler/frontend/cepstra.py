"""Compiles a model's front end into the sections that csrc/frontend/ reads."""

from dataclasses import dataclass

import numpy as np

from fixvox import tuning
from fixvox.compiler.frontend.design import (
    ENERGY_FLOOR,
    Floats,
    dct_matrix,
    mel_filters,
    window_of,
)
from fixvox.compiler.frontend.features import compile_features
from fixvox.compiler.frontend.mean import MeanModel, fit_mean_model
from fixvox.compiler.frontend.policy import planned_settings
from fixvox.compiler.frontend.tables import (
    cepstrum_bounds,
    dct_sections,
    energy_fraction_bits,
    fft_sections,
    filter_sections,
    integer_rows,
    log_energies,
    log_table,
    plain_parameters,
    steps_and_lows,
    weight_fraction_bits,
)
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan


@dataclass(frozen=True)
class CompiledFrontend:
    """The steps are the model's units in one step of each integer value."""

    sections: Sections
    cepstrum_steps: Floats
    feature_steps: Floats
    log_step: float  # nats in one code of the log spectrum
    log_centre: float  # nats at code 0


def compile_frontend(
    model: AcousticModel, plan: Plan, mean: MeanModel | None = None, for_network: bool = False
) -> CompiledFrontend:
    """`mean` is `fit_mean_model(model)`, for a caller that has kept it."""
    settings = planned_settings(model.settings, plan)
    mean = mean or fit_mean_model(model)
    filters, dct = mel_filters(settings), dct_matrix(settings)
    window = window_of(settings)
    possible, usual = log_energies(filters, window, settings)
    logs = (
        possible
        if plan.logspec == 16
        else possible.narrowed(usual, tuning.LOG_ENERGY_SPREAD_NATS, plan.logspec)
    )
    log_step = (logs.high - logs.low) / (2**plan.logspec - 1)
    log_centre = logs.low + log_step * 2 ** (plan.logspec - 1)

    cepstra = cepstrum_bounds(dct, possible)
    # The FFT's range never clips, but only 16 bits can afford it.
    if plan.mfcc_range == "model" or (plan.mfcc_range == "auto" and plan.mfcc < 16):
        centre = np.append(dct[0].sum() * usual, (mean.prior * mean.sigmas)[1:])
        cepstra = cepstra.narrowed(centre, tuning.CHANNEL_SPREAD * mean.spread, plan.mfcc)
    steps, lows = steps_and_lows(cepstra, plan.mfcc)

    weight_bits, energy_bits = weight_fraction_bits(filters), energy_fraction_bits(possible)
    parameters = c_struct(
        "fv_frontend_parameters",
        **plain_parameters(settings, plan),
        telephone_filters=mean.band_weights.shape[1],
        energy_bits=energy_bits,
        energy_shift=energy_bits - weight_bits,
        energy_floor=round(ENERGY_FLOOR * 2 ** (energy_bits + lib.FV_MEAN_GAIN_BITS)),
        log_centre=round((log_centre / np.log(2) + energy_bits + lib.FV_MEAN_GAIN_BITS) * 2**16),
        log_gain=round(np.log(2) / log_step * 2**16),
    )
    features, feature_steps = compile_features(model, plan, mean, steps, for_network)
    sections: Sections = {
        "fpar": parameters,
        **fft_sections(window, settings.fft_size),
        "flog": log_table(),
        **filter_sections(np.round(filters * 2.0**weight_bits)),
        **dct_sections(dct * log_step, dct.sum(axis=1) * log_centre, steps, lows),
        **_band_sections(mean, log_centre, log_step),
        **features,
    }
    return CompiledFrontend(sections, steps, feature_steps, log_step, log_centre)


def _band_sections(mean: MeanModel, log_centre: float, log_step: float) -> Sections:
    if not len(mean.band_biases):
        return {}
    biases = (mean.band_biases + (mean.band_weights.sum(axis=1) - 1) * log_centre) / log_step
    return {
        "fban": integer_rows(mean.band_weights * 2**lib.FV_BAND_BITS),
        "fbab": np.round((biases + 0.5) * 2**lib.FV_BAND_BITS).astype("<i4"),
    }
