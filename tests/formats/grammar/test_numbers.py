"""Ranges and the shipped rules: each way to say a number gives that number, and no other."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import FormatPurpose, RbnfEngine

import fixvox
from fixvox.compiler.grammar.flat import EXIT
from fixvox.compiler.grammar.graphs import GrammarGraphs
from fixvox.formats.grammar.rules import NumberRange
from fixvox.formats.grammar.values import list_values
from tests.support.grammars import understood, values

ENGLISH = RbnfEngine.for_language("en")


@cache
def shipped(name):
    return fixvox.Recognizer(
        grammar=fixvox.Grammar.parse(f"public <a> = <fixvox.{name}>;"), plan="tiny"
    )


def value_of(name, text):
    found = values(shipped(name), text)
    return found and found[0][1]


def spelt(number, purpose=FormatPurpose.CARDINAL):
    return ENGLISH.format_number(number, purpose).text.replace("-", " ").replace(",", "")


@settings(max_examples=300)
@given(st.integers(-999_999_999, 999_999_999) | st.integers(0, 12_000))
def test_any_number_as_unicode_spells_it(number):
    assert value_of("number", spelt(number)) == number


def test_every_ordinal_and_year():
    assert [value_of("ordinal", spelt(n, FormatPurpose.ORDINAL)) for n in range(1, 1000)] == list(
        range(1, 1000)
    )
    years = range(1010, 3000, 7)
    assert [value_of("number", spelt(n, FormatPurpose.YEAR)) for n in years] == list(years)


HOUR = 3600
SAID = {
    "number": {
        "a hundred and five": 105,
        "one hundred five": 105,
        "hundred and five": 105,
        "one oh five": 105,
        "one zero five": 105,
        "one twenty": 120,
        "one two oh": 120,
        "twelve hundred and fifty": 1250,
        "a thousand and one": 1001,
        "two million three hundred thousand and six": 2_300_006,
        "negative a hundred": -100,
        "two five": None,
        "twenty ten five": None,
        "one thousand a hundred": None,
    },
    "digit": {"oh": 0, "nine": 9, "ten": None},
    "percentage": {"a hundred percent": 100, "zero percent": 0, "a hundred and one percent": None},
    "duration": {
        "ninety seconds": 90,
        "a minute": 60,
        "half an hour": HOUR // 2,
        "an hour and a half": 1.5 * HOUR,
        "two and a half hours": 2.5 * HOUR,
        "three quarters of an hour": 2700,
        "a hundred and twenty minutes": 2 * HOUR,
        "one hour twenty five minutes and a second": HOUR + 1501,
        "two days and a quarter of an hour": 48 * HOUR + 900,
        "five seconds two minutes": None,
    },
    "time": {
        "seven": "07:00",
        "seven o'clock p.m.": "19:00",
        "seven oh five a.m.": "07:05",
        "twelve thirty a.m.": "00:30",
        "twelve fifteen p.m.": "12:15",
        "half past six in the evening": "18:30",
        "a quarter to eight": "07:45",
        "ten minutes to one": "12:50",
        "ten to one in the morning": "00:50",
        "twenty five past eleven at night": "23:25",
        "two at night": "02:00",
        "nineteen forty five": "19:45",
        "twenty one oh five": "21:05",
        "fourteen hundred": "14:00",
        "noon": "12:00",
        "twelve midnight": "00:00",
        "ten to twelve p.m.": "11:50",
        "ten to twelve a.m.": "23:50",
        "ten to one p.m.": "12:50",
        "a quarter to twelve at night": "23:45",
        "seven tonight": "19:00",
        "eighteen o'clock": "18:00",
        "zero thirty": "00:30",
        "midnight": "00:00",
        "five to midnight": "23:55",
        "seven sixty": None,
    },
}


@pytest.mark.parametrize("name", SAID)
def test_the_ways_that_people_say_them(name):
    found = {text: value_of(name, text) for text in SAID[name]}
    if name == "time":
        found = {t: m if m is None else f"{m // 60:02}:{m % 60:02}" for t, m in found.items()}
    assert found == SAID[name]


def all_values(numbers):
    """Of every path through the piece, worked out here from its marks."""
    grammar = GrammarGraphs(
        fixvox.Grammar.parse("public <a> = <n>;"), None, lambda word: False, lambda: True
    )
    ((arcs, labels, _),) = grammar.graph({"n": numbers})[1]
    found, paths = set(), [(0, 0, 0, 1)]
    for state, *so_far in paths:
        for arc in (arcs.source == state).nonzero()[0]:
            total, group, factor = so_far
            for kind, _, a, b in labels[arc][1]:
                if kind == "digit":
                    group = group * a + b
                elif kind == "unit":
                    total, group = total + group * a, 0
                else:
                    total, group, factor = 0, total + group, factor * a / 10**b
            if arcs.target[arc] == EXIT:
                found.add(round((total + group) * factor, 6))
            else:
                paths.append((arcs.target[arc], total, group, factor))
    return found


@settings(max_examples=40)
@given(
    st.integers(-150, 2100) | st.integers(99_900, 1_000_050),
    st.integers(1, 120),
    st.sampled_from([1, 1, 2, 5, 7, 100, 250, 1000, -1, -30]),
)
def test_a_range_takes_its_own_numbers_alone(first, count, step):
    numbers = range(first, first + count * step, step)
    assert all_values(list_values("n", numbers)) == set(numbers)


def test_fractions_and_a_multiplier():
    assert all_values(NumberRange(range(1, 3), (5,), -0.1)) == {-0.1, -0.15, -0.2, -0.25}


def test_a_word_of_the_grammar_beats_a_short_form_that_sounds_like_it():
    grammar = fixvox.Grammar.parse("public <a> = set [two] (0..999) {level};")
    result = understood(fixvox.Recognizer(grammar=grammar, plan="tiny"), "set two twenty")
    assert [(entity.text, entity.value) for entity in result.entities] == [("twenty", 20)]
