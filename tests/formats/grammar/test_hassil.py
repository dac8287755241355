"""hassil's sentence files allow the same words in our tree as in hassil's own."""

import json
import warnings
from itertools import product
from pathlib import Path

import hassil
import pytest
import yaml
from hassil.sample import sample_intents
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxWarning
from fixvox.errors import FormatError
from fixvox.formats.grammar import rules
from fixvox.formats.grammar.hassil import hassil_sentences

PATH = Path("home.yaml")


def read(source, top=None, lists=()):
    text = source if isinstance(source, str) else json.dumps(source)
    return hassil_sentences([(text, PATH)], PATH, top, lists)


def document(*sentences, block=None, **more):
    data = [{"sentences": list(sentences), **(block or {})}]
    return {"language": "en", "intents": {"Do": {"data": data}}, **more}


def readings(part, rule):
    """Lists and wildcards stand as {slot}, and what repeats is said once."""
    match part:
        case rules.Words(text):
            return {text}
        case rules.ListUse() | rules.Wildcard():
            return {f"{{{part.slot}}}"}
        case rules.Reference(name):
            return readings(rule.links[name].body, rule.links[name])
        case rules.Repeat(item):
            return readings(item, rule)
        case rules.Choice(options):
            return set().union(*(readings(option, rule) for _, option in options))
    choices = [readings(item, rule) for item in part.items]
    return {" ".join(filter(None, words)) for words in product(*choices)}


def said(source, **options):
    return set().union(*(readings(own.rule.body, own.rule) for own in read(source, **options)))


def uses(source, **options):
    reached = rules.rules_reached([own.rule for own in read(source, **options)])
    kinds = rules.ListUse | rules.Wildcard
    return [part for rule in reached for part in rule.parts() if isinstance(part, kinds)]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            "(turn|switch) on [the] fan",
            "turn on fan,turn on the fan,switch on fan,switch on the fan",
        ),
        ("light[s] off", "light off,lights off"),
        ("[un]lock( it|)", "lock,unlock,lock it,unlock it"),
        ("day[ ]light", "daylight,day light"),
        ("(tv show|film)[s]", "tv show,tv shows,film,films"),
        ("turn (on;it)", "turn on it,turn it on"),
        ("(a;b;[c])", "a b,b a,a b c,a c b,b a c,b c a,c a b,c b a"),
        ("to {level}[([ ]%)| percent]", "to {level},to {level} percent"),
        ("to {level}%", "to {level} %"),
        ("{n:hours}( |-)hour[s]", "{hours} hour,{hours} hours"),
        ("from -5 to wi-fi", "from -5 to wi-fi"),
        ("well, what's up?", "well what's up"),
        ("<room>[s] <room>", "hall hall,halls hall"),
    ],
)
def test_templates(template, expected):
    assert said(document(template, expansion_rules={"room": "hall"})) == set(expected.split(","))


def test_pieces_stay_apart_in_a_language_without_spaces():
    assert said(document("[请]打开(灯|门)", settings={"ignore_whitespace": True})) == {
        f"{polite}打开 {thing}" for polite in ("", "请 ") for thing in "灯门"
    }


def templates(size, *references):
    def grow(inner):
        several = st.lists(inner, min_size=2, max_size=3)
        return (
            several.map("".join)
            | several.map(lambda parts: f"({'|'.join(parts)})")
            | several.map(lambda parts: f" ({';'.join(parts)}) ")
            | inner.map("[{}]".format)
        )

    pieces = st.sampled_from(["a", "b ", " c", " ", "d e", " f g ", *references])
    return st.recursive(pieces, grow, max_leaves=size).map("({})".format)


@given(st.tuples(templates(3, "<rule>"), templates(4)), templates(3))
def test_any_template_allows_the_words_that_hassil_draws_from_it(parts, rule):
    source = document("".join(parts), expansion_rules={"rule": rule})
    drawn = sample_intents(hassil.Intents.from_dict(source))
    assert said(source) == {" ".join(text.split()) for _, text in drawn}


def test_a_block_has_its_own_rules_and_lists():
    source = """
        intents:
          Near:
            data:
              - sentences: ["<outer> {n}"]
                expansion_rules: {inner: near}
                lists: {n: {wildcard: true}}
          Far:
            data:
              - sentences: ["<outer> {n}"]
        expansion_rules: {outer: go <inner>, inner: far}
        lists: {n: {values: [home]}}
    """
    assert said(source, top="Near") == {"go near {n}"} and said(source, top="Far") == {"go far {n}"}
    assert uses(source, top="Near") == [rules.Wildcard("n")]
    assert [entry.text for entry in uses(source, top="Far")[0].own] == ["home"]
    assert uses(source, top="Near", lists=["n"])[0].own is None
    with pytest.raises(FormatError, match="no intent Away, only Far, Near"):
        read(source, top="Away")


