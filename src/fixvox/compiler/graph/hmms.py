"""The HMMs that a task uses, and the tables that the search and its look-ahead keep of them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.graph.costs import Costs, structs
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel

Numbers = NDArray[np.intp]

MAX_HMMS = 0xFFFE
MAX_NAMED_PHONES = 127  # the search has 7 bits for a phone, in a label or as a context


def check_phone_count(model: AcousticModel, task: str) -> None:
    if len(model.phones) > MAX_NAMED_PHONES:
        raise FormatError(
            f"the acoustic model has {len(model.phones)} base phones; {task} takes "
            f"{MAX_NAMED_PHONES} at most, but grammars and keywords take more"
        )


_PLAIN_LANES = 4


class HmmSet:
    """Some of a model's HMMs, numbered afresh."""

    def __init__(self, model: AcousticModel, used: NDArray[np.integer]) -> None:
        self.model = model
        used = np.unique(used)
        if len(used) > MAX_HMMS:
            raise FormatError(f"the task needs {len(used):,} HMMs; the limit is {MAX_HMMS:,}")
        self.originals = used
        self.numbers = np.zeros(len(model.hmm_phone), np.intp)
        """By the model's number; 0 for an HMM that is not in the set."""
        self.numbers[self.originals] = np.arange(len(used))
        self.hmm_senones = model.hmm_senones[self.originals]

    @property
    def states(self) -> int:
        return int(self.hmm_senones.shape[1])

    @cached_property
    def lanes(self) -> int:
        skips = np.triu(self.model.transitions, 2).any()
        return (
            _PLAIN_LANES if self.states == _PLAIN_LANES - 1 and not skips else 2 * self.states + 1
        )

    def senones_by_group(self) -> tuple[Numbers, Numbers]:
        """The senones in use, sorted by their group (phone * states + state), and the groups."""
        phones = self.model.hmm_phone[self.originals]
        groups = phones[:, None] * self.states + np.arange(self.states)
        senones, first = np.unique(self.hmm_senones, return_index=True)
        order = np.argsort(groups.flat[first], kind="stable")
        return senones[order].astype(np.intp), groups.flat[first][order]

    def state_table(self, columns: NDArray[np.integer], costs: Costs) -> NDArray[np.void]:
        """[HMM, lane] of fv_state."""
        count, states, lanes = len(self.originals), self.states, self.lanes
        steps = costs.transitions(self.model.transitions)
        stay, move = np.zeros((2, len(steps), lanes))
        state = np.arange(states)
        stay[:, 1 : states + 1] = steps[:, state, state]
        move[:, 2 : states + 1] = steps[:, state[:-1], state[1:]]
        if lanes == _PLAIN_LANES:
            move[:, 1] = steps[:, -1, -1]
        else:
            move[:, states + 1 :] = steps[:, state, np.minimum(state + 2, states)]
        column = np.zeros((count, lanes), np.intp)
        column[:, 1 : states + 1] = columns[self.hmm_senones]
        matrix = self.model.hmm_matrix[self.originals]
        return structs(
            count * lanes,
            column=("<u2", column.ravel()),
            stay=(costs.step_type, stay[matrix].ravel()),
            move=(costs.step_type, move[matrix].ravel()),
        ).reshape(count, lanes)

    def runs(self, columns: NDArray[np.integer]) -> NDArray[np.void]:
        """fv_run: each stretch of adjacent columns that belong to one group."""
        senones, groups = self.senones_by_group()
        order = np.argsort(columns[senones])
        places, groups = columns[senones][order], groups[order]
        starts = np.flatnonzero(np.r_[True, (np.diff(places) != 1) | (np.diff(groups) != 0)])
        return structs(
            len(starts),
            first=("<u2", places[starts]),
            count_=("<u2", np.diff(starts, append=len(places))),
            group=("<u2", groups[starts]),
        )
