"""fixvox align"""

import os
from pathlib import Path
from typing import Any

import click

from fixvox.align.aligner import Aligner
from fixvox.base.progress import progress_bar
from fixvox.cli.console import say
from fixvox.cli.inputs import distinct_labels, is_pipe, seconds_of, source_of
from fixvox.cli.options import (
    PATH,
    audio_options,
    jobs_option,
    recognizer_options,
    scheduler_option,
)
from fixvox.cli.output import Output, output_options
from fixvox.corpus import Summary, align_corpus
from fixvox.corpus.folder import GUESSES
from fixvox.corpus.recording import align_turns
from fixvox.errors import FixvoxError
from fixvox.formats.textgrid import is_textgrid, read_textgrid
from fixvox.formats.transcript import read_transcript
from fixvox.plan import PlanSource, load_plan
from fixvox.recipe import make_recipe
from fixvox.text.guesses import tell_guesses
from fixvox.writers import Origin
from fixvox.writers.textgrid import speakers_to_textgrid

_FAILURES_TOLD = 20


@click.command("align")
@click.argument("audio", metavar="AUDIO|FOLDER", type=PATH)
@click.argument("textfile", type=PATH, required=False)
@output_options(default="ctm")
@audio_options
@jobs_option()
@scheduler_option
@recognizer_options("model", "dictionary", "words", "plan")
def command(
    audio: Path,
    textfile: Path | None,
    format: str | None,
    output: Path | None,
    overwrite: bool,
    rate: int | None,
    channel: int | None,
    settings: dict[str, Any],
    **workers: Any,
) -> None:
    """Find when each word of TEXTFILE is said in AUDIO, or align a whole FOLDER.

    A folder holds recordings, each beside a .lab, .txt or .TextGrid transcript of its name.
    --output gets a TextGrid for each, and doubtful.csv. The same command resumes.
    """
    if os.path.isdir(audio):
        if textfile or not output or output == Path("-") or format not in (None, "textgrid"):
            raise click.UsageError(
                "a folder is aligned to TextGrids: fixvox align FOLDER -o DIR [--dictionary FILE]"
            )
        _tell(
            align_corpus(
                audio,
                output,
                overwrite=overwrite,
                sample_rate=rate,
                channel=channel,
                **workers | settings,
            )
        )
        return
    if not textfile:
        if not (is_pipe(audio) or os.path.exists(audio)):
            raise FixvoxError(f"{audio}: no such file or folder")
        raise click.UsageError("give a TEXTFILE after one recording, or give a folder")
    if workers["scheduler"] is not None:
        raise click.UsageError("--scheduler shares out a folder's recordings, and this is one")
    sink = Output(format, "ctm", output, overwrite, several=False)
    [label] = distinct_labels([audio], (audio,))
    origin = Origin(str(audio), label, channel, seconds_of(audio, rate), "model" not in settings)
    sink.check_free(origin)
    (_align_turns if is_textgrid(textfile) else _align_text)(origin, textfile, rate, settings, sink)


def _align_text(
    origin: Origin, textfile: Path, rate: int | None, settings: dict[str, Any], sink: Output
) -> None:
    if not (text := read_transcript(textfile)).strip():
        raise FixvoxError(f"{textfile}: holds no words to align")
    aligner = _aligner_for(**settings)
    with progress_bar("aligning", origin.seconds, "s") as report:
        result = aligner.align(source_of(Path(origin.file)), text, rate, origin.channel, report)
    sink.write(result, origin)


def _align_turns(
    origin: Origin, textfile: Path, rate: int | None, settings: dict[str, Any], sink: Output
) -> None:
    if is_pipe(audio := Path(origin.file)):
        raise FixvoxError(f"{audio}: a TextGrid's intervals need a file, not a pipe")
    speakers, aligner = read_textgrid(textfile), _aligner_for(**settings)
    with progress_bar("aligning", origin.seconds, "s") as report:
        aligned = align_turns(aligner, audio, speakers, rate, origin.channel, report)
    tell_guesses(aligned.guessed, len(aligned.guessed), stacklevel=2)
    for doubt in aligned.doubts:
        who = f"{doubt.speaker} at {doubt.start:.2f} s".strip()
        say(f"warning: {audio}: {who}: {doubt.problem}: {doubt.detail}")
    if sink.format == "textgrid":
        sink.write_text(speakers_to_textgrid(aligned.speakers, aligned.seconds), origin)
    else:
        sink.write(aligned.as_result(), origin)


def _tell(summary: Summary) -> None:
    for cause in list(summary.failed.values())[:_FAILURES_TOLD]:
        say(cause)
    resumed = f", {summary.resumed} of them before" if summary.resumed else ""
    say(f"recordings aligned: {summary.aligned} ({summary.seconds / 60:.1f} minutes){resumed}")
    if summary.guessed:
        say(f"words guessed: {len(summary.guessed)}; see {summary.table.with_name(GUESSES)}")
    if summary.doubts:
        doubtful = len(summary.doubts) - len(summary.failed)
        say(f"files doubtful: {doubtful}, failed: {len(summary.failed)}; see {summary.table}")
    if summary.failed:
        raise SystemExit(1)


def _aligner_for(plan: PlanSource = None, **parts: Any) -> Aligner:
    """A Recognizer would compile a task too, which alignment does not need."""
    return Aligner(make_recipe(**parts), load_plan(plan))