def test_entries_are_templates_with_values_and_contexts():
    values = ["Mr. Tea", "lamp[s]", {"in": "<big> (fan|vent)", "out": [1], "context": {"a": "b"}}]
    source = document("{x}", lists={"x": {"values": values}}, expansion_rules={"big": "big"})
    assert [entry[:3] for entry in uses(source)[0].own] == [
        ("Mr. Tea", "Mr. Tea", ()),
        ("lamps", "lamps", ()),
        ("lamp", "lamp", ()),
        ("big fan", [1], (("a", "b"),)),
        ("big vent", [1], (("a", "b"),)),
    ]


def test_ranges():
    bounds = {"from": -5, "to": 5, "fractions": "halves", "multiplier": -0.5}
    source = document("{t:@kept} {0..100,10:level}", lists={"t": {"range": bounds}})
    assert [(use.slot, use.own) for use in uses(source)] == [
        ("", rules.NumberRange(range(-5, 6), (5,), -0.5)),
        ("level", rules.NumberRange(range(0, 101, 10))),
    ]


def test_contexts_filter_the_lists_that_can_have_them():
    block = {
        "requires_context": {"domain": ["fan", "light"], "area": {"slot": True}},
        "excludes_context": {"kind": {"value": "old"}},
    }
    source = document("{name} {area} {color}", block=block, lists={"color": {"values": ["red"]}})
    name, area, color = uses(source)
    assert name.requires == (("domain", ("fan", "light")),) and not area.requires + color.requires
    assert name.excludes == (("kind", ("old",)),)


def test_slots_are_fixed_or_copied_from_the_context():
    block = {
        "slots": {"on": True, "kinds": ["a"]},
        "requires_context": {"domain": {"value": ["fan", "light"], "slot": "what"}},
    }
    source = document("{name}", block=block)
    assert [dict(own.intent.fixed) for own in read(source)] == [
        {"what": f'"{domain}"', "on": "true", "kinds": '["a"]'} for domain in ("fan", "light")
    ]
    assert [use.requires[0][1] for use in uses(source)] == [("fan",), ("light",)]


def test_skip_words_may_come_before_and_after():
    source = document("go", skip_words=["please"])
    assert said(source) == {"go", "please go", "go please", "please go please"}


def test_files_are_merged_and_keep_their_lines():
    first = "intents: {Do: {data: [sentences: ['a {x}']]}}\nlists: {x: {values: [one]}}"
    second = "\n\nintents: {Do: {data: [sentences: [b]]}}\nlists: {x: {values: [two]}}"
    files = [(first, Path("1.yaml")), ("# nothing\n", Path("2.yaml")), (second, Path("3.yaml"))]
    a, b = (own.rule for own in hassil_sentences(files, Path("all"), None, ()))
    assert (a.place(), b.place()) == ("1.yaml, line 1, rule <Do>", "3.yaml, line 3, rule <Do>")
    (use,) = [part for part in a.links["0"].parts() if isinstance(part, rules.ListUse)]
    assert [entry.place for entry in use.own] == ["1.yaml, line 2", "3.yaml, line 4"]
    for one, other, cause in [
        ("language: en", "language: de", "mixes the languages de and en"),
        ("skip_words: [a]", "skip_words: {a: b}", "in another way"),
    ]:
        with pytest.raises(FormatError, match=f"2.yaml, line 1: .*{cause}"):
            hassil_sentences([(one, PATH), (other, Path("2.yaml"))], Path("all"), None, ())


