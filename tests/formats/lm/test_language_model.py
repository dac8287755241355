import bz2
import gzip
import lzma
import math

import numpy as np
import pocketsphinx
import pytest

import fixvox
from fixvox.errors import FixvoxWarning, FormatError
from fixvox.formats.language_model import read_language_model
from tests.support.synthetic_model import arpa_text, dmp_bytes

NGRAMS = {
    ("<s>",): (-99, -0.5),
    ("</s>",): (-0.75, None),
    ("Café",): (-0.5, 0.25),
    ("1",): (-1.5, None),
    ("<s>", "Café"): (-0.25, -1e-05),
    ("Café", "1"): (-0.125, None),
    ("<s>", "Café", "1"): (0, None),
}
TEXT = arpa_text(NGRAMS)


def model_of(folder, data):
    (folder / "a.lm").write_bytes(data.encode() if isinstance(data, str) else data)
    return read_language_model(folder / "a.lm")


def assert_holds(model, ngrams, tolerance=1e-5):
    found = {
        tuple(model.vocabulary[word] for word in words): (cost, backoff)
        for order in model.orders
        for words, cost, backoff in zip(order.words, order.cost, order.backoff, strict=True)
    }
    assert found.keys() == ngrams.keys()
    logs = np.array([found[words] for words in ngrams]) / -math.log(10)
    expected = [(probability, backoff or 0) for probability, backoff in ngrams.values()]
    np.testing.assert_allclose(logs, expected, atol=tolerance)
    assert model.orders[0].words[:, 0].tolist() == list(range(len(model.vocabulary)))


def random_ngrams(order, words, sentences):
    rng = np.random.default_rng(order)
    ngrams = {}
    for sentence in rng.integers(words, size=(sentences, 6)).tolist():
        names = ["<s>", *(f"w{word}" for word in sentence), "</s>"]
        for n in range(1, order + 1):
            for start in range(len(names) - n + 1):
                probability, backoff = (-rng.integers(1, 40, 2) / 8).tolist()
                ngrams[tuple(names[start : start + n])] = probability, backoff * (n < order) or None
    return ngrams


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.rstrip(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\t", "   ").replace("=", " = "),
        TEXT.replace("\n", " \n\n\t"),
        TEXT.replace("\n\n", "\n"),
        "Data starts at \\data\\\nngram 1=nr\n\\1-grams:\n\\end\\\n" + TEXT + "signed\n",
        TEXT.replace("-99", "-inf").replace("0\t<s> Café 1", "1e-7\t<s> Café 1\t-1"),
        "Modèle\n".encode("latin-1") + TEXT.encode(),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
        dmp_bytes(NGRAMS),
        bz2.compress(dmp_bytes(NGRAMS, ">", versioned=False)),
    ],
    ids=range(15),
)
def test_reads_the_same_however_saved(tmp_path, data):
    assert_holds(model_of(tmp_path, data), NGRAMS)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_arpa_and_the_trie_that_pocketsphinx_makes_of_it(tmp_path, order):
    ngrams = random_ngrams(order, words=30, sentences=40)
    assert_holds(model_of(tmp_path, arpa_text(ngrams)), ngrams)
    peer = pocketsphinx.NGramModel.readfile(str(tmp_path / "a.lm"))
    peer.write(str(tmp_path / "a.lm.bin"), peer.str_to_type("bin"))
    assert_holds(read_language_model(tmp_path / "a.lm.bin"), ngrams, tolerance=1e-3)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_dmp_is_read_as_pocketsphinx_reads_it(tmp_path, order):
    ngrams = random_ngrams(order, words=60, sentences=300)  # over 512 bigrams: several segments
    assert_holds(model_of(tmp_path, dmp_bytes(ngrams)), ngrams)
    counts = [sum(len(gram) == n + 1 for gram in ngrams) for n in range(order)]
    assert_agrees_with_pocketsphinx(tmp_path / "a.lm", counts)


def test_many_blocks(tmp_path):
    ngrams = random_ngrams(2, words=3000, sentences=6000)
    text = arpa_text(ngrams)
    assert len(text) > 600_000
    assert_holds(model_of(tmp_path, text), ngrams)
    with pytest.raises(FormatError, match=f"line {text.count(chr(10))}: 'zorp' is not among"):
        model_of(tmp_path, text.replace("\\end", "-1 w1 zorp\n\\end"))


