import shutil

import pytest

from fixvox.formats.lists import read_list
from tests.support.sweeps import SAMPLES


@pytest.fixture
def clips(tmp_path):
    """A list of two copies of the synthesised command, one of them mislabelled."""
    for name in ("a.wav", "b.wav"):
        shutil.copy(SAMPLES / "command.wav", tmp_path / name)
    path = tmp_path / "list.tsv"
    path.write_text("audio\ttext\na.wav\tstop\nb.wav\tyes\n")
    return path


@pytest.fixture(scope="module")
def commands(speech):
    return read_list(speech / "commands/list.tsv")[::13]
