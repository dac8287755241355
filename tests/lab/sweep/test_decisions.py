"""Sweeps in noise, the cost of their rows, and the decision that they come to."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox import FixvoxWarning, Plan
from fixvox.base.bundled import MODELS
from fixvox.evaluation import Condition, Figure, run_list, score
from fixvox.formats.lists import Item, read_list
from fixvox.lab.report.decision import Loss
from fixvox.lab.sweep import minimize, sweep
from tests.support.clips import RATE, SOUNDS

COMMANDS = {"grammar": MODELS / "grammars/commands.gram", "threshold": 0}
STOP = [Item(MODELS / "samples/command.wav", text="stop")]


@pytest.fixture(scope="module")
def commands(speech):
    return read_list(speech / "commands/list.tsv")[::33]


@pytest.fixture
def hiss(tmp_path):
    soundfile.write(path := tmp_path / "hiss.wav", SOUNDS["hiss"], RATE)
    return path


def test_a_row_in_noise_is_what_eval_gives_beside_float64_in_that_noise(commands, hiss, tmp_path):
    task = COMMANDS | {"plan": Plan(network="none")}
    vary = {"mfcc": [5], "fft": [9], "snr_db": ["clean", -3]}
    result = sweep(commands, vary, each=True, noise=hiss, output=tmp_path / "out", **task)
    rows = list(csv.DictReader((tmp_path / "out/sweep.csv").read_text().splitlines()))
    assert [(row["mfcc"], row["snr_db"]) for row in rows] == [
        *(("5", "clean"), ("16", "clean"), ("5", "-3"), ("16", "-3")),
        *(("float64", "clean"), ("float64", "-3"), ("Q19.12", "clean")),
    ]
    ours, exact = (
        score("grammar", commands, run_list(each, commands, condition=Condition(hiss, -3)))["right"]
        for each in (
            fixvox.Recognizer(**task | {"plan": tmp_path / "out" / rows[2]["plan"]}),
            fixvox.reference.Recognizer(**task),
        )
    )
    assert float(rows[2]["right"]) == ours.value < float(rows[0]["right"]) - 10
    assert float(rows[2]["right_delta"]) == pytest.approx(ours.value - exact.value)
    assert "where it does worst" in str(result)


def test_each_noise_has_its_rows_and_a_changed_one_is_heard_again(hiss, tmp_path):
    soundfile.write(hum := tmp_path / "=$hum^$.wav", SOUNDS["hum"], RATE)
    options = {"noise": [hiss, hum], "output": tmp_path / "out", **COMMANDS}
    records = sweep(STOP, {"snr_db": [0, 20]}, **options).records()
    assert [(r["noise"], r["snr_db"]) for r in records[:4]] == [
        (str(noise), snr) for noise in (hiss, hum) for snr in (0, 20)
    ]
    assert sweep(STOP, {"snr_db": [0, 20]}, **options).resumed == len(records)
    soundfile.write(hum, SOUNDS["tune"], RATE)
    with pytest.warns(FixvoxWarning, match="earlier-1"):
        assert sweep(STOP, {"snr_db": [0, 20]}, **options).resumed == 0


def test_a_sweep_opens_with_the_cheapest_plan_that_holds(tmp_path):
    result = sweep(STOP, {"fft": [2, 12, 16]}, output=tmp_path, **COMMANDS)
    broken, narrow, wide, reference, _ = result.records()
    assert broken["bit_operations"] < narrow["bit_operations"] < wide["bit_operations"]
    assert reference["bit_operations"] is None and broken["right"] == 0
    assert result.advice.plan == Plan(fft=12) and result.plan is None
    saving = 100 * (1 - narrow["bit_operations"] / wide["bit_operations"])
    assert str(result).startswith("Try fft=12.\n") and f"{saving:.1f} % less" in str(result)
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"</h1>\s*<aside><p>Try fft=12.*too few.*plans/fft-12.toml", page)
    assert page.index("Q0.11") < page.index("Pareto")
    assert json.loads((tmp_path / "sweep.json").read_text())["decision"] == result.verdict()
    assert str(sweep(STOP, {"fft": [2]}, **COMMANDS)).startswith("No plan stays within")


def test_a_plan_that_is_shown_to_hold_goes_before_a_cheaper_one_that_only_seems_to():
    result = sweep(STOP, {"fft": [10, 12, 16]}, **COMMANDS)
    unsure, sure, base = (
        replace(row, losses=[Loss(Figure("right", np.array(changes), np.ones(400), True))])
        for row, changes in zip(
            result.rows, ([1, -1] * 20 + [0] * 360, [0] * 400, [0] * 400), strict=False
        )
    )
    lines = replace(result, rows=[unsure, sure, base]).verdict()
    assert lines[0] == "Use fft=12." and "400 recordings are enough" in lines[3]
    assert "may also hold is fft=10" in lines[4]


def test_minimize_lowers_bit_operations_and_only_by_keys_that_do(commands):
    vary = {"network": ["large", "small"], "fft": [16, 12], "weight": [8, 4]}
    result = minimize(commands, 60, cost="bit_operations", vary=vary, **COMMANDS)
    assert result.plan == Plan(network="small", fft=12)
    chosen = next(row for row in result.rows if row.plan == result.plan)
    assert chosen.bit_operations == result.choice.end_cost < result.choice.start_cost / 2


def test_minimize_holds_in_every_noise(tmp_path):
    """A few bits of audio are enough for loud speech, and lose the quiet speech under a click."""
    click = tmp_path / "click.wav"
    soundfile.write(click, np.pad(SOUNDS["pop"], (0, 8000)), RATE)
    options = {"plan": "network=none", **COMMANDS}
    items = [replace(STOP[0], speaker=speaker) for speaker in "ab"]
    clean = minimize(items, 0, vary={"audio": [16, 8]}, **options)
    assert clean.plan.audio == 8
    vary = {"audio": [16, 8], "snr_db": ["clean", -20]}
    noisy = minimize(items, 0, vary=vary, noise=click, **options)
    assert noisy.plan.audio == 16


def test_savings_are_not_counted_from_a_narrower_plan():
    """Their work differs only by the luck of the search."""
    result = sweep(STOP, {"mfcc": [7, 8]}, **COMMANDS)
    narrow, wide = result.rows[:2]
    luckier = replace(wide, work={event: n * 0.999 for event, n in wide.work.items()})
    assert luckier.bit_operations < narrow.bit_operations
    lines = replace(result, rows=[narrow, luckier]).verdict()
    assert lines[0] == "Try mfcc=7." and "mfcc=8, the dearest" in lines[1]
