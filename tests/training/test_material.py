from dataclasses import replace

import numpy as np
import pytest

from fixvox.compiler.frontend.design import mel_filters
from fixvox.reference import frontend
from tests.support.signals import babble

PLAIN = ("NO_SPEECH", "ROOM", "NOISE", "TELEPHONE", "CLIPPING", "COARSE", "OFFSET", "CODEC")


def only(monkeypatch, **shares):
    from fixvox.training import tuning

    for name in PLAIN:
        monkeypatch.setattr(tuning, f"{name}_SHARE", shares.get(name, 0))


@pytest.mark.parametrize("remove_dc", [False, True])
def test_band_energies_are_the_references(model, remove_dc):
    from fixvox.training.material.scenes import band_energies

    settings, samples = replace(model.settings, remove_dc=remove_dc), babble() + 300.0
    filters = mel_filters(settings).T
    exact = np.abs(frontend.fft(samples, settings)) ** 2 @ filters
    own = band_energies(samples.astype("f4"), settings, filters.astype("f4"))
    assert own == pytest.approx(exact[:-1], rel=1e-3)


def test_a_batch_depends_only_on_the_seed_and_its_number(batches):
    used = batches()
    used.batch(3)
    np.testing.assert_equal(used.batch(9), batches().batch(9))
    assert not np.array_equal(used.batch(9).logs, batches(seed=1).batch(9).logs)


def test_clean_speech_needs_no_gain_and_is_where_its_labels_are(batches, monkeypatch):
    only(monkeypatch)
    logs, gains, senones, presence = batches().batch(0)
    assert np.abs(gains).max() < 0.01
    assert presence[senones >= 0].all()
    assert logs[senones >= 0].mean() > logs[~presence].mean() + 3


@pytest.mark.parametrize(
    "kind", ["recorded", "bustle", "babble", "clatter", "steady", "tune", "beeps", "clicks"]
)
def test_noise_alone_is_never_speech_and_is_turned_down(batches, monkeypatch, kind):
    from fixvox.training import tuning

    only(monkeypatch, NO_SPEECH=1)
    monkeypatch.setattr(tuning, "NOISES", {kind: (1, (0, 10))})
    logs, gains, senones, presence = batches().batch(0)
    assert not presence.any() and (senones < 0).all()
    assert gains[logs > 10] == pytest.approx(tuning.RESIDUAL_DB / 10 * np.log(10), abs=0.2)
    assert (logs > 10).any()


def test_the_band_that_a_telephone_lacks_is_to_be_restored(batches, monkeypatch):
    only(monkeypatch, TELEPHONE=1)
    _, gains, senones, _ = batches().batch(0)
    by_band = gains[senones >= 0].mean(axis=0)
    assert by_band[-1] > 1 and abs(by_band[10]) < 0.1
