"""The plan's `network`, and what stays plain under it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import fixvox
from fixvox import Plan
from fixvox.cli import main
from fixvox.compiler.network import NETWORKS
from fixvox.compiler.sources import Sources
from fixvox.export.device_image import frontend_device_image
from fixvox.formats.network import read_network, write_network
from fixvox.plan import load_plan
from fixvox.recipe import make_recipe
from tests.support.clips import CLIPS, RATE
from tests.support.synthetic_model import write_mfc, write_model

PHRASES = ["stop", "go left"]
SMALL = NETWORKS / "small.npz"

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def commands(plan):
    return fixvox.Recognizer(phrases=PHRASES, plan=plan, threshold=0)


def weights(recognizer):
    return bytes(recognizer.image.sections.get("ewei", b""))


def run(*arguments):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.stderr
    return outcome.stdout


def test_names_choose_the_network():
    made = {name: commands(Plan(network=name)) for name in ("auto", "Large", "small", "none")}
    auto, large, small, none = map(weights, made.values())
    assert auto == large and len(large) > len(small) > len(none) == 0
    assert len(weights(commands("tiny"))) == len(small)
    assert {each.decode(CLIPS["go"], RATE).text for each in made.values()} == {"go left"}


@pytest.mark.parametrize("plan", [Plan(network=SMALL), f"network={SMALL}"], ids=["plan", "text"])
def test_a_file_gives_what_its_name_does(plan):
    heard = commands(plan).decode(CLIPS["go"], RATE)
    assert heard == commands("network=small").decode(CLIPS["go"], RATE)


def test_a_file_is_found_beside_the_plan_that_names_it(tmp_path):
    (folder := tmp_path / "plans").mkdir()
    (folder / "own.npz").write_bytes(SMALL.read_bytes())
    (folder / "own.toml").write_text('network = "own.npz"')
    assert weights(commands("plans/own.toml")) == weights(commands("network=small"))


def test_a_changed_file_is_noticed_but_not_by_a_pickle():
    write_network(network := read_network(SMALL), "own.npz")
    first = commands("network=own.npz")
    pickled = pickle.dumps(first)
    assert fixvox.speech_spans(CLIPS["go"], RATE, plan="network=own.npz")
    deaf = replace(network.presence, biases=network.presence.biases - 50)
    write_network(replace(network, presence=deaf), "own.npz")
    assert commands("network=own.npz").decode(CLIPS["go"], RATE).text == ""
    assert fixvox.speech_spans(CLIPS["go"], RATE, plan="network=own.npz") == []
    assert pickle.loads(pickled).decode(CLIPS["go"], RATE).text == "go left"


@pytest.mark.parametrize(
    ("name", "cause"), [("huge", "auto, large, small, none"), ("absent.npz", "absent.npz: ")]
)
def test_a_wrong_name_is_told(name, cause):
    with pytest.raises(fixvox.FixvoxError, match=cause):
        commands(f"network={name}")


def test_another_model_goes_without_and_refuses_a_file(tmp_path):
    model = write_model(tmp_path / "model")
    other = {"model": model.folder, "dictionary": model.dictionary, "phrases": ["bee"]}
    assert [weights(fixvox.Recognizer(**other, plan=p)) for p in ("default", "tiny")] == [b""] * 2
    with pytest.raises(fixvox.FixvoxError, match=r"small\.npz: was trained for another acoustic"):
        fixvox.Recognizer(**other, plan=Plan(network=SMALL))


def test_a_key_may_follow_a_named_plan_on_the_command_line():
    run("compile", "--phrases", "stop", "--plan", "tiny,network=none", "-o", "a.fvx")
    saved = fixvox.Recognizer(model="a.fvx")
    assert (saved.plan, weights(saved)) == (load_plan("tiny").replace(network="none"), b"")


@pytest.mark.parametrize(("header", "network"), [("format = 1", "none"), ("format = 2", "auto")])
def test_a_plan_of_format_1_has_no_network(tmp_path, header, network):
    (tmp_path / "plan.toml").write_text(f"{header}\nmfcc = 12")
    assert load_plan("plan.toml") == Plan(mfcc=12, network=network)


def test_cepstra_are_decoded_on_the_plain_path(tmp_path):
    write_mfc(path := tmp_path / "go.mfc", fixvox.mfcc(CLIPS["go"], RATE).to_float())
    expected = commands("network=none").decode(CLIPS["go"], RATE)
    assert commands("default").decode(path) == expected and expected.text == "go left"
    commands("network=none").save("plain.fvx")
    assert fixvox.Recognizer(model="plain.fvx").decode(path) == expected
    commands("default").save("network.fvx")
    with pytest.raises(fixvox.FixvoxError, match=r"network\.fvx: .*network=none"):
        fixvox.Recognizer(model="network.fvx").decode(path)


@pytest.mark.parametrize("network", ["large", "small"])
def test_the_front_end_alone_stays_plain(tmp_path, network):
    commands(plan := f"network={network}").save(saved := tmp_path / "a.fvx")
    plain = fixvox.mfcc(CLIPS["go"], RATE, plan="network=none")
    exported = frontend_device_image(None, "network=none").image.data[:]
    for model, own in (None, plan), (saved, None):
        cepstra = fixvox.mfcc(CLIPS["go"], RATE, model=model, plan=own)
        np.testing.assert_array_equal(cepstra.to_float(), plain.to_float())
        assert frontend_device_image(model, own).image.data[:] == exported


@pytest.mark.parametrize(("plan", "credited"), [("tiny", True), ("tiny,network=none", False)])
def test_an_export_credits_its_network(tmp_path, plan, credited):
    run("export", "--phrases", "stop", "--plan", plan, "-o", "out")
    licence = (tmp_path / "out/fixvox_model_LICENSE.txt").read_text("utf-8")
    credit = read_network(SMALL).credit.strip()
    assert credit and Sources(make_recipe()).notice in licence
    assert (credit in licence) == credited
