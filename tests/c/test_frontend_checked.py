"""No overflow in the front end, network or features, with range checks and sanitisers."""

import numpy as np
import pytest

from fixvox import Plan
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.recipe import make_recipe
from tests.support.c_build import CHECKED, ROOT, build, run
from tests.support.signals import EXTREMES, STAGES, babble
from tests.support.synthetic_model import write_model

UNUSUAL = {"remove_dc": "yes", "dither": "yes", "unit_area": "no", "remove_noise": "yes"}
PLANS = [
    {},
    {"fft_scaling": "fixed", "mfcc_range": "model"},
    dict.fromkeys(STAGES, 2),
    dict.fromkeys(STAGES, 3) | {"fft_scaling": "fixed"},
    dict.fromkeys(STAGES, 15),
]


@pytest.fixture(scope="module")
def stress(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    program = build(
        "clang", folder / "stress", [ROOT / "tests/c/stress_frontend.c"], "-O1", *CHECKED
    )

    def accepted_copies(model, plan, pcm, copies=0):
        compiler, network = model
        (folder / "image").write_bytes(pack(compiler.analysis(Plan(network=network, **plan))))
        pcm.astype("<i2").tofile(folder / "pcm")
        return int(run(program, folder / "image", folder / "pcm", copies))

    return accepted_copies


@pytest.fixture(scope="module", params=["none", "small", "unusual"])
def model(request, tmp_path_factory):
    """A compiler, and a network for it."""
    if request.param != "unusual":
        return Compiler(make_recipe()), request.param
    written = write_model(tmp_path_factory.mktemp("model"), lda=29, settings=UNUSUAL)
    return Compiler(make_recipe(model=written.folder)), "none"


@pytest.mark.parametrize("plan", PLANS)
def test_extreme_signals(stress, model, plan):
    joined = np.concatenate([*EXTREMES.values(), babble(), EXTREMES["square"]])
    for pcm in [*EXTREMES.values(), joined, joined[:1], joined[:409]]:
        assert stress(model, plan, pcm) == 0


def test_extreme_signals_in_the_large_network(stress):
    joined = np.concatenate([signal[:3000] for signal in (*EXTREMES.values(), babble())])
    assert stress((Compiler(make_recipe()), "large"), {}, joined) == 0


def test_damaged_images_are_refused_or_harmless(stress, model):
    pcm = np.concatenate([EXTREMES["zeros"], *(x[:1000] for x in EXTREMES.values()), babble()])
    assert 30 < stress(model, {}, pcm, copies=200) < 200
