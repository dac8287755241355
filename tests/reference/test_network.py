import numpy as np
import pytest

from fixvox.formats.sphinx import read_acoustic_model
from fixvox.reference.network import forward, inputs
from tests.support.networks import random_network
from tests.support.synthetic_model import write_model

LOGS = np.random.default_rng(0).uniform(-3, 20, (41, 40))


@pytest.fixture
def network(tmp_path):
    return random_network(read_acoustic_model(write_model(tmp_path).folder))


def test_inputs_are_two_frames_less_their_running_mean_and_that_mean():
    codes = 127 * inputs(np.array([[-5.0], [4], [8]]), delay=1)
    assert codes == pytest.approx(np.array([[56, 72, 24], [76, 76, 36], [72, 72, 40]]))


@pytest.mark.parametrize("frames", [0, 1, 2, 41])
def test_there_is_a_gain_for_each_frame_and_a_logit_for_each_step(network, frames):
    gains, presence, states, bottleneck, _ = forward(network, LOGS[:frames])
    steps = (frames + 1) // 2
    assert (gains.shape, presence.shape) == ((frames, 40), (steps,))
    assert (states.shape, bottleneck.shape) == ((steps, 18), (steps, 16))


def test_it_looks_ahead_by_its_delay_and_no_further(network):
    changed = LOGS.copy()
    changed[30:] += 3
    differs = forward(network, changed).presence != forward(network, LOGS).presence
    assert differs.argmax() == 15 - network.delay
