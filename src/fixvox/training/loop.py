"""The training loop: one network or a teacher and its student, on the same batches."""

import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from fixvox.base.files import write_atomically
from fixvox.base.progress import progress_bar
from fixvox.errors import FixvoxError
from fixvox.training import tuning
from fixvox.training.learner import Learner
from fixvox.training.losses import Example, Objective
from fixvox.training.material.batches import Batches

Losses = dict[str, float]

# Twice as quick where the CPU has it, and far slower where it is emulated.
_HAS_BFLOAT16 = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


@dataclass(frozen=True)
class Report:
    """Mean losses since the last report, for the network and then for any student."""

    step: int
    training: list[Losses]
    validation: list[Losses]


@dataclass(frozen=True)
class Checkpoint:
    """`key` stands for all that the run depends on."""

    path: Path
    key: str

    def save(self, step: int, learners: Sequence[Learner]) -> None:
        with write_atomically(self.path) as file:
            torch.save(
                {"key": self.key, "step": step, "state": [x.state() for x in learners]}, file
            )

    def resume(self, learners: Sequence[Learner]) -> int:
        """Returns how many steps are done already."""
        if not os.path.exists(self.path):
            return 0
        try:
            saved = torch.load(self.path, weights_only=True)
        except (OSError, EOFError, RuntimeError, ValueError, LookupError, pickle.PickleError):
            saved = None
        if not isinstance(saved, dict) or saved.get("key") != self.key:
            raise FixvoxError(
                f"{self.path}: is not a checkpoint of this run, with the same data and options; "
                "delete it, or name another output"
            )
        for learner, state in zip(learners, saved["state"], strict=True):
            learner.restore(state)
        return int(saved["step"])


@dataclass(frozen=True)
class Loop:
    learners: Sequence[Learner]  # the first teaches any other
    objective: Objective
    batches: Batches
    validation: Sequence[Example]

    def run(self, steps: int, checkpoint: Checkpoint, report: Callable[[Report], object]) -> None:
        done = checkpoint.resume(self.learners)
        period = min(tuning.REPORT_STEPS, -(-steps // tuning.LEAST_REPORTS))
        recent = []
        with progress_bar("training", steps) as progress:
            for step in range(done + 1, steps + 1):
                recent.append(self._learn(step, steps))
                progress(step)
                if step % period == 0 or step == steps:
                    checkpoint.save(step, self.learners)
                    report(Report(step, _means(recent), self._validate()))
                    recent.clear()

    def _learn(self, step: int, steps: int) -> list[Losses]:
        example = self.objective.example(self.batches.batch(step))
        losses = self._losses(example, step, training=True)
        for learner, own in zip(self.learners, losses, strict=True):
            learner.learn(own, (step - 0.5) / steps)
        return _numbers(losses)

    @torch.no_grad()
    def _validate(self) -> list[Losses]:
        return _means([_numbers(self._losses(e, 0, training=False)) for e in self.validation])

    def _losses(self, example: Example, seed: int, training: bool) -> list[dict[str, Tensor]]:
        random, teacher, losses = torch.Generator().manual_seed(seed), None, []
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            for learner in self.learners:
                heads = example.run(learner.network.train(training))
                losses.append(
                    self.objective.losses(learner.network, heads, example, random, teacher)
                )
                teacher = heads if training else None
        return losses


def _numbers(losses: list[dict[str, Tensor]]) -> list[Losses]:
    return [{name: loss.item() for name, loss in own.items()} for own in losses]


def _means(batches: list[list[Losses]]) -> list[Losses]:
    networks = zip(*batches, strict=True)
    return [{name: fmean(losses[name] for losses in own) for name in own[0]} for own in networks]
