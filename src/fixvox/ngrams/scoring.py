"""What a model makes of a text, and from that, how much weight a model of the text deserves."""

import numpy as np

from fixvox.formats.dictionary import fold
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.ngrams import tuning
from fixvox.ngrams.corpus import START_WORD, Corpus
from fixvox.ngrams.kneser_ney import estimate
from fixvox.ngrams.trie import Nats, Numbers, Trie


def word_costs(model: NgramModel, corpus: Corpus) -> Nats:
    """Of each word and each sentence's end; infinite for a word that the model lacks."""
    text, size = corpus.words, len(corpus.vocabulary)
    own = {corpus.vocabulary[word]: word for word in np.unique(text).tolist()}
    numbers = np.array([own.get(fold(word), -1) for word in model.vocabulary], np.int32)
    orders = renumbered(model, numbers)
    windows = (
        np.lib.stride_tricks.sliding_window_view(np.pad(text, (n, 0)), n + 1)
        for n in range(len(orders))
    )
    trie = Trie([*(order.words for order in orders), *windows], size)
    cost, backoff = trie.weights(orders)
    trie.complete(cost, backoff)
    return np.asarray(cost[trie.nodes[-1][text != START_WORD]])


def renumbered(model: NgramModel, numbers: Numbers) -> list[Ngrams]:
    """The n-grams without a word whose new number is -1."""
    orders = []
    for order in model.orders:
        words = numbers.astype(np.int32)[order.words]
        rows = (words >= 0).all(1)
        orders.append(Ngrams(words[rows], order.cost[rows], order.backoff[rows]))
    return orders


def deserved_weight(corpus: Corpus, host: NgramModel) -> float:
    """The weight beside `host` with which a model of most of the text best predicts the rest. It is
    near 1 for a narrow or very long text, and near 0 for a little of ordinary language."""
    text = corpus.words[: tuning.WEIGHING_WORDS]
    held_out = np.cumsum(text == START_WORD) % tuning.HOLD_OUT_EVERY == 0
    if not held_out.any():
        return 0.0
    guest = estimate(Corpus(corpus.vocabulary, text[~held_out]))
    test = Corpus(corpus.vocabulary, text[held_out])
    own, other = (np.exp(-word_costs(model, test).astype(np.float64)) for model in (guest, host))
    # Only words that it has seen count for the guest: it was told the others in advance.
    own *= np.isin(test.words[test.words != START_WORD], text[~held_out]) | (other == 0)
    weight = 0.5
    for _ in range(tuning.WEIGHING_ROUNDS):
        weight = float(np.mean(weight * own / (weight * own + (1 - weight) * other + 1e-300)))
    return weight
