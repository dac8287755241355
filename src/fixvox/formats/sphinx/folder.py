"""A Sphinx model folder, with its files checked against each other."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.sphinx import mllr, parameters
from fixvox.formats.sphinx.acoustic_model import AcousticModel, FeatureSettings
from fixvox.formats.sphinx.feat_params import DEFAULTS_HINT, read_feat_params
from fixvox.formats.sphinx.mdef import ModelDefinition, read_mdef
from fixvox.formats.sphinx.sendump import read_sendump
from fixvox.formats.sphinx.triphones import distinct_hmms, triphone_table

VARIANCE_FLOOR = 1e-4
_S2_4X_LENGTHS = [12, 24, 3, 12]


def read_settings(folder: Path) -> FeatureSettings:
    return read_feat_params(_feat_params_path(folder))[0]


def read_acoustic_model(folder: Path) -> AcousticModel:
    settings, lda_rows = read_feat_params(_feat_params_path(folder))
    definition = read_mdef(folder / "mdef")
    lda = _read_lda(folder / "feature_transform", settings, lda_rows)
    means, variances = _read_gaussians(folder, _stream_lengths(settings, lda))
    codebooks, gaussians, _ = means[0].shape
    hmm_row, hmm_phone, row_hmm = distinct_hmms(definition)
    hmm_senones = definition.sequences[definition.row_sequence[hmm_row]]
    return AcousticModel(
        settings=settings,
        lda=lda,
        means=means,
        variances=variances,
        weight_costs=_read_weights(folder, (len(means), gaussians, definition.senone_count)),
        senone_codebook=_senone_codebooks(folder, definition, codebooks, hmm_senones, hmm_phone),
        transitions=_read_transitions(folder / "transition_matrices", definition),
        phones=definition.phones,
        silence=definition.silence,
        fillers=definition.fillers,
        hmm_senones=hmm_senones,
        hmm_matrix=definition.row_matrix[hmm_row],
        hmm_phone=hmm_phone,
        triphones=triphone_table(definition, row_hmm),
    )


def _feat_params_path(folder: Path) -> Path:
    path = folder / "feat.params"
    try:
        for found in filter(Path.exists, (path, folder / "feat_params.json")):
            return found
        if (folder / "mdef").exists():
            raise FormatError(f"{path}: missing; {DEFAULTS_HINT}")
        if not folder.is_dir():
            raise FormatError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")
        inner = sorted(folder.glob("*/mdef"))
    except OSError as error:
        raise FormatError(f"{folder}: {error.strerror}") from None
    hint = f"; try {inner[0].parent}" if inner else ""
    raise FormatError(f"{folder}: not a Sphinx model folder (no mdef or feat.params){hint}")


def _read_lda(path: Path, settings: FeatureSettings, rows: int) -> NDArray[np.float64] | None:
    if not path.exists():
        return None
    if settings.feature == "s2_4x":
        raise FormatError(f"{path}: cannot be applied to the four streams of -feat s2_4x")
    lda = parameters.read_lda(path)[: rows or None]
    outputs, inputs = lda.shape
    if inputs != 3 * settings.cepstra or outputs > inputs:
        raise FormatError(
            f"{path}: maps {inputs} dimensions to {outputs}, "
            f"but the features have {3 * settings.cepstra}"
        )
    if any(max(stream) >= outputs for stream in settings.subvectors):
        raise FormatError(f"{path}: has {outputs} outputs, and -svspec goes past them")
    return lda


def _stream_lengths(settings: FeatureSettings, lda: NDArray[np.float64] | None) -> list[int]:
    if settings.feature == "s2_4x":
        return _S2_4X_LENGTHS
    if settings.subvectors:
        return [len(stream) for stream in settings.subvectors]
    return [3 * settings.cepstra if lda is None else len(lda)]


def _read_gaussians(
    folder: Path, lengths: list[int]
) -> tuple[tuple[NDArray[np.float32], ...], tuple[NDArray[np.float32], ...]]:
    means = parameters.read_gaussians(folder / "means")
    variances = parameters.read_gaussians(folder / "variances")
    found = [stream.shape[2] for stream in means]
    if found != lengths:
        raise FormatError(
            f"{folder / 'means'}: has streams of {found} dimensions, but feat.params "
            f"(-feat, -ncep, -svspec, -ldadim) and any feature_transform give {lengths}"
        )
    if [stream.shape for stream in variances] != [stream.shape for stream in means]:
        raise FormatError(f"{folder / 'variances'}: does not have the shape of the means")
    if (folder / "mllr_matrix").exists():
        means, variances = mllr.transformed(folder / "mllr_matrix", means, variances)
    return means, tuple(np.maximum(stream, VARIANCE_FLOOR) for stream in variances)


def _read_weights(folder: Path, shape: tuple[int, int, int]) -> NDArray[np.float32]:
    """Prefers sendump where there are both, as PocketSphinx does."""
    if (folder / "sendump").exists():
        return read_sendump(folder / "sendump", *shape)
    path = folder / "mixture_weights"
    if not path.exists():
        raise FormatError(f"{folder}: has neither sendump nor mixture_weights")
    costs = parameters.read_mixture_weights(path)
    if costs.shape != shape:
        raise FormatError(
            f"{path}: has {costs.shape} streams, Gaussians and senones, "
            f"but means and mdef have {shape}"
        )
    return costs


def _senone_codebooks(
    folder: Path,
    definition: ModelDefinition,
    codebooks: int,
    hmm_senones: NDArray[np.int32],
    hmm_phone: NDArray[np.int32],
) -> NDArray[np.int32]:
    senones, phones = definition.senone_count, len(definition.phones)
    if (folder / "senmgau").exists():
        raise FormatError(f"{folder / 'senmgau'}: a senone-to-codebook map is not supported")
    if codebooks == senones:
        return np.arange(senones, dtype=np.int32)
    senone_codebook = np.zeros(senones, np.int32)
    if codebooks == 1:
        return senone_codebook
    if codebooks != phones:
        raise FormatError(
            f"{folder / 'means'}: has {codebooks} codebooks, but mdef calls for 1, "
            f"{phones} (one a phone) or {senones} (one a senone)"
        )
    senone_codebook[hmm_senones] = hmm_phone[:, None]
    if (senone_codebook[hmm_senones] != hmm_phone[:, None]).any():
        raise FormatError(f"{folder / 'mdef'}: phones with different codebooks share a senone")
    return senone_codebook


def _read_transitions(path: Path, definition: ModelDefinition) -> NDArray[np.float64]:
    transitions = parameters.read_transitions(path)
    matrices, states, _ = transitions.shape
    if (matrices, states) != (definition.matrix_count, definition.sequences.shape[1]):
        raise FormatError(
            f"{path}: has {matrices} matrices of {states} states, but mdef has "
            f"{definition.matrix_count} of {definition.sequences.shape[1]}"
        )
    return transitions
