"""No overflow in the front end or the features, in a build with range checks and sanitisers."""

import numpy as np
import pytest

from fixvox import Plan
from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.image import pack
from fixvox.formats.sphinx import read_acoustic_model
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
        (folder / "image").write_bytes(pack(compile_frontend(model, Plan(**plan)).sections))
        pcm.astype("<i2").tofile(folder / "pcm")
        return int(run(program, folder / "image", folder / "pcm", copies))

    return accepted_copies


@pytest.fixture(scope="module", params=["en-us", "unusual"])
def model(request, en_us, tmp_path_factory):
    if request.param == "en-us":
        return read_acoustic_model(en_us / "en-us")
    written = write_model(tmp_path_factory.mktemp("model"), lda=29, settings=UNUSUAL)
    return read_acoustic_model(written.folder)


@pytest.mark.parametrize("plan", PLANS)
def test_extreme_signals(stress, model, plan):
    joined = np.concatenate([*EXTREMES.values(), babble(), EXTREMES["square"]])
    for pcm in [*EXTREMES.values(), joined, joined[:1], joined[:409]]:
        assert stress(model, plan, pcm) == 0


def test_damaged_images_are_refused_or_harmless(stress, model):
    pcm = np.concatenate([EXTREMES["zeros"], *(x[:1000] for x in EXTREMES.values()), babble()])
    assert 30 < stress(model, {}, pcm, copies=200) < 200
