"""What a measurement of bits holds."""

from dataclasses import dataclass, field
from typing import Any

from fixvox.lab.measuring.tally import Entry


@dataclass(frozen=True)
class Findings:
    """What bits.json holds; see docs/reference/lab-results.md. `bits["mfcc"]` is one stage."""

    task: str
    live: bool
    seed: int
    plan: dict[str, Any]
    files: int
    audio_seconds: float
    stages: list[Entry]
    accuracy: list[Entry]
    network: list[Entry] = field(default_factory=list)  # its rows, if the model has one
    decision: list[str] = field(default_factory=list)  # this and the rest are new in format 2
    formats: list[Entry] = field(default_factory=list)
    cost: list[Entry] = field(default_factory=list)
    errors: list[Entry] = field(default_factory=list)

    def __getitem__(self, name: str) -> Entry:
        return {stage["name"]: stage for stage in self.stages + self.network}[name]
