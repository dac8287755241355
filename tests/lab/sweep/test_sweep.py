"""A sweep's rows, wherever its jobs run."""

import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import fixvox
from fixvox import FixvoxError, FixvoxWarning, Plan
from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.compiler.build import Compiler
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.image import pack
from fixvox.evaluation import run_list, score
from fixvox.evaluation.conditions import QUIET
from fixvox.formats.lists import Item, read_list
from fixvox.lab.sweep import sweep
from fixvox.lab.sweep.points import NETWORK_WIDTHS, WIDTHS, Point
from fixvox.lab.sweep.recognizer import reuse
from fixvox.lab.sweep.recognizer import subject as recognizer_subject
from fixvox.lab.sweep.recognizer.subject import RecognizerSubject
from fixvox.lab.sweep.subject import Job
from fixvox.plan import CHOICES, COST_UNIT
from fixvox.recipe import make_recipe
from tests.support.needs import need
from tests.support.sweeps import COMMANDS, SAMPLES, TASK, points_run, rows_in

pytestmark = pytest.mark.filterwarnings("ignore:guessed how to say")


@pytest.fixture(scope="module")
def an4(speech):
    folder = speech / "an4"
    task = {"lm": next(folder.glob("*.lm")), "dictionary": next(folder.glob("*.dic"))}
    return read_list(folder / "list.tsv")[::13], task


def untimed(result):
    return [{**record, "cpu_seconds": None} for record in result.records()]


@pytest.mark.parametrize("live", [False, True])
def test_a_rows_plan_file_reproduces_its_wer(an4, tmp_path, live):
    items, task = an4
    vary = {"mfcc": [7], "lm": [3], "path": [5], "beam": [500], "gain_db": [-50], "weight": [3]}
    result = sweep(items, vary, each=True, output=tmp_path, live=live, **task)
    rows = rows_in(tmp_path)
    assert list(rows[0])[:11] == [
        *vary,
        *("wer", "wer_delta", "wer_delta_low", "wer_delta_high", "image_bytes"),
    ]
    assert [row["arithmetic"] for row in rows] == [*["integer"] * 6, "float64", "Q19.12"]
    for row in rows[:-1]:
        if row["plan"]:
            recognizer = fixvox.Recognizer(plan=tmp_path / row["plan"], **task)
            assert int(row["image_bytes"]) == recognizer.info()["image_bytes"]
            assert int(row["arena_bytes"]) == recognizer.info()["arena_bytes"]
        else:
            recognizer = fixvox.reference.Recognizer(**task)
        gain = float(row["gain_db"]) if row["plan"] else 0
        wer = score("dictation", items, run_list(recognizer, items, live=live, gain_db=gain))["wer"]
        assert float(row["wer"]) == wer.value
        low, delta, high = (float(row[f"wer_delta{end}"]) for end in ("_low", "", "_high"))
        assert low <= delta == pytest.approx(wer.value - float(rows[-2]["wer"])) and delta <= high
    assert len({row["wer"] for row in rows}) > 2
    assert result.rows[-1].words_changed < 10


@pytest.mark.parametrize("network", ["none", "large"])
def test_shared_stages_run_once_and_change_no_bit(an4, tmp_path, monkeypatch, network):
    items, task = an4
    samples = np.concatenate([soundfile.read(item.audio)[0] for item in items])
    soundfile.write(tmp_path / "long.wav", np.resize(samples, 65 * 16000), 16000)
    soundfile.write(tmp_path / "phone.wav", soxr.resample(samples[:40000], 16000, 8000), 8000)
    soundfile.write(tmp_path / "empty.wav", samples[:0], 16000)
    items = [Item(items[0].audio), *map(Item, sorted(tmp_path.iterdir()))]
    subject = RecognizerSubject(items, {}, [QUIET], False, task)
    plans = [Plan(), Plan(beam=700), Plan(lm=4), Plan(path=6), Plan(density=5)]
    plans = [plan.replace(network=network) for plan in (*plans, Plan(network_weight=5))]
    scored, original = [], reuse._ReusingDecoder._listen
    monkeypatch.setattr(
        reuse._ReusingDecoder, "_listen", lambda *a: scored.append(a[1]) or original(*a)
    )
    recordings = list(zip(items, subject.seconds, strict=True))
    job = Job(list(map(Point, plans)), recordings)
    works = []
    for plan, measurement in zip(plans, subject.run_job(job), strict=True):
        assert measurement.results == run_list(fixvox.Recognizer(plan=plan, **task), items).results
        alone = subject.run_job(replace(job, points=[Point(plan)], recordings=recordings[:1]))
        works.append(alone[0].work)
    scored.clear()
    assert [m.work for m in subject.run_job(replace(job, recordings=recordings[:1]))] == works
    assert len(scored) == 2  # once for the first three plans, and once in path=6's coarser unit


