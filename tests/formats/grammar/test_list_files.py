"""A grammar's lists, in files as people save them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.errors import FormatError
from fixvox.formats.grammar.values import list_values

PLAIN, VALUED = {"hall": "hall", "study": "study"}, {"hall": 1, "study": -2.5}


def read(folder, text, suffix=".txt"):
    (path := folder / f"rooms{suffix}").write_bytes(text.encode("utf-8-sig", "replace"))
    return {entry.text: entry.value for entry in list_values("room", path)}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hall\nstudy\n", PLAIN),
        ("# mine\nRooms:\n- hall\n- study", PLAIN),
        ("Room\n1. hall\n2. study", PLAIN),
        ('NAME\n"hall",\nstudy,\n,', PLAIN),
        ("\uf0b7\thall\n- [x] study", PLAIN),
        ("hall, study", PLAIN),
        ("floor,name,size\n1,hall,3\n2,study,4", PLAIN),
        ("hall,1\nstudy,-2.5", VALUED),
        ("My rooms\nValue;Text\n1;hall\n-2.5;study", VALUED),
        ("| name | number |\n|---|---|\n| hall | 1 |\n| study | -2.5 |", VALUED),
        ("hall: 1\nstudy -> -2.5", VALUED),
        ("hall=1\nstudy => -2.5", VALUED),
        ("hall\tdown stairs\nstudy", {"hall": "down stairs", "study": "study"}),
        ("1.=1\n2. -> 2", {"1.": 1, "2.": 2}),
        ("1.;1\n2.;2", {"1.": 1, "2.": 2}),
        ("hall,light.hall", {"hall": "light.hall"}),
        (
            "A. Smith\nB. Jones\n7:30",
            {"A. Smith": "A. Smith", "B. Jones": "B. Jones", "7:30": "7:30"},
        ),
        ('"Smith, Ann"\nJones', {"Smith, Ann": "Smith, Ann", "Jones": "Jones"}),
        ("text,value\n", {}),
    ],
)
def test_forms(tmp_path, text, expected, line_end):
    assert read(tmp_path, text.replace("\n", line_end)) == expected


@pytest.mark.parametrize("text", ['["hall", "study"]', '{"rooms": ["hall", "study"]}'])
def test_json(tmp_path, text):
    assert read(tmp_path, text, ".json") == PLAIN


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("Smith, Ann\nJones, Bo", ".txt", "line 1: 'Smith,Ann' may be one entry, several"),
        ("text,value\nhall,1,2", ".csv", "line 2: has 3 cells, and the header 2"),
        ('{"areas": ["hall"]}', ".json", "'areas' is not the list <room>"),
        ("[hall", ".json", "is not JSON"),
    ],
)
def test_what_has_two_readings_is_refused(tmp_path, text, suffix, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, text, suffix)


def test_numpy_values_are_taken():
    (entry,) = list_values("n", {"three": np.int64(3)})
    assert (type(entry.value), entry.value) == (int, 3)


@given(
    st.lists(st.sampled_from([*'\n\n,;|\t"#:=-[{+. ', "name", "value", "a b", "1", "NaN", "1e999"]))
)
def test_any_text_gives_entries_or_our_error(tmp_path_factory, pieces):
    try:
        assert all(
            isinstance(text, str) for text in read(tmp_path_factory.getbasetemp(), "".join(pieces))
        )
    except FormatError as error:
        assert "\n" not in str(error)