def assert_agrees_with_pocketsphinx(path, counts):
    model = read_language_model(path)
    peer = pocketsphinx.NGramModel.readfile(str(path))
    assert [len(order.cost) for order in model.orders] == counts
    for order in model.orders:
        step = len(order.cost) // 1000 + 1
        for words, cost in zip(order.words[::step], order.cost[::step], strict=True):
            log = peer.prob([model.vocabulary[word] for word in words[::-1]])
            assert cost == pytest.approx(-log * math.log(1.0001), abs=2e-4)


def test_en_us(en_us):
    assert_agrees_with_pocketsphinx(en_us / "en-us.lm.bin", [72547, 2051541, 1669625])


def test_turtle(sphinx_testdata):
    assert_agrees_with_pocketsphinx(sphinx_testdata / "turtle.lm.bin", [91, 212, 177])


def test_an4(speech):
    assert_agrees_with_pocketsphinx(speech / "an4/an4.lm", [107, 1])


def test_an_order_may_be_empty(tmp_path):
    model = model_of(tmp_path, TEXT.replace("ngram 3=1", "ngram 3=1\nngram 4=0"))
    assert model.orders[3].words.shape == (0, 4)
    assert_holds(model, NGRAMS)


def test_lines_edited_by_hand_give_a_warning(tmp_path):
    with pytest.warns(FixvoxWarning, match=r"declares \[4, 9, 1\] n-grams but lists \[4, 2, 1\]"):
        assert_holds(model_of(tmp_path, TEXT.replace("2=2", "2=9")), NGRAMS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\\data\\", "", "neither an ARPA file"),
        ("\\end\\", "", "cut short"),
        ("-0.75", "-0,75", "line 8: '-0,75' is not a log probability"),
        ("-0.75", "nan", "line 8: 'nan'"),
        ("-0.75", "0.75", "line 8: '0.75'"),
        ("\t0.25", "\tinf", "line 9: 'inf' is not a back-off"),
        ("-0.125\tCafé 1", "-0.125\tCafé", "line 14: "),
        ("-0.125\tCafé 1", "-0.125\tcafé 1", "line 14: 'café' is not among the 1-grams"),
        ("-0.125\tCafé 1", "-0.125\t<s> Café", "2-gram '<s> Café' twice"),
        ("</s>", "1", "word '1' twice"),
        ("\\2-grams", "\\4-grams", "line 12: 4-grams are out of place"),
        ("ngram 2=2", "ngram 2=two", "line 12: 2-grams are out of place"),
        ("\\1-grams:", "", "line 7: expected"),
        ("3=1", "3=1\nngram 4=0\nngram 5=0\nngram 6=0", "order 6"),
        ("3=1", "3=100000000", "the limit is 100,000,000"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, old, new, cause):
    with pytest.raises(FormatError, match=rf"a\.lm: .*{cause}"):
        model_of(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (dmp_bytes(NGRAMS)[:-30], "cut short"),
        ("iARPA\n\n" + TEXT, "is IRSTLM's iARPA.*compile-lm"),
        ("qARPA 3 256 256 256\n" + TEXT, "is IRSTLM's qARPA"),
        *((TEXT.encode(name), "UTF-16") for name in ("utf-16", "utf-16-le", "utf-16-be")),
        (("By me\r\n" + TEXT.upper()).encode("utf-16"), "UTF-16"),
        (bz2.compress(TEXT.encode())[:-9], "damaged bzip2"),
        (TEXT.encode("latin-1"), "line 9 is not UTF-8"),
        (gzip.compress(TEXT.encode())[:-9], "damaged gzip"),
        (gzip.compress(bytes(1 << 20)) * 1000, "unpacks to more than 30 MiB"),
        (TEXT.replace("</s>", "x" * 300_000), "line 8: longer than 256 KiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused(tmp_path, data, cause):
    with pytest.raises(FormatError, match=cause):
        model_of(tmp_path, data)


def test_class_marks_are_left_out_and_the_cache_says_so_again(tmp_path):
    words = "go", "$name", "{room}"
    (tmp_path / "a.lm").write_text(arpa_text({(word,): (-1, None) for word in words}))
    for _ in range(2):
        with pytest.warns(FixvoxWarning, match=r"left out 2 .* '\$name', '\{room\}'"):
            assert fixvox.Recognizer(lm=tmp_path / "a.lm").info()["words"] == 1
