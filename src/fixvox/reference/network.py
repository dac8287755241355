"""The front-end network in float64, on a whole recording."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.network import (
    CODES_PER_NAT,
    INPUT_FLOOR,
    MAX_CODE,
    MEAN_CENTRE,
    MEAN_STEPS,
    STEP_FRAMES,
    ZERO_CODE,
    Block,
    Layer,
    Network,
)

Floats = NDArray[np.float64]


class Outputs(NamedTuple):
    """With the delay taken out: step s describes frames 2s and 2s + 1."""

    gains: Floats  # [frame, band]: nats, to add to the log energies
    presence: Floats  # [step]: logits
    states: Floats  # [step, state]: logits
    bottleneck: Floats | None  # [step, unit]: 0 to 1
    embeddings: Floats  # [step, channel]: 0 to 1, from which all of those are made


def forward(network: Network, logs: Floats) -> Outputs:
    """From log mel energies, [frame, band], without noise suppression."""
    residual = dense(network.input, inputs(logs, network.delay)).clip(-1, 1)
    for block in network.blocks:
        hidden = depthwise(block, residual).clip(0, 1)
        if block.dense:
            residual = (_delayed(residual, block.skip) + dense(block.dense, hidden)).clip(-1, 1)
    hidden = hidden[network.delay :]
    return Outputs(
        dense(network.gains, hidden).reshape(-1, network.bands)[: len(logs)],
        dense(network.presence, hidden)[:, 0],
        dense(network.states, hidden),
        dense(network.bottleneck, hidden).clip(0, 1) if network.bottleneck else None,
        hidden,
    )


def inputs(logs: NDArray[np.floating], delay: int) -> Floats:
    """[..., step, input] in 0..1, not rounded to codes, from [..., frame, band].

    The last frame is repeated to fill its step, and then for `delay` steps.
    """
    *batch, frames, bands = logs.shape
    steps = -(-frames // STEP_FRAMES) + delay if frames else 0
    held = np.minimum(np.arange(steps * STEP_FRAMES), frames - 1)
    pairs = np.maximum(logs[..., held, :], INPUT_FLOOR).reshape(*batch, steps, STEP_FRAMES, bands)
    means = pairs.mean(axis=-2, keepdims=True)
    for step in range(1, steps):
        before, now = means[..., step - 1, :, :], means[..., step, :, :]
        now[:] = before + (now - before) / min(step + 1, MEAN_STEPS)
    nats = np.concatenate([pairs - means, means - MEAN_CENTRE], axis=-2)
    codes: Floats = (nats * CODES_PER_NAT + ZERO_CODE).clip(0, MAX_CODE)
    return codes.reshape(*batch, steps, (STEP_FRAMES + 1) * bands) / MAX_CODE


def dense(layer: Layer, values: Floats) -> Floats:
    """For senones, from the bottleneck: what to add to the logit of each one's state."""
    outputs: Floats = values @ layer.weights.T.astype(np.float64) * layer.scales + layer.biases
    return outputs


def depthwise(block: Block, residual: Floats) -> Floats:
    layer, total = block.depthwise, np.zeros_like(residual)
    for tap, weights in enumerate(layer.weights.T):
        late = total[block.history - tap * block.dilation :]
        late += weights * residual[: len(late)]
    return total * layer.scales + layer.biases


def _delayed(values: Floats, steps: int) -> Floats:
    return np.pad(values, [(steps, 0), (0, 0)])[: len(values)]
