"""What some tests need from outside the repository."""

import os
from pathlib import Path

import pytest

SPEECH = Path(os.environ.get("FIXVOX_SPEECH", Path(__file__).parents[3] / "shared/speech"))
SPHINX_TESTDATA = Path("/usr/share/pocketsphinx/test/data")


def need(present, what):
    """Skips where something optional is missing, except in CI, which must run everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
