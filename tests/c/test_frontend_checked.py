"""No overflow in the front end, network or features, with range checks and sanitisers."""

import numpy as np
import pytest

from fixvox import Frontend, Plan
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


OWN = [
    ("kaldi", "mfcc"),
    ("kaldi,window_shape=rectangular,preemphasis=1,edges=mirror,fft_size=400", "logmel"),
    ("kaldi,fft=9,logspec=3,mfcc=2,audio=5", "mfcc"),
    ("kaldi,fft=2,fft_size=462,hop=400,remove_noise=yes", "mfcc"),
    ("sphinx,remove_dc=yes,window=17,hop=17,bands=2,round_filters=no,fft_size=17", "mfcc"),
    ("sphinx,remove_dc=yes,window_shape=rectangular,window=512,fft=24", "logmel"),
    ("librosa,sample_rate=16000,edges=reflect,window_shape=rectangular,add_floor=yes", "mfcc"),
    ("librosa,sample_rate=8000,fft_size=243,hop=100,bands=20,window_shape=rectangular", "logmel"),
]


def image_of(model, plan):
    if isinstance(model[0], str):
        return Frontend(model[0]).extractor(model[1], None).image.data[:]
    return pack(model[0].analysis(Plan(network=model[1], **plan)))


@pytest.fixture(scope="module")
def stress(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    program = build(
        "clang", folder / "stress", [ROOT / "tests/c/stress_frontend.c"], "-O1", *CHECKED
    )

    def accepted_copies(model, plan, pcm, copies=0):
        (folder / "image").write_bytes(image_of(model, plan))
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


@pytest.mark.parametrize("own", OWN, ids=lambda own: own[0])
def test_a_front_end_of_ones_own(stress, own):
    spike = np.where(np.arange(4000) % 400 == 399, 32767, -32768)
    for pcm in [*EXTREMES.values(), spike, babble(4000), *(babble(n) for n in (1, 2, 130))]:
        assert stress(own, {}, pcm) == 0
    pcm = np.concatenate([x[:600] for x in EXTREMES.values()])
    assert 30 < stress(own, {}, pcm, copies=200) < 200
