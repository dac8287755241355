"""The best sentences of random lattices, against every path."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.lattices.confidence import word_shares
from fixvox.lattices.lattice import LINK, NO_WORD, Entry, Lattice, Scales, joined, spoken_words
from fixvox.lattices.sentences import best_combinations, best_sentences
from fixvox.lattices.tuning import TEMPERATURE_NATS
from fixvox.lattices.variety import varied

TEXTS = ("a", "A.", "e", "mail", "e-mail")
ENTRIES = tuple(Entry(text, n, spoken_words(text)) for n, text in enumerate(TEXTS))
SCALES = Scales(1.0, 1, 0)


def paths(links, node):
    if node == 0:
        return [[]]
    return [[*path, link] for link in links if link[1] == node for path in paths(links, link[0])]


def lattice_of(rows, start=0):
    """From (source, target, word, cost); node n is at `start` + n seconds."""
    end = max(row[1] for row in rows)
    rows = sorted({*rows}, key=lambda row: row[1])
    costs = [(sum(link[3] for link in path), path) for path in paths(rows, end)]
    least = min(cost for cost, _ in costs)
    links = [(*row, 0, min(c for c, path in costs if row in path) - least) for row in rows]
    return Lattice(start + np.arange(end + 1.0), np.array(links, LINK), ENTRIES, SCALES)


@st.composite
def lattices(draw, start=0):
    last, word, cost = draw(st.integers(1, 5)), st.integers(NO_WORD, 4), st.integers(0, 9)
    spans = [(n, n + 1) for n in range(last)]
    spans += draw(
        st.lists(st.sampled_from(list(itertools.combinations(range(last + 1), 2))), max_size=8)
    )
    return lattice_of(
        [*((*s, draw(word), draw(cost)) for s in spans), (last, last + 1, NO_WORD, 0)], start
    )


@given(
    lattices(),
    lattices(10),
    st.sampled_from([-math.inf, 1.5, 2]),
    st.sampled_from([3, 12.5, math.inf]),
)
def test_each_text_comes_once_at_its_least_loss(first, second, start, end):
    lattice, best = joined([first, second], SCALES), {}
    for path in paths(lattice.links.tolist(), len(lattice.times) - 1):
        words = [w for _, to, w, *_ in path if w != NO_WORD and start < lattice.times[to] <= end]
        text = spoken_words(" ".join(lattice.entries[word].text for word in words))
        best[text] = min(best.get(text, math.inf), sum(link[3] for link in path))
    found = list(best_sentences(lattice, start, end))
    assert [s.loss for s in found] == sorted(cost - min(best.values()) for cost in best.values())
    for loss, words in found:
        text = spoken_words(" ".join(entry.text for entry, _, _ in words))
        assert loss == best[text] - min(best.values())
        assert all(a[2] <= b[1] for a, b in itertools.pairwise(words))


def test_ties_do_not_multiply_the_work():
    times = np.arange(502.0)
    links = [(n, n + 1, word, 0, 0, 0) for n in range(500) for word in (2, 3)]
    lattice = Lattice(
        times, np.array([*links, (500, 501, NO_WORD, 0, 0, 0)], LINK), ENTRIES, SCALES
    )
    assert len(list(itertools.islice(best_sentences(lattice, -1, math.inf), 20))) == 20


@given(st.lists(st.lists(st.integers(0, 9), max_size=3).map(sorted), max_size=4))
def test_every_combination_comes_once_in_order(losses):
    found = list(best_combinations(losses))
    every = sorted(map(sum, itertools.product(*([0, *own] for own in losses))))[1:]
    assert [loss for loss, _ in found] == every
    assert all(loss == sum(losses[n][k] for n, k in picks.items()) for loss, picks in found)
    assert len({tuple(sorted(picks.items())) for _, picks in found}) == len(found)


def test_a_word_shares_the_evidence_with_its_rivals_and_not_with_itself():
    rows = [(0, 1, 0, 0), (0, 1, 1, 3), (0, 1, 2, 14), (1, 2, 3, 0), (2, 3, NO_WORD, 0)]
    rival = math.exp(-14 / TEMPERATURE_NATS)
    shares = word_shares(lattice_of(rows), [("mail", 1, 2), ("a", 0, 1), ("e", 0, 1)])
    assert shares == pytest.approx([1, 1 / (1 + rival), rival / (1 + rival)])


def test_variety_passes_over_a_sentence_that_others_are_near():
    best = list("abcdefghijklmnopqrstuvwx")
    small = [[*best[:n], "-", *best[n + 1 :]] for n in range(11)]
    texts, nats = [best, *small, [*best[:18], *"123456"]], np.arange(13.0)
    assert varied(texts, nats, 10) == [*range(1, 10), 12]
    assert varied(texts, nats, 3) == [1, 2, 3] and varied(texts, nats, 11) == [*range(1, 11), 12]
    assert varied(texts[:4], nats[:4], 10) == [1, 2, 3]
