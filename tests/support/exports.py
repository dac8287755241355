"""Runs `fixvox export`, and makes a task for it."""

from click.testing import CliRunner

import fixvox
from fixvox.cli import main


def export(*arguments, status=0, folder="out"):
    arguments = ["export", "-o", *map(str, (folder, *arguments))]
    outcome = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome


def valued_orders(folder, **settings):
    """Saved as orders.fvx. The sample order fills a slot with each kind of value."""
    rule = "public <order> = i'd like a <size> <drink> with <kind> (milk | cream) {white};"
    lists = {
        "size": {"small": 1, "medium": -0.05},
        "drink": {"coffee": "C", "tea": "T"},
        "kind": {"soy": [1, True], "oat": 2},
    }
    grammar = fixvox.Grammar.parse(f"#JSGF V1.0; grammar order; {rule}")
    recognizer = fixvox.Recognizer(
        grammar=grammar, lists=lists, plan="tiny", threshold=0.1, **settings
    )
    recognizer.save(folder / "orders.fvx")
    return recognizer
