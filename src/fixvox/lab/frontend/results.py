"""A sweep of a front end's settings: its decision, and its forms as CSV, text and a page."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.frontend import Frontend
from fixvox.frontend.extractor import Extractor
from fixvox.frontend.keys import LOG_NAMES, as_text
from fixvox.lab.choosing import Chosen, choose, confirmed, dearest
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.study import Row
from fixvox.lab.report import Chart, Decision, Section, Table, abbreviated, page_text, pareto
from fixvox.lab.report.decision import USUAL_LIMIT, Loss, Outlay
from fixvox.lab.stages.formats import formats_section, frontend_formats
from fixvox.lab.sweep.descent import HELD_OUT, Choice
from fixvox.lab.sweep.folder import PLAN, PLANS, TITLE
from fixvox.lab.sweep.points import GAIN, NOISE, SNR, value_in

_LONGEST_NAME = 80


@dataclass(frozen=True)
class _Option:
    """A front end's rows: one for each level and noise in which it was tried."""

    rows: list[Row]

    @property
    def frontend(self) -> Frontend:
        return self.rows[0].frontend

    @property
    def outlay(self) -> Outlay:
        return self.rows[0].outlay

    @property
    def bits(self) -> int:
        return self.rows[0].bits

    @property
    def losses(self) -> list[list[Loss]]:
        return [[row.loss] for row in self.rows]

    def worst(self, limit: float) -> Row:
        return max(self.rows, key=lambda row: row.loss.gravity(limit))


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

    @property
    def frontend(self) -> Frontend | None:
        """The one to use: what `minimize` chose, or a sweep's cheapest within a loss of 1 point."""
        return self._about if self._chosen.holds else None

    def verdict(self) -> list[str]:
        """What to use, what it saves, what it loses, and how sure that is."""
        best, _, headline, cheaper = self._chosen
        where, worst = " on the held-out half" * bool(self.choice), best.worst(self.limit)
        if len(best.rows) > 1:
            heard = [key for key in self.keys if key in (GAIN, SNR, NOISE)]
            where += f" where it does worst, at {self._label(worst, heard)}"
        lines = [
            headline,
            judging.cost_of(self._extractor).in_brief()
            if self._start.frontend == best.frontend
            else best.outlay.beside(self._start.outlay, str(self._start.frontend)),
            *judging.risk_lines(worst.loss, self.limit, where),
            *cheaper,
        ]
        if not self.choice and len(self._rivals) < len(self._options(self._last_part)):
            lines.append(
                "Only widths were chosen. The other settings make other features, "
                "and it takes a figure to tell which of those serve your model."
            )
        return lines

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

    def table(self, part: str | None = None) -> Table:
        """Of one part's rows; by default, of those that tell the outcome."""
        rows = [row for row in self.rows if row.part == (part or self._last_part)]
        header = ["point", f"{rows[0].figure.name} %", "loss", "95 % interval", "SNR dB", "bits"]
        cells = [
            [
                *(self._label(row, self.keys), f"{row.figure.value:.2f}"),
                *(f"{row.loss.points:+z.2f}", "{:+z.2f} to {:+z.2f}".format(*row.loss.interval)),
                *(
                    f"{row.feature_snr_db:.1f}",
                    str(row.bits),
                    abbreviated(row.outlay.bit_operations),
                ),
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

    def _options(self, part: str) -> list[_Option]:
        groups = defaultdict(list)
        for row in self.rows:
            if row.part == part:
                groups[row.frontend].append(row)
        return list(map(_Option, groups.values()))

    @cached_property
    def _start(self) -> _Option:
        """What savings are counted from."""
        options = self._options(self.rows[0].part)
        if self.choice:
            return options[0]
        same = [each for each in options if each.frontend == self.base]
        return dearest(same or _alike(options, self.base) or options)

    @cached_property
    def _rivals(self) -> list[_Option]:
        """The features' error is from float64 with a point's own settings, so fewer bands or a
        longer hop would seem to lose nothing."""
        options = self._options(self._last_part)
        by_figure = self.rows[0].figure.name == judging.OWN
        return options if by_figure else _alike(options, self._start.frontend)

    @cached_property
    def _chosen(self) -> Chosen[_Option]:
        if not self.choice:
            return choose(self._rivals, self.limit, lambda each: str(each.frontend))
        front = self.choice.plan or self._start.frontend
        best = next(each for each in self._options(HELD_OUT) if each.frontend == front)
        return confirmed(best, self.choice.plan is not None, self.limit, str(front))

    @property
    def _last_part(self) -> str:
        return HELD_OUT if self.choice else self.rows[0].part

    @property
    def _about(self) -> Frontend:
        return self._chosen.best.frontend

    @property
    def _extractor(self) -> Extractor:
        return judging.extractor_of(self._about, self.logmel, self._about.sample_rate)

    def _label(self, row: Row, keys: list[str]) -> str:
        return " ".join(f"{key}={_value(row, key)}" for key in keys) or "as given"

    def _charts(self) -> list[Chart]:
        own = [key for key in self.keys if key not in (GAIN, SNR, NOISE)]
        options = self._options(self.rows[0].part) if self.choice else self._rivals
        rows = [each.worst(self.limit) for each in options]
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
            "recording's mean. Float64 has the point's own settings, so only widths show in it. "
            "The SNR pools the squared errors, so one bad recording weighs more there."
        )
        return f"The {output} of {self.base}. Recordings: {self.files:,}. {baseline}"


def _alike(options: list[_Option], frontend: Frontend) -> list[_Option]:
    """Those that differ from it only in their widths."""
    full = judging.at_full_width(frontend)
    return [each for each in options if judging.at_full_width(each.frontend) == full]


def plan_file(frontend: Frontend) -> str:
    """Within the output folder."""
    name = str(frontend).replace(",", "_").replace("=", "-").replace(":", "to")
    return f"{PLANS}/{name if len(name) <= _LONGEST_NAME else fingerprint(name)[:12]}.toml"


def _value(row: Row, key: str) -> Any:
    frontend, gain_db, condition = row.point
    if key in (SNR, NOISE):
        return value_in(condition, key)
    value = gain_db if key == GAIN else frontend.as_dict()[key]
    return as_text(value) if value is None or isinstance(value, tuple) else value
