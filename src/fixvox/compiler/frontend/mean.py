"""What speech looks like to a model, for the cepstral mean, adaptation and the missing band."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fixvox import tuning
from fixvox.compiler.frontend.design import (
    STATIC,
    Floats,
    check_limits,
    dct_matrix,
    feature_matrix,
    feature_terms,
    log_bands,
    mel_edges,
)
from fixvox.formats.sphinx.acoustic_model import AcousticModel, FeatureSettings

_CLASS_LIMIT = 127  # of the sum of a centre's magnitudes, which the core holds in 16 bits of Q9

_ANY_LEVEL = 100.0  # variance of the level: so large that the prediction follows it exactly
_PREDICTION_LIMIT = 7.9  # of the sum of a row's magnitudes, which the core holds in 16 bits of Q13


class MeanModel(NamedTuple):
    """Plain arrays. Cepstra here are in units of `sigmas`."""

    sigmas: Floats  # each coefficient's standard deviation within a class, in the model's units
    classes: Floats  # [class, coefficient]: the centres of a few kinds of speech sound
    shares: Floats
    silence: Floats
    prior: Floats  # the mean expected of a recording, but for C0
    band_weights: Floats  # [missing band, telephone band], on log energies
    band_biases: Floats
    # Finer classes, with silence, as they look after that prediction: see band_restoration.h.
    restoration_weights: Floats  # [class, coefficient]: with the biases, the log posteriors
    restoration_biases: Floats
    restoration_common: Floats
    restoration_corrections: Floats

    @property
    def class_biases(self) -> Floats:
        """The likeliest class of x maximises classes @ x + class_biases."""
        biases: Floats = np.log(self.shares) - (self.classes**2).sum(axis=1) / 2
        return biases

    @property
    def spread(self) -> Floats:
        """Each coefficient's standard deviation over all speech, in the model's units."""
        spread: Floats = self.sigmas * np.sqrt(1 + self.shares @ self.classes**2)
        return spread


@lru_cache(maxsize=1)
def fit_mean_model(model: AcousticModel) -> MeanModel:
    """Senones weigh alike, since a model gives more of them to the commoner sounds."""
    settings = model.settings
    check_limits(settings)
    means, variances = _static_moments(model)
    silent = model.hmm_senones[model.silence]
    spoken = np.unique(model.hmm_senones[~np.isin(model.hmm_phone, model.fillers)])
    speech, within = means[spoken if len(spoken) else silent], variances.mean(axis=0)
    centre, between = speech.mean(axis=0), np.atleast_2d(np.cov(speech.T, bias=True))

    centres, shares = _cluster(speech, 1 / within, tuning.CMN_CLASSES)
    variance = within + np.maximum(between.diagonal() - shares @ (centres - centre) ** 2, 0)
    dct = dct_matrix(settings)
    sigmas = np.maximum(np.sqrt(variance), _least_sigmas(dct))
    sigmas *= max(np.abs(centres / sigmas).sum(axis=1).max() / _CLASS_LIMIT, 1)

    hz = np.arange(settings.fft_size // 2) * settings.sample_rate / settings.fft_size
    usual = log_bands(settings, 10 ** (np.interp(hz, *np.transpose(tuning.SPEECH_SPECTRUM)) / 10))
    weights = _band_weights(settings, between + tuning.RESTORATION_WITHIN_SHARE * np.diag(within))
    fine, fine_shares = _cluster(speech, 1 / within, tuning.RESTORATION_CLASSES - 1)
    silence = means[silent].mean(axis=0) / sigmas
    restoration = _restoration(
        dct / sigmas[:, None],
        weights,
        np.vstack([fine / sigmas, silence]),
        np.append(fine_shares, tuning.RESTORATION_SILENCE_SHARE),
    )
    return MeanModel(
        sigmas=sigmas,
        classes=centres / sigmas,
        shares=shares,
        silence=silence,
        prior=(dct @ (usual - usual.mean()) - centre) / sigmas,
        band_weights=weights,
        band_biases=usual[weights.shape[1] :] - weights @ usual[: weights.shape[1]],
        **restoration,
    )


def _least_sigmas(dct: Floats) -> Floats:
    """16 bits hold 64 sigmas, which must cover any level, and any slope that speech can have."""
    nats = np.append(tuning.LOUDEST_NATS, np.full(len(dct) - 1, tuning.STEEPEST_NATS))
    least: Floats = np.abs(dct).sum(axis=1) * nats / 64
    return least


def _static_moments(model: AcousticModel) -> tuple[Floats, Floats]:
    """Each senone's mean and variance of the cepstra: [senone, coefficient]."""
    order = np.argsort(model.senone_codebook, kind="stable")
    codebooks, starts = np.unique(model.senone_codebook[order], return_index=True)
    firsts, seconds = [], []
    for costs, means, variances in zip(
        model.weight_costs, model.means, model.variances, strict=True
    ):
        weights = np.exp(costs.min(axis=0) - costs, dtype=float).T
        weights /= weights.sum(axis=1, keepdims=True)
        both = np.concatenate([means, means.astype(float) ** 2 + variances], axis=2)
        moments = np.empty((len(weights), both.shape[2]))
        for codebook, senones in zip(codebooks, np.split(order, starts[1:]), strict=True):
            moments[senones] = weights[senones] @ both[codebook]
        first, second = np.hsplit(moments, 2)
        firsts.append(first)
        seconds.append(np.maximum(second - first**2, 1e-4))
    terms = feature_terms(model.settings)
    static = np.flatnonzero(terms[:, 0] == STATIC)
    unmix = np.linalg.pinv(feature_matrix(model))[static[np.argsort(terms[static, 1])]]
    return np.hstack(firsts) @ unmix.T, np.maximum(np.hstack(seconds) @ unmix.T**2, 1e-4)


