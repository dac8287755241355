"""Inputs at the limits that only show once a whole Recognizer is built."""

import numpy as np
import pytest

import fixvox
from fixvox.compiler.graph.phones import FILLER_LABEL, WORD_SHIFT
from fixvox.text.lexicon import MAX_TOKEN_LENGTH
from tests.support import synthetic_model
from tests.support.synthetic_model import PHONES, arpa_text, write_model

NOISE = np.random.default_rng(0).normal(0, 3000, 8000).astype(np.int16)


def model_with(phones, folder, monkeypatch):
    """The dictionary's phone S comes last but one."""
    more = tuple(f"P{n:03}" for n in range(phones - len(PHONES)))
    monkeypatch.setattr(synthetic_model, "PHONES", tuple(sorted(PHONES + more)))
    model = write_model(folder, gaussians=1)
    (folder / "lm").write_text(arpa_text({("see",): (0, None)}))
    return {"model": model.folder, "dictionary": model.dictionary}


@pytest.mark.parametrize("phones", [127, 130])
def test_a_word_may_end_in_any_phone(tmp_path, monkeypatch, phones):
    options = model_with(phones, tmp_path, monkeypatch)
    graph = fixvox.Recognizer(**options, phrases=["boss"]).image.sections["garc"]
    labels = np.frombuffer(graph, "<u4").reshape(-1, 3)[:, 1]
    word_ends = labels[labels >> WORD_SHIFT > 0]
    assert len(word_ends) and not (word_ends & FILLER_LABEL).any()


def test_dictation_and_alignment_take_127_phones(tmp_path, monkeypatch):
    options = model_with(127, tmp_path, monkeypatch)
    assert fixvox.Recognizer(**options, lm=tmp_path / "lm").decode(NOISE, 16000).score
    options = model_with(128, tmp_path, monkeypatch)
    with pytest.raises(fixvox.FixvoxError, match="128 base phones; dictation takes 127"):
        fixvox.Recognizer(**options, lm=tmp_path / "lm")
    with pytest.raises(fixvox.FixvoxError, match="128 base phones; alignment takes 127"):
        fixvox.Recognizer(**options, phrases=["see"]).align(NOISE, "see", 16000)


def test_a_grammar_file_is_read_by_its_own_rules(tmp_path):
    path = tmp_path / "order.gram"
    path.write_text("#JSGF V1.0 ISO8859-1;\ngrammar g; public <a> = café;", encoding="latin-1")
    assert fixvox.Recognizer(grammar=path, words={"café": "K AE F EY"}).info()["words"] == 1
    path.write_bytes(bytes(9 << 20))
    with pytest.raises(fixvox.FixvoxError, match="limit of 8 MiB"):
        fixvox.Recognizer(grammar=path)


def test_too_many_keywords_or_tags_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fixvox.compiler.graph.keywords.MAX_ARCS", 3)
    with pytest.raises(fixvox.FixvoxError, match="limit of 3 words"):
        fixvox.Recognizer(keywords=["far too", "many words"])
    monkeypatch.setattr("fixvox.compiler.grammar.vocabulary.MAX_SLOT_BITS", 3)
    (path := tmp_path / "g.gram").write_text("#JSGF V1.0; grammar g; public <a> = up {a} | on {b};")
    with pytest.raises(fixvox.FixvoxError, match="2 words and 2 different tags"):
        fixvox.Recognizer(grammar=path)


LONGEST_WORD = "7" * MAX_TOKEN_LENGTH  # read digit by digit: 1,000 phones
NESTED_WORDS = {f"w{'a' * n}": " ".join(["AH"] * n) for n in range(1, 1101)}


@pytest.mark.parametrize("task", ["phrases", "keywords"])
@pytest.mark.parametrize(
    ("texts", "words"),
    [(["go " * 2000], {}), ([LONGEST_WORD], {}), (list(NESTED_WORDS), NESTED_WORDS)],
    ids=["many words", "many phones", "each word begins the next"],
)
def test_long_phrases_and_words_compile(task, texts, words):
    recognizer = fixvox.Recognizer(**{task: texts}, words=words, plan="tiny")
    assert recognizer.info()["words"] == len(texts)
    assert not recognizer.decode(NOISE, 16000).words


def test_the_longest_word_can_be_dictated_and_aligned(tmp_path):
    (tmp_path / "lm").write_text(arpa_text({(LONGEST_WORD,): (-1, None), ("see",): (-1, None)}))
    recognizer = fixvox.Recognizer(lm=tmp_path / "lm")
    assert recognizer.info()["words"] == 2
    assert LONGEST_WORD not in recognizer.decode(NOISE, 16000).text
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        assert recognizer.align(NOISE, LONGEST_WORD, 16000).text == LONGEST_WORD


@pytest.mark.parametrize(
    "body",
    [
        "(" * 5000 + "go" + ")" * 5000,
        "[go " * 300 + "]" * 300,
        "go" + "+" * 5000,
        "<r0>;" + "".join(f"<r{n}> = go <r{n + 1}>;" for n in range(3000)) + "<r3000> = go",
        "<r0>;" + "".join(f"<r{n}> = <r{n + 1}> go;" for n in range(100)) + "<r100> = go",
    ],
    ids=["groups", "options", "repeats", "rules at the end", "rules in the middle"],
)
def test_deep_grammars_compile(tmp_path, body):
    (path := tmp_path / "deep.gram").write_text(f"public <top> = {body};")
    assert fixvox.Recognizer(grammar=path, plan="tiny").info()["words"] == 1
