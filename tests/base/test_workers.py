from pathlib import Path

import pytest
import soundfile

from fixvox.base import workers
from fixvox.errors import FixvoxError
from tests.support.clips import CLIPS, RATE, SAID
from tests.support.commands import run
from tests.support.needs import need

TASK = "--phrases", "go left,turn right now,stop"


@pytest.fixture(scope="module")
def scheduler():
    """Its workers start before a test moves to its own folder."""
    try:
        from distributed import LocalCluster
    except ImportError:
        need(False, "Dask")
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def corpus(scheduler, in_an_empty_folder):
    Path("in").mkdir()
    for name in "go", "turn", "command":
        soundfile.write(f"in/{name}.wav", CLIPS[name], RATE)
        Path(f"in/{name}.txt").write_text(SAID[name])
    Path("in/go.wav").write_bytes(Path("in/go.wav").read_bytes()[:-1000])


def test_results_keep_their_order_over_many_batches(scheduler):
    assert list(workers.map_on_workers(abs, range(0, -300, -1), 1, scheduler)) == list(range(300))


def test_a_worker_with_other_code_is_refused(scheduler, monkeypatch):
    monkeypatch.setattr(workers, "code_version", lambda: "another")
    with pytest.raises(FixvoxError, match="another version"):
        list(workers.map_on_workers(abs, [1], 1, scheduler))


def test_decoding_on_a_cluster(scheduler, corpus):
    Path("in/bad.wav").write_text("not audio")
    remote = run("decode", "in", *TASK, "--scheduler", scheduler, status=1)
    assert remote.stdout == run("decode", "in", *TASK, status=1).stdout
    assert "go.wav: is cut off" in remote.stderr and "bad.wav" in remote.stderr


def test_evaluating_on_a_cluster(scheduler, corpus):
    arguments = "eval", "in", *TASK, "--noise", "in/turn.wav", "--snr", "20"
    local, remote = (run(*arguments, *more).stdout for more in ([], ["--scheduler", scheduler]))
    assert local.partition("speed")[0] == remote.partition("speed")[0]


def test_aligning_on_a_cluster(scheduler, corpus):
    run("align", "in", "-o", "local")
    run("align", "in", "-o", "remote", "--scheduler", scheduler)
    local, remote = (
        {p.name: p.read_text() for p in Path(o).iterdir()} for o in ("local", "remote")
    )
    assert local == remote and len(local) == 6