HEAD = "intents:\n  Do:\n    data:\n      - sentences:\n          - "
X = HEAD + "go {x}\nlists:\n  x:\n    "
BOMB = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "go (left", "line 5: the template 'go (left' has brackets"),
        (HEAD + "go ()", "line 5: the template 'go ()' has brackets"),
        (HEAD + "''", "line 5: the template '' is empty"),
        (HEAD + "[the] light", "line 5: is not YAML: did not find expected '-' indicator; a sen"),
        (HEAD + "{name}", "line 5: a sentence must be text"),
        (HEAD + "yes", "line 5: a sentence must be text, not True; put it in quotes"),
        (HEAD + "go <away>", "line 5: the expansion rule <away> is not defined"),
        (HEAD + "'" + "[a]" * 20 + "'", "line 5: its pieces of words join in more than the limit"),
        (HEAD + "(" + "a;" * 10 + "a)", "line 5: a permutation has more than the limit of 10"),
        (HEAD + "a" * 100_001, "line 5: a template is longer than the limit"),
        (HEAD + "<a>\nexpansion_rules: {a: 'a[<a>]'}", "line 5: its brackets or expansion rules"),
        ("intents:\n\tDo: 1", "line 2: is not YAML: found character that cannot start any token; "),
        ("intents:\n  Do:\n    sentences: [go]", "line 3: 'data:' is missing"),
        ("intents:\n  Do:\n    data:\n      sentences: [go]", "line 4: 'data' must be a list"),
        ("intents:\n  Do:\n", "line 2: 'Do' must be 'key: value' lines, not nothing"),
        ("a: 1\nb", "is not YAML: could not find expected ':'"),
        ("language: en", "has no sentences"),
        ("- go", "line 1: a sentence file must be"),
        ("a: " + "[" * 500, "line 1: past the limit of 1,000,000 values, or of 50 levels"),
        ("a0: &a0 [a]\n" + BOMB, "past the limit of 1,000,000 values"),
        ("a: &a [*a]", "is not YAML"),
        (X + "value: [a]", "line 8: the list <x> needs 'values:', 'range:' or 'wildcard: true'"),
        (X + "values: [on, off]", "line 8: an entry of the list <x> must be text, not True"),
        (X + "values: [out: 1]", "line 8: 'in:' is missing"),
        (X + "values: ['a {x}']", "line 8: an entry of the list <x> cannot use another list"),
        (X + "values: [{in: a, out: .nan}]", "line 8: nan is not a value that JSON can hold"),
        (X + "range: {from: 1}", "line 8: the range <x> needs 'to'"),
        (X + "range: {from: 9, to: 1}", "line 8: the range <x> cannot be used: start cannot be"),
        (X + "range: {from: 1, to: ten}", "line 8: the range <x> cannot be used"),
    ],
    ids=lambda text: text[-30:],
)
def test_an_error_names_the_line_and_the_cause(text, message):
    with pytest.raises(FormatError, match=r"^home\.yaml") as caught:
        read(text)
    assert message in str(caught.value)


def test_json_may_escape_any_character():
    (own,) = read(document("go", block={"slots": {"icon": "\N{ELECTRIC LIGHT BULB}"}}))
    assert json.loads(own.intent.fixed[0][1]) == "\N{ELECTRIC LIGHT BULB}"


def test_a_repeated_key_is_told_of():
    with pytest.warns(FixvoxWarning, match="line 6: this 'Do' replaces an earlier one"):
        assert said(HEAD + "go\n  Do: {data: [sentences: [stop]]}") == {"stop"}


SOUND = document(
    "(a;{x}) <r>[s] {n} {w}",
    block={
        "slots": {"s": 1},
        "requires_context": {"d": {"value": ["v"], "slot": True}},
        "excludes_context": {"e": "f"},
    },
    lists={
        "x": {"values": ["b", {"in": "c[d]", "out": 1, "context": {"d": "v"}}]},
        "n": {"range": {"from": 1, "to": 2, "step": 1, "fractions": "tenths", "multiplier": 2}},
        "w": {"wildcard": True},
    },
    expansion_rules={"r": "e|f"},
    skip_words=["g"],
)
ODD = [None, True, 0, -1, 1e400, "", "[", "<r>", "{x}", "{0..1,0:a}", [], [[]], {}, {1: 2}, b"a"]


def damaged(part):
    """With each part in turn replaced by each odd value."""
    yield from ODD
    if isinstance(part, dict):
        for key, value in part.items():
            yield from (part | {key: other} for other in damaged(value))
    elif isinstance(part, list):
        for n, value in enumerate(part):
            yield from ([*part[:n], other, *part[n + 1 :]] for other in damaged(value))


def is_read(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            return bool(read(text))
        except FormatError as error:
            assert str(error).startswith("home.yaml")
            return False


def test_a_value_of_any_kind_in_any_place_is_read_or_refused():
    outcomes = {is_read(yaml.dump(other, Dumper=yaml.CSafeDumper)) for other in damaged(SOUND)}
    assert is_read(yaml.safe_dump(SOUND)) and outcomes == {True, False}


@given(st.lists(st.tuples(st.integers(0, 600), st.text("()[]{}<>|;:-&*!\\\"' \n\x01", max_size=2))))
def test_damaged_text_is_read_or_refused(changes):
    text = yaml.safe_dump(SOUND)
    for at, new in changes[:3]:
        text = text[:at] + new + text[at + 1 :]
    is_read(text)
