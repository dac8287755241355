"""A sweep's results, and their forms as CSV, JSON and text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.lab.report.decision import FALSE_ACCEPTS, title_of
from fixvox.lab.report.pages import Table, abbreviated, csv_text
from fixvox.lab.sweep.descent import HELD_OUT, Choice
from fixvox.lab.sweep.folder import PLANS
from fixvox.lab.sweep.points import GAIN, INTEGER, NOISE, SNR, total_bits
from fixvox.lab.sweep.rows import Estimate, Row
from fixvox.lab.sweep.verdict import Advice, advice_of_search, advice_of_sweep
from fixvox.plan import Plan

_COST_COLUMNS = ("bit_operations", "multiplies", "adds", "table_bytes", "memory_bytes")
_MOST_KEYS_IN_A_NAME = 3


@dataclass(frozen=True)
class Sweep:
    """Rows come in the order asked for, and the references last."""

    task: str
    live: bool
    rejects: bool  # whether the task refuses speech that fits badly
    labelled: bool
    files: int
    audio_seconds: float
    base: Plan
    keys: list[str]
    rows: list[Row]
    resumed: int = 0  # points that were found in the output folder
    choice: Choice[Plan] | None = None

    @property
    def plan(self) -> Plan | None:
        """What `minimize` chose."""
        return self.choice.plan if self.choice else None

    def changes(self, plan: Plan) -> dict[str, Any]:
        """The keys in which a plan differs from the base plan."""
        base, own = self.base.as_dict(), plan.as_dict()
        changed = [key for key in self.keys if own.get(key) != base.get(key)]
        return {key: "auto" if own[key] is None else own[key] for key in changed}

    def plan_name(self, plan: Plan) -> str:
        return _named(self.changes(plan)) or "the base plan"

    def label(self, row: Row, keys: Sequence[str] | None = None) -> str:
        """By some of the keys, or all. Of many, those that are as in the base plan are left out."""
        shown = {key: row.point.value(key) for key in (self.keys if keys is None else keys)}
        heard = {key: shown.pop(key) for key in (NOISE, SNR) if key in shown}
        heard |= {NOISE: Path(heard[NOISE]).stem} if NOISE in heard else {}
        if row.point.arithmetic != INTEGER:
            return f"{row.point.arithmetic} {_named(heard)}".strip()
        if len(shown) > _MOST_KEYS_IN_A_NAME:
            changed = [*self.changes(row.plan), *[GAIN] * bool(row.point.gain_db)]
            shown = {key: value for key, value in shown.items() if key in changed}
        return _named(shown | heard) or "base plan"

    def plan_file(self, row: Row) -> str | None:
        """Within the output folder. Rows that differ in gain or noise alone share one."""
        if row.point.arithmetic != INTEGER:
            return None
        changes = self.changes(row.plan)
        parts = [f"{key}-{value}" for key, value in changes.items()]
        nameable = len(parts) <= _MOST_KEYS_IN_A_NAME and not (
            row.plan.network_file and "network" in changes
        )
        name = "_".join(parts) if nameable else fingerprint(row.plan)[:12]
        return f"{PLANS}/{name or 'base'}.toml"

    def records(self) -> list[dict[str, Any]]:
        """The rows of sweep.csv, as `pandas.DataFrame` takes them."""
        names = dict.fromkeys(["wer", *(name for row in self.rows for name in row.figures)])
        return [self._record(row, list(names)) for row in self.rows]

    def _record(self, row: Row, figures: list[str]) -> dict[str, Any]:
        point, is_integer = row.point, row.point.arithmetic == INTEGER
        record = {
            key: point.value(key) if is_integer or key in (NOISE, SNR) else point.arithmetic
            for key in self.keys
        }
        record |= _columns("wer", row.figures.get("wer")) | {"image_bytes": row.image_bytes}
        record["arena_bytes"] = row.arena_bytes
        record["bits"] = total_bits(row.plan) if is_integer else None
        record |= _cost_columns(row)
        for name in figures[1:]:
            record |= _columns(name, row.figures.get(name))
        return record | {
            "words_changed": row.words_changed,
            "words_moved": row.words_moved,
            "files_changed": row.files_changed,
            "cpu_seconds": round(row.cpu_seconds, 3),
            "arithmetic": point.arithmetic,
            "part": row.part,
            "plan": self.plan_file(row),
        }

    def csv(self) -> str:
        return csv_text(self.records())

    def table(self, rows: list[Row] | None = None) -> Table:
        """The main columns of some rows; by default, of those that tell the outcome."""
        if rows is None:
            rows = [row for row in self.rows if not self.choice or row.part == HELD_OUT]
        names = list(rows[0].figures)
        others = [name for name in names[1:] if name in FALSE_ACCEPTS]
        header = ["point", title_of(names[0]), "change", "95 % interval", *map(title_of, others)]
        header += ["changed %", "moved %", "bit ops/s", "bits", "image B", "arena B", "CPU s"]
        return Table(header, [self._cells(row, names[0], others) for row in rows])

    def _cells(self, row: Row, main: str, others: list[str]) -> list[str]:
        value, delta, low, high = row.figures[main]
        bits = total_bits(row.plan) if row.point.arithmetic == INTEGER else None
        label = self.label(row)
        if self.choice and row.part == HELD_OUT and bits:
            label = "chosen" if row.plan == self.plan else "lost too much"
            label += f", {row.point.condition}" * (SNR in self.keys)
        return [
            label,
            *(f"{value:.2f}", f"{delta:+z.2f}", f"{low:+z.2f} to {high:+z.2f}"),
            *(f"{row.figures[name].value:.1f}" for name in others),
            *("" if n is None else f"{n:.1f}" for n in (row.words_changed, row.words_moved)),
            abbreviated(row.cost.bit_operations) if row.cost else "",
            *("" if n is None else f"{n:,}" for n in (bits, row.image_bytes, row.arena_bytes)),
            f"{row.cpu_seconds:.2f}",
        ]

    @cached_property
    def advice(self) -> Advice:
        """The plan to use, also where there was no search, and the reasons in sentences."""
        rows = [row for row in self.rows if row.point.arithmetic == INTEGER]
        if self.choice:
            return advice_of_search(rows, self.choice, self.plan_name, self.rejects)
        return advice_of_sweep(rows, self.base, self.plan_name, self.rejects)

    def verdict(self) -> list[str]:
        labels = "The list has no labels, so a loss here is any change from float64's words."
        return self.advice.lines + [labels] * (not self.labelled)

    def __str__(self) -> str:
        return "".join([*(f"{line}\n" for line in self.verdict()), "\n", self.table().render()])


def _named(keys: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in keys.items())


def _cost_columns(row: Row) -> dict[str, int | None]:
    return {name: row.cost.total(name) if row.cost else None for name in _COST_COLUMNS}


def _columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    names = name, f"{name}_delta", f"{name}_delta_low", f"{name}_delta_high"
    return dict(zip(names, estimate or [None] * len(names), strict=True))
