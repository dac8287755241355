from itertools import combinations, pairwise

import numpy as np


def test_viterbi_finds_the_cheapest_of_all_splits():
    from fixvox.align.states import best_bounds

    lengths = np.array([4, 5, 9, 9])
    costs = np.random.default_rng(0).random((4, 9, 4))
    for cost, length, found in zip(costs, lengths, best_bounds(costs, lengths), strict=True):
        splits = [(0, *inner, length) for inner in combinations(range(1, length), 3)]
        totals = [sum(cost[a:b, n].sum() for n, (a, b) in enumerate(pairwise(s))) for s in splits]
        assert tuple(found) == splits[np.argmin(totals)]


def test_frames_are_labelled_with_their_phones_states_in_order(corpus, model):
    from fixvox.formats.network import senone_states

    senones = corpus[0].phones.senones(model)
    states = list(dict.fromkeys(senone_states(model)[senones]))
    assert [(model.phones[s // 3], s % 3) for s in states] == [
        (phone, state) for phone in ("S", "T", "AA", "P") for state in range(3)
    ]
    assert np.ptp(np.diff(corpus[0].phones.bounds), axis=1).max() > 1  # not an even split


def test_a_word_that_is_cut_out_has_silence_for_its_context(corpus, model):
    utterance = corpus[2]
    see = utterance.phones.part(*utterance.words[2:4])
    s, iy = see.bases
    assert see.hmms(model).tolist() == [
        model.triphones[see.positions[0], s, model.silence, iy],
        model.triphones[see.positions[1], iy, s, model.silence],
    ]
