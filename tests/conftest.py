import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.needs import SPEECH, SPHINX_TESTDATA, need

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests leave the user's cache alone, unless FIXVOX_CACHE names one for them."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    os.environ.setdefault("FIXVOX_CACHE", str(shared / "cache"))


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """A background job inherits an ignored SIGINT, and a command run in-process sets its own."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def speech():
    need(SPEECH.is_dir(), "the speech sets (FIXVOX_SPEECH names their folder)")
    return SPEECH


@pytest.fixture(scope="session")
def sphinx_testdata():
    need(SPHINX_TESTDATA.is_dir(), "Debian's pocketsphinx-testdata")
    return SPHINX_TESTDATA


@pytest.fixture(scope="session")
def en_us():
    """The folder that holds en-us/, its dictionary and its language model."""
    import pocketsphinx

    return Path(pocketsphinx.get_model_path()) / "en-us"
