"""The dictionary and the language model that come with an acoustic model."""

import filecmp
import os
import re
from pathlib import Path

from fixvox.errors import FormatError

_NAMES = {
    "dictionary": r"(?!noise|filler).+\.dict?|(cmu)?dict(ionary)?(\.txt)?|lexicon\.txt",
    "lm": r"(?!.*[-_.]phones?\.)(.+\.(lm|lm\.bin|dmp|arpa)|lm\.bin)(\.(gz|bz2|xz))?",
}


class NoLanguageModel(FormatError):
    """Dictation is asked of a model that has none of its own."""


def companions(model: Path, part: str, default_model: Path) -> list[Path]:
    """The files that may be the model's "dictionary" or "lm": those in its folder, or else those
    beside it, in a folder that holds models alone, as CMU Sphinx lays them out."""
    found = _files(model, part)
    if not found and not is_adapted_from(model, default_model) and _holds_models(model.parent):
        found = _files(model.parent, part)
    # One language model often comes in several forms, and the binary one is read fastest.
    by_form = sorted(found, key=lambda path: path.suffix == ".bin")
    stems = {re.sub(r"(\.(lm|bin|dmp|arpa|gz|bz2|xz))+$", "", p.name.lower()): p for p in by_form}
    return sorted(stems.values())


def is_adapted_from(model: Path, other: Path) -> bool:
    """Adaptation leaves the definition of the phones and senones as it was."""
    try:
        return model == other or filecmp.cmp(model / "mdef", other / "mdef", shallow=False)
    except OSError:
        return False


def _files(folder: Path, part: str) -> list[Path]:
    named = (path for path in _visible(folder) if re.fullmatch(_NAMES[part], path.name, re.I))
    return list(filter(os.path.isfile, named))


def _holds_models(folder: Path) -> bool:
    inner = filter(os.path.isdir, _visible(folder))
    return bool(_files(folder, "dictionary")) and all(os.path.isfile(f / "mdef") for f in inner)


def _visible(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:  # the model's reader will name the cause
        return []
