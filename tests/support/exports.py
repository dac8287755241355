"""Runs `fixvox export`."""

from click.testing import CliRunner

from fixvox.cli import main


def export(*arguments, status=0, folder="out"):
    arguments = ["export", "-o", *map(str, (folder, *arguments))]
    outcome = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome
