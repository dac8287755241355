"""Measures a recognizer on a labelled list."""

from fixvox.evaluation.conditions import Condition, every_condition
from fixvox.evaluation.figures import Figure
from fixvox.evaluation.scoring import (
    Run,
    amplified,
    check_labels,
    decode_source,
    labelled_by,
    mean_figures,
    run_list,
    score,
    seconds_of,
)
from fixvox.text.plain import words_of

__all__ = [
    "Condition",
    "Figure",
    "Run",
    "amplified",
    "check_labels",
    "decode_source",
    "every_condition",
    "labelled_by",
    "mean_figures",
    "run_list",
    "score",
    "seconds_of",
    "words_of",
]
