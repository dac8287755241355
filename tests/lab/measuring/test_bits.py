"""Traces of the real core, and the figures that `bits` makes of them."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from pytest import approx

import fixvox
from fixvox import FixvoxError, Plan, lab
from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.lab import tuning
from fixvox.lab.measuring import page as page_module
from fixvox.lab.measuring import tally
from fixvox.lab.tracing.tracer import Tracer
from fixvox.lab.tracing.traces import ACTIVATIONS, ENHANCED, HYBRID, NETWORK_ROWS
from fixvox.plan import STAGES
from tests.support.synthetic_model import write_model

SAMPLES = Path(__file__).parents[3] / "models/samples"
ORDER = SAMPLES / "order.wav"
PHRASES = {"phrases": ["i'd like a medium coffee with soy milk", "i'd like tea", "stop"]}
NUMBERS = ("stored_bits", "used_bits", "entropy_bits", "kept_bits", "saturated")


@pytest.fixture(scope="module")
def dictation(tmp_path_factory):
    """A small bigram model, with costs that all differ."""
    words = PHRASES["phrases"][0].split()
    costs = iter(np.random.default_rng(0).uniform(-3, -0.2, 200))
    lines = [f"{next(costs):.4f} {w} {next(costs) / 3:.4f}" for w in ["<s>", "</s>", *words]]
    pairs = [f"{next(costs):.4f} {a} {b}" for a in ["<s>", *words] for b in words[::2]]
    head = ["\\data\\", f"ngram 1={len(lines)}", f"ngram 2={len(pairs)}", "", "\\1-grams:"]
    path = tmp_path_factory.mktemp("lm") / "order.arpa"
    path.write_text("\n".join([*head, *lines, "", "\\2-grams:", *pairs, "", "\\end\\", ""]))
    return {"lm": path}


@pytest.fixture(scope="module")
def usual(dictation):
    return lab.bits(ORDER, **dictation)


@pytest.mark.parametrize("network", ["none", "small", "large"])
def test_a_trace_holds_every_stage_and_follows_the_reference(dictation, network):
    trace = lab.trace(ORDER, plan=Plan(network=network), **dictation)
    assert (NETWORK_ROWS.keys() <= trace.keys()) == (network != "none")
    assert [name for name in trace if "." not in name] == list(STAGES)
    for name, stage in trace.items():
        assert stage.codes.dtype.kind in "iu" and len(stage.codes) > 100, name
        assert stage.codes.shape == stage.values.shape == stage.reference.shape == stage.local.shape
        assert all(len(numbers) == len(stage.codes) for numbers in stage.index.values())
        local, whole = (np.median(np.abs(stage.values - e)) for e in (stage.local, stage.reference))
        assert max(local, whole) < 0.15 * np.subtract(*np.percentile(stage.reference, [95, 5])), (
            name
        )
    plain = network == "none"
    assert np.array_equal(trace["mfcc"].codes, fixvox.mfcc(ORDER).values) == plain
    assert np.allclose(trace["mfcc"].reference, fixvox.reference.mfcc(ORDER)) == plain
    assert trace["density.best"].reference.mean() < np.median(trace["density"].reference)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("plan", "rate"),
    [
        (Plan(), 8000),
        (Plan(network="none"), 8000),
        (Plan(network="small", mfcc=9, density=6, acoustic=7, path=9), 16000),
    ],
)
def test_the_traced_paths_are_the_two_recognizers(dictation, plan, rate, live):
    samples = np.pad(soundfile.read(ORDER, dtype="int16")[0][:: 16000 // rate], (2000, 0))
    tracer = Tracer({**dictation, "plan": plan}, live, 0)
    (piece,) = tracer.pieces(samples, rate, None)
    assert len(list(tracer.blocks(piece))) > 1
    traced = tracer._search._integer.finish(), tracer.exact_result()
    for kind, result in zip((fixvox.Recognizer, fixvox.reference.Recognizer), traced, strict=True):
        recognizer = kind(**dictation, plan=plan)
        if live:
            stream = recognizer.stream(rate)
            real = fixvox.results.merge_results([*stream.feed(samples), stream.finish()])
        else:
            real = recognizer.decode(samples, rate)
        assert result.words and (result.text, result.score) == (real.text, real.score)


def test_with_a_network_only_what_the_core_scores_is_traced():
    samples = np.pad(soundfile.read(ORDER, dtype="int16")[0], (16000, 0))
    tracer = Tracer(PHRASES, True, 0)
    _, heard = tracer._frontend.run(samples, 0, False, True)
    trace = lab.trace(samples, 16000, live=True, **PHRASES)
    steps = np.arange(0, len(heard.scores), 2)
    scored = steps[heard.scores[steps, -2:].any(axis=1)]  # a shut gate leaves the garbage model 0
    assert 20 < len(scored) < len(steps) - 20
    assert np.array_equal(trace[HYBRID].index["frame"], steps)
    assert np.array_equal(np.unique(trace["density"].index["frame"]), scored)
    frames, codebooks = (trace["acoustic"].index[name] for name in ("frame", "codebook"))
    assert np.isin(frames, scored).all() and heard.wanted[frames, codebooks].all()
    assert len(set(zip(frames, codebooks, strict=True))) > 0.9 * heard.wanted[scored].sum()


@pytest.mark.parametrize("key", ["network_weight", "network_activation"])
def test_a_narrow_network_shows_in_its_own_rows(dictation, usual, key):
    narrow = lab.bits(ORDER, plan=Plan(**{key: 3}), **dictation)
    for name in NETWORK_ROWS:
        assert narrow[name][key.removeprefix("network_") + "_bits"] == 3
    for name in (ACTIVATIONS, ENHANCED):
        assert narrow[name]["local"]["snr_db"] < usual[name]["local"]["snr_db"] - 6
    assert narrow[HYBRID]["snr_db"] < usual[HYBRID]["snr_db"] - 3
    assert narrow[ACTIVATIONS]["used_bits"] <= (3 if key == "network_activation" else 7)
    assert narrow["logspec"] == usual["logspec"] and narrow["mfcc"]["local"]["snr_db"] > 50
    assert "network costs" in str(narrow) and "3-bit" in str(narrow)


def test_a_range_of_frames_is_that_part_of_the_whole_and_the_seed_fixes_the_sample():
    whole, part = (lab.trace(ORDER, frames=f, **PHRASES) for f in (None, range(50, 120, 3)))
    for name in set(whole) - {"lm"}:
        rows = np.isin(whole[name].index["frame"], range(50, 120, 3))
        assert rows.any() and np.array_equal(part[name].codes, whole[name].codes[rows]), name
        assert part[name].saturated == whole[name].saturations[rows].sum()
    other = lab.trace(ORDER, seed=1, **PHRASES)["density"]
    assert not np.array_equal(other.index["gaussian"], whole["density"].index["gaussian"])


def test_frames_count_on_through_the_pieces_of_a_long_recording():
    samples = np.tile(soundfile.read(ORDER, dtype="int16")[0], 30)
    trace = lab.trace(samples, 16000, frames=range(4500, 4510), **PHRASES)
    assert np.array_equal(trace["audio"].codes, samples[4500 * 160 : 4510 * 160])
    assert trace[HYBRID].index["frame"].tolist() == list(range(4500, 4510, 2))
    with pytest.raises(FixvoxError, match="at most 6000 frames"):
        lab.trace(samples, 16000, **PHRASES)


def test_saturations_are_counted():
    loud = np.tile(np.array([30000, -30000, 5, 0], np.int16), 1000)
    trace = lab.trace(loud, 16000, plan=Plan(audio=6, logspec=3), **PHRASES)
    assert trace["audio"].saturated == 2000
    logs = trace["logspec"]
    assert 0 < logs.saturated <= np.isin(logs.codes, (-4, 3)).sum()


def test_the_figures_agree_with_one_another(usual):
    assert [stage["name"] for stage in usual.stages] == list(STAGES)
    assert [row["name"] for row in usual.network] == list(NETWORK_ROWS)
    for stage in usual.stages + usual.network:
        assert 0 < stage["kept_bits"] <= stage["entropy_bits"] <= stage["used_bits"] + 0.1
        assert stage["used_bits"] + stage["headroom_bits"] == approx(stage["stored_bits"])
        assert stage["headroom_bits"] >= 0
        assert stage["local"]["kept_bits"] > stage["kept_bits"] - 0.1
    assert usual["audio"]["exact"] and usual["audio"]["snr_db"] is None
    assert usual["fft"]["snr_db"] > 55 and usual["fft"]["span_bits"] < usual["fft"]["bound_bits"]
    assert usual["euclid"]["predicted_entropy_bits"] == approx(
        usual["euclid"]["entropy_bits"], abs=0.15
    )
    assert 0 < usual["acoustic"]["local"]["kl_bits"] < usual["acoustic"]["kl_bits"] < 0.2
    assert usual["path"]["shared_hypotheses"] > 0.8


@pytest.mark.parametrize("name", STAGES)
def test_a_narrow_stage_shows_in_its_own_local_error(dictation, usual, name):
    narrow = lab.bits(ORDER, plan=Plan(**{name: 3}), **dictation)
    stage, before = (bits[name].get("best", bits[name]) for bits in (narrow, usual))
    assert stage["stored_bits"] == 3 and stage["used_bits"] <= 3
    if name == "path":  # coarse steps leave few hypotheses to compare
        assert narrow[name]["shared_hypotheses"] < usual[name]["shared_hypotheses"] - 0.1
    else:
        assert stage["local"]["snr_db"] < (before["local"]["snr_db"] or 100) - 6
    if name == "logspec":  # it cascades, but is not laid at the next stage's door
        assert narrow["mfcc"]["snr_db"] < usual["mfcc"]["snr_db"] - 20
        assert narrow["mfcc"]["local"]["snr_db"] > 50
        assert narrow["fft"] == usual["fft"]
    if name == "lm":
        assert narrow["lm"]["used"]["snr_db"] < usual["lm"]["used"]["snr_db"] - 6
        assert narrow["path"]["local"]["snr_db"] > usual["path"]["local"]["snr_db"] - 6


@pytest.mark.parametrize(
    "settings",
    [
        {"keywords": ["medium coffee"], "live": True},
        {**PHRASES, "plan": "tiny"},
        {**PHRASES, "plan": Plan(distance="log", compression="qhmm", mfcc_range="model")},
    ],
)
def test_other_tasks_and_plans(settings):
    bits = lab.bits(ORDER, **settings)
    assert all(isinstance(stage[key], int | float) for stage in bits.stages for key in NUMBERS)
    assert bits["density"]["best"]["kept_bits"] > 1 and bits["path"]["local"]["snr_db"] > 20


@pytest.mark.parametrize(
    "form",
    [
        {"tying": "semi", "feature": "s2_4x", "states": 5, "skips": True, "gaussians": 8},
        {"tying": "cont", "lda": 20, "gaussians": 1, "settings": {"dither": "yes"}},
    ],
)
def test_other_kinds_of_model(tmp_path, form):
    model = write_model(tmp_path / "model", **form)
    settings = {"model": model.folder, "dictionary": model.dictionary, "phrases": ["ah", "boss"]}
    bits = lab.bits(ORDER, **settings)
    assert bits["mfcc"]["snr_db"] > 30 and bits["acoustic"]["local"]["kl_bits"] < 0.05
    assert all(stage["values"] for stage in bits.stages)


def test_a_density_whose_sum_saturates_counts_as_saturated(sphinx_testdata):
    model, words = sphinx_testdata / "an4_ci_cont", sphinx_testdata / "turtle.dic"
    density = lab.trace(ORDER, model=model, dictionary=words, phrases=["go"])["density"]
    cut_short = density.local - density.values > 20
    assert cut_short.any() and density.saturations[cut_short].all()


@pytest.mark.parametrize("samples", [1, 500, 16000])
def test_silence_and_a_few_samples_give_a_report_without_made_up_figures(tmp_path, samples):
    bits = lab.bits(np.zeros(samples, np.int16), 16000, live=True, **PHRASES)
    bits.save(tmp_path)
    assert bits["mfcc"]["entropy_bits"] is None and "too few" in str(bits)


def test_memory_does_not_grow_with_the_list(monkeypatch):
    monkeypatch.setattr(tuning, "BITS_SAMPLE_VALUES", 2000)
    monkeypatch.setattr(tuning, "BITS_SERIES_SYMBOLS", 2000)
    held = []

    def note(seconds):
        if tracemalloc.is_tracing():
            held.append(tracemalloc.get_traced_memory()[0])
        elif seconds > 1:
            tracemalloc.start()
        if len(held) == 20:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        lab.bits([ORDER] * 30, progress=note, **PHRASES)
    tracemalloc.stop()
    assert max(held[-5:]) - max(held[3:8]) < 500_000  # one file's traces are 20 MB


def test_a_tally_samples_all_of_its_input_evenly(monkeypatch):
    monkeypatch.setattr(tuning, "BITS_SAMPLE_VALUES", 4000)
    gathered, rng = tally.Tally(by_column=False, seed=0), np.random.default_rng(0)
    for part in range(16):
        exact = rng.uniform(0, 16, 10_000) + 16 * part - 0.5
        codes = np.rint(exact).astype(int)
        gathered.add(lab.StageTrace(codes, codes * 1.0, exact, exact, np.ones(()), {}, codes > 254))
    figures = gathered.figures(10, None)
    assert figures["sampled_values"] <= 8000 and figures["values"] == 160_000
    assert (figures["used_bits"], figures["headroom_bits"]) == (8, 2)
    assert figures["kept_bits"] == approx(8, abs=0.03)
    assert figures["snr_db"] == approx(20 * np.log10(256), abs=0.05)
    assert figures["saturated"] == approx(1 / 256, rel=0.15)


def test_the_command_writes_a_table_json_and_a_page(tmp_path):
    listed = tmp_path / "list.tsv"
    listed.write_text(f"audio\ttext\n{SAMPLES / 'command.wav'}\tstop\n{ORDER}\ti'd like tea\n")
    arguments = [str(listed), "--phrases", ",".join(PHRASES["phrases"])]
    run = CliRunner().invoke(main, ["bits", *arguments, "-o", str(tmp_path / "out")])
    assert run.exit_code == 0 and all(f" {name} " in run.stdout for name in STAGES)
    saved = json.loads((tmp_path / "out/bits.json").read_text())
    assert (saved["format"], saved["files"]) == (2, 2)
    assert all({"name", "snr_db", *NUMBERS} <= set(stage) for stage in saved["stages"])
    evaluated = json.loads(CliRunner().invoke(main, ["eval", *arguments, "-f", "json"]).stdout)
    assert saved["accuracy"] and all(
        f["integer"] == evaluated[f["name"]] for f in saved["accuracy"]
    )
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("data:image/svg+xml") == 2 and "http" not in page
    assert run.stdout.startswith("Try the default plan.") and "</h1>\n<aside><p>Try the" in page
    again = CliRunner().invoke(main, ["bits", str(tmp_path / "out/bits.json")])
    assert again.stdout == run.stdout


def test_no_stage_is_blamed_for_the_tables_that_it_reads():
    small = Plan(gaussians=10, top_n=2, network="none")
    plain, squeezed, narrow = (
        lab.bits(ORDER, plan=small.replace(**keys), **PHRASES)
        for keys in ({}, {"compression": "sdchmm", "weight": 2}, {"mahalanobis": 3})
    )
    before, after, own = (
        {e["name"]: e["nats"] for e in b.errors} for b in (plain, squeezed, narrow)
    )
    for name in ("euclid", "mahalanobis", "acoustic"):
        usual, stage = (bits[name].get("best", bits[name]) for bits in (plain, squeezed))
        assert stage["local"]["snr_db"] > usual["local"]["snr_db"] - 3, name
        assert stage["snr_db"] < usual["snr_db"] - 3, name
        assert after[name] < 1.5 * before[name], name
    assert after["stored Gaussians"] > 4 * before["stored Gaussians"]
    assert after["stored weights"] > 4 * before["stored weights"]
    assert own["mahalanobis"] > 4 * before["mahalanobis"]
    assert own["stored Gaussians"] == approx(before["stored Gaussians"], rel=0.05)
    assert "comes from the stored" in squeezed.decision[-1] and "stage 6" in narrow.decision[-1]
    assert "less than the default plan" in plain.decision[1]


@pytest.mark.parametrize(
    "plan",
    ["default", "tiny,audio=7,fft=9,logspec=7,mfcc=6,euclid=5,mahalanobis=6,acoustic=5,path=8"],
)
def test_the_table_to_build_from_describes_the_cores_values(plan):
    rows = {row["name"]: row for row in lab.bits(ORDER, plan=plan, **PHRASES).formats}
    trace = lab.trace(ORDER, plan=plan, **PHRASES)
    rows[ACTIVATIONS] = rows["network activations"]
    for name in ("logspec", ACTIVATIONS, "mfcc", "mahalanobis", "normalized", "acoustic", "path"):
        row, stage = rows[name], trace[name]
        assert np.allclose(stage.steps, row["step"]), name
        assert row["low"] - 1e-6 <= stage.values.min() < stage.values.max() <= row["high"] + 1e-6
    assert np.allclose(trace["audio"].steps, rows["audio"]["step"] * 2**15)
    assert np.allclose(trace["density"].steps, rows["density"]["step"])
    assert trace["normalized"].values.max() == approx(rows["normalized"]["high"])
    assert trace["euclid"].codes.max() * rows["euclid"]["step"] == rows["euclid"]["high"]
    assert rows["fft"]["format"] == ("Q0.15" if plan == "default" else "Q0.8")


def test_a_damaged_bits_json_is_refused_or_shown(usual, tmp_path, monkeypatch):
    usual.save(tmp_path)
    path, random = tmp_path / "bits.json", np.random.default_rng(0)
    lines = path.read_text().splitlines()
    path.write_text("\ufeff" + "\r\n".join(lines), "utf-8")
    assert lab.Bits.load(path) == usual
    for figure in ("pipeline_figure", "_snr_figure"):  # which take most of the time
        monkeypatch.setattr(page_module, figure, lambda bits: None)
    pairs, refused = [n for n, line in enumerate(lines) if '": ' in line], 0
    for at in [*pairs[:8], *random.choice(pairs, 150)]:
        value = random.choice(["null", '"x"', "[]", "NaN", "3", "{}", "1e999", "[1]"])
        damaged = f"{lines[at].split(':')[0]}: {value}{',' * lines[at].endswith(',')}"
        path.write_text("\n".join([*lines[:at], damaged, *lines[at + 1 :]]))
        try:
            found = lab.Bits.load(path)
        except FixvoxError:
            refused += 1
        else:
            assert "euclid" in str(found)
    assert 20 < refused < 150


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lab.bits([]), "no recordings"),
        (lambda: lab.bits([ORDER, "gone.wav"]), "gone.wav: .*No such file"),
        (lambda: lab.bits([ORDER, SAMPLES / "README.md"]), "README.md: format not recognised"),
        (lambda: lab.bits("a.mfc"), "a.mfc: holds cepstra"),
        (lambda: lab.bits(np.zeros(0, np.int16), 16000, **PHRASES), "no samples"),
        (lambda: lab.bits(ORDER, seed=-1), "seed"),
        (lambda: lab.trace(ORDER, frames=(0, 5)), "takes a rising range"),
        (lambda: lab.trace(ORDER, frames=range(9000, 9001), **PHRASES), "no frames in range"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(FixvoxError, match=message):
        call()


def test_the_reference_follows_the_plans_language_weight_and_senones(tmp_path):
    """Or they would count as the error of the arithmetic."""
    costs = {"</s>": 1, "<s>": 99, "stop": 0.3, "go": 0.9, "yes": 2.5}
    unigrams = "".join(f"-{cost} {word}\n" for word, cost in costs.items())
    (lm := tmp_path / "a.arpa").write_text(
        f"\\data\\\nngram 1=5\n\n\\1-grams:\n{unigrams}\n\\end\\\n"
    )
    plan = Plan(language_weight=14, word_penalty=3, senones="all", network="small")
    stage = lab.trace(MODELS / "samples/command.wav", lm=lm, plan=plan)["lm"]
    assert stage.values.max() > 70 and np.abs(stage.values - stage.reference).max() < 0.2
