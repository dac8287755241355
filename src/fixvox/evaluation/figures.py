"""A figure of accuracy, and how far it can be trusted."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

_UNITS = {"false_alarms": "an hour"}
_TITLES = {"wer": "WER", "slots_right": "all slots right", "found": "keywords found"}
_TAIL = 0.025


def title_of(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))


@dataclass(frozen=True, eq=False)
class Figure:
    """A ratio of sums over utterances: wer, right, slots_right, intent_right, found, accepted and
    wrongly_accepted in per cent, or false_alarms an hour."""

    name: str
    counts: NDArray[np.float64]
    totals: NDArray[np.float64]
    is_change: bool = False

    @property
    def unit(self) -> str:
        return _UNITS.get(self.name, "%")

    @property
    def heading(self) -> str:
        return f"{title_of(self.name)} {self.unit}"

    @property
    def higher_is_better(self) -> bool:
        return self.name in ("right", "slots_right", "intent_right", "found")

    @property
    def value(self) -> float:
        return self._scaled(self.counts.sum())

    def minus(self, baseline: "Figure") -> "Figure":
        """The change from the same figure on the same list; its interval is a paired one."""
        return replace(self, counts=self.counts - baseline.counts, is_change=True)

    def standard_error(self) -> float:
        """From how much the files differ."""
        residuals = self.counts - self.totals * self.counts.sum() / self.totals.sum()
        return self._scaled(
            math.sqrt(np.square(residuals).sum() * (1 + 1 / max(self._files - 1, 1)))
        )

    def interval(self) -> tuple[float, float]:
        """At 95 %. Few events leave doubt even where all files agree, and files that differ
        leave doubt even where events are many, so each end is the farther of two."""
        from scipy.special import stdtrit  # noqa: PLC0415 (heavy, and only reports need it)

        below, above = self._exact_margins(np.maximum(self.counts, 0).sum())
        if self.is_change:  # gains less losses, whose margins add by Newcombe's method
            fewer, more = self._exact_margins(np.maximum(-self.counts, 0).sum())
            below, above = math.hypot(below, more), math.hypot(above, fewer)
        is_share = self.unit == "%" and self.name != "wer"
        if self._files > 1 and not (is_share and self.totals.max() == 1 and not self.is_change):
            spread = float(stdtrit(self._files - 1, 1 - _TAIL)) * self.standard_error()
            below, above = max(below, spread), max(above, spread)
        most = 100.0 if is_share else math.inf
        return max(self.value - below, -most if self.is_change else 0.0), min(
            self.value + above, most
        )

    @property
    def _files(self) -> int:
        return int(np.count_nonzero(np.abs(self.counts) + self.totals))

    def _scaled(self, count: float) -> float:
        return (100 if self.unit == "%" else 1) * float(count / self.totals.sum())

    def _exact_margins(self, count: float) -> tuple[float, float]:
        """For independent events: Clopper and Pearson's for a share, and Garwood's for a rate."""
        from scipy.special import betaincinv, gammaincinv  # noqa: PLC0415 (likewise)

        trials = self.totals.sum()
        if self.unit == "%" and count <= trials:  # insertions can outnumber the words said
            low = trials * betaincinv(count, trials - count + 1, _TAIL) if count else 0
            high = trials * (
                betaincinv(count + 1, trials - count, 1 - _TAIL) if count < trials else 1
            )
        else:
            low, high = gammaincinv(count, _TAIL) if count else 0, gammaincinv(count + 1, 1 - _TAIL)
        return self._scaled(count - low), self._scaled(high - count)
