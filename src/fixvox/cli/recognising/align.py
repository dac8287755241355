"""fixvox align"""

from pathlib import Path
from typing import Any

import click

from fixvox.align.aligner import Aligner
from fixvox.base.progress import progress_bar
from fixvox.cli.inputs import distinct_labels, seconds_of, source_of
from fixvox.cli.options import PATH, audio_options, recognizer_options
from fixvox.cli.output import Output, output_options
from fixvox.errors import FixvoxError
from fixvox.formats.transcript import read_transcript
from fixvox.plan import PlanSource, load_plan
from fixvox.recipe import make_recipe
from fixvox.writers import Origin


@click.command("align")
@click.argument("audio", type=PATH)
@click.argument("textfile", type=PATH)
@output_options(default="ctm")
@audio_options
@recognizer_options("model", "dictionary", "words", "plan")
def command(
    audio: Path,
    textfile: Path,
    format: str | None,
    output: Path | None,
    overwrite: bool,
    rate: int | None,
    channel: int | None,
    settings: dict[str, Any],
) -> None:
    """Find when each word of TEXTFILE is said in AUDIO."""
    sink = Output(format, "ctm", output, overwrite, several=False)
    [label] = distinct_labels([audio], (audio,))
    origin = Origin(str(audio), label, channel, seconds_of(audio, rate), "model" not in settings)
    sink.check_free(origin)
    if not (text := read_transcript(textfile)).strip():
        raise FixvoxError(f"{textfile}: holds no words to align")
    aligner = _aligner_for(**settings)
    with progress_bar("aligning", origin.seconds, "s") as report:
        result = aligner.align(source_of(audio), text, rate, channel, report)
    sink.write(result, origin)


def _aligner_for(plan: PlanSource = None, **parts: Any) -> Aligner:
    """A Recognizer would compile a task too, which alignment does not need."""
    return Aligner(make_recipe(**parts), load_plan(plan))
