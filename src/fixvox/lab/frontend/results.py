"""The results of a front end's sweep."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.frontend import Frontend
from fixvox.lab.frontend.judging import at_full_width
from fixvox.lab.report import Section
from fixvox.lab.sweep.results import Sweep
from fixvox.lab.sweep.rows import Row
from fixvox.lab.sweep.verdict import Option, dearest, options_of

_LONGEST_NAME = 80


@dataclass(frozen=True, kw_only=True)
class FrontendRow(Row):
    feature_snr_db: float


@dataclass(frozen=True, kw_only=True)
class FrontendSweep(Sweep[FrontendRow]):
    logmel: bool
    has_figure: bool  # of the user's

    @property
    def frontend(self) -> Frontend | None:
        """The one to use: what `minimize` chose, or a sweep's cheapest within a loss of 1 point."""
        return self.advice.plan

    @cached_property
    def options(self) -> list[Option]:
        """The features' error is from float64 with a point's own settings, so fewer bands or a
        longer hop would seem to lose nothing. Without a figure, only widths can be chosen."""
        tried = options_of(self.rows_of(held_out=False))
        if self.has_figure:
            return tried

        def alike(frontend: Frontend) -> list[Option]:
            full = at_full_width(frontend)
            return [each for each in tried if at_full_width(each.plan) == full]

        return alike(self.base) or alike(dearest(tried).plan)

    def plan_name(self, plan: Frontend) -> str:
        return str(plan)

    def file_stem(self, plan: Frontend) -> str:
        name = str(plan).replace(",", "_").replace("=", "-").replace(":", "to")
        return name if len(name) <= _LONGEST_NAME else fingerprint(name)[:12]

    def columns(self, row: FrontendRow) -> dict[str, Any]:
        ((name, figure),), (loss,) = row.counts.items(), row.losses
        return {
            name.replace(" ", "_"): figure.value,
            "loss": loss.points,
            **dict(zip(("loss_low", "loss_high"), loss.interval, strict=True)),
            "feature_snr_db": row.feature_snr_db,
            "bits": row.bits,
            "bit_operations": row.bit_operations,
            "image_bytes": row.image_bytes,
            "arena_bytes": row.arena_bytes,
        }

    def cells(self, row: FrontendRow) -> dict[str, str]:
        (figure,), (loss,) = row.counts.values(), row.losses
        return {
            figure.heading: f"{figure.value:.2f}",
            "loss": f"{loss.points:+z.2f}",
            "95 % interval": "{:+z.2f} to {:+z.2f}".format(*loss.interval),
            "SNR dB": f"{row.feature_snr_db:.1f}",
        }

    def caveats(self) -> list[str]:
        if len(self.options) == len({row.plan for row in self.rows}):
            return []
        return [
            "Only widths were chosen. The other settings make other features, "
            "and it takes a figure to tell which of those serve your model."
        ]

    def last_sections(self) -> list[Section]:
        output = "log-mel spectrum" if self.logmel else "MFCCs"
        baseline = (
            "A loss is from your figure with that front end in float64, at the recorded level and "
            "in the same noise."
            if self.has_figure
            else "A loss is the features' error, in per cent of their spread about each "
            "recording's mean. Float64 has the point's own settings, so only widths show in it. "
            "The SNR pools the squared errors, so one bad recording weighs more there."
        )
        scope = f"The {output} of {self.base}. Recordings: {self.files:,}. {baseline}"
        return [Section("What was measured", [scope])]
