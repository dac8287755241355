"""Brings images of released format versions to the present one."""

import json
import struct

import numpy as np

from fixvox.compiler.image import Sections, as_task, c_struct, pack, text_section
from fixvox.compiler.tasks import endpoint_rules
from fixvox.core.native import Image, dtype_of, lib
from fixvox.errors import ImageError

_VERSION = slice(4, 8)
_KINDS_1 = ("dictation", "grammar", "keywords")  # by mode


def is_released_earlier(data: bytes) -> bool:
    return data[_VERSION] == (1).to_bytes(4, "little")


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
        return pack(model | as_task(task | _utterance_sections(old)) if task else model)
    except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError, struct.error):
        raise ImageError(f"{name}: this image of format version 1 is inconsistent") from None


def _description(meta: bytes) -> np.ndarray:
    fields = dict(json.loads(meta))
    fields["tasks"] = [{"name": "", "kind": fields.pop("task"), "keywords": fields.pop("keywords")}]
    return text_section(json.dumps(fields))


def _utterance_sections(old: Sections) -> Sections:
    """Version 1 kept its pauses in "tpar". They could not be chosen, so the rules replace them."""
    *words, settle, faint, idle, voice, mode, phones = struct.unpack(
        "<4IH10x3H2B", old["tpar"].tobytes()
    )
    (frontend,) = old["fpar"].view(dtype_of("fv_frontend_parameters"))
    return {
        "tpar": c_struct(
            "fv_transcriber_params",
            **dict(zip(("any_column", "quiet_column", "items", "threshold"), words, strict=True)),
            settle_frames=settle,
            idle_frames=idle,
            faint=faint,
            voice_cost=voice,
            mode=mode,
            keep_phones=phones,
        ),
        "tend": endpoint_rules(
            _KINDS_1[mode], int(frontend["sample_rate"]) / int(frontend["frame_shift"])
        ),
    }
