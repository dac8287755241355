import csv
import json
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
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
from fixvox.base import workers
from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.compiler.build import Compiler
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.image import pack
from fixvox.evaluation import run_list, score
from fixvox.formats.lists import Item, read_list
from fixvox.lab.sweep import jobs, minimize, reuse, study, sweep
from fixvox.lab.sweep.descent import halves
from fixvox.lab.sweep.points import NETWORK_WIDTHS, WIDTHS, Point, parse_axes, total_bits
from fixvox.plan import CHOICES, COST_UNIT
from fixvox.recipe import make_recipe
from tests.support.needs import need
from tests.support.synthetic_model import write_model

SAMPLES = MODELS / "samples"
COMMANDS = MODELS / "grammars/commands.gram"
TASK = {"phrases": ["go", "yes", "stop"], "threshold": 0}
OPTIONS = ["--phrases", ",".join(TASK["phrases"]), "--threshold", "0"]

pytestmark = pytest.mark.filterwarnings("ignore:guessed how to say")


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


@pytest.fixture(scope="module")
def an4(speech):
    folder = speech / "an4"
    task = {"lm": next(folder.glob("*.lm")), "dictionary": next(folder.glob("*.dic"))}
    return read_list(folder / "list.tsv")[::13], task


class Counting(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(1)
        self.points = set()

    def submit(self, function, job):
        self.points |= set(job.points)
        return super().submit(function, job)


def points_run(*arguments, **options):
    with Counting() as executor:
        sweep(*arguments, executor=executor, **options)
    return executor.points


def untimed(result):
    return [{**record, "cpu_seconds": None} for record in result.records()]


def rows_in(folder):
    with (folder / "sweep.csv").open() as file:
        return list(csv.DictReader(file))


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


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
    subject = study.Subject(fixvox.Recognizer(**task), items, live=False)
    plans = [Plan(), Plan(beam=700), Plan(lm=4), Plan(path=6), Plan(density=5)]
    plans = [plan.replace(network=network) for plan in (*plans, Plan(network_weight=5))]
    scored, original = [], reuse._ReusingDecoder._listen
    monkeypatch.setattr(
        reuse._ReusingDecoder, "_listen", lambda *a: scored.append(a[1]) or original(*a)
    )
    recordings = list(zip(items, subject.seconds, strict=True))
    job = jobs.Job(subject.setup, list(map(Point, plans)), recordings)
    works = []
    for plan, measurement in zip(plans, jobs.run_job(job), strict=True):
        assert measurement.results == run_list(fixvox.Recognizer(plan=plan, **task), items).results
        alone = jobs.run_job(replace(job, points=[Point(plan)], recordings=recordings[:1]))
        works.append(alone[0].work)
    scored.clear()
    assert [m.work for m in jobs.run_job(replace(job, recordings=recordings[:1]))] == works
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


def test_a_model_without_a_network_saves_no_bits_on_one(clips, tmp_path):
    model = write_model(tmp_path / "model")
    task = {"model": model.folder, "dictionary": model.dictionary, "phrases": ["ah", "boss"]}
    result = minimize(
        [item.audio for item in read_list(clips)],
        100,
        vary={"network_weight": [8, 2]},
        threshold=0,
        **task,
    )
    assert (
        result.plan == Plan(network="none") and result.choice.end_cost == result.choice.start_cost
    )


@pytest.mark.parametrize(("cost", "chosen"), [("flash", "none"), ("bits", "large")])
def test_minimize_drops_a_network_that_is_not_needed(clips, cost, chosen):
    """Narrow weights still take a byte each."""
    items = [replace(item, text="stop") for item in read_list(clips)]
    vary = {"network_weight": [8, 7]} | (
        {"network": ["none", "large", "small"]} if cost == "flash" else {}
    )
    plan = minimize(items, 0, cost=cost, vary=vary, plan=Plan(network="large"), **TASK).plan
    assert (plan.network, plan.network_weight) == (chosen, 8 if cost == "flash" else 7)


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
    monkeypatch.setattr(study, "code_version", lambda: "another")
    with pytest.raises(FixvoxError, match="another version"):
        sweep(clips, {"mfcc": [8]}, **TASK)


def test_a_killed_sweep_loses_no_finished_point(clips, tmp_path):
    out, vary = tmp_path / "out", ["--vary", "mfcc=4..11", "--vary", "fft=8..12"]
    arguments = ["sweep", clips, *vary, *OPTIONS, "-o", out]
    with subprocess.Popen([sys.executable, "-m", "fixvox", *arguments]) as process:
        while process.poll() is None and len(list(out.glob("plans/*.toml"))) < 5:
            time.sleep(0.005)
        process.kill()
    kept, shown = len(list(out.glob("points/*.json"))), rows_in(out)
    assert 5 <= len(shown) <= kept < 42
    axes = parse_axes(vary[1::2])
    assert len(points_run(clips, axes, output=out, **TASK)) == 42 - kept
    assert len(rows_in(out)) == 42 and all(row in rows_in(out) for row in shown)
    next(out.glob("points/*.json")).write_text('{"format": 1, "resu')
    assert len(points_run(clips, axes, output=out, **TASK)) == 1
    assert "42 of its points were there already" in cli(*arguments).stderr
    assert not list(out.glob("earlier*"))


@pytest.mark.parametrize("change", ["audio", "list", "grammar", "live", "threshold", "code"])
def test_stale_points_are_never_used(clips, tmp_path, monkeypatch, change):
    grammar = Path(shutil.copy(COMMANDS, tmp_path))
    options = {"grammar": grammar, "output": tmp_path / "out"}
    assert len(points_run(clips, {"mfcc": [8]}, **options)) == 3
    if change == "audio":
        shutil.copy(SAMPLES / "wake.wav", tmp_path / "b.wav")
    elif change == "list":
        clips.write_text("audio\ttext\na.wav\tgo\n")
    elif change == "grammar":
        grammar.write_text(grammar.read_text().replace("yes", "yet"))
    elif change == "code":
        for module in (study, workers):
            monkeypatch.setattr(module, "code_version", lambda: "another")
    else:
        options[change] = {"live": True, "threshold": 0.9}[change]
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert len(points_run(clips, {"mfcc": [8]}, **options)) == 3


def test_audio_that_changes_during_a_sweep_stops_it(clips, tmp_path):
    class Meddling(Counting):
        def submit(self, function, job):
            shutil.copy(SAMPLES / "wake.wav", tmp_path / "b.wav")
            return super().submit(function, job)

    with Meddling() as executor, pytest.raises(FixvoxError, match="changed during"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path / "out", executor=executor, **TASK)
    assert not list(tmp_path.glob("out/points/*.json"))


def test_a_folder_keeps_earlier_results_and_reuses_their_points(clips, tmp_path):
    out = tmp_path / "out"
    sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    before = {n: (out / n).read_bytes() for n in ("sweep.csv", "report.html", "plans/mfcc-8.toml")}
    clips.write_text(clips.read_text().replace("yes", "stop"))
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert points_run(clips, {"mfcc": [8, 9]}, output=out, **TASK) == {Point(Plan(mfcc=9))}
    assert before == {name: (out / "earlier-1" / name).read_bytes() for name in before}
    assert float(rows_in(out / "earlier-1")[-2]["wer"]) > float(rows_in(out)[-2]["wer"]) == 0
    record = json.loads((out / "sweep.json").read_text())
    assert (record["format"], record["finished"], len(record["rows"])) == (1, True, 4)


@pytest.mark.parametrize("name", ["sweep.csv", "report.html"])
@pytest.mark.parametrize("finished", [True, False])
def test_a_rerun_keeps_what_the_user_edited(clips, tmp_path, monkeypatch, name, finished):
    out = tmp_path / "out"
    sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    if not finished:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(study.Subject, "formats", lambda *_: 1 / 0)
            sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    ours = (out / name).read_bytes()
    (out / name).write_bytes(edited := ours + b"my note\n")
    for _ in range(2):
        with pytest.raises(FixvoxError, match=f"{name}: was edited"):
            sweep(clips, {"mfcc": [8]}, output=out, **TASK)
    assert (out / name).read_bytes() == edited
    (out / name).write_bytes(ours.replace(b"\n", b"\r\n") if finished else edited)
    sweep(clips, {"mfcc": [8]}, output=out, overwrite=not finished, **TASK)
    assert (out / name).read_bytes() == ours


def test_a_table_that_is_edited_during_a_sweep_stops_it(clips, tmp_path):
    table = tmp_path / "out/sweep.csv"

    class Editing(Counting):
        def submit(self, function, job):
            if table.exists():
                table.write_text("mine")
            return super().submit(function, job)

    with Editing() as executor, pytest.raises(FixvoxError, match="was edited"):
        sweep(clips, {"mfcc": [8]}, output=table.parent, executor=executor, **TASK)
    assert table.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "text"),
    [("report.html", "mine"), ("sweep.json", "[]"), ("sweep.json", '{"format": 2, "id": "a"}')],
)
def test_files_of_others_are_left_alone(clips, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(FixvoxError, match=f"{name}.*another output"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path, **TASK)
    assert (tmp_path / name).read_text() == text


def test_two_sweeps_cannot_share_a_folder(clips, tmp_path):
    class Intruding(Counting):
        def submit(self, function, job):
            sweep(clips, {"fft": [8]}, output=tmp_path / "out", **TASK)

    with Intruding() as executor, pytest.raises(FixvoxError, match="another sweep is writing"):
        sweep(clips, {"mfcc": [8]}, output=tmp_path / "out", executor=executor, **TASK)


def test_users_text_stays_text(tmp_path):
    path = Path(shutil.copy(SAMPLES / "command.wav", tmp_path / "=<script>&.wav"))
    sweep([path], {"fft": [2]}, output=tmp_path / "out", **TASK)
    page = (tmp_path / "out/report.html").read_text()
    assert "=&lt;script&gt;&amp;.wav" in page and "<script" not in page
    assert "script" not in (tmp_path / "out/sweep.csv").read_text()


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
    outcome = cli("sweep", tmp_path / "unread.tsv", *options.split(), "-o", tmp_path / "out")
    assert outcome.exit_code and not (tmp_path / "out").exists()
    assert re.search(message, outcome.stderr)


def test_halves_share_no_speaker_and_no_file():
    items = [Item(Path(f"/{n}.wav"), speaker=str(n % 7)) for n in range(70)]
    first, second = ({items[n].speaker for n in half} for half in halves(items, [True] * 70))
    assert not first & second and {len(first), len(second)} == {3, 4}
    items = [Item(Path(f"/{n % 10}.wav"), speaker="unknown") for n in range(20)]
    first, second = ({items[n].audio for n in half} for half in halves(items, [True] * 20))
    assert not first & second and len(first) == len(second) == 5
    with pytest.raises(FixvoxError, match="two recordings"):
        halves(items[:3], [True, False, False])


def test_both_halves_hold_keywords_and_other_speech(speech):
    wake, other = (read_list(speech / name / "list.tsv") for name in ("wake", "read-test"))
    subject = study.Subject(fixvox.Recognizer(keywords=["jarvis"]), wake + other, live=False)
    for half in halves(subject.items, subject.counted()):
        assert sum(subject.items[n].text == "jarvis" for n in half) == 25 < len(half) / 4


def test_minimize_writes_a_cheap_plan_that_holds_on_unseen_speakers(commands, tmp_path):
    vary = {"audio": range(2, 17), "mfcc": range(2, 17), "path": range(2, 17)}
    result = minimize(commands, 8, vary=vary, output=tmp_path, grammar=COMMANDS)
    recognizer = fixvox.Recognizer(plan=tmp_path / "plan.toml", grammar=COMMANDS)
    assert recognizer.plan == result.plan
    assert total_bits(result.plan) == result.choice.end_cost < total_bits(Plan()) - 15
    parts = json.loads((tmp_path / "sweep.json").read_text())["parts"]
    unseen = [item for item in commands if str(item.audio) in parts["held-out"]]
    seen = [item for item in commands if str(item.audio) in parts["search"]]
    assert len(seen) + len(unseen) == len(commands)
    assert not {item.speaker for item in seen} & {item.speaker for item in unseen}
    ours, floats = (
        score("grammar", unseen, run_list(rec, unseen))["right"].value
        for rec in (recognizer, fixvox.reference.Recognizer(grammar=COMMANDS))
    )
    assert floats - ours - 1e-9 <= result.choice.held_out_loss <= 8
    assert "nothing to reject" in (tmp_path / "plan.toml").read_text()


@pytest.mark.parametrize(("cost", "size"), [("flash", "image_bytes"), ("ram", "arena_bytes")])
def test_minimize_narrows_only_what_saves_bytes(commands, cost, size):
    vary = {"audio": [16, 12], "weight": [8, 6, 4], "gaussians": [64, 32]}
    result = minimize(commands[::2], 15, cost=cost, vary=vary, grammar=COMMANDS)
    assert result.plan == (Plan(weight=4, gaussians=32) if cost == "flash" else Plan(gaussians=64))
    assert (
        result.choice.end_cost == fixvox.Recognizer(plan=result.plan, grammar=COMMANDS).info()[size]
    )


def test_a_plan_that_fails_on_the_held_out_half_is_not_chosen(clips, tmp_path):
    """The search sees loud audio alone, and so finds too few audio bits for the quiet half."""
    items = [replace(item, text="stop") for item in read_list(clips)]
    quiet = items[halves(items, [True, True])[1][0]].audio
    soundfile.write(quiet, soundfile.read(quiet)[0] / 100, 16000)
    result = minimize(items, 0, vary={"audio": [16, 7]}, **TASK)
    assert result.plan == Plan() and result.choice.tried_on_held_out == 2
    options = ["--minimize", "--max-loss", 0, "--vary", "fft=2", *OPTIONS, "-o", tmp_path / "out"]
    outcome = cli("sweep", clips, *options)
    assert outcome.exit_code == 1 and "no plan stays within" in outcome.stderr
    assert not (tmp_path / "out/plan.toml").exists()


def test_the_default_mfcc_range_suits_the_width():
    def scale(**keys):
        return list(fixvox.mfcc(SAMPLES / "command.wav", plan=Plan(**keys)).scale)

    assert scale() == scale(mfcc_range="fft") != scale(mfcc_range="model")
    assert scale(mfcc=6) == scale(mfcc=6, mfcc_range="model") != scale(mfcc=6, mfcc_range="fft")
