"""One network with its optimisers."""

from typing import Any

import torch
from torch import Tensor

from fixvox.training import tuning
from fixvox.training.losses import WEIGHTS, Objective
from fixvox.training.model import TorchNetwork


def fresh_network(size: tuning.Size, bands: int, objective: Objective) -> TorchNetwork:
    """Senones start at their shares of their states, which is where unseen ones stay."""
    network = TorchNetwork(size, bands, objective.state_count, len(objective.states))
    if network.senones:
        with torch.no_grad():
            network.senones.weight.mul_(0.1)
            network.senones.bias.copy_(objective.shares.log())
    return network


class Learner:
    """Muon moves the body's matrices, and AdamW all the rest."""

    def __init__(self, network: TorchNetwork) -> None:
        self.network, decay = network, network.size.weight_decay
        matrices = [network.input.weight, *(b.dense.weight for b in network.blocks if b.dense)]
        rest = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
        groups = [
            {"params": [p for p in rest if p.ndim > 1], "weight_decay": decay},
            {"params": [p for p in rest if p.ndim == 1], "weight_decay": 0},
        ]
        self._optimisers = [
            torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True),
        ]

    def learn(self, losses: dict[str, Tensor], done: float) -> None:
        """`done` is the share of all steps that lie before the middle of this one."""
        torch.autograd.backward(torch.stack([WEIGHTS[n] * v for n, v in losses.items()]).sum())
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), tuning.GRADIENT_LIMIT)
        share = min(done / tuning.WARM_UP, 1, (1 - done) / tuning.DECAY)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = share * self.network.size.learning_rate
            optimiser.step()
            optimiser.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [self.network.state_dict(), *(o.state_dict() for o in self._optimisers)]

    def restore(self, state: list[dict[str, Any]]) -> None:
        self.network.load_state_dict(state[0])
        for optimiser, saved in zip(self._optimisers, state[1:], strict=True):
            optimiser.load_state_dict(saved)
