"""Tells one state of the compiler's code from another, without importing it."""

from functools import cache
from pathlib import Path

from fixvox.base.bundled import MODELS
from fixvox.base.cache import fingerprint
from fixvox.core.native import EXTENSION


@cache
def compiler_version() -> str:
    package = Path(__file__).parents[1]
    parts = ("compiler", "formats", "ngrams", "text", "plan.py", "tuning.py")
    code = [package / part for part in parts]
    return fingerprint(*code, MODELS / "confidence.json", MODELS / "networks", EXTENSION)
