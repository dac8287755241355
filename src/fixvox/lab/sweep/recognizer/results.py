"""The results of a recogniser's sweep."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.lab.report import Section, Table
from fixvox.lab.report.decision import FALSE_ACCEPTS
from fixvox.lab.sweep.points import Point
from fixvox.lab.sweep.recognizer.rows import Estimate, RecognizerRow
from fixvox.lab.sweep.results import MOST_KEYS_IN_A_NAME, Sweep, named
from fixvox.plan import CHOICES, Plan

_COST_COLUMNS = ("bit_operations", "multiplies", "adds", "table_bytes", "memory_bytes")
_MOST_PARTINGS = 200


@dataclass(frozen=True, kw_only=True)
class RecognizerSweep(Sweep[RecognizerRow]):
    task: str
    live: bool
    rejects: bool  # whether the task refuses speech that fits badly
    labelled: bool

    def changes(self, plan: Plan) -> dict[str, Any]:
        """The keys in which a plan differs from the base plan."""
        keys = (key for key in self.keys if key in CHOICES)
        return {k: Point(plan).value(k) for k in keys if getattr(plan, k) != getattr(self.base, k)}

    def plan_name(self, plan: Plan) -> str:
        return named(self.changes(plan)) or "the base plan"

    def file_stem(self, plan: Plan) -> str:
        changes = self.changes(plan)
        if len(changes) > MOST_KEYS_IN_A_NAME or (plan.network_file and "network" in changes):
            return fingerprint(plan)[:12]
        return "_".join(f"{key}-{value}" for key, value in changes.items()) or "base"

    def columns(self, row: RecognizerRow) -> dict[str, Any]:
        record: dict[str, Any] = _columns("wer", row.figures.get("wer"))
        record |= {"image_bytes": row.image_bytes, "arena_bytes": row.arena_bytes, "bits": row.bits}
        record |= {name: row.cost.total(name) if row.cost else None for name in _COST_COLUMNS}
        for name in self._figure_names:
            record |= _columns(name, row.figures.get(name))
        return record | {
            "words_changed": row.words_changed,
            "words_moved": row.words_moved,
            "files_changed": row.files_changed,
            "cpu_seconds": round(row.cpu_seconds, 3),
            "arithmetic": row.point.arithmetic,
        }

    @cached_property
    def _figure_names(self) -> list[str]:
        """The halves of a list may differ in them."""
        return list(dict.fromkeys(name for row in self.rows for name in row.figures))

    def cells(self, row: RecognizerRow) -> dict[str, str]:
        (main, (value, delta, low, high)), *others = row.figures.items()
        shares = {
            row.counts[name].heading: own.value for name, own in others if name in FALSE_ACCEPTS
        }
        changes = {"changed %": row.words_changed, "moved %": row.words_moved}
        return {
            row.counts[main].heading: f"{value:.2f}",
            "change": f"{delta:+z.2f}",
            "95 % interval": f"{low:+z.2f} to {high:+z.2f}",
            **{title: "" if n is None else f"{n:.1f}" for title, n in (shares | changes).items()},
        }

    def caveats(self) -> list[str]:
        figures, lines = self.rows_of(held_out=bool(self.choice))[0].figures, []
        if self.rejects and not figures.keys() & {"wrongly_accepted", "false_alarms"}:
            lines.append(
                "The list holds nothing to reject, so the plan's false accepts are not known: "
                "add other speech, with empty text."
            )
        if not self.labelled:
            lines.append(
                "The list has no labels, so a loss here is any change from float64's words."
            )
        return lines

    def last_sections(self) -> list[Section]:
        base = ", ".join(f"{key} {Point(self.base).value(key)}" for key in self.base.as_dict())
        labels = "" if self.labelled else " The list has no labels, so float64's words stand in."
        scope = [
            f"{self.task.capitalize()}, {'live' if self.live else 'whole files'}. Recordings: "
            f"{self.files:,}, with {self.audio_seconds:,.0f} s of audio.{labels}",
            "Changes are from the float64 reference with the base plan's beams, model size and "
            "network, at the recorded level and in the same noise. Q19.12 is that reference "
            "rounded to the widths of PocketSphinx's fixed-point build.",
            "Changed counts edits from float64's words. Moved also counts a word whose times "
            "differ, and so shows errors that are too small to cost accuracy. Bits is the sum of "
            "the widths.",
            f"Base plan: {base}.",
        ]
        return [
            Section("Where transcripts first part from float64", [self._partings()]),
            Section("What was measured", scope),
        ]

    def _partings(self) -> Table | str:
        cells = [
            [self.label(row), f"{row.files_changed:,}", at.file, f"{at.seconds:.2f}", at.shared]
            + [words or "(nothing)" for words in (at.reference, at.heard)]
            for row in self.rows_of(held_out=False)
            if (at := row.first_parting)
        ]
        header = ["point", "files changed", "the first", "at (s)", "after", "float64", "this point"]
        return Table(header, cells[:_MOST_PARTINGS], "lrlrlll") if cells else "Nowhere."


def _columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    names = name, f"{name}_delta", f"{name}_delta_low", f"{name}_delta_high"
    return dict(zip(names, estimate or [None] * len(names), strict=True))
