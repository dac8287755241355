"""A sweep of a front end's settings: its decision, and its forms as CSV, text and a page."""

import csv
import io
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.frontend import Frontend
from fixvox.frontend.keys import LOG_NAMES, as_text
from fixvox.lab import pareto
from fixvox.lab.datapath import formats_section, frontend_formats
from fixvox.lab.decision import USUAL_LIMIT
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.study import Row
from fixvox.lab.report import Chart, Decision, Section, Table, page_text, rounded
from fixvox.lab.sweep.descent import HELD_OUT, Choice
from fixvox.lab.sweep.folder import PLAN, PLANS, TITLE
from fixvox.lab.sweep.points import CLEAN, GAIN, NOISE, SNR

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Sweep:
    """Rows come in the order in which they were measured."""

    base: Frontend
    logmel: bool
    keys: list[str]
    rows: list[Row]
    files: int
    choice: Choice[Frontend] | None = None

    @property
    def limit(self) -> float:
        return self.choice.max_loss if self.choice else USUAL_LIMIT

    @cached_property
    def frontend(self) -> Frontend | None:
        """The one to use: what `minimize` chose, or a sweep's cheapest within a loss of 1 point.
        One that is shown to stay within it comes before one that seems to."""
        if self.choice:
            return self.choice.plan
        within = [row for row in self._worst.values() if row.loss.points <= self.limit]
        shown = [row for row in within if self._highest(row.frontend) <= self.limit]
        best = min(shown or within, key=lambda row: (row.outlay, row.bits), default=None)
        return best.frontend if best else None

    def verdict(self) -> list[str]:
        """What to use, what it saves, what it loses, and how sure that is."""
        row, start = self._worst[self._about], next(iter(self._worst.values()))
        judged = [r for r in self.rows if r.frontend == row.frontend and r.part == self._last_part]
        worst = max(judged, key=lambda each: each.loss.points)
        if not self.choice:
            start = max(self._worst.values(), key=lambda r: (r.frontend == self.base, r.outlay))
        sure = self.choice or self._highest(row.frontend) <= self.limit
        where = " on the held-out half" * bool(self.choice)
        if len(judged) > 1:
            heard = [key for key in self.keys if key in (GAIN, SNR, NOISE)]
            where += f" where it does worst, at {self._label(worst, heard)}"
        return [
            f"{'Use' if sure else 'Try'} {row.frontend}."
            if self.frontend
            else f"None stays within a loss of {self.limit:g}. The nearest is {row.frontend}.",
            judging.cost_of(self._extractor).in_brief()
            if start is row
            else row.outlay.beside(start.outlay, str(start.frontend)),
            *judging.risk_lines(worst.loss, self.limit, where),
        ]

    def records(self) -> list[dict[str, Any]]:
        """The rows of sweep.csv, as `pandas.DataFrame` takes them."""
        return [
            {key: _value(row, key) for key in self.keys}
            | {row.figure.name.replace(" ", "_"): row.figure.value, "loss": row.loss.points}
            | dict(zip(("loss_low", "loss_high"), row.loss.interval, strict=True))
            | {"feature_snr_db": row.feature_snr_db, "bits": row.bits, **row.outlay._asdict()}
            | {"part": row.part, "plan": plan_file(row.frontend)}
            for row in self.rows
        ]

    def csv(self) -> str:
        """A user's only text is a file's whole path, which a spreadsheet does not run."""
        records, text = self.records(), io.StringIO()
        writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue()

    def table(self, part: str | None = None) -> Table:
        """Of one part's rows; by default, of those that tell the outcome."""
        rows = [row for row in self.rows if row.part == (part or self._last_part)]
        header = ["point", f"{rows[0].figure.name} %", "loss", "95 % interval", "SNR dB", "bits"]
        cells = [
            [
                *(self._label(row, self.keys), f"{row.figure.value:.2f}"),
                *(f"{row.loss.points:+z.2f}", "{:+z.2f} to {:+z.2f}".format(*row.loss.interval)),
                *(f"{row.feature_snr_db:.1f}", str(row.bits), rounded(row.outlay.bit_operations)),
                *(f"{size:,}" for size in row.outlay[1:]),
            ]
            for row in rows
        ]
        return Table([*header, "bit operations", "image B", "arena B"], cells)

    def page(self, name: str) -> str:
        file = PLAN if self.choice and self.frontend else plan_file(self._about)
        formats = frontend_formats(self._extractor.image, LOG_NAMES[self._about.log])
        searched = [Section("The search's points", [self.table(self.rows[0].part)])]
        sections = [
            Section("", [Decision([*self.verdict(), f"Its file, for --frontend, is {file}."])]),
            formats_section(formats),
            Section("Loss against cost", [pareto.LEGEND, *self._charts()]),
            judging.cost_of(self._extractor).section(),
            Section("The held-out half" if self.choice else "Points", [self.table()]),
            *searched * bool(self.choice),
            Section("What was measured", [self._scope()]),
        ]
        return page_text(TITLE + name, sections)

    def __str__(self) -> str:
        return "\n".join([*self.verdict(), "", self.table().render()])

    @cached_property
    def _worst(self) -> dict[Frontend, Row]:
        """Each front end at the level and in the noise where it loses most."""
        groups = defaultdict(list)
        for row in self.rows:
            if row.part != HELD_OUT:
                groups[row.frontend].append(row)
        return {key: max(rows, key=lambda row: row.loss.points) for key, rows in groups.items()}

    @property
    def _last_part(self) -> str:
        return HELD_OUT if self.choice else self.rows[0].part

    @property
    def _about(self) -> Frontend:
        """The one to use or, failing that, the safest."""
        if self.frontend or self.choice:
            return self.frontend or self.rows[0].frontend
        return min(self._worst.values(), key=lambda row: row.loss.points).frontend

    @property
    def _extractor(self) -> Any:
        return judging.extractor_of(self._about, self.logmel, self._about.sample_rate)

    def _highest(self, frontend: Frontend) -> float:
        return max(row.loss.interval[1] for row in self.rows if row.frontend == frontend)

    def _label(self, row: Row, keys: list[str]) -> str:
        return " ".join(f"{key}={_value(row, key)}" for key in keys) or "as given"

    def _charts(self) -> list[Chart]:
        own = [key for key in self.keys if key not in (GAIN, SNR, NOISE)]
        rows = self._worst.values()
        costs = {
            "bit operations a second": [row.outlay.bit_operations for row in rows],
            "sum of the widths": [float(row.bits) for row in rows],
        }
        return [
            pareto.pareto_chart(
                [
                    pareto.Candidate(
                        *(self._label(row, own), cost, row.loss.points, *row.loss.interval),
                        chosen=row.frontend == self.frontend,
                    )
                    for row, cost in zip(rows, prices, strict=True)
                ],
                *(name, f"loss in {self.rows[0].figure.name}, points", self.limit),
            )
            for name, prices in costs.items()
        ]

    def _scope(self) -> str:
        output = "log-mel spectrum" if self.logmel else "MFCCs"
        baseline = (
            "A loss is from your figure with that front end in float64, at the recorded level and "
            "in the same noise."
            if self.rows[0].figure.name == judging.OWN
            else "A loss is the features' error, in per cent of their spread about each "
            "recording's mean. Float64 has the point's own settings, so only widths show in it."
        )
        return f"The {output} of {self.base}. Recordings: {self.files:,}. {baseline}"


def plan_file(frontend: Frontend) -> str:
    """Within the output folder."""
    name = str(frontend).replace(",", "_").replace("=", "-").replace(":", "to")
    return f"{PLANS}/{name if len(name) <= _LONGEST_NAME else fingerprint(name)[:12]}.toml"


def _value(row: Row, key: str) -> Any:
    frontend, gain_db, condition = row.point
    if key in (SNR, NOISE):
        noise = condition.noise
        return CLEAN if not noise else condition.snr_db if key == SNR else str(noise)
    value = gain_db if key == GAIN else frontend.as_dict()[key]
    return as_text(value) if value is None or isinstance(value, tuple) else value
