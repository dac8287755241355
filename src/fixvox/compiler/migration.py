"""Brings images of released format versions to the present one."""

import json
import struct

import numpy as np

from fixvox import tuning
from fixvox.compiler.confidence import confidence_params, plain_weight_set
from fixvox.compiler.gate import compile_gate
from fixvox.compiler.image import Sections, as_task, c_struct, pack, text_section
from fixvox.compiler.tasks import endpoint_rules, transcriber_params
from fixvox.core.native import Image, dtype_of, ffi, lib
from fixvox.errors import ImageError

_VERSION = slice(4, 8)
_KINDS_1 = ("dictation", "grammar", "keywords")  # by mode


def migrated(data: bytes, name: str) -> bytearray:
    """Version 1 has the same container, which holds one task and does not mark it off."""
    relabelled = bytearray(data)
    relabelled[_VERSION] = lib.FV_IMAGE_VERSION.to_bytes(4, "little")  # outside the checksum
    old: Sections = {key: np.array(part) for key, part in Image(relabelled, name).sections.items()}
    model = {key: array for key, array in old.items() if key[0] in "fsc"}
    task = {key: array for key, array in old.items() if key[0] in "gwtnl"}
    if "nbla" in task:
        task["nvar"] = task.pop("nbla")
    try:
        if "meta" in old:
            model["meta"] = _description(old["meta"].tobytes())
        if "ffea" in old:
            model |= _feature_sections(old)
        if task:
            model |= compile_gate(tuning.ENERGY_GATE, _silent_columns(old), _unit(old))
            model |= as_task(task | _task_sections(old))
        return pack(model)
    except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError, struct.error):
        raise ImageError(f"{name}: this image of format version 1 is inconsistent") from None


def _description(meta: bytes) -> np.ndarray:
    fields = dict(json.loads(meta))
    fields["tasks"] = [{"name": "", "kind": fields.pop("task"), "keywords": fields.pop("keywords")}]
    fields["plan"] = {**fields["plan"], "network": "none"}
    return text_section(json.dumps(fields))


def _feature_sections(old: Sections) -> Sections:
    """Version 1 had no VAD, and kept the levels that now serve one with those of the mean."""
    features = old["ffea"][: ffi.sizeof("fv_features_parameters")]
    (delay,) = features.view(dtype_of("fv_features_parameters"))["delay"]
    memory, quietest, window, margin, headroom, jump, rise, wobble, smoothing, decay, trust = (
        struct.unpack("<Hh3H4x3H2x3H", old["fmea"].tobytes())
    )
    return {
        "ffea": features,
        "fpri": old["fpri"].view("<i2").reshape(-1, 4)[:, :3],
        "fmea": c_struct(
            "fv_mean_parameters",
            memory=memory,
            window=window,
            headroom=headroom,
            jump=jump,
            pause_frames=tuning.CMN_PAUSE_FRAMES,
            onset_frames=delay,
            smoothing=smoothing,
            decay=decay,
            trust=trust,
        ),
        "fvad": c_struct(
            "fv_vad_parameters",
            quietest=quietest,
            margin=margin,
            rise=rise,
            wobble=wobble,
            steady_frames=tuning.VAD_STEADY_FRAMES,
            smoothing=smoothing,
            lead_frames=tuning.ENERGY_GATE.lead_frames,
            release=round(tuning.ENERGY_GATE.release * lib.FV_PRESENCE_STEPS_PER_NAT),
        ),
    }


def _unit(old: Sections) -> float:
    return int(old["tcon"].view("<u4")[0]) / 4096


def _silent_columns(old: Sections) -> np.ndarray:
    """Those of the HMMs that pauses use, other than the garbage model's."""
    (search,) = old["gpar"].view(dtype_of("fv_search_params"))
    if "garc" in old:
        arcs = old["garc"].view(dtype_of("fv_arc"))
        hmms = arcs["hmm"][
            (arcs["label"] & lib.FV_LABEL_FILLER > 0) & (arcs["hmm"] < lib.FV_EMPTY_ARC)
        ]
    else:
        hmms = old["nfil"].view(dtype_of("fv_filler"))["hmm"][:1]
    lanes = int(search["lanes"])
    states = lanes - 1 if lanes == lib.FV_PLAIN_LANES else lanes // 2
    columns = (
        old["ghmm"].view(dtype_of("fv_state"))["column"].reshape(-1, lanes)[hmms, 1 : states + 1]
    )
    return np.unique(columns[columns < int(search["columns"]) - 2])


def _task_sections(old: Sections) -> Sections:
    """Of its pauses and confidence weights, users could choose only the threshold."""
    threshold, mode = struct.unpack("<12xI18xBx", old["tpar"].tobytes())
    (frontend,) = old["fpar"].view(dtype_of("fv_frontend_parameters"))
    kind, garbage_gaussians = _KINDS_1[mode], int(old["sbok"].view("<u2")[-2])
    frame_rate = int(frontend["sample_rate"]) / int(frontend["frame_shift"])
    parameters = transcriber_params(kind, frame_rate, _unit(old)).copy()
    parameters.view(dtype_of("fv_transcriber_params"))["threshold"] = threshold
    sections = {
        "tpar": parameters,
        "tend": endpoint_rules(kind, frame_rate),
        "tcon": confidence_params(kind, plain_weight_set(garbage_gaussians), _unit(old)),
    }
    if "lpar" in old:
        sections["lpar"] = old["lpar"][: ffi.sizeof("fv_lookahead_params")]
    return sections
