"""An image's sections as tables and parameters, by the stage that reads them."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from fixvox.core.native import Image
from fixvox.lab.vectors.signals import Signal

JOINING = "scores"
"""The stage that adds the network's costs, and the gate."""

# Each section with its C type. A struct that stands alone holds parameters.
_PARAMETERS = {
    "fpar": "fv_frontend_parameters",
    "epar": "fv_network_params",
    "ffea": "fv_features_parameters",
    "fvad": "fv_vad_parameters",
    "fmea": "fv_mean_parameters",
    "fada": "fv_adaptation_parameters",
    "spar": "fv_scorer_params",
    "ehyb": "fv_hybrid_params",
    "npar": "fv_ngram_params",
    "gpar": "fv_search_params",
    "lpar": "fv_lookahead_params",
}
_TABLES = {
    "fft": "fwin:int16_t ftwi:int16_t",
    "logspec": "fmel:fv_mel_filter fwgt:uint16_t flog:uint16_t fban:int16_t fbab:int32_t",
    "network": "elay:fv_layer ewei:int8_t egai:int16_t ebia:int32_t",
    "mfcc": "fdct:int16_t frow:fv_cepstrum_row",
    "features": """fgai:int32_t fter:fv_feature_term flda:int16_t fpri:fv_mean_prior fcla:int16_t
        fclb:int32_t fada:fv_adaptation_parameters fwar:fv_warp frew:int16_t freb:int32_t
        frem:int16_t frec:int16_t""",
    "euclid": """saxe:fv_axis sstr:uint16_t sbok:fv_codebook sgau:uint16_t scod:uint8_t
        slge:uint16_t""",
    "mahalanobis": "slgp:int32_t",
    "density": "slgs:uint16_t",
    "acoustic": "spar:fv_scorer_params swei:uint8_t scol:uint16_t",
    JOINING: "erun:fv_run vgat:fv_gate_step vsil:uint16_t",
    "lm": """garc:fv_arc gtst:uint32_t ntre:fv_tree_node nsta:fv_ngram_state nsuc:uint32_t
        nwst:uint32_t nfir:uint16_t nfan:fv_fan_out nvar:fv_variant nrig:uint8_t nons:uint16_t
        npro:uint16_t nfil:fv_filler""",
    "path": "ghmm:fv_state lrun:fv_run",
}


def parameters_of(image: Image) -> dict[str, int]:
    return {
        name: int(values[0])
        for section, c_type in _PARAMETERS.items()
        if section in image.sections
        for name, values in _fields(section, image.array(section, c_type))
        if values.ndim == 1
    }


def tables_of(image: Image, stage: str) -> dict[str, Signal]:
    sections = dict(entry.split(":") for entry in _TABLES.get(stage, "").split())
    return {
        f"image/{name}": Signal(
            values,
            " ".join(["entry", "row", "column"][: values.ndim]),
            8 * values.itemsize,
            values.dtype.kind == "i",
        )
        for section, c_type in sections.items()
        if section in image.sections
        for name, values in _fields(section, image.array(section, c_type))
        if values.ndim > 1 or section not in _PARAMETERS
    }


def _fields(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if not array.dtype.names:
        yield name, array
    for field in array.dtype.names or ():
        yield from _fields(f"{name}_{field}", array[field])
