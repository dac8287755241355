"""These tests import fixvox.training only after `needs_torch`, so that they can skip."""

from importlib.util import find_spec

import numpy as np
import pytest

from fixvox.base.bundled import MODELS
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.recipe import make_recipe
from tests.support.needs import need


@pytest.fixture(scope="session", autouse=True)
def needs_torch():
    need(find_spec("torch"), "PyTorch")


@pytest.fixture(autouse=True)
def light_recipe(monkeypatch):
    import torch

    from fixvox.training import tuning

    torch.set_num_threads(1)
    light = {"BATCH_CHUNKS": 6, "FRESH_SCENES": 1, "KEPT_SCENES": 12, "IMPACTS": 20}
    for name, value in (light | {"CALIBRATION_BATCHES": 2, "VALIDATION_BATCHES": 1}).items():
        monkeypatch.setattr(tuning, name, value)


@pytest.fixture(scope="session")
def model():
    return read_acoustic_model(make_recipe().model)


@pytest.fixture(scope="session")
def corpus(own_cache):
    from fixvox.training.corpus import read_corpus

    return read_corpus(MODELS / "samples", make_recipe())


@pytest.fixture
def batches(corpus, model):
    from fixvox.training.material.batches import Batches

    hiss = np.random.default_rng(0).integers(-900, 900, 8000, np.int16)
    return lambda seed=0: Batches(corpus, [hiss], model, seed)
