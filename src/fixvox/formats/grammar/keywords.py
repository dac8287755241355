"""Sphinx keyword lists: a phrase a line, each with an optional /threshold/."""

import os
import re
import warnings
from pathlib import Path

from fixvox.errors import FixvoxWarning, FormatError
from fixvox.formats.text import read_text

_THRESHOLD = re.compile(r"(/ ?[-+]?[\d.,]+(e[-+]?\d+)? ?| [\d.]+e[-+]?\d+)/?$", re.IGNORECASE)


def read_keywords(path: str | os.PathLike[str]) -> list[str]:
    phrases, had_thresholds = [], False
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        line = " ".join(line.split())
        if not line or line.startswith("#"):
            continue
        phrase, thresholds = _THRESHOLD.subn("", line)
        if not phrase or "/" in phrase:
            raise FormatError(
                f"{path}, line {number}: expected a phrase and perhaps a threshold, "
                f"as in 'smart mirror /1e-20/', not {line[:60]!r}"
            )
        phrases.append(phrase.strip())
        had_thresholds |= bool(thresholds)
    if not phrases:
        raise FormatError(f"{path}: the list holds no keywords")
    if had_thresholds:
        warnings.warn(
            f"{path}: Sphinx's thresholds are ignored, because one confidence threshold "
            "from 0 to 1 serves all phrases; set it with threshold= or --threshold",
            FixvoxWarning,
            stacklevel=2,
        )
    return list(dict.fromkeys(phrases))
