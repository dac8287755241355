"""Estimated and mixed models, against a textbook, IRSTLM and PocketSphinx."""

import gzip
import math
import re
import shutil
import subprocess
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError
from fixvox.formats.language_model import read_language_model
from fixvox.formats.lists import read_list
from fixvox.ngrams import make_lm
from fixvox.ngrams.kneser_ney import estimate
from fixvox.ngrams.making import read_corpus
from fixvox.ngrams.mixing import Weights, mix
from fixvox.ngrams.reading import Reading
from fixvox.ngrams.scoring import deserved_weight, word_costs
from tests.support.needs import need

sentences = st.lists(st.sampled_from(["ah", "bee", "see", "dé", "it's"]), min_size=1, max_size=6)
texts = st.lists(sentences.map(" ".join), min_size=1, max_size=30)


class BackoffModel:
    """As plain dictionaries, read and scored apart from the package's own code."""

    def __init__(self, table):
        """`table` maps each n-gram to its probability and its back-off weight."""
        self.table, self.order = table, max(map(len, table))
        self.words = [gram[0] for gram in table if len(gram) == 1 and gram != ("<s>",)]

    @classmethod
    def from_arpa(cls, text):
        rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
        return cls(
            {tuple(r[1].split(" ")): (10 ** float(r[0]), 10 ** float([*r, 0][2])) for r in rows}
        )

    @classmethod
    def from_model(cls, model):
        return cls(
            {
                tuple(model.vocabulary[word] for word in words): (math.exp(-cost), math.exp(-back))
                for order in model.orders
                for words, cost, back in zip(order.words, order.cost, order.backoff, strict=True)
            }
        )

    def probability(self, history, word):
        history = tuple(history)[max(0, len(history) - self.order + 1) :]
        if (*history, word) in self.table:
            return self.table[*history, word][0]
        return (
            self.table.get(history, (0, 1))[1] * self.probability(history[1:], word)
            if history
            else 0
        )

    def totals(self):
        """Of the probabilities after each history."""
        histories = [(), *(g for g in self.table if len(g) < self.order and g[-1] != "</s>")]
        return [
            sum(self.probability(history, word) for word in self.words) for history in histories
        ]

    def perplexity(self, sentences):
        marked = [["<s>", *sentence.split(), "</s>"] for sentence in sentences]
        logs = [math.log(self.probability(s[:n], s[n])) for s in marked for n in range(1, len(s))]
        return math.exp(-sum(logs) / len(logs))


def made(folder, text, **options):
    make_lm(text, folder / "lm.arpa", overwrite=True, **options)
    return BackoffModel.from_arpa((folder / "lm.arpa").read_text("utf-8"))


def zipf_text(count, seed):
    rng = np.random.default_rng(seed)
    names = [a + b for a in "bcdfghjklmnpqrstvwxz" for b in ("ap", "ep", "ip", "op", "up")]
    steps = (rng.zipf(1.4, rng.integers(1, 12)) for _ in range(count))
    return [
        " ".join(names[n % len(names)] for n in own * np.r_[1, own[:-1] % 3 + 1]) for own in steps
    ]


def textbook(text, order):
    """Chen and Goodman's interpolated modified Kneser-Ney, as a function of history and word."""
    counts, before, after = Counter(), defaultdict(set), defaultdict(dict)
    for words in (("<s>", *sentence.split(), "</s>") for sentence in text):
        counts.update(
            words[a:b] for b in range(2, len(words) + 1) for a in range(max(0, b - order), b)
        )
    for gram in counts:
        before[gram[1:]].add(gram[0])
    for gram, count in counts.items():
        whole = len(gram) == order or gram[0] == "<s>"
        after[gram[:-1]][gram[-1]] = count if whole else len(before[gram])
    discounts = {}
    for length in range(order):
        n = Counter(c for h, own in after.items() if len(h) == length for c in own.values())
        fitted = [0]
        if all(n[k] for k in (1, 2, 3, 4)):
            y = n[1] / (n[1] + 2 * n[2])
            fitted = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        discounts[length] = [0, *(fitted if min(fitted) > 0 else (0.5, 1, 1.5))]

    def probability(history, word):
        shorter = probability(history[1:], word) if history else 1 / len(after[()])
        if not (own := after.get(history)):
            return shorter
        off = {other: discounts[len(history)][min(count, 3)] for other, count in own.items()}
        return (own.get(word, 0) - off.get(word, 0) + sum(off.values()) * shorter) / sum(
            own.values()
        )

    return probability, discounts


@given(texts, st.integers(1, 5), st.integers(1, 3))
def test_every_history_sums_to_one(tmp_path_factory, text, order, min_count):
    model = made(tmp_path_factory.getbasetemp(), text, order=order, min_count=min_count)
    assert model.totals() == pytest.approx([1] * len(model.totals()), abs=2e-5)


