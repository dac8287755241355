"""The HMMs that a task uses, and the tables that the search and its look-ahead keep of them."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.graph.costs import Costs
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel

Numbers = NDArray[np.intp]


def check_phone_count(model: AcousticModel, task: str) -> None:
    if len(model.phones) > lib.FV_MAX_PHONES:
        raise FormatError(
            f"the acoustic model has {len(model.phones)} base phones; {task} takes "
            f"{lib.FV_MAX_PHONES} at most, but grammars and keywords take more"
        )


class HmmSet:
    """Some of a model's HMMs, numbered afresh."""

    def __init__(
        self, model: AcousticModel, used: NDArray[np.integer], limited: bool = True
    ) -> None:
        """Only a set that is searched is `limited` in size."""
        self.model = model
        used = np.flatnonzero(np.bincount(used.ravel()))
        if limited and len(used) > lib.FV_MAX_HMMS:
            raise FormatError(
                f"the task needs {len(used):,} HMMs; the limit is {lib.FV_MAX_HMMS:,}"
            )
        self.originals = used
        self.hmm_senones = model.hmm_senones[self.originals]

    @cached_property
    def numbers(self) -> Numbers:
        """By the model's number; 0 for an HMM that is not in the set."""
        numbers = np.zeros(len(self.model.hmm_phone), np.intp)
        numbers[self.originals] = np.arange(len(self.originals))
        return numbers

    @property
    def states(self) -> int:
        return int(self.hmm_senones.shape[1])

    @property
    def lanes(self) -> int:
        return _lanes(self.model)

    def senones_by_group(self) -> tuple[Numbers, Numbers]:
        """The senones in use, sorted by their group (phone * states + state), and the groups."""
        phones = self.model.hmm_phone[self.originals]
        groups = phones[:, None] * self.states + np.arange(self.states)
        senones, first = np.unique(self.hmm_senones, return_index=True)
        order = np.argsort(groups.flat[first], kind="stable")
        return senones[order].astype(np.intp), groups.flat[first][order]

    def state_table(
        self, columns: NDArray[np.integer], costs: Costs, network: bool = False
    ) -> NDArray[np.void]:
        """[HMM, lane] of fv_state."""
        table: NDArray[np.void] = _matrix_rows(self.model, costs)[
            self.model.hmm_matrix[self.originals]
        ]
        table["column"][:, 1 : self.states + 1] = columns[self.hmm_senones]
        return table

    def runs(self, columns: NDArray[np.integer], costs: Costs) -> NDArray[np.void]:
        """fv_run: each stretch of adjacent columns that belong to one group."""
        senones, groups = self.senones_by_group()
        order = np.argsort(columns[senones])
        places, groups = columns[senones][order], groups[order]
        starts = np.flatnonzero(np.r_[True, (np.diff(places) != 1) | (np.diff(groups) != 0)])
        counts = np.diff(starts, append=len(places))
        return costs.structs("fv_run", first=places[starts], count=counts, group=groups[starts])


def all_senones(model: AcousticModel) -> Numbers:
    """By group, so that the senones of one state are adjacent columns."""
    return HmmSet(model, np.arange(len(model.hmm_phone)), limited=False).senones_by_group()[0]


# Alignment asks again for every few seconds of audio.


@lru_cache(1)
def _lanes(model: AcousticModel) -> int:
    states, skips = int(model.hmm_senones.shape[1]), np.triu(model.transitions, 2).any()
    return states + 1 if states + 1 == lib.FV_PLAIN_LANES and not skips else 2 * states + 1


@lru_cache(1)
def _matrix_rows(model: AcousticModel, costs: Costs) -> NDArray[np.void]:
    """[transition matrix, lane] of fv_state, without columns."""
    states, lanes = model.hmm_senones.shape[1], _lanes(model)
    steps = costs.transitions(model.transitions)
    stay, move = np.zeros((2, len(steps), lanes))
    state = np.arange(states)
    stay[:, 1 : states + 1] = steps[:, state, state]
    move[:, 2 : states + 1] = steps[:, state[:-1], state[1:]]
    if lanes == lib.FV_PLAIN_LANES:
        move[:, 1] = steps[:, -1, -1]
    else:
        move[:, states + 1 :] = steps[:, state, np.minimum(state + 2, states)]
    return costs.structs("fv_state", stay=stay, move=move)
