"""The sentences that open a report, and the Pareto front."""

import re

import numpy as np
import pytest

from fixvox.evaluation import Figure
from fixvox.lab.report import abbreviated
from fixvox.lab.report.decision import Loss, change_in_words
from fixvox.lab.report.pareto import Candidate, pareto_front


def loss(name, changes):
    return Loss(Figure(name, np.array(changes, float), np.ones(len(changes)), is_change=True))


@pytest.mark.parametrize(
    ("name", "change", "start"),
    [
        ("right", 1, "loses nothing.*better by 2.00 points"),
        ("right", -1, "loses 2.00 points"),
        ("wer", -1, "loses nothing.*better by 2.00 points"),
        ("wer", 1, "loses 2.00 points"),
        ("wer", 0, "loses nothing.*the same"),
    ],
)
def test_a_gain_is_never_called_a_loss(name, change, start):
    sentence = loss(name, [change] + [0] * 49).sentence()
    assert re.search(start + r".*a gain of \d.* to a loss of \d", sentence)
    assert "-" not in sentence


def test_the_recordings_that_it_asks_for_are_enough():
    few = loss("right", [0] * 10)
    needed = few.recordings_needed(1)
    assert needed == 370  # by the rule of 3.7: no event in n bounds the share at 3.7 / n
    assert "too few to rule out" in few.sufficiency(1) and "about 370" in few.sufficiency(1)
    assert "enough to rule out" in loss("right", [0] * needed).sufficiency(1)
    assert "enough to show" in loss("right", [-1, 0] * 20).sufficiency(1)
    assert "too few to show" in loss("right", [-1] + [0] * 9).sufficiency(1)
    assert few.recordings_needed(0) is None


def test_the_front_holds_all_that_nothing_cheaper_beats():
    points = np.random.default_rng(0).integers(12, size=(40, 2)).tolist()
    front = pareto_front([Candidate("", cost, lost, 0, 0) for cost, lost in points])
    unbeaten = {
        (c, s)
        for c, s in points
        if not any(a <= c and b <= s and (a, b) != (c, s) for a, b in points)
    }
    assert [(each.cost, each.loss) for each in front] == sorted(unbeaten)


def test_amounts_in_words():
    assert list(map(abbreviated, (0, 999, 999_999, 2_834e6))) == ["0", "999", "1 M", "2.83 G"]
    changes = [change_in_words(after, 200) for after in (200, 138, 1, 210, 500)]
    assert changes == [
        "the same as",
        "31 % less than",
        "99.5 % less than",
        "5.0 % more than",
        "2.5 times",
    ]