@pytest.mark.parametrize(("count", "order"), [(3, 3), (400, 1), (400, 2), (400, 3), (400, 5)])
def test_probabilities_are_the_textbook_ones(tmp_path, count, order):
    text = zipf_text(count, 1)
    model, (probability, discounts) = made(tmp_path, text, order=order), textbook(text, order)
    assert any(own[1] != 0.5 for own in discounts.values()) == (
        count > 3
    )  # both ways to get them are tried
    for sentence in [*text[:20], *zipf_text(20, 2)]:
        words = ("<s>", *(word for word in sentence.split() if word in model.words), "</s>")
        for n in range(1, len(words)):
            expected = probability(words[max(0, n - order + 1) : n], words[n])
            assert model.probability(words[:n], words[n]) == pytest.approx(expected, rel=2e-5)


def test_perplexity_beside_irstlm(tmp_path, speech):
    need(shutil.which("irstlm"), "Debian's irstlm")
    train, valid = (
        [i.text for i in read_list(speech / f"train/{n}.tsv")] for n in ("list", "valid")
    )
    model = made(tmp_path, train)
    known = set(model.words) & set(" ".join(train).split())
    valid = [" ".join(word for word in text.split() if word in known) for text in valid]
    for name, text in {"train": train, "valid": valid}.items():
        (tmp_path / name).write_text("".join(f"<s> {line} </s>\n" for line in text))

    def irstlm(*arguments):
        done = subprocess.run(["irstlm", *arguments], cwd=tmp_path, capture_output=True, check=True)
        return re.findall(rb" PP=([\d.]+)", done.stdout + done.stderr)

    irstlm("tlm", "-tr=train", "-n=3", "-lm=ikn", "-ps=no", "-o=theirs.arpa")
    ours, theirs = (
        float(*irstlm("compile-lm", f"{n}.arpa", "--eval=valid")) for n in ("lm", "theirs")
    )
    assert ours == pytest.approx(model.perplexity(valid), abs=0.02)
    assert 0.85 * theirs < ours <= theirs


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_pocketsphinx_and_fixvox_read_the_same_model(tmp_path, order):
    import pocketsphinx

    model = made(tmp_path, text := zipf_text(200, 1), order=order, min_count=1 + order // 4)
    own = BackoffModel.from_model(read_language_model(tmp_path / "lm.arpa"))
    assert own.perplexity(text) == pytest.approx(model.perplexity(text), rel=1e-5)
    peer = pocketsphinx.NGramModel.readfile(str(tmp_path / "lm.arpa"))
    for words in (["<s>", *sentence.split(), "</s>"] for sentence in zipf_text(30, 2)):
        for n in range(1, len(words)) if set(words[1:]) <= set(model.words) else ():
            nats = peer.prob(words[n::-1][:order]) * math.log(1.0001)
            assert nats == pytest.approx(math.log(model.probability(words[:n], words[n])), abs=0.01)


def test_rare_ngrams_are_left_out(tmp_path):
    model = made(tmp_path, ["go left", "go left", "go right"], min_count=2)
    assert ("go", "left") in model.table and ("go", "right") not in model.table
    assert 0 < model.probability(["go"], "right") < model.probability(["go"], "left")


def test_jobs_and_packing_change_nothing(tmp_path):
    text = zipf_text(20_000, 1)
    assert make_lm(text, tmp_path / "a", order=5).ngrams[-1] > 1 << 15
    make_lm(text, tmp_path / "b.gz", order=5, jobs=3)
    assert gzip.decompress((tmp_path / "b.gz").read_bytes()) == (tmp_path / "a").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": 6}, "order must be .* 1 to 5"),
        ({"min_count": 0}, "min_count must be"),
        ({"text": None}, "takes a path"),
        ({"text": ["", " ... "]}, "the text is empty"),
        ({"text": ["missing.txt"]}, "missing.txt: No such file"),
        ({"model": "missing"}, "missing: is not a folder with one dictionary"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, options, cause):
    with pytest.raises(FixvoxError, match=cause):
        make_lm(**{"text": ["go left"], "output": tmp_path / "lm"} | options)
    assert not list(tmp_path.iterdir())


# Mixing


def corpus(text):
    return read_corpus(text, Reading())


def texts_of(words):
    sentences = st.lists(st.sampled_from(words.split()), min_size=1, max_size=5).map(" ".join)
    return st.lists(sentences, min_size=1, max_size=12)


def models(words):
    return st.builds(estimate, texts_of(words).map(corpus), st.integers(1, 4), st.integers(1, 2))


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


@given(models("ah bee see"), texts_of("ah bee see dee"))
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