def _cluster(points: Floats, precisions: Floats, count: int) -> tuple[Floats, Floats]:
    """k-means from evenly spaced points: each class's centre and share."""
    centres = points[np.unique(np.linspace(0, len(points) - 1, count).astype(int))]
    for _ in range(tuning.CMN_CLUSTERING_ROUNDS):
        nearest = ((centres**2 @ precisions) - 2 * points @ (centres * precisions).T).argmin(axis=1)
        members = (nearest == np.flatnonzero(np.bincount(nearest))[:, None]).astype(float)
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres, members.mean(axis=1)


def _band_weights(settings: FeatureSettings, covariance: Floats) -> Floats:
    """The regression of the bands above a telephone's on those within it."""
    heard = int(np.sum(mel_edges(settings)[2:] <= tuning.TELEPHONE_HZ))
    if heard == 0 or settings.sample_rate <= 8000:
        return np.empty((0, settings.filters))
    dct = dct_matrix(settings)
    inverse = np.linalg.pinv(dct)
    bands = inverse @ covariance @ inverse.T + _ANY_LEVEL
    detail = tuning.RESTORATION_RIPPLE * (np.eye(settings.filters) - inverse @ dct)
    ridge = 1e-3
    while True:
        known = (bands + detail)[:heard]
        weights: Floats = np.linalg.solve(
            known[:, :heard] + ridge * np.eye(heard), known[:, heard:]
        ).T
        if np.abs(weights).sum(axis=1).max(initial=0) < _PREDICTION_LIMIT:
            return weights
        ridge *= 2


def _restoration(
    dct: Floats, band_weights: Floats, centres: Floats, shares: Floats
) -> dict[str, Floats]:
    """The mean of a wide-band cepstrum given its linear prediction, under a Gaussian mixture."""
    heard, inverse = band_weights.shape[1], np.linalg.pinv(dct)
    predict = dct @ np.vstack([np.eye(heard), band_weights])
    seen = predict @ inverse[:heard]
    ripple = predict @ (np.eye(heard) - (inverse @ dct)[:heard, :heard]) @ predict.T
    precision = np.linalg.inv(
        tuning.RESTORATION_WITHIN_SHARE * (seen @ seen.T + 1e-3 * np.eye(len(seen)))
        + tuning.RESTORATION_RIPPLE * ripple
    )
    gain, narrow = tuning.RESTORATION_WITHIN_SHARE * seen.T @ precision, centres @ seen.T
    return {
        "restoration_weights": narrow @ precision,
        "restoration_biases": np.log(shares) - (narrow @ precision * narrow).sum(axis=1) / 2,
        "restoration_common": gain - np.eye(len(gain)),
        "restoration_corrections": centres - narrow @ gain.T,
    }
