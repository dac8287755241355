"""The PyTorch network, the file and the reference compute one function."""

import numpy as np
import pytest
from scipy.special import logsumexp

from fixvox.formats.network import senone_states
from fixvox.reference.network import dense, forward
from tests.support.signals import snr


@pytest.fixture
def made(batches, corpus, model):
    """A network whose normalisation has seen a batch, that batch, and the network's file."""
    import torch

    from fixvox.training import learner, losses, quantising, tuning

    torch.manual_seed(0)
    objective, batch = losses.Objective(model, corpus), batches().batch(0)
    size = tuning.SIZES["small"]._replace(bottleneck=16)
    network, example = learner.fresh_network(size, 25, objective), objective.example(batch)
    with torch.no_grad():
        for _ in range(30):
            example.run(network)
        stored = quantising.quantised(network, [example], objective, model, "")
        yield network, batch, example, objective, stored


def assert_alike(network, example, stored, logs):
    liveliest = logs.std(axis=1).mean(axis=1).argmax()
    heads, outputs = example.run(network.eval()), forward(stored, logs[liveliest].astype(float))
    speech = slice(6, 3 * 30)  # fillers' rows are tied, and so differ
    assert snr(heads.gains[:, liveliest].reshape(-1, 25).numpy(), outputs.gains) > 20
    assert snr(heads.presence[:, liveliest].numpy(), outputs.presence) > 20
    assert snr(heads.states[:, liveliest, speech].numpy(), outputs.states[:, speech]) > 20
    senones = network.senones(heads.bottleneck[:, liveliest]).numpy()[:, 200:]
    assert snr(senones, dense(stored.senones, outputs.bottleneck)[:, 200:]) > 20


def test_the_file_computes_what_was_trained(made):
    network, batch, example, _, stored = made
    assert_alike(network, example, stored, batch.logs)


def test_fine_tuning_starts_from_what_the_file_computes(made):
    from fixvox.training.quantising import restored

    _, batch, example, objective, stored = made
    network = restored(stored, [example], objective)
    assert_alike(network, example, stored, batch.logs)
    with_running_statistics = example.run(network.eval()).states.numpy()
    assert snr(with_running_statistics, example.run(network.train()).states.numpy()) > 30


def test_priors_sum_to_one_and_fillers_share_silence(made, model):
    *_, stored = made
    assert logsumexp(stored.state_priors) == pytest.approx(0, abs=1e-4)
    by_state = np.bincount(senone_states(model), np.exp(stored.senone_priors))
    assert by_state == pytest.approx(np.exp(stored.state_priors), rel=1e-3)
    rows = stored.states.weights.reshape(len(model.phones), 3, -1)[list(model.fillers)]
    assert (rows == rows[0, 0]).all()
