"""Aligns every recording of a folder that is laid out for the Montreal Forced Aligner."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from fixvox.align.aligner import Aligner
from fixvox.base.cache import fingerprint
from fixvox.base.doubts import doubt, keeping_doubts
from fixvox.base.progress import progress_bar
from fixvox.base.workers import checked_jobs, map_on_workers
from fixvox.compiler.version import compiler_version
from fixvox.corpus.folder import TABLE, Folder, Record
from fixvox.corpus.recording import Aligned, Doubt, align_text, align_turns
from fixvox.errors import FixvoxError, FormatError
from fixvox.formats.folders import chapter_texts, paired_files
from fixvox.formats.textgrid import is_textgrid, read_textgrid
from fixvox.formats.transcript import read_transcript
from fixvox.plan import PlanSource, load_plan
from fixvox.recipe import PathLike, make_recipe
from fixvox.text.normalising import split_tokens
from fixvox.writers.textgrid import speakers_to_textgrid


@dataclass
class Summary:
    """Files are named by their paths below the corpus."""

    table: Path
    aligned: int = 0  # recordings that have a TextGrid
    resumed: int = 0  # of those, how many had it before this run
    seconds: float = 0.0
    failed: dict[str, str] = field(default_factory=dict)  # with the cause
    doubts: dict[str, list[Doubt]] = field(default_factory=dict)  # failures among them
    guessed: dict[str, str] = field(default_factory=dict)

    def add(self, file: str, record: Record) -> None:
        self.aligned += 1
        self.seconds += record.seconds
        self.guessed |= record.guessed
        if record.doubts:
            self.doubts[file] = record.doubts

    def fail(self, file: str, problem: str, cause: object) -> None:
        self.failed[file] = str(cause)
        self.doubts[file] = [Doubt(problem, str(cause))]


class _Job(NamedTuple):
    audio: Path
    transcript: Path | str  # a file, or the text itself
    key: str


def align_corpus(
    corpus: PathLike,
    output: PathLike,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    sample_rate: int | None = None,
    channel: int | None = None,
    plan: PlanSource = None,
    **model_parts: Any,
) -> Summary:
    """Writes a TextGrid for each recording, and a table of doubts. `model_parts` are `model`,
    `dictionary` and `words`. A second call does only what is missing or has changed."""
    root, jobs = Path(os.path.abspath(corpus)), checked_jobs(jobs)  # noqa: PTH100 (keeps links)
    folder, summary = Folder(Path(output), overwrite), Summary(Path(output, TABLE))
    pairs, strays = paired_files(root)
    if not pairs:
        alone = f"; {strays[0].name} is a transcript without audio" if strays else ""
        raise FormatError(f"{corpus}: holds no audio files{alone}")
    aligner = Aligner(recipe := make_recipe(**model_parts), load_plan(plan))
    settings = fingerprint(
        *(compiler_version(), recipe.model, recipe.dictionary, recipe.words),
        *(aligner.plan, aligner.plan.network_file, sample_rate, channel),
    )
    place = folder.path.resolve()
    for stray in strays:
        is_output = place != root.resolve() and stray.resolve().is_relative_to(place)
        if not is_output and stray != recipe.dictionary:
            cause = f"{stray}: is a transcript without audio"
            summary.fail(stray.relative_to(root).as_posix(), "no audio", cause)
    waiting = list(_unfinished(root, pairs, settings, folder, summary))
    run = partial(_run, aligner, sample_rate, channel)
    outcomes = map_on_workers(run, [job for *_, job in waiting], jobs, scheduler)
    with progress_bar("aligning", len(waiting), "files") as report:
        for done, ((file, name, _), outcome) in enumerate(zip(waiting, outcomes, strict=True), 1):
            if isinstance(outcome, FixvoxError):
                summary.fail(file, "not aligned", outcome)
            else:
                folder.write(name, *outcome)
                summary.add(file, outcome[1])
            report(done)
    summary.doubts = dict(sorted(summary.doubts.items()))
    rows = ((file, row) for file, own in summary.doubts.items() for row in own)
    folder.write_lists(rows, summary.guessed)
    return summary


def _unfinished(
    root: Path, pairs: dict[Path, Path | None], settings: str, folder: Folder, summary: Summary
) -> Iterator[tuple[str, str, _Job]]:
    """Each such recording's name, its TextGrid's, and its job. The others go into the summary."""
    chapters = cache(chapter_texts)
    stems = Counter(str(audio.with_suffix("")).casefold() for audio in pairs)
    taken = set()
    for audio, beside in pairs.items():
        file = audio.relative_to(root).as_posix()
        shares_stem = stems[str(audio.with_suffix("")).casefold()] > 1
        name = f"{file if shares_stem else file.removesuffix(audio.suffix)}.TextGrid"
        try:
            transcript = beside or chapters(audio.parent).get(audio.stem)
            if transcript is None:
                cause = f"{audio}: has no .lab, .txt or .TextGrid transcript of its name"
                summary.fail(file, "no transcript", cause)
                continue
            if name in taken:
                raise FixvoxError(f"{audio}: another recording's output is named {name}")
            taken.add(name)
            key = fingerprint(settings, audio, transcript)
            if record := folder.finished(name, key):
                summary.add(file, record)
                summary.resumed += 1
                continue
            if (
                beside
                and is_textgrid(beside)
                and beside.resolve() == (folder.path / name).resolve()
            ):
                raise FixvoxError(f"{beside}: would be replaced; name another output folder")
            folder.check_free(name)
            yield file, name, _Job(audio, transcript, key)
        except FixvoxError as error:
            summary.fail(file, "not aligned", error)


def _run(
    aligner: Aligner, rate: int | None, channel: int | None, job: _Job
) -> tuple[str, Record] | FixvoxError:
    warnings: list[str] = []
    try:
        with keeping_doubts(warnings):
            aligned = _aligned(aligner, rate, channel, job)
    except FixvoxError as error:
        named = str(error).startswith((str(job.audio), str(job.transcript)))
        return error if named else FixvoxError(f"{job.audio}: {error}")
    for warning in warnings:
        if warning.startswith(f"{job.audio}: "):
            aligned.doubts.append(Doubt("audio", warning.removeprefix(f"{job.audio}: ")))
        else:
            doubt(None, warning)
    record = Record(job.key, aligned.seconds, aligned.doubts, aligned.guessed)
    return speakers_to_textgrid(aligned.speakers, aligned.seconds), record


def _aligned(aligner: Aligner, rate: int | None, channel: int | None, job: _Job) -> Aligned:
    audio, source, _ = job
    if isinstance(source, Path) and is_textgrid(source):
        aligned = align_turns(aligner, audio, read_textgrid(source), rate, channel)
    else:
        text = read_transcript(source) if isinstance(source, Path) else source
        if not split_tokens(text):
            raise FormatError(f"{source if isinstance(source, Path) else audio}: holds no words")
        aligned = align_text(aligner, audio, text, rate, channel)
    if not aligned.seconds:
        raise FormatError(f"{audio}: holds no samples")
    if not any(aligned.speakers.values()):
        cause = aligned.doubts[0].detail if aligned.doubts else "it holds no words"
        raise FormatError(f"{source}: has no interval that can be aligned: {cause}")
    return aligned
