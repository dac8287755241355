"""The output folder, with a journal of what was written there and from what."""

import csv
import hashlib
import io
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fixvox.base.files import check_replaceable, may_replace, write_atomically
from fixvox.corpus.recording import Doubt
from fixvox.errors import FixvoxError

TABLE, GUESSES = "doubtful.csv", "guessed.dict"
_JOURNAL = ".fixvox-align.jsonl"


class Record(NamedTuple):
    """What goes with one file. `key` changes with anything that could change the file."""

    key: str
    seconds: float
    doubts: list[Doubt]
    guessed: dict[str, str]


class Folder:
    """A file is entered before it is written, so a kill at any point leaves none unknown.
    Waiting for the disk would take longer than aligning, and one that a crash empties is redone."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        self._records: dict[str, dict[str, Record]] = {}  # by name and digest, the newest last
        if os.path.lexists(path) and not os.path.isdir(path):
            raise FixvoxError(f"{path}: is a file, and a corpus needs a folder for its output")
        with suppress(OSError), (path / _JOURNAL).open("rb") as journal:
            for line in journal:
                with suppress(ValueError, TypeError):  # a line that a kill cut short
                    name, digest, key, seconds, doubts, guessed = json.loads(line)
                    self._note(
                        name, digest, Record(key, seconds, [Doubt(*d) for d in doubts], guessed)
                    )
        for name in TABLE, GUESSES:
            if not may_replace(path / name, overwrite, partial(self._is_ours, name)):
                raise FixvoxError(
                    f"{path / name}: was edited, or written by something else; move or delete it "
                    "and run again, as --overwrite (overwrite=True) would also replace any "
                    "TextGrid that you have corrected"
                )

    def finished(self, name: str, key: str) -> Record | None:
        """A file that the user has corrected since stays finished, unless it is to be replaced."""
        if not (known := self._records.get(name)) or not (digest := _digest_of(self.path / name)):
            return None
        record = known.get(digest) or (None if self._overwrite else next(reversed(known.values())))
        return record if record and record.key == key else None

    def check_free(self, name: str) -> None:
        check_replaceable(self.path / name, self._overwrite, partial(self._is_ours, name))

    def write(self, name: str, text: str, record: Record) -> None:
        self.check_free(name)
        data = text.encode("utf-8", "backslashreplace")
        digest = hashlib.sha256(data).hexdigest()
        with write_atomically(self.path / name, sync=False) as file:
            file.write(data)
            if self._records.get(name, {}).get(digest) != record:
                with (self.path / _JOURNAL).open("a", encoding="ascii") as journal:
                    journal.write(f"\n{json.dumps([name, digest, *record])}")
        self._note(name, digest, record)

    def write_lists(self, doubts: Iterable[tuple[str, Doubt]], guessed: Mapping[str, str]) -> None:
        table = csv.writer(text := io.StringIO(), lineterminator="\n")
        table.writerow(["file", "problem", "speaker", "start", "end", "detail"])
        for file, (problem, detail, speaker, *span) in doubts:
            times = ["" if seconds is None else f"{seconds:.2f}" for seconds in span]
            table.writerow([_as_text(file), problem, _as_text(speaker), *times, _as_text(detail)])
        lines = (f"{word} {guessed[word]}\n" for word in sorted(guessed) if " " not in word)
        for name, content in (TABLE, text.getvalue()), (GUESSES, "".join(lines)):
            self.write(name, content, Record("", 0, [], {}))

    def _is_ours(self, name: str, path: Path) -> bool:
        return _digest_of(path) in self._records.get(name, {})

    def _note(self, name: str, digest: str, record: Record) -> None:
        known = self._records.setdefault(name, {})
        known.pop(digest, None)
        known[digest] = record


def _digest_of(path: Path) -> str | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return hashlib.sha256(data).hexdigest() if data else None


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(tuple("=+-@\t\r")) else cell
