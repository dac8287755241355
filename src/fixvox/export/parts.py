"""The parts of the core that firmware can leave out: which an image needs, and what they cost."""

from collections.abc import Collection

from fixvox.core.native import Image, ffi, lib

# Upper bounds in bytes on a Cortex-M4, from arm-none-eabi-gcc 12 at -O2, with the C library's
# helpers. `python tools/cortex_m parts` measures them, and a test keeps them true.
FRONT_END_CODE = 4720
PARTS = {
    "DECODER": 15360,
    "NETWORK": 3950,
    "SENONE_HEAD": 500,
    "SPARSE_LAYERS": 850,
    "PLAIN_PATH": 730,
    "NGRAM": 5900,
    "MARKS": 2050,
    "LOADING": 400,
    "WAKE": 1650,
    "SKIPS": 350,
    "ADAPTATION": 2450,
    "LDA": 150,
    "SUPPRESSION": 860,
    "NARROW_AUDIO": 200,
    "NARROW_FFT": 250,
    "NARROW_SCORES": 300,
    "OWN_FRONT_END": 4700,
    "SCALED_DISTANCE": 400,
    "LOG_DISTANCE": 500,
    "QHMM": 800,
    "SDCHMM": 490,
}
_STACKS = {
    "OWN_FRONT_END": 448,
    "DECODER": 568,
    "NETWORK": 640,
    "MARKS": 768,
    "WAKE": 768,
    "SPARSE_LAYERS": 1500,
    "NGRAM": 2300,
    "ADAPTATION": 2800,
}
_FRONT_END_STACK = 384


def needed_parts(image: Image) -> list[str]:
    sections = image.sections
    front = image.struct("fpar", "fv_frontend_parameters")
    needs = {
        "SUPPRESSION": front.remove_noise,
        "NARROW_AUDIO": front.audio_bits < 16 or front.dither,
        "NARROW_FFT": front.fft_bits < 16 and "frad" not in sections,
        "OWN_FRONT_END": "fopt" in sections,
    }
    if "spar" in sections:
        scorer = image.struct("spar", "fv_scorer_params")
        searches = [image.struct(key, "fv_search_params") for key in sections if key[:4] == "gpar"]
        needs |= {
            "DECODER": True,
            "NETWORK": "epar" in sections,
            "SENONE_HEAD": _has_senone_head(image),
            "SPARSE_LAYERS": _has_sparse_layers(image),
            "PLAIN_PATH": "epar" not in sections,
            "NGRAM": any(key[:4] == "npar" for key in sections),
            "MARKS": "mdid" in sections or _has_entities(image),
            "LOADING": "mdid" in sections,
            "WAKE": "wake" in sections,
            "SKIPS": any(search.lanes != lib.FV_PLAIN_LANES for search in searches),
            "ADAPTATION": "fada" in sections,
            "LDA": "flda" in sections,
            "NARROW_SCORES": scorer.acoustic_gain,
            "SCALED_DISTANCE": scorer.distance == lib.FV_DISTANCE_SCALED,
            "LOG_DISTANCE": scorer.distance == lib.FV_DISTANCE_LOG,
            "QHMM": scorer.compression == lib.FV_COMPRESSION_QHMM,
            "SDCHMM": scorer.compression == lib.FV_COMPRESSION_SDCHMM,
        }
    return [part for part in PARTS if needs.get(part)]


def _has_entities(image: Image) -> bool:
    """A task's first mark only names its intent."""
    slots = [data for key, data in image.sections.items() if key[:4] == "wslo"]
    marks = [data for key, data in image.sections.items() if key[:4] == "wmar"]
    return any(map(any, slots)) or any(len(data) > ffi.sizeof("fv_mark") for data in marks)


def _has_senone_head(image: Image) -> bool:
    """Without one, the layers are the body's, the gains and the states."""
    if "epar" not in image.sections:
        return False
    blocks: int = image.struct("epar", "fv_network_params").blocks
    return len(image.sections["elay"]) > (2 * blocks + 2) * int(ffi.sizeof("fv_layer"))


def _has_sparse_layers(image: Image) -> bool:
    layers = ffi.from_buffer("fv_layer[]", image.sections.get("elay", b""))
    return any(layer.shift >= lib.FV_SPARSE_LAYER for layer in layers)


def stack_bytes(parts: Collection[str]) -> int:
    return max([_FRONT_END_STACK, *(size for part, size in _STACKS.items() if part in parts)])


def code_bytes(parts: Collection[str]) -> int:
    unused = {"SUPPRESSION"} if "DECODER" in parts and "PLAIN_PATH" not in parts else set()
    return FRONT_END_CODE + sum(PARTS[part] for part in PARTS.keys() & set(parts) - unused)
