"""A plan: the width of each stage, the size of the model, and the search's beams and weights."""

import dataclasses
import json
import os
import re
import reprlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from fixvox import tuning
from fixvox.base.bundled import MODELS
from fixvox.errors import PlanError
from fixvox.formats.text import read_text

COST_UNIT = 0.1024
"""Nats in one step of a cost, and of the beams."""

FORMAT = 2
MAX_FILE_BYTES = 8 << 10  # a dotted TOML key takes time and memory by the square of its length
STAGES = (
    *("audio", "fft", "logspec", "mfcc"),
    *("euclid", "mahalanobis", "density", "normalized", "acoustic"),
    *("lm", "path"),
)
FRONTEND_KEYS = (
    *STAGES[:4],
    "fft_scaling",
    "mfcc_range",
    "adaptation",
    "cmn_prior",
    "suppression",
    "silence",
)
SCORER_WIDTHS = (*STAGES[4:9], "mean", "variance", "weight")
CHOICES: dict[str, Sequence[Any]] = {
    **dict.fromkeys(STAGES, range(2, 17)),
    "euclid": range(2, 16),
    "mahalanobis": range(2, 16),
    "density": range(2, 16),
    "normalized": range(2, 9),
    "mean": range(2, 9),
    "variance": range(1, 9),
    "weight": range(1, 9),
    "fft_scaling": ("block", "fixed"),
    "mfcc_range": ("auto", "fft", "model"),
    "adaptation": ("speaker", "none"),
    "cmn_prior": range(1, 301),
    "suppression": ("model", "none"),
    "silence": ("decode", "skip"),
    "subsampling": range(1, 3),
    "distance": ("linear", "log"),
    "top_n": range(1, 33),
    "beam": range(10, 10_001),
    "word_beam": range(10, 10_001),
    "max_hmms": range(4, 20_001),
    "backpointers": range(1, 17),
    "language_weight": range(1, 21),  # or anything between
    "word_penalty": range(51),  # likewise
    "gaussians": range(1, 4097),
    "merging": ("plain", "sharp"),
    "senones": ("auto", "used", "all"),
    "compression": ("none", "qhmm", "sdchmm"),
    "network": ("auto", "large", "small", "none"),  # or a file
    "network_weight": range(2, 9),
    "network_activation": range(2, 8),
}
"""What each key may be."""

_AUTOMATIC = ("beam", "word_beam", "max_hmms", "backpointers", "gaussians")
_FRACTIONAL = ("language_weight", "word_penalty")
_NAMED = MODELS / "plans"


@dataclass(frozen=True, init=False)
class Plan:
    """The default plan, with the given keys changed. docs/reference/plans.md describes each.

    Beams that are None suit the task, and `gaussians=None` keeps them all.
    """

    audio: int = 16
    fft: int = 16
    logspec: int = 16
    mfcc: int = 16
    euclid: int = 8
    mahalanobis: int = 8
    density: int = 8
    normalized: int = 8
    acoustic: int = 16
    lm: int = 16
    path: int = 16
    mean: int = 8
    variance: int = 8
    weight: int = 8
    fft_scaling: str = "block"
    mfcc_range: str = "auto"
    adaptation: str = "speaker"
    cmn_prior: int = tuning.CMN_C1_PRIOR_FRAMES
    suppression: str = "model"
    silence: str = "decode"
    subsampling: int = 1
    distance: str = "linear"
    top_n: int = 4
    beam: int | None = None
    word_beam: int | None = None
    max_hmms: int | None = None
    backpointers: int | None = None
    language_weight: float = tuning.LANGUAGE_WEIGHT
    word_penalty: float = tuning.DICTATION_WORD_NATS
    gaussians: int | None = None
    merging: str = "plain"
    senones: str = "auto"
    compression: str = "none"
    network: str = "auto"
    network_weight: int = 8
    network_activation: int = 7

    def __init__(self, /, **keys: Any) -> None:
        for key, value in keys.items():
            object.__setattr__(self, key, checked(key, value))

    def replace(self, /, **keys: Any) -> "Plan":
        return Plan(**{**self.as_dict(), **keys})

    @property
    def network_file(self) -> Path | None:
        return None if self.network in CHOICES["network"] else Path(self.network)

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def to_toml(self) -> str:
        """Every key, so that the file keeps its meaning when the defaults change."""
        values = {key: "auto" if value is None else value for key, value in self.as_dict().items()}
        lines = [
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
        ]
        return "\n".join([f"format = {FORMAT}", *lines, ""])


