"""Lists of recordings with their labels: tables, LibriSpeech folders, and audio beside text."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixvox.audio import AUDIO_SUFFIXES
from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.folders import chapter_texts, files_below, paired_files
from fixvox.formats.text import read_text
from fixvox.formats.transcript import read_transcript

_COLUMNS = {
    "audio": (
        *("audio", "audiofile", "audiopath", "audiofilepath", "wav", "wavfilename"),
        *("path", "file", "filename", "filepath"),
    ),
    "speaker": ("speaker", "speakerid", "clientid"),
    "text": ("text", "transcript", "transcription", "sentence", "label"),
    "slots": ("slots",),
    "intent": ("intent",),
}
_SEPARATORS = "\t,;|"
_TABBED_CELL = re.compile(r'(?: *"((?:[^"\t]|"")*+|(?:[^"\n]|"")*+)" *|([^\t\n]*))([\t\n])')
_MAX_TITLE_LINES = 20


@dataclass(frozen=True)
class Item:
    """One recording. With no text, slots or intent it is unlabelled; where its label is empty,
    nothing should be accepted."""

    audio: Path
    speaker: str = ""
    text: str | None = None
    slots: dict[str, Any] | None = None  # each has its words or its value
    intent: str | None = None

    @property
    def labelled(self) -> bool:
        return (self.text, self.slots, self.intent) != (None, None, None)


def read_list(path: str | os.PathLike[str]) -> list[Item]:
    path = Path(path)
    if path.suffix.lower() in AUDIO_SUFFIXES and os.path.isfile(path):
        raise FormatError(f"{path}: is audio, not a list of recordings")
    items = _read_folder(path) if os.path.isdir(path) else _read_table(path)
    if not items:
        raise FormatError(f"{path}: lists no recordings")
    return items


def audio_files(folder: Path) -> list[Path]:
    return files_below(folder, AUDIO_SUFFIXES, follow_links=True)


def _read_folder(folder: Path) -> list[Item]:
    pairs, strays = paired_files(folder)
    chapters = {parent: chapter_texts(parent) for parent in {path.parent for path in pairs}}
    items = [_folder_item(audio, text, chapters[audio.parent]) for audio, text in pairs.items()]
    unlabelled = [item for item in items if not item.labelled]
    if 0 < len(unlabelled) < len(items):
        raise FormatError(f"{unlabelled[0].audio}: has no transcript, though others in {folder} do")
    if strays and not (items and unlabelled):
        more = f", and so are {len(strays) - 1} more" * (len(strays) > 1)
        doubt(strays[0], f"is a transcript without audio{more}")
    return items


def _folder_item(audio: Path, transcript: Path | None, chapter: dict[str, str]) -> Item:
    if audio.stem in chapter:
        return Item(audio, audio.stem.partition("-")[0], chapter[audio.stem])
    return Item(audio, text=" ".join(read_transcript(transcript).split()) if transcript else None)


def _read_table(path: Path) -> list[Item]:
    lines = read_text(path).split("\n")
    skipped, separator, names = _find_header(path, lines)
    columns = _columns(names)
    if twice := [names[at] for at in columns.values() if names.count(names[at]) > 1]:
        raise FormatError(f"{path}: line {skipped}: two columns are named {twice[0]!r}")
    items = []
    for number, cells in _rows(path, lines, skipped, separator):
        if not any(cells) or _column_names(cells) == names:
            continue
        where = f"{path}: line {number}"
        if any(cells[len(names) :]):
            raise FormatError(
                f"{where}: has more cells than the header's {len(names)}; "
                f"put quotes round a cell that holds {separator!r}"
            )
        cells += [""] * (len(names) - len(cells))  # editors trim a separator at the end of a line
        row = {column: cells[at] for column, at in columns.items()}
        row |= {label: " ".join(row[label].split()) for label in row.keys() - {"audio"}}
        if row["audio"].startswith("#") and not os.path.isfile(path.parent / row["audio"]):
            continue
        slots = _slots(row["slots"], where) if "slots" in row else None
        audio = _locate(row["audio"], path.parent, where)
        items.append(Item(audio, row.get("speaker", ""), row.get("text"), slots, row.get("intent")))
    return items


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of lines before the rows, the separator, and the names of the columns."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    headers = []
    for number, line in filled[:_MAX_TITLE_LINES]:
        for separator in _SEPARATORS:
            names = _column_names(line.split(separator))
            if "audio" in (columns := _columns(names)):
                headers.append((len(columns), number, separator, names))
    if headers:
        return max(headers, key=lambda header: header[0])[1:]
    if all(Path(line.strip()).suffix.lower() in {*AUDIO_SUFFIXES, ".mfc"} for _, line in filled):
        return 0, "\t", ["audio"]
    raise FormatError(
        f"{path}: has no header; the first line should name the columns, such as audio and text, "
        "with tabs or commas between them"
    )


def _column_names(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\s\"'_#-]", "", cell).casefold() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _columns(names: list[str]) -> dict[str, int]:
    """Where each known column is, under the first of its spellings that the header has."""
    return {
        column: names.index(found[0])
        for column, spellings in _COLUMNS.items()
        if (found := [spelling for spelling in spellings if spelling in names])
    }


def _rows(
    path: Path, lines: list[str], skipped: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t":
        yield from _tabbed_rows("\n".join(lines[skipped:]), skipped + 1)
        return
    text = io.StringIO("\n".join(line.rstrip() for line in lines[skipped:]))
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    number = skipped + 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"{path}: line {number}: unmatched quotes ({error})") from None


def _tabbed_rows(text: str, number: int) -> Iterator[tuple[int, list[str]]]:
    """Spreadsheets quote cells and scripts do not, so a stray quote must swallow no other row."""
    cells, breaks = [], 0
    for match in _TABBED_CELL.finditer(text + "\n"):
        quoted, bare, end = match.groups()
        cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
        breaks += match[0].count("\n")
        if end == "\n":
            yield number, cells
            cells, breaks, number = [], 0, number + breaks


def _slots(cell: str, where: str) -> dict[str, Any]:
    try:
        slots = json.loads(cell or "{}")
    except (ValueError, RecursionError):
        slots = None
    if not isinstance(slots, dict):
        raise FormatError(f'{where}: slots must be JSON like {{"size": "large"}}: {cell[:60]!r}')
    return slots


def _locate(cell: str, folder: Path, where: str) -> Path:
    for spelling in (cell, cell.replace("\\", "/")):
        if os.path.isfile(audio := folder / spelling):
            return audio
    raise FormatError(f"{where}: no audio file {cell[:200]!r} (paths start at the list's folder)")
