"""Runs the command in this process."""

from click.testing import CliRunner

from fixvox.cli import main


def run(*arguments, status=0, stdin=None):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome
