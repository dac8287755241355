"""A sweep's output folder. docs/reference/lab-results.md describes its files."""

import hashlib
import itertools
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fixvox.base.files import check_replaceable, write_atomically
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.lab.sweep.rows import Measurement
from fixvox.results import Entity, Result, Word

FORMAT = 1
RECORD, TABLE, PAGE, PLANS, PLAN = "sweep.json", "sweep.csv", "report.html", "plans", "plan.toml"
_POINTS = "points"


class Folder:
    def __init__(
        self, path: Path, overwrite: bool = False, written: dict[str, list[str]] | None = None
    ) -> None:
        """`written` has the checksums that an unedited table or page may have."""
        self.path, self._overwrite, self._written = path, overwrite, written or {}
        self._record: dict[str, Any] = {}

    def check_unedited(self, name: str) -> None:
        known = self._written.get(name, ())
        check_replaceable(
            self.path / name, self._overwrite, lambda old: _checksum(old.read_bytes()) in known
        )

    def write(self, name: str, text: str) -> None:
        data = text.encode("utf-8", "backslashreplace")
        if name in (TABLE, PAGE):
            self.check_unedited(name)
            # A kill between the two writes leaves either version, so the record knows both.
            before = [self.path / name] * (self.path / name).is_file()
            self._written[name] = [_checksum(data), *(_checksum(f.read_bytes()) for f in before)]
            self.write_record(self._record)
        with write_atomically(self.path / name) as file:
            file.write(data)

    def write_plan(self, name: str, text: str) -> None:
        """The same sweep writes the same plans, so one that differs holds the user's edits."""
        lines = text.encode().splitlines()
        check_replaceable(
            self.path / name, self._overwrite, lambda old: old.read_bytes().splitlines() == lines
        )
        self.write(name, text)

    def write_record(self, record: dict[str, Any]) -> None:
        self._record = record
        fields = {"format": FORMAT, **record, "written": self._written}
        self.write(RECORD, json.dumps(fields, indent=1, default=str) + "\n")

    def save(self, key: str, measurement: Measurement) -> None:
        """Keeps what the figures are made from, so that new labels need no decoding."""
        results = [_as_json(r) if isinstance(r, Result) else r for r in measurement.results]
        fields = {"format": FORMAT, **vars(measurement), "results": results}
        self.write(f"{_POINTS}/{key}.json", json.dumps(fields))

    def load(self, key: str, recordings: int) -> Measurement | None:
        """None where the point is missing or damaged, and so has to be measured."""
        try:
            fields = json.loads((self.path / _POINTS / f"{key}.json").read_bytes())
            results = [
                _as_result(result) if isinstance(result, dict) else tuple(map(float, result))
                for result in fields.pop("results")
            ]
            if fields.pop("format") == FORMAT and len(results) == recordings:
                return Measurement(results, **fields)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        return None


def _as_json(result: Result) -> dict[str, Any]:
    return {
        "words": [[word.text, word.start, word.end, word.confidence] for word in result.words],
        "slots": result.slots,
        "intent": result.intent,
        "entities": list(map(astuple, result.entities)),
    }


def _as_result(fields: dict[str, Any]) -> Result:
    return Result(
        [Word(*word) for word in fields["words"]],
        slots=dict(fields["slots"]),
        intent=fields.get("intent"),
        entities=[Entity(*entity) for entity in fields.get("entities", ())],
    )


@contextmanager
def claimed(
    path: Path, record: dict[str, Any], writes_plan: bool, overwrite: bool
) -> Iterator[Folder]:
    """Holds the folder for the sweep `record["id"]`, after moving any other's results aside."""
    lock = FileLock(path / _POINTS / "lock", blocking=False)
    try:
        names = [TABLE, PAGE, PLANS, *[PLAN] * writes_plan]
        check_replaceable(path / RECORD, overwrite, lambda _: bool(_earlier_record(path)))
        if not (earlier := _earlier_record(path)):
            for file in [*(path / name for name in names), *(path / PLANS).glob("*.toml")]:
                check_replaceable(file, overwrite)
        (path / _POINTS).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise FixvoxError(f"{path}: another sweep is writing there") from None
    except OSError as error:
        raise FixvoxError(f"{path}: cannot be used for results: {error.strerror}") from None
    try:
        if (earlier := _earlier_record(path)) and earlier["id"] != record["id"]:
            _set_aside(path, [*names, RECORD])
        folder = Folder(path, overwrite, _written_by(earlier))
        for name in (TABLE, PAGE):
            folder.check_unedited(name)
        folder.write_record(record)
        yield folder
    finally:
        lock.release()


def _earlier_record(path: Path) -> dict[str, Any] | None:
    """None where it is missing, damaged, or from a later fixvox."""
    try:
        record: dict[str, Any] = json.loads((path / RECORD).read_bytes())
        return record if record["format"] == FORMAT and record["id"] else None
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _written_by(record: dict[str, Any] | None) -> dict[str, list[str]]:
    written = (record or {}).get("written")
    entries = written.items() if isinstance(written, dict) else ()
    return {name: checksums for name, checksums in entries if isinstance(checksums, list)}


def _checksum(data: bytes) -> str:
    """With plain line ends, since git on Windows converts them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _set_aside(path: Path, names: Sequence[str]) -> None:
    """The record goes last, so that a kill halfway leaves a folder that is still known as ours."""
    present = [name for name in names if (path / name).exists()]
    if present == [RECORD]:
        return
    aside = next(p for n in itertools.count(1) if not (p := path / f"earlier-{n}").exists())
    try:
        aside.mkdir()
        for name in present:
            (path / name).rename(aside / name)
    except OSError as error:
        raise FixvoxError(f"{aside}: cannot take the earlier results: {error.strerror}") from None
    message = f"{path} held the results of another sweep; they are now in {aside}"
    warnings.warn(message, FixvoxWarning, stacklevel=2)
