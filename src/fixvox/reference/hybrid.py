"""What the network and the presence of speech add to the Gaussians' costs, in float64 nats.

Scores are [row, column], with the garbage model's two columns last: any sound, then quiet.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.gate import gate_nats
from fixvox.compiler.network import cost_layers, quiet_state
from fixvox.formats.network import Network, senone_states
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.reference.network import Floats, dense
from fixvox.reference.scorer import Wanted
from fixvox.reference.vad import STEPS_PER_NAT, Presence


class Hybrid:
    """For columns of these `senones`, which lie in these `codebooks`."""

    def __init__(
        self,
        network: Network,
        model: AcousticModel,
        senones: NDArray[np.integer],
        codebooks: NDArray[np.integer],
        weights: tuning.Hybrid,
    ) -> None:
        self._weights, self._bottleneck = weights, network.bottleneck
        self._states, within = cost_layers(network, model)
        self._senones = within and replace(
            within, **{name: rows[senones] for name, rows in vars(within).items()}
        )
        self._column_states, self._codebooks = senone_states(model)[senones], codebooks
        self._quiet_state = quiet_state(model)
        self._uses = np.zeros((len(self._states.weights), codebooks.max() + 1), bool)
        self._uses[self._column_states, codebooks] = True

    def wanted(self, embeddings: Floats) -> Wanted:
        """The codebooks that have a plausible state."""
        return (self._state_costs(embeddings) <= self._weights.plausible_nats) @ self._uses

    def mix(self, gaussians: Floats, embeddings: Floats, wanted: Wanted) -> Floats:
        weights, states = self._weights, self._state_costs(embeddings)
        scores, own_states = weights.gaussians * gaussians, states[:, self._column_states]
        unscored = ~wanted[:, self._codebooks]
        if self._bottleneck and self._senones:
            within = dense(self._senones, dense(self._bottleneck, embeddings).clip(0, 1))
            scores[:, :-2] += within * (own_states <= weights.plausible_nats)
        np.copyto(scores[:, :-2], scores[:, -2:-1] + weights.unscored_nats, where=unscored)
        scores[:, :-2] += own_states
        scores[:, -1] += states[:, self._quiet_state]
        return np.maximum(scores + (tuning.HYBRID_OFFSET_NATS if self._senones else 0), 0)

    def _state_costs(self, embeddings: Floats) -> Floats:
        costs = dense(self._states, embeddings)
        capped: Floats = np.minimum(
            costs - costs.min(axis=1, keepdims=True), self._weights.most_nats
        )
        return capped


class Gate:
    def __init__(
        self, gate: tuning.Gate, model: AcousticModel, senones: NDArray[np.integer]
    ) -> None:
        self._gate = gate
        self._silent = np.append(np.isin(senones, model.hmm_senones[model.silence]), [False, True])

    def is_shut(self, presence: Presence) -> NDArray[np.bool_]:
        """If it is, nothing is scored."""
        shut: NDArray[np.bool_] = gate_nats(presence / STEPS_PER_NAT, self._gate)[1] == 0
        return shut

    def apply(self, scores: Floats, presence: Presence) -> Floats:
        speech, silence = gate_nats(presence[:, None] / STEPS_PER_NAT, self._gate)
        scores = np.where(self.is_shut(presence)[:, None], 0, scores)
        gated = scores + speech
        gated[:, self._silent] = np.minimum(scores[:, self._silent], scores[:, -2:-1] + silence)
        gated[:, -2] = gated[:, -2:].min(axis=1)
        return gated
