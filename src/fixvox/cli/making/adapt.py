"""fixvox adapt"""

from pathlib import Path
from typing import Any

import click

from fixvox.adapting import adapt, apply_mllr
from fixvox.cli.console import emit, say
from fixvox.cli.options import PATH, jobs_option, overwrite_option, recognizer_options


@click.command("adapt")
@click.argument("speech", metavar="LIST", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The new model.")
@overwrite_option
@click.option("--mllr", type=PATH, help="Apply SphinxTrain's mllr_matrix file, in place of LIST.")
@jobs_option()
@recognizer_options("model", "dictionary", "words", "lm", "grammar", "phrases", "plan")
def command(
    speech: Path | None,
    output: Path,
    overwrite: bool,
    mllr: Path | None,
    jobs: int,
    settings: dict[str, Any],
) -> None:
    """Adapt a model to a voice and a microphone, and write a folder for --model.

    LIST is as for eval: a few minutes of speech, with its text. A fifth is decoded before and
    after, with --lm, --grammar or --phrases if one is given.
    """
    if mllr and not speech and settings.keys() <= {"model"}:
        apply_mllr(mllr, output, overwrite=overwrite, **settings)
    elif speech and not mllr:
        report = adapt(speech, output, jobs=jobs, overwrite=overwrite, **settings)
        emit(str(report))
        if report.errors_after > report.errors_before:
            say("warning: the held-back speech got worse; check the texts, or record more")
    else:
        raise click.UsageError("give LIST, or else --mllr with no other source than --model")
    say(f"the adapted model is in {output}; use it with --model")
