"""One model mixed into another, and the weight that a text deserves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.ngrams.kneser_ney import estimate
from fixvox.ngrams.making import read_corpus
from fixvox.ngrams.mixing import Weights, mix
from fixvox.ngrams.reading import Reading
from fixvox.ngrams.scoring import deserved_weight, word_costs
from tests.support.backoff import BackoffModel


def corpus(text):
    return read_corpus(text, Reading())


def texts(words):
    sentences = st.lists(st.sampled_from(words.split()), min_size=1, max_size=5).map(" ".join)
    return st.lists(sentences, min_size=1, max_size=12)


def models(words):
    return st.builds(estimate, texts(words).map(corpus), st.integers(1, 4), st.integers(1, 2))


@given(models("ah bee see"), models("see dee gee"), st.floats(0, 1))
def test_a_mixture_sums_to_one_and_lies_between_its_parts(host, guest, exponent):
    own, other, mixed = map(
        BackoffModel.from_model, (host, guest, mix(host, guest, Weights(0.2, 0.5, exponent)))
    )
    assert mixed.totals() == pytest.approx([1] * len(mixed.totals()), abs=1e-3)
    assert mixed.table.keys() == own.table.keys() | other.table.keys()
    for *history, word in mixed.table.keys() - {("<s>",)}:
        a, b, both = (model.probability(history, word) for model in (own, other, mixed))
        assert min(a, b) * 0.999 <= both <= max(a, b) * 1.001
        if not history:
            assert both == pytest.approx(0.8 * a + 0.2 * b, rel=1e-4)
        elif history[-1] not in other.words and history != ["<s>"]:
            assert both == pytest.approx(a, rel=1e-4)


def test_the_guest_weighs_more_after_its_own_words():
    host = estimate(corpus([*(f"{a}{b} we go" for a in "bcdfgh" for b in "aeiou"), "zip home"]))
    guest = estimate(corpus(["zip zap", "we zap"] * 5))
    mixed = BackoffModel.from_model(mix(host, guest, Weights(0.1, 0.1, 1)))
    assert mixed.probability(["zip"], "zap") > 4 * mixed.probability(["we"], "zap")


def test_letter_case_does_not_tell_words_apart():
    host, guest = estimate(corpus(["go left"])), estimate(corpus(["go right"]))
    host.vocabulary[2:] = ["GO", "LEFT"]
    assert mix(host, guest, Weights(0.5, 0.5, 0)).vocabulary[2:] == ["GO", "LEFT", "right"]


@given(models("ah bee see"), texts("ah bee see dee"))
def test_word_costs_are_the_model_s(model, text):
    plain, marked = BackoffModel.from_model(model), [["<s>", *s.split(), "</s>"] for s in text]
    expected = [plain.probability(s[:n], s[n]) for s in marked for n in range(1, len(s))]
    assert np.exp(-word_costs(model, corpus(text))) == pytest.approx(expected, rel=1e-4)


def test_only_a_text_unlike_the_host_s_deserves_much_weight():
    rng, words = np.random.default_rng(0), [a + b for a in "bcdfghjklm" for b in ("ap", "ep", "op")]
    varied = [" ".join(rng.choice(words, 6)) for _ in range(2000)]
    host = estimate(corpus(varied[50:]), 1)
    assert deserved_weight(corpus(varied[:50]), host) < 0.3
    assert deserved_weight(corpus(["bap cap dap", "bap bop"] * 25), host) > 0.9
    assert deserved_weight(corpus(["bap"]), host) == 0
