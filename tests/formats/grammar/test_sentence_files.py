"""hassil's sentence files, from the file to the meaning of speech."""

import codecs
import json
import re
import sys

import pytest
import yaml

import fixvox
from tests.support.c_build import ROOT, run
from tests.support.clips import CLIPS

TEXT = """\
language: en
intents:
  Dim:
    data:
      - sentences:
          - "(set|dim) [the] {area} light[s] to {level}[%| percent]"
        slots: {domain: light}
  Move:
    data:
      - sentences: ["(go|turn) ({side};[now])"]
lists:
  area: {values: [kitchen, {in: "bed[ ]room", out: {floor: 1}}]}
  level: {range: {from: 0, to: 100, multiplier: 0.5}}
  side: {values: [{in: left, out: -1}, {in: right, out: 1}]}
"""
DIM = "Dim", {"area": {"floor": 1}, "level": 22.5, "domain": "light"}


def meaning(recognizer, clip):
    result = recognizer.decode(CLIPS[clip], 16000)
    return result.intent, {entity.name: entity.value for entity in result.entities}


def parsed(source, **options):
    return fixvox.Recognizer(grammar=fixvox.Grammar.parse(source), **options)


@pytest.mark.parametrize("source", [TEXT, json.dumps(yaml.safe_load(TEXT), indent="\t")])
def test_speech_gets_its_intent_and_values(source):
    recognizer = parsed(source)
    assert meaning(recognizer, "dim") == DIM
    assert meaning(recognizer, "turn") == ("Move", {"side": 1})
    assert meaning(recognizer, "sentence") == (None, {})


def test_a_folder_is_merged_and_read_again_when_it_changes(tmp_path):
    with pytest.raises(fixvox.FixvoxError, match="holds no sentence files"):
        fixvox.Recognizer(grammar=tmp_path)
    (tmp_path / "home.YAML").write_bytes(codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode())
    (tmp_path / "._home.yaml").write_bytes(b"\0 what macOS leaves")
    (tmp_path / "notes.txt").write_text("not: [YAML")
    assert meaning(fixvox.Recognizer(grammar=tmp_path), "command") == (None, {})
    (tmp_path / "more").mkdir()
    (tmp_path / "more/halt.yml").write_text("intents: {Move: {data: [sentences: [stop]]}}")
    recognizer = fixvox.Recognizer(grammar=tmp_path)
    assert meaning(recognizer, "command") == ("Move", {}) and meaning(recognizer, "dim") == DIM


def test_the_best_reading_wins_as_in_home_assistant():
    source = """
        intents:
          Area: {data: [sentences: ["set the {area} lights to {0..100:n} percent"]]}
          Kind: {data: [sentences: ["set the {area} {kind} to {0..100:n} percent"]]}
          Light:
            data:
              - sentences: ["set the {name} to {0..100:n} percent"]
                requires_context: {domain: light}
        lists: {kind: {values: [lights]}}
    """

    def device(domain):
        return {"name": [{"in": "bedroom lights", "context": {"domain": domain}}]}

    recognizer = parsed(source, lists={"area": ["bedroom"]} | device("light"))
    assert meaning(recognizer, "dim") == ("Light", {"name": "bedroom lights", "n": 45})
    assert meaning(recognizer.with_lists(device("fan")), "dim")[0] == "Area"


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        ("", "is not given"),
        ("side: {values: []}", "is empty"),
        ("side: {range: {from: 0, to: 5000000000}}", "goes past the limit"),
    ],
)
def test_a_bad_list_is_refused_with_its_name_and_line(side, cause):
    with pytest.raises(fixvox.FixvoxError, match=f"line 10, rule <Move>: the list <side> {cause}"):
        parsed(re.sub("side: .*", side, TEXT))


def test_a_home_may_have_no_floors():
    source = "intents: {Go: {data: [sentences: ['go left', 'go to {floor}']]}}"
    with pytest.warns(fixvox.FixvoxWarning, match="<floor> is not given"):
        assert meaning(parsed(source), "go") == ("Go", {})


def test_parsing_checks_the_templates():
    with pytest.raises(fixvox.FixvoxError, match=r"line 10: the template .* has brackets"):
        fixvox.Grammar.parse(TEXT.replace("[now]", "[now"))


def test_home_assistants_sentences_mean_what_hassil_says():
    """In these, hassil's own rules leave a tie, which it settles by the order of its file."""
    tie = re.compile(r"'[^']*garage door[^']*': .*'device_class': 'garage'")
    tool = ROOT / "tools/bench/home/compare_hassil.py"
    *others, last = run(sys.executable, tool, "--sentences", "1000").splitlines()
    assert [line for line in others if not tie.match(line)] == []
    assert last == f"{1000 - len(others)} of 1000 agree" and len(others) < 10
