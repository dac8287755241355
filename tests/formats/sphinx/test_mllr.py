import json
import os
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.errors import FormatError
from fixvox.formats.sphinx import mllr, read_acoustic_model, read_settings
from fixvox.formats.sphinx.parameters import (
    gaussians_bytes,
    mixture_weights_bytes,
    read_gaussians,
    read_mixture_weights,
)
from fixvox.formats.sphinx.sendump import read_sendump, sendump_bytes
from tests.support.commands import run
from tests.support.needs import need
from tests.support.synthetic_model import SENDUMP_UNIT, write_model

MLLR_TRANSFORM = "/usr/lib/sphinxtrain/mllr_transform"


def matrix_text(lengths, scale=2.0):
    rng, lines = np.random.default_rng(0), ["1", str(len(lengths))]
    for n in lengths:
        rows = [*np.eye(n) + rng.normal(0, 0.1, (n, n)), rng.normal(size=n)]
        rows += [np.full(n, scale)] if scale else []
        lines += [str(n), *(" ".join(f"{value:f}" for value in row) for row in rows)]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return read_acoustic_model(write_model(tmp_path_factory.mktemp("model"), svspec=True).folder)


def test_a_matrix_moves_the_means_as_sphinxtrain_does(tmp_path):
    need(os.path.exists(MLLR_TRANSFORM), "Debian's sphinxtrain")
    folder = write_model(tmp_path / "model", svspec=True).folder
    before = read_acoustic_model(folder)
    (folder / "mllr_matrix").write_text(matrix_text([13] * 3))
    files = ["-inmeanfn", folder / "means", "-outmeanfn", tmp_path / "means"]
    subprocess.run([MLLR_TRANSFORM, *files, "-mllrmat", folder / "mllr_matrix"], check=True)
    after = read_acoustic_model(folder)
    np.testing.assert_allclose(after.means, read_gaussians(tmp_path / "means"), atol=1e-4)
    np.testing.assert_allclose(after.variances, 2 * np.array(before.variances))


def test_the_command_applies_an_old_matrix_once(tmp_path):
    folder = write_model(tmp_path / "model").folder
    before = read_acoustic_model(folder)
    (tmp_path / "matrix").write_text(matrix_text([39], scale=None), newline="\r\n")
    run("adapt", "--mllr", tmp_path / "matrix", "--model", folder, "-o", tmp_path / "given")
    (tmp_path / "matrix").rename(folder / "mllr_matrix")
    inside, given = read_acoustic_model(folder), read_acoustic_model(tmp_path / "given")
    assert np.array_equal(given.means, inside.means)
    assert not np.allclose(given.means, before.means)
    assert np.array_equal(given.variances, before.variances)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (matrix_text([39]), "is for another model"),
        (matrix_text([13] * 3)[:-40], "is cut short"),
        ("2" + matrix_text([13] * 3)[1:], "has 2 classes"),
        (matrix_text([13] * 3, scale=-1), "scale is wrong"),
        (matrix_text([13] * 3, scale=np.nan), "NaN"),
        ("hello", "not an MLLR matrix"),
    ],
    ids=range(7),
)
def test_a_bad_matrix_is_named(model, tmp_path, text, cause):
    (tmp_path / "m").write_text(text)
    with pytest.raises(FormatError, match=cause):
        mllr.transformed(tmp_path / "m", model.means, model.variances)


@given(st.integers(0, 5000), st.integers(0, 20), st.text("0123456789 .-e\n", max_size=12))
def test_a_damaged_matrix_is_refused_or_keeps_the_shapes(model, tmp_path_factory, at, lost, new):
    path, text = tmp_path_factory.getbasetemp() / "damaged_mllr", matrix_text([13] * 3)
    path.write_text(text[:at] + new + text[at + lost :])
    try:
        means, variances = mllr.transformed(path, model.means, model.variances)
    except FormatError:
        return
    assert np.shape(means) == np.shape(model.means) and np.min(variances) >= 0


def test_what_is_written_is_read_back(model, tmp_path):
    path, costs = tmp_path / "file", model.weight_costs
    path.write_bytes(gaussians_bytes(model.means))
    assert np.array_equal(read_gaussians(path), model.means)
    path.write_bytes(mixture_weights_bytes(costs))
    np.testing.assert_allclose(read_mixture_weights(path), costs, atol=1e-5)
    path.write_bytes(sendump_bytes(costs))
    np.testing.assert_allclose(read_sendump(path, *costs.shape), costs, atol=SENDUMP_UNIT * 0.51)


def test_settings_may_be_json(tmp_path):
    settings = {"nfilt": 20, "upperf": 3700.0, "remove_noise": True, "varnorm": False, "lda": None}
    (tmp_path / "feat_params.json").write_text(json.dumps(settings), "utf-8-sig")
    read = read_settings(tmp_path)
    assert (read.filters, read.upper_hz, read.remove_noise) == (20, 3700, True)
    for text, cause in ("[1]", "one JSON object"), ("{", "not JSON"), ('{"nfilt": []}', "-nfilt"):
        (tmp_path / "feat_params.json").write_text(text)
        with pytest.raises(FormatError, match=cause):
            read_settings(tmp_path)
