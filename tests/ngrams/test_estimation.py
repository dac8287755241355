"""The models that `make_lm` writes, against a textbook, IRSTLM and PocketSphinx."""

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
from tests.support.backoff import BackoffModel
from tests.support.needs import need

sentences = st.lists(st.sampled_from(["ah", "bee", "see", "dé", "it's"]), min_size=1, max_size=6)
texts = st.lists(sentences.map(" ".join), min_size=1, max_size=30)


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
