"""A sweep's results, and their forms as CSV, JSON and text."""

import csv
import io
from dataclasses import dataclass
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.lab.report import Table
from fixvox.lab.sweep.descent import HELD_OUT, Choice, worst_loss
from fixvox.lab.sweep.folder import PLANS
from fixvox.lab.sweep.points import GAIN, INTEGER, total_bits
from fixvox.lab.sweep.rows import FALSE_ACCEPTS, Estimate, Row
from fixvox.plan import Plan

_TITLES = {
    "wer": "WER %",
    "right": "right %",
    "slots_right": "all slots right %",
    "found": "keywords found %",
    "misheard": "misheard %",
    "wrongly_accepted": "wrongly accepted %",
    "false_alarms": "false alarms an hour",
}
_COST_UNITS = {"bits": "bits", "flash": "image bytes", "ram": "arena bytes"}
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
    choice: Choice | None = None

    @property
    def plan(self) -> Plan | None:
        """What `minimize` chose."""
        return self.choice.plan if self.choice else None

    def changes(self, row: Row) -> dict[str, Any]:
        """The keys in which a row differs from the base plan."""
        base = self.base.as_dict() | {GAIN: 0}
        own = row.plan.as_dict() | {GAIN: row.point.gain_db}
        return {key: row.point.value(key) for key in self.keys if own[key] != base[key]}

    def label(self, row: Row) -> str:
        if row.point.arithmetic != INTEGER:
            return row.point.arithmetic
        shown = {key: row.point.value(key) for key in self.keys}
        shown = shown if len(shown) <= _MOST_KEYS_IN_A_NAME else self.changes(row)
        return " ".join(f"{key}={value}" for key, value in shown.items()) or "base plan"

    def plan_file(self, row: Row) -> str | None:
        """Within the output folder. Rows that differ in gain alone share one."""
        if row.point.arithmetic != INTEGER:
            return None
        parts = [f"{key}-{value}" for key, value in self.changes(row).items() if key != GAIN]
        nameable = len(parts) <= _MOST_KEYS_IN_A_NAME and not (
            row.plan.network_file and "network" in self.changes(row)
        )
        name = "_".join(parts) if nameable else fingerprint(row.plan)[:12]
        return f"{PLANS}/{name or 'base'}.toml"

    def records(self) -> list[dict[str, Any]]:
        """The rows of sweep.csv, as `pandas.DataFrame` takes them."""
        names = dict.fromkeys(["wer", *(name for row in self.rows for name in row.figures)])
        return [self._record(row, list(names)) for row in self.rows]

    def _record(self, row: Row, figures: list[str]) -> dict[str, Any]:
        point, is_integer = row.point, row.point.arithmetic == INTEGER
        record = {key: point.value(key) if is_integer else point.arithmetic for key in self.keys}
        record |= _columns("wer", row.figures.get("wer")) | {"image_bytes": row.image_bytes}
        record["arena_bytes"] = row.arena_bytes
        record["bits"] = total_bits(row.plan) if is_integer else None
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
        """A user's only text is a network's whole path, which a spreadsheet does not run."""
        records, text = self.records(), io.StringIO()
        writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue()

    def table(self, rows: list[Row] | None = None) -> Table:
        """The main columns of some rows; by default, of those that tell the outcome."""
        if rows is None:
            rows = [row for row in self.rows if not self.choice or row.part == HELD_OUT]
        names = list(rows[0].figures)
        others = [name for name in names[1:] if name in FALSE_ACCEPTS]
        header = ["point", title_of(names[0]), "change", "95 % interval", *map(title_of, others)]
        header += ["changed %", "moved %", "bits", "image B", "arena B", "CPU s"]
        return Table(header, [self._cells(row, names[0], others) for row in rows])

    def _cells(self, row: Row, main: str, others: list[str]) -> list[str]:
        value, delta, low, high = row.figures[main]
        bits = total_bits(row.plan) if row.point.arithmetic == INTEGER else None
        label = self.label(row)
        if self.choice and row.part == HELD_OUT and bits:
            label = "chosen" if row.plan == self.plan else "lost too much"
        return [
            label,
            *(f"{value:.2f}", f"{delta:+.2f}", f"{low:+.2f} to {high:+.2f}"),
            *(f"{row.figures[name].value:.1f}" for name in others),
            *("" if n is None else f"{n:.1f}" for n in (row.words_changed, row.words_moved)),
            *("" if n is None else f"{n:,}" for n in (bits, row.image_bytes, row.arena_bytes)),
            f"{row.cpu_seconds:.2f}",
        ]

    def verdict(self) -> list[str]:
        """What a search found, in sentences."""
        if not (choice := self.choice):
            return []
        losses = (
            f"{choice.search_loss:.2f} on the half of the list that the search saw, and "
            f"{choice.held_out_loss:.2f} on the held-out half; the limit is {choice.max_loss:g}."
        )
        if not choice.plan:
            return [f"No plan stays within the loss. The search's first and safest loses {losses}"]
        chosen = next(row for row in self.rows if row.plan == choice.plan and row.image_bytes)
        changes = " ".join(f"{key}={value}" for key, value in self.changes(chosen).items())
        lines = [
            f"Chosen: {changes or 'the base plan'}",
            f"It takes {choice.end_cost:,} {_COST_UNITS[choice.cost]}, from {choice.start_cost:,}.",
            f"Against float64 it loses {losses}",
        ]
        held_out = next(r for r in self.rows if r.point == chosen.point and r.part == HELD_OUT)
        if (worst := worst_loss(held_out)) > choice.max_loss:
            lines.append(f"That half is too small to rule out a loss of {worst:.2f}.")
        if self.rejects and not {"wrongly_accepted", "false_alarms"} & set(held_out.figures):
            lines.append(
                "The list holds nothing to reject, so the plan's false accepts are not known: "
                "add other speech, with empty text."
            )
        if failed := choice.tried_on_held_out - 1:
            lines.append(
                f"Cheaper plans that the held-out half refused first: {failed}. "
                "That makes its figure a little hopeful."
            )
        return lines

    def __str__(self) -> str:
        return "".join([self.table().render(), *(f"{line}\n" for line in self.verdict())])


def title_of(figure: str) -> str:
    return _TITLES.get(figure, figure)


def _columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    names = name, f"{name}_delta", f"{name}_delta_low", f"{name}_delta_high"
    return dict(zip(names, estimate or [None] * len(names), strict=True))
