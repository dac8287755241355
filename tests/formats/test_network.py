from dataclasses import replace

import numpy as np
import pytest

from fixvox.errors import FormatError
from fixvox.formats.network import check_model, read_network, senone_states, write_network
from fixvox.formats.sphinx import read_acoustic_model
from tests.support.networks import random_network
from tests.support.synthetic_model import write_model


@pytest.fixture
def model(tmp_path):
    return read_acoustic_model(write_model(tmp_path / "model").folder)


@pytest.mark.parametrize("bottleneck", [0, 16])
def test_a_network_is_read_as_it_was_written(model, tmp_path, bottleneck):
    network = random_network(model, bottleneck=bottleneck)
    write_network(network, tmp_path / "a.npz")
    read = read_network(tmp_path / "a.npz")
    assert (read.bands, read.width, read.delay, read.credit) == (40, 16, 3, "random numbers")
    assert [(b.taps, b.dilation, b.skip) for b in read.blocks] == [(3, 1, 1), (3, 2, 2), (2, 1, 0)]
    assert read.layers().keys() == network.layers().keys()
    for name, layer in network.layers().items():
        np.testing.assert_equal(vars(read.layers()[name]), vars(layer))
    np.testing.assert_equal(read.senone_priors, network.senone_priors)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("fixvox_network", None, "is not a network"),
        ("fixvox_network", 2, "format version 2"),
        ("dense1.scales", None, "lacks dense1.scales"),
        ("dense1.scales", np.zeros(16), "not all positive"),
        ("dense0.biases", np.full(16, np.nan), "NaN"),
        ("dense0.weights", np.full((16, 16), -128), "not within -127 to 127"),
        ("dense0.weights", np.zeros((16, 15), int), "wrong shape"),
        ("dense0.weights", np.zeros((16, 16)), "wrong type"),
        ("depthwise0.weights", np.zeros((16, 10), int), "more than 9 taps"),
        ("skips", [1, 1, 0], "does not fall on a tap"),
        ("dilations", [1, 2, 0], "dilation is not 1 to 16"),
        ("state_priors", np.ones(18), "not logarithms"),
        ("credit", np.array([print], object), "is damaged"),
    ],
)
def test_each_fault_is_named(model, tmp_path, name, value, cause):
    write_network(random_network(model), path := tmp_path / "a.npz")
    with np.load(path) as file:
        arrays = dict(file) | {name: value}
    np.savez(path, **{key: array for key, array in arrays.items() if array is not None})
    with pytest.raises(FormatError, match=f"a.npz: .*{cause}"):
        read_network(path)


def test_what_could_not_be_read_is_not_written(model, tmp_path):
    with pytest.raises(FormatError, match="more than 8 steps ahead"):
        write_network(random_network(model, shapes=[(9, 2, 10)]), tmp_path / "a.npz")
    assert not (tmp_path / "a.npz").exists()


def test_an_adapted_model_keeps_its_network(model):
    adapted = replace(model, means=tuple(means + 1 for means in model.means))
    check_model(random_network(model), adapted, "a.npz")
    assert random_network(adapted).model == random_network(model).model


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"settings": {"nfilt": 20}}, "it has 40 mel bands, and the model has 20"),
        ({"states": 5}, "it has 18 phone states, and the model has 30"),
        ({"settings": {"upperf": 6000}}, "the front end's settings"),
    ],
)
def test_another_model_is_refused(model, tmp_path, other, cause):
    other = read_acoustic_model(write_model(tmp_path / "other", **other).folder)
    with pytest.raises(FormatError, match=f"a.npz: was trained for another .*: {cause}"):
        check_model(random_network(model), other, "a.npz")


def test_each_senone_has_the_state_of_its_base_phone(model):
    # The first triphone is of AA, which is phone 1.
    assert senone_states(model)[:21].tolist() == [*range(18), 3, 4, 5]