PlanSource = Plan | str | os.PathLike[str] | None


def checked(key: str, value: Any) -> Any:
    """The value in its usual form, or an error that lists the valid choices."""
    if key not in CHOICES:
        raise PlanError(f"{_shown(key)} is not a plan key; the keys are {', '.join(CHOICES)}")
    choices, given = CHOICES[key], value
    if key == "network" and _names_a_file(value):
        return os.fspath(Path(value).absolute())
    if isinstance(value, str):
        value = value.strip().lower()
        value = int(value) if re.fullmatch(r"[0-9]{1,9}", value) else value
    if key in _FRACTIONAL:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{0,9}\.[0-9]{1,20}", value):
            value = float(value)
        if isinstance(value, Real) and choices[0] <= value <= choices[-1] and value % 1:
            return float(value)
    if key in _AUTOMATIC and value in (None, "auto"):
        return None
    if isinstance(value, bool) or value not in choices:
        valid = (
            f"{choices[0]} to {choices[-1]}" if isinstance(choices, range) else ", ".join(choices)
        )
        valid += ", or a .npz file" * (key == "network")
        raise PlanError(f"{key} cannot be {_shown(given)}; choose from {valid}")
    return value if isinstance(value, str) else int(value)


def _names_a_file(value: object) -> bool:
    return isinstance(value, os.PathLike) or (
        isinstance(value, str) and bool(re.search(r"[./\\]", value))
    )


def _shown(value: object) -> str:
    """Short, whatever a file held."""
    try:
        return reprlib.repr(value)
    except ValueError:  # Python will not write out an integer of thousands of digits
        return "so large a number"


def load_plan(source: PlanSource) -> Plan:
    """From a Plan, the name of one that comes with fixvox, or a TOML file. Keys may follow either,
    or stand alone, as in "tiny,top_n=3" and "network=own.npz"."""
    if isinstance(source, Plan):
        return source
    if not isinstance(source, str | os.PathLike | None):
        raise PlanError(f"plan= takes a name, a path or a fixvox.Plan, not {source!r}")
    if isinstance(source, str) and "=" in source and not os.path.exists(source):
        base, *changes = re.split(r"(?:^|,)\s*(\w+)\s*=", source)
        if changes:
            return load_plan(base or None).replace(
                **dict(zip(changes[::2], changes[1::2], strict=True))
            )
    name = source.lower() if isinstance(source, str) else None
    if source is None or name == "default":
        return Plan()
    named = {path.stem: path for path in sorted(_NAMED.glob("*.toml"))}
    path = named[name] if name in named else Path(source)
    if not os.path.exists(path):
        raise PlanError(f"{source}: no such plan file; named plans are default, {', '.join(named)}")
    try:
        keys = _keys_of(read_table(path))
        if _names_a_file(keys.get("network")):
            keys["network"] = path.parent / keys["network"]
        return Plan(**keys)
    except PlanError as error:
        raise PlanError(f"{path}: {error}") from None


def read_table(path: Path) -> dict[str, Any]:
    """A small TOML file, with its keys in lower case."""
    try:
        table = tomllib.loads(read_text(path, MAX_FILE_BYTES).replace("\N{NO-BREAK SPACE}", " "))
    except (ValueError, RecursionError) as error:
        raise PlanError(f"not valid TOML: {str(error)[-200:]}") from None
    keys = {key.lower(): value for key, value in table.items()}
    if len(keys) < len(table):
        raise PlanError("a key is given twice, in different letter case")
    return keys


def _keys_of(keys: dict[str, Any]) -> dict[str, Any]:
    if (version := keys.pop("format", FORMAT)) not in (1, FORMAT):
        raise PlanError(f"plan format {_shown(version)} is not known to this fixvox")
    return {"network": "none"} | keys if version == 1 else keys  # which knew no network