def test_the_network_and_its_widths_can_be_varied(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("=own").mkdir()
    shutil.copy(MODELS / "networks/small.npz", "=own/net.npz")
    vary = {"network": ["none", "small", "large", "=own/net.npz"], "network_activation": [4]}
    sweep(clips, vary, each=True, output="out", **TASK)
    none, small, large, own, narrow = rows = rows_in(tmp_path / "out")[:-2]
    assert own["network"] == str(tmp_path / "=own/net.npz")
    assert int(none["image_bytes"]) < int(small["image_bytes"]) < int(large["image_bytes"])
    assert int(large["bits"]) == int(none["bits"]) + 8 + 7 == int(narrow["bits"]) + 3
    for row in rows:
        info = fixvox.Recognizer(plan=Path("out", row["plan"]), **TASK).info()
        assert all(info[size] == int(row[size]) for size in ("image_bytes", "arena_bytes"))
    assert not points_run(clips, vary, each=True, output="out", **TASK)
    shutil.copy(MODELS / "networks/large.npz", "=own/net.npz")
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert sweep(clips, vary, each=True, output="out", **TASK).rows[3].arena_bytes == int(
            large["arena_bytes"]
        )
    with pytest.raises(FixvoxError, match=r"gone\.npz: cannot be read"):
        sweep(clips, {"network": ["gone.npz"]}, output="unmade", **TASK)
    assert not Path("unmade").exists()


def test_a_compiler_that_kept_its_search_makes_the_same_images(an4):
    for recipe in (make_recipe(**an4[1]), make_recipe(grammar=COMMANDS)):
        kept = Compiler(recipe)
        assert kept.graphs
        unused = copy(kept)  # it shares the graphs, and has compiled no search
        changes = {key: CHOICES[key][-1 if key == "distance" else 0] for key in CHOICES}
        for key, value in (changes | {"gaussians": 64}).items():
            fresh, plan = copy(unused), Plan(**{key: value})
            kept.sections(Plan())
            assert pack(kept.sections(plan)) == pack(fresh.sections(plan)), key


@pytest.mark.parametrize("network", ["none", "small"])
def test_every_width_is_clearly_worse_at_its_narrowest(an4, tmp_path, network):
    items, task = an4
    # AN4's own language model gives every word one cost, which any width can hold.
    weights = np.random.default_rng(0)
    uneven = re.sub(
        r"(?m)^-[\d.]+(?=\s+[A-Z])",
        lambda _: f"{-weights.uniform(1, 14):.2f}",
        task["lm"].read_text(),
    )
    (tmp_path / "uneven.lm").write_text(uneven)
    task = task | {"lm": tmp_path / "uneven.lm", "plan": Plan(network=network)}
    keys = [key for key in WIDTHS if (key in NETWORK_WIDTHS) == (network != "none")]
    narrowest = {key: [CHOICES[key][0]] for key in keys}
    default, *narrow = sweep(items, {"top_n": [Plan().top_n]} | narrowest, each=True, **task).rows[
        :-2
    ]
    for key, row in zip(keys, narrow, strict=True):
        assert row.words_moved > 2 * default.words_moved, key


@pytest.mark.parametrize("bits", [2, 4, 6])
def test_narrow_language_costs_keep_rare_weights_and_free_arcs(bits):
    nats = np.r_[np.zeros(5000), np.linspace(5, 60, 40)]
    steps = Costs(COST_UNIT, bits, exact=False).language(nats)
    assert len(set(steps)) <= 2**bits and not steps[:5000].any()
    assert np.abs(steps * COST_UNIT - nats).max() < 60 / (2**bits - 1)


def test_grammars_and_keywords_have_their_own_figures(speech):
    orders = read_list(speech / "orders/list.tsv")[:3]
    rows = sweep(orders, {"fft": [16, 2]}, grammar=speech / "orders/orders.gram").records()
    assert rows[0]["slots_right"] > 50 > rows[1]["slots_right"]
    assert all(r["misheard"] == pytest.approx(r["accepted"] - r["slots_right"]) for r in rows)
    assert rows[1]["wer"] == rows[1]["words_changed"] > 50
    wake = read_list(speech / "wake/list.tsv")[::25]
    rows = sweep(wake, {"fft": [16, 2]}, keywords=["computer", "smart mirror"]).records()
    assert rows[0]["found"] > rows[1]["found"]
    assert rows[0]["false_alarms"] == 0


def test_the_reference_stands_in_for_missing_labels(commands):
    result = sweep([item.audio for item in commands[::3]], {"audio": [16, 2]}, grammar=COMMANDS)
    wide, narrow, reference, _ = result.records()
    assert reference["wer"] == 0
    assert wide["wer"] == wide["words_changed"] < narrow["wer"] == narrow["words_changed"]
    assert narrow["wer_delta_low"] > 0


def test_processes_and_dask_give_the_same_rows(commands):
    try:
        from distributed import LocalCluster
    except ImportError:
        need(False, "Dask")
    arguments, task = (commands[::5], {"mfcc": [6, 9], "gain_db": [0, -40]}), {"grammar": COMMANDS}
    expected = untimed(sweep(*arguments, jobs=1, **task))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert untimed(sweep(*arguments, executor=pool, **task)) == expected
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert untimed(sweep(*arguments, scheduler=cluster.scheduler_address, **task)) == expected


def test_a_worker_with_other_code_is_refused(clips, monkeypatch):
    monkeypatch.setattr(recognizer_subject, "code_version", lambda: "another")
    with pytest.raises(FixvoxError, match="another version"):
        sweep(clips, {"mfcc": [8]}, **TASK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary mfc=8", "audio, fft, logspec, mfcc, .*gain_db"),
        ("--vary mfcc=8,17", "mfcc cannot be '17'; choose from 2 to 16"),
        ("--vary mfcc=1..4", "2 to 16"),
        ("--vary distance=lg", "linear, log"),
        ("--vary gain_db=nan", "-100 to 100"),
        ("--vary snr_db=6", "needs a recording of noise"),
        ("--vary snr_db=loud", "-100 to 100, or clean"),
        ("--vary snr_db=6 --noise gone.wav", "gone.wav"),
        ("--vary mfcc=8 --noise any.wav", "--vary snr_db="),
        ("--vary mfcc", "as in mfcc=4,6,8"),
        ("--vary mfcc=", "no values"),
        ("--vary beam=10..9000", "limit is 5,000"),
        ("--minimize", "needs --max-loss"),
        ("--minimize --max-loss -1", "from 0 up"),
        ("--minimize --max-loss 1 --vary beam=500", "not beam"),
        ("--max-loss 1 --vary mfcc=8", "--minimize"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(tmp_path, options, message):
    arguments = ["sweep", tmp_path / "unread.tsv", *options.split(), "-o", tmp_path / "out"]
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code and not (tmp_path / "out").exists()
    assert re.search(message, outcome.stderr)


def test_the_default_mfcc_range_suits_the_width():
    def scale(**keys):
        return list(fixvox.mfcc(SAMPLES / "command.wav", plan=Plan(**keys)).scale)

    assert scale() == scale(mfcc_range="fft") != scale(mfcc_range="model")
    assert scale(mfcc=6) == scale(mfcc=6, mfcc_range="model") != scale(mfcc=6, mfcc_range="fft")
