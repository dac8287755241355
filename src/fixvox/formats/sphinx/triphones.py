"""From the rows of an mdef to distinct HMMs, and a table that has one for every context."""

import numpy as np
from numpy.typing import NDArray

from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST
from fixvox.formats.sphinx.mdef import ModelDefinition


def distinct_hmms(
    definition: ModelDefinition,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """Returns each HMM's first row and its phone, and each row's HMM. HMM p is base phone p."""
    bases = len(definition.phones)
    row_phone = np.concatenate([np.arange(bases, dtype=np.int32), definition.contexts[:, 1]])
    keys = definition.row_sequence.astype(np.int64) * definition.matrix_count
    keys = (keys + definition.row_matrix) * bases + row_phone
    distinct, row_key = np.unique(keys, return_inverse=True)
    rows = np.arange(len(keys), dtype=np.int32)
    # Several times quicker than unique's return_index, which needs a stable sort.
    first_row = np.full(len(distinct), len(keys), np.int32)
    np.minimum.at(first_row, row_key, rows)
    hmm_row = np.sort(first_row)
    row_hmm = np.empty_like(rows)
    row_hmm[hmm_row] = rows[: len(hmm_row)]
    return hmm_row, row_phone[hmm_row], row_hmm[first_row[row_key]]


def triphone_table(definition: ModelDefinition, row_hmm: NDArray[np.int32]) -> NDArray[np.int32]:
    """The HMM at [position, base, left, right], with Sphinx's order of fall-backs."""
    bases, silence = len(definition.phones), definition.silence
    table = np.full((4, bases, bases, bases), -1, np.int32)
    table[tuple(definition.contexts.T)] = row_hmm[bases:]
    table[:, :, definition.fillers, :] = table[:, :, [silence], :]
    table[:, :, :, definition.fillers] = table[:, :, :, [silence]]

    any_position = table[INSIDE].copy()
    for position in (FIRST, LAST, ALONE):
        _fill(any_position, table[position])
    _fill(table, any_position)
    _fill(table[FIRST], table[FIRST][:, [silence], :])
    _fill(table[LAST], table[LAST][:, :, [silence]])
    _fill(table[ALONE], table[ALONE, :, silence, silence].reshape(-1, 1, 1).copy())
    _fill(table, np.arange(bases, dtype=np.int32).reshape(-1, 1, 1))
    return table


def _fill(table: NDArray[np.int32], fallback: NDArray[np.int32]) -> None:
    np.copyto(table, fallback, where=table < 0)
