"""The prefix tree of a vocabulary's pronunciations, and the HMMs at its words' edges."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST, AcousticModel

Numbers = NDArray[np.int64]

_MOST_CHILDREN = lib.FV_WIDEST_LIST - 1


@dataclass(frozen=True)
class PronunciationTree:
    """Nodes come level by level, starting with one for each first phone. A node spans a range of
    the sorted pronunciations; a leaf is one pronunciation."""

    order: Numbers  # the pronunciations, sorted
    first: Numbers  # per node: its range in that order
    end: Numbers
    first_child: Numbers
    children: Numbers
    sound: Numbers  # as in fv_tree_node, with the model's HMM numbers
    is_hmm: NDArray[np.bool_]  # whether `sound` is an HMM
    first_hmms: Numbers  # [phone, left, right]; -1 where no word needs one
    last_hmms: Numbers  # [one-phone word?, phone, left, right]; likewise


def pronunciation_tree(
    model: AcousticModel, pronunciations: list[tuple[int, ...]]
) -> PronunciationTree:
    phone_count, count = len(model.phones), len(pronunciations)
    lengths = np.fromiter(map(len, pronunciations), np.int64, count)
    phones = np.zeros((count, lengths.max() + 1), np.int64)
    phones[np.arange(phones.shape[1]) < lengths[:, None]] = list(chain(*pronunciations))
    # Column d names the node at depth d. Zero marks the leaf, so leaves sort first.
    keys = phones + 1
    keys[:, 2:] = model.triphones[INSIDE, phones[:, 1:-1], phones[:, :-2], phones[:, 2:]] + 1
    keys[np.arange(keys.shape[1]) >= lengths[:, None]] = 0
    order = np.lexsort(keys.T[::-1])
    keys, phones, lengths = keys[order], phones[order], lengths[order]
    last, before = phones[np.arange(count), lengths - 1], phones[np.arange(count), lengths - 2]
    fan_outs = np.where(lengths > 1, last * phone_count + before, last)

    edges = phones[:, 0].searchsorted(np.arange(phone_count + 1))
    levels = [(np.r_[edges[:-1], count], np.r_[edges[1:], count], np.zeros(phone_count + 1, int))]
    differs = np.r_[True, np.diff(keys[:, 0]) != 0]
    for depth in range(1, keys.shape[1]):
        differs[1:] |= np.diff(keys[:, depth]) != 0
        differs |= lengths == depth
        starts = np.flatnonzero(differs)
        deep = lengths[starts] >= depth
        first, end = starts[deep], np.r_[starts[1:], count][deep]
        levels.append(
            (first, end, np.where(lengths[first] == depth, fan_outs[first], keys[first, depth] - 1))
        )
    first_child, children = _links([(first, end) for first, end, _ in levels])
    first, end, sound = map(np.concatenate, zip(*levels, strict=True))
    below_second_phone = np.arange(len(first)) >= len(levels[0][0]) + len(levels[1][0])
    return PronunciationTree(
        *(order, first, end, first_child, children, sound),
        below_second_phone & (children > 0),
        *_edge_hmms(model, phones, lengths, last, before),
    )


def _links(levels: list[tuple[Numbers, Numbers]]) -> tuple[Numbers, Numbers]:
    first_child, children, numbered = [], [], 0
    for (first, end), (below, _) in zip(
        levels, [*levels[1:], (np.empty(0, int),) * 2], strict=True
    ):
        numbered += len(first)
        first_child.append(numbered + below.searchsorted(first))
        children.append(below.searchsorted(end) - below.searchsorted(first))
    if max(counts.max() for counts in children) > _MOST_CHILDREN:
        raise FormatError(
            f"more than about {_MOST_CHILDREN} words of the vocabulary sound the same"
        )
    return np.concatenate(first_child), np.concatenate(children)


def _edge_hmms(
    model: AcousticModel, phones: Numbers, lengths: Numbers, last: Numbers, before: Numbers
) -> tuple[Numbers, Numbers]:
    count, long = len(model.phones), lengths > 1
    lefts = np.isin(np.arange(count), np.r_[last, model.silence])
    rights = np.isin(np.arange(count), np.r_[phones[:, 0], model.silence])
    starts, ends = np.zeros((count, count), bool), np.zeros((2, count, count), bool)
    starts[phones[long, 0], phones[long, 1]] = True
    ends[0, last[long], before[long]] = True
    ends[1, last[~long]] = lefts
    return (
        np.where(starts[:, None, :] & lefts[:, None], model.triphones[FIRST], -1),
        np.where(ends[..., None] & rights, model.triphones[[LAST, ALONE]], -1),
    )
