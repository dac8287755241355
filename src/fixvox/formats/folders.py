"""The files in a folder, and which transcript goes with which recording."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from fixvox.audio import AUDIO_SUFFIXES
from fixvox.errors import FormatError
from fixvox.formats.dictionary import fold
from fixvox.formats.text import read_text

_TRANSCRIPT_SUFFIXES = ".lab", ".txt", ".textgrid"  # in the Montreal Forced Aligner's order
_NO_TRANSCRIPT = re.compile(
    r"(readme.*|licen[cs]e|speakers|chapters|books|lexicon|dict(ionary)?|.*\.trans)\.txt$", re.I
)


def files_below(folder: Path, suffixes: Collection[str], follow_links: bool = False) -> list[Path]:
    """In order of name, without hidden ones. Links are those to folders, which the cache's keys do
    not follow. They come last, and none is taken that would repeat files or climb out."""

    def refuse(error: OSError) -> None:
        raise FormatError(f"{error.filename}: cannot be read: {error.strerror}")

    found, tops = [], [folder]
    walked, above = set[Path](), set[Path]()
    for top in tops:
        place = top.resolve()
        if place in above or not walked.isdisjoint([place, *place.parents]):
            continue
        walked.add(place)
        above.update(place.parents)
        for parent, subfolders, names in os.walk(top, onerror=refuse):
            here = Path(parent)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            tops += [
                here / name for name in subfolders if follow_links and (here / name).is_symlink()
            ]
            found += [here / name for name in names if not name.startswith(".")]
    return sorted(
        (path for path in found if path.suffix.lower() in suffixes), key=lambda p: p.parts
    )


def paired_files(folder: Path) -> tuple[dict[Path, Path | None], list[Path]]:
    """Each recording with the transcript of its name, and the transcripts that have no audio."""
    by_kind: dict[str, list[Path]] = {suffix: [] for suffix in (*_TRANSCRIPT_SUFFIXES, "audio")}
    for path in files_below(folder, {*AUDIO_SUFFIXES, *_TRANSCRIPT_SUFFIXES}, follow_links=True):
        by_kind.get(path.suffix.lower(), by_kind["audio"]).append(path)
    texts: dict[tuple[Path, str], list[Path]] = {}
    for suffix in _TRANSCRIPT_SUFFIXES:
        for path in by_kind[suffix]:
            texts.setdefault((path.parent, fold(path.stem)), []).append(path)
    pairs, unused = {}, dict(texts)
    for audio in by_kind["audio"]:
        keys = [(audio.parent, fold(name)) for name in (audio.stem, audio.name)]
        found = [path for key in keys for path in texts.get(key, ())]
        exact = [path for path in found if path.stem in (audio.stem, audio.name)]
        pairs[audio] = next(iter(exact or found), None)
        for key in keys:
            unused.pop(key, None)
    return pairs, sorted(own[0] for own in unused.values() if not _NO_TRANSCRIPT.match(own[0].name))


def chapter_texts(folder: Path) -> dict[str, str]:
    """LibriSpeech keeps "utterance TEXT" lines in one file for each chapter."""
    lines = (
        line for path in folder.glob("[!.]*.trans.txt") for line in read_text(path).split("\n")
    )
    return {words[0]: " ".join(words[1:]) for words in map(str.split, lines) if words}
