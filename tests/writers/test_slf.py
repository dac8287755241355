"""HTK lattices, read back by the format's own rules."""

import codecs
import re

import pytest

import fixvox
from fixvox import FixvoxError
from fixvox.writers import to_slf
from tests.support.clips import CLIPS, RATE, noise, one_after_another


def read_slf(text):
    def value(field):
        assert field[0] not in "'\""  # which would open a quoted string
        return codecs.escape_decode(field.encode())[0].decode()

    lines = [
        {k: value(v) for k, v in re.findall(r"(\w+)=(\S+)", line)} for line in text.splitlines()
    ]
    header = {key: v for line in lines if not line.keys() & {"I", "J"} for key, v in line.items()}
    nodes, links = ([line for line in lines if key in line] for key in "IJ")
    assert [int(node["I"]) for node in nodes] == list(range(int(header["N"])))
    assert [int(link["J"]) for link in links] == list(range(int(header["L"])))
    return header, [float(node["t"]) for node in nodes], links


def best_path(header, times, links):
    """Every node lies on a path from the one start to the one end."""
    best = {"0": (0.0, [])}
    for link in links:
        assert times[int(link["S"])] <= times[int(link["E"])]
        likelihood, words = best[link["S"]]
        likelihood += float(link["a"]) + float(header["lmscale"]) * float(link["l"])
        if link["W"] != "!NULL":
            likelihood += float(header["wdpenalty"])
            words = [*words, (link["W"], times[int(link["S"])], times[int(link["E"])])]
        best[link["E"]] = max(best.get(link["E"], (-1e30,)), (likelihood, words))
    assert best.keys() - {link["S"] for link in links} == {str(len(times) - 1)}
    return best[str(len(times) - 1)]


@pytest.mark.parametrize("task", [{}, {"phrases": ["stop", "top", "go left", "no lift"]}])
@pytest.mark.parametrize("repeats", [1, 12])
def test_the_best_path_is_the_result(task, repeats):
    audio = one_after_another(*["go", "command"] * repeats)[0]
    result = fixvox.Recognizer(**task).decode(audio, RATE, lattice=True)
    header, times, links = read_slf(to_slf(result, "my talk"))
    likelihood, words = best_path(header, times, links)
    assert header["UTTERANCE"] == "my talk" and len(links) > 3 * len(words)
    assert words == [(word.text, word.start, word.end) for word in result.words]
    assert -likelihood / 0.1024 == pytest.approx(result.score, abs=2)


def test_language_scores_are_the_model_s_own(tmp_path):
    (lm := tmp_path / "lm").write_text(
        "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-0.5 </s>\n-1 'go\n-0.25 left\n\\end\\\n"
    )
    rec = fixvox.Recognizer(lm=lm, words={"'go": "G OW"}, plan="language_weight=6.5")
    header, _, links = read_slf(to_slf(rec.decode(CLIPS["go"], RATE, lattice=True)))
    assert (header["lmscale"], header["wdpenalty"]) == ("6.5", "-12")
    found = {link["W"]: float(link["l"]) / 2.302585 for link in links if link["W"] != "!NULL"}
    assert found == pytest.approx({"'go": -1, "left": -0.25}, abs=0.01)


def test_silence_is_a_lattice_and_no_lattice_is_an_error():
    rec = fixvox.Recognizer(phrases=["stop"])
    assert best_path(*read_slf(to_slf(rec.decode(noise(1), RATE, lattice=True)))) == (0, [])
    with pytest.raises(FixvoxError, match="lattice=True"):
        to_slf(rec.decode(CLIPS["command"], RATE))
