"""The search for the cheapest plan."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

import fixvox
from fixvox import FixvoxError, Plan
from fixvox.evaluation import run_list, score
from fixvox.evaluation.conditions import QUIET
from fixvox.formats.lists import Item, read_list
from fixvox.lab.sweep import minimize
from fixvox.lab.sweep.descent import halves
from fixvox.lab.sweep.recognizer.keys import total_bits
from fixvox.lab.sweep.recognizer.subject import RecognizerSubject
from tests.support.commands import run
from tests.support.sweeps import COMMANDS, OPTIONS, TASK
from tests.support.synthetic_model import write_model

pytestmark = pytest.mark.filterwarnings("ignore:guessed how to say")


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
    subject = RecognizerSubject(wake + other, {}, [QUIET], False, {"keywords": ["jarvis"]})
    for half in halves(subject.items, subject.in_main_figure()):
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


@pytest.mark.parametrize(("cost", "chosen"), [("flash", "none"), ("bits", "large")])
def test_minimize_drops_a_network_that_is_not_needed(clips, cost, chosen):
    """Narrow weights still take a byte each."""
    items = [replace(item, text="stop") for item in read_list(clips)]
    vary = {"network_weight": [8, 7]} | (
        {"network": ["none", "large", "small"]} if cost == "flash" else {}
    )
    plan = minimize(items, 0, cost=cost, vary=vary, plan=Plan(network="large"), **TASK).plan
    assert (plan.network, plan.network_weight) == (chosen, 8 if cost == "flash" else 7)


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


def test_a_plan_that_fails_on_the_held_out_half_is_not_chosen(clips, tmp_path):
    """The search sees loud audio alone, and so finds too few audio bits for the quiet half."""
    items = [replace(item, text="stop") for item in read_list(clips)]
    quiet = items[halves(items, [True, True])[1][0]].audio
    soundfile.write(quiet, soundfile.read(quiet)[0] / 100, 16000)
    result = minimize(items, 0, vary={"audio": [16, 7]}, **TASK)
    assert result.plan == Plan() and result.choice.tried_on_held_out == 2
    options = ["--minimize", "--max-loss", 0, "--vary", "fft=2", *OPTIONS, "-o", tmp_path / "out"]
    assert "no plan stays within" in run("sweep", clips, *options, status=1).stderr
    assert not (tmp_path / "out/plan.toml").exists()
