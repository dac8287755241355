"""HMMs that have no senones of their own, and read one of the garbage model's two columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.hmms import HmmSet
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel

ANY, QUIET = -2, -1  # the last two columns


class GarbageHmm(NamedTuple):
    column: int
    nats: float  # added to each frame
    network_nats: float = 0.0  # and these too, where a network takes part in the scores


class HmmsWithGarbage(HmmSet):
    """The garbage model's HMMs are numbered after the model's, both there and in this set."""

    def __init__(
        self, model: AcousticModel, used: NDArray[np.integer], extras: Sequence[GarbageHmm]
    ) -> None:
        super().__init__(model, used[used < len(model.hmm_phone)])
        self._extras = extras

    def numbers_of(self, hmms: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.append(self.numbers, len(self.originals) + np.arange(len(self._extras)))[hmms]

    def state_table(
        self, columns: NDArray[np.integer], costs: Costs, network: bool = False
    ) -> NDArray[np.void]:
        """`columns` ends with those of the garbage model."""
        table = super().state_table(columns, costs)
        rows, emitting = np.zeros((len(self._extras), self.lanes), table.dtype), self.states + 1
        rows["move"][:, emitting:-1] = lib.FV_NO_STEP  # no skips
        for row, extra in zip(rows, self._extras, strict=True):
            steps = min(
                float(costs.of(extra.nats + network * extra.network_nats)), lib.FV_NO_STEP - 1
            )
            row[1:emitting] = columns[extra.column], steps, steps
        return np.concatenate([table, rows])
