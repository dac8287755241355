"""What each of the network's outputs is asked to be."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fixvox.align.states import NO_SPEECH
from fixvox.formats.network import MAX_CODE, MAX_DELAY, STEP_FRAMES, senone_states, state_count
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.reference.network import inputs
from fixvox.training import tuning
from fixvox.training.corpus import Utterance
from fixvox.training.material.batches import Batch
from fixvox.training.model import Heads, TorchNetwork

WEIGHTS = {
    "states": 1.0,
    "senones": tuning.SENONE_WEIGHT,
    "gains": tuning.GAIN_WEIGHT,
    "presence": tuning.PRESENCE_WEIGHT,
}

_SENONE_STEPS_AT_ONCE = 480  # keeps their logits in the CPU's cache


class Example(NamedTuple):
    """A batch by steps: each is [step, chunk, ...]."""

    inputs: Tensor  # with steps to flush the longest delay
    gains: Tensor
    senones: Tensor  # of each of the step's frames
    presence: Tensor

    def run(self, network: TorchNetwork) -> Heads:
        heads: Heads = network(self.inputs[: len(self.gains) + network.delay])
        return heads


class Objective:
    """All that is not speech is one class, the first senone of silence."""

    def __init__(self, model: AcousticModel, corpus: Sequence[Utterance]) -> None:
        self.silence = int(model.hmm_senones[model.silence, 0])
        self.states = torch.from_numpy(senone_states(model))
        self.state_count = state_count(model)
        fillers = torch.from_numpy(np.isin(np.arange(len(model.phones)), model.fillers))
        self.filler_states = fillers.repeat_interleave(model.hmm_senones.shape[1])
        labels = np.concatenate([utterance.phones.senones(model) for utterance in corpus])
        counts = np.bincount(labels[labels != NO_SPEECH], minlength=len(self.states))
        self.counts = torch.from_numpy(counts).float() + tuning.PRIOR_FRAMES
        self.shares = self.counts / self.by_state(self.counts)[self.states]
        """Each senone's share of its state."""

    def by_state(self, values: Tensor) -> Tensor:
        """Sums the senones of each state, along the first axis."""
        totals = values.new_zeros(self.state_count, *values.shape[1:])
        return totals.index_add_(0, self.states, values)

    def example(self, batch: Batch) -> Example:
        def by_steps(values: NDArray[Any]) -> Tensor:
            steps = torch.unflatten(torch.from_numpy(values), 1, (-1, STEP_FRAMES))
            return steps.transpose(0, 1).contiguous()

        codes = torch.from_numpy(inputs(batch.logs, MAX_DELAY)).mul(MAX_CODE).round()
        return Example(
            codes.transpose(0, 1).contiguous() / MAX_CODE,
            by_steps(batch.gains).flatten(2),
            by_steps(np.where(batch.senones == NO_SPEECH, self.silence, batch.senones)).long(),
            by_steps(batch.presence).float().mean(dim=2),
        )

    def losses(
        self,
        network: TorchNetwork,
        heads: Heads,
        example: Example,
        random: torch.Generator,
        teacher: Heads | None = None,
    ) -> dict[str, Tensor]:
        """Unweighted, by the names in WEIGHTS. All but that of the gains are cross-entropies."""
        logs = heads.states.log_softmax(dim=-1)
        states = -logs.gather(-1, self.states[example.senones]).mean()
        presence = example.presence
        if teacher:
            taught = -(teacher.states.detach().softmax(dim=-1) * logs).sum(dim=-1).mean()
            states = states.lerp(taught, tuning.DISTILLING)
        errors = functional.smooth_l1_loss(
            heads.gains, example.gains, reduction="none", beta=tuning.GAIN_KNEE_NATS
        )
        weights = tuning.PAUSE_GAIN_WEIGHT + (1 - tuning.PAUSE_GAIN_WEIGHT) * presence
        reach = tuning.EDGE_STEPS
        near = functional.max_pool1d(presence.T, 2 * reach + 1, stride=1, padding=reach).T > 0
        stakes = torch.where(near, 1, tuning.FALSE_ALARM_WEIGHT)
        losses = {
            "states": states,
            "gains": (errors.mean(dim=-1) * weights).mean(),
            "presence": functional.binary_cross_entropy_with_logits(
                heads.presence, presence, stakes
            ),
        }
        if network.senones and heads.bottleneck is not None:
            odds = (presence.flatten() > 0) + tuning.SENONE_PAUSE_ODDS
            chosen = odds.multinomial(round(tuning.SENONE_STEPS * len(odds)), generator=random)
            given = (heads.bottleneck, logs, example.senones)
            parts = (torch.split(t.flatten(0, 1)[chosen], _SENONE_STEPS_AT_ONCE) for t in given)
            each = [
                self._senone_losses(network.senones, *part) for part in zip(*parts, strict=True)
            ]
            losses["senones"] = torch.cat(each).mean()
        return losses

    def _senone_losses(
        self, layer: nn.Linear, bottleneck: Tensor, state_logs: Tensor, senones: Tensor
    ) -> Tensor:
        """A softmax over all senones, summed state by state, which spares most passes over them."""
        rows = torch.cat([layer.weight, layer.bias[:, None]], dim=1)
        bottleneck, states = functional.pad(bottleneck, (0, 1), value=1), self.states[senones]
        totals = self.by_state((rows @ bottleneck.T).float().exp()).T
        normaliser = (state_logs + (totals + 1e-20).log()).logsumexp(dim=-1)
        typical = self.by_state(rows * self.shares[:, None])
        targets = rows[senones].lerp(typical[states], tuning.SENONE_SMOOTHING)
        logits = state_logs.gather(-1, states) + (targets * bottleneck[:, None]).sum(dim=-1)
        return normaliser + tuning.NORMALISER_WEIGHT * normaliser**2 - logits.mean(dim=-1)
