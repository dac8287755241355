"""The folders that a wheel holds inside the package, and a checkout beside src/."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "csrc").is_dir() else _PACKAGE.parents[1]

CSRC = _ROOT / "csrc"
MODELS = _ROOT / "models"
