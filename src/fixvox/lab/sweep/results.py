"""A sweep's results, and their forms as records, CSV and text."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from fixvox.lab.report import Section, Table, abbreviated
from fixvox.lab.sweep.descent import Choice
from fixvox.lab.sweep.folder import PLANS
from fixvox.lab.sweep.points import NOISE, SNR, AnyPlan, Point
from fixvox.lab.sweep.rows import HELD_OUT, Row
from fixvox.lab.sweep.verdict import Advice, Option, advice_of_search, advice_of_sweep, options_of

MOST_KEYS_IN_A_NAME = 3

_Row = TypeVar("_Row", bound=Row)


@dataclass(frozen=True, kw_only=True)
class Sweep(ABC, Generic[_Row]):
    """Rows come in the order asked for, and the references last."""

    base: AnyPlan
    keys: list[str]
    files: int
    audio_seconds: float
    rows: list[_Row] = field(default_factory=list)
    resumed: int = 0  # points that were found in the output folder
    choice: Choice | None = None

    @abstractmethod
    def plan_name(self, plan: AnyPlan) -> str: ...

    @abstractmethod
    def file_stem(self, plan: AnyPlan) -> str: ...

    @abstractmethod
    def columns(self, row: _Row) -> dict[str, Any]:
        """Of sweep.csv, between the keys and the part."""

    @abstractmethod
    def cells(self, row: _Row) -> dict[str, str]:
        """Of a table, by heading, between the point and its costs."""

    @abstractmethod
    def caveats(self) -> list[str]:
        """They end the verdict."""

    @abstractmethod
    def last_sections(self) -> list[Section]:
        """Of the page."""

    @property
    def plan(self) -> AnyPlan | None:
        """What `minimize` chose."""
        return self.choice.plan if self.choice else None

    def rows_of(self, held_out: bool) -> list[_Row]:
        return [row for row in self.rows if (row.part == HELD_OUT) == held_out]

    @cached_property
    def options(self) -> list[Option]:
        """The plans that there were to choose from."""
        return options_of(row for row in self.rows_of(held_out=False) if not row.is_reference)

    @cached_property
    def advice(self) -> Advice:
        """The plan to use, also where there was no search, and the reasons in sentences."""
        if not self.choice:
            return advice_of_sweep(self.options, self.base, self.plan_name)
        unseen = options_of(row for row in self.rows_of(held_out=True) if not row.is_reference)
        return advice_of_search(self.options, unseen, self.choice, self.plan_name)

    def verdict(self) -> list[str]:
        return self.advice.lines + self.caveats()

    def label(self, row: Row, keys: Sequence[str] | None = None) -> str:
        """By some of the keys, or all. Of many, those that are as in the base plan are left out."""
        shown = {key: row.point.value(key) for key in (self.keys if keys is None else keys)}
        heard = {key: shown.pop(key) for key in (NOISE, SNR) if key in shown}
        heard |= {NOISE: Path(heard[NOISE]).stem} if NOISE in heard else {}
        if row.is_reference:
            return f"{row.point.arithmetic} {named(heard)}".strip()
        if len(shown) > MOST_KEYS_IN_A_NAME:
            base = Point(self.base)
            shown = {key: value for key, value in shown.items() if value != base.value(key)}
        return named(shown | heard) or "base plan"

    def plan_file(self, row: Row) -> str | None:
        """Within the output folder. Rows that differ in gain or noise alone share one."""
        return None if row.is_reference else f"{PLANS}/{self.file_stem(row.plan)}.toml"

    def records(self) -> list[dict[str, Any]]:
        """The rows of sweep.csv, as `pandas.DataFrame` takes them."""

        def value(row: Row, key: str) -> Any:
            has_it = not row.is_reference or key in (NOISE, SNR)
            return row.point.value(key) if has_it else row.point.arithmetic

        return [
            {key: value(row, key) for key in self.keys}
            | self.columns(row)
            | {"part": row.part, "plan": self.plan_file(row)}
            for row in self.rows
        ]

    def csv(self) -> str:
        """A user's only text here is a file's whole path, which a spreadsheet does not run."""
        text, records = io.StringIO(), self.records()
        writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue()

    def table(self, rows: list[_Row] | None = None) -> Table:
        """The main columns of some rows; by default, of those that tell the outcome."""
        cells = list(map(self._all_cells, rows or self.rows_of(held_out=bool(self.choice))))
        return Table(list(cells[0]), [list(row.values()) for row in cells])

    def _all_cells(self, row: _Row) -> dict[str, str]:
        label = self.label(row)
        if row.part == HELD_OUT and not row.is_reference:
            label = "chosen" if row.plan == self.plan else "lost too much"
            label += f", {row.point.condition}" * (SNR in self.keys)
        sizes = {"bits": row.bits, "image B": row.image_bytes, "arena B": row.arena_bytes}
        return {
            "point": label,
            **self.cells(row),
            "bit ops/s": abbreviated(row.cost.bit_operations) if row.cost else "",
            **{heading: "" if size is None else f"{size:,}" for heading, size in sizes.items()},
            "CPU s": f"{row.cpu_seconds:.2f}",
        }

    def __str__(self) -> str:
        return "\n".join([*self.verdict(), "", self.table().render()])


def named(keys: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in keys.items())
