"""Shrinks a plan until its firmware fits a device."""

import math
from dataclasses import dataclass
from typing import Any

from fixvox import tuning
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.native import Image
from fixvox.errors import FixvoxError
from fixvox.export.device_image import DeviceImage, device_image
from fixvox.plan import Plan
from fixvox.recognizer import Compiled, Recognizer


@dataclass(frozen=True)
class Budget:
    """Bytes."""

    flash: float = math.inf
    ram: float = math.inf

    def holds(self, device: DeviceImage) -> bool:
        return device.flash <= self.flash and device.ram <= self.ram

    def refusal(self, device: DeviceImage, which: str) -> FixvoxError:
        limits = (("flash", self.flash), ("RAM", self.ram))
        given = " and ".join(
            f"{size:,} bytes of {what}" for what, size in limits if size < math.inf
        )
        subject = "this set of tasks" if len(device.tasks) > 1 else "this task"
        return FixvoxError(
            f"{subject} does not fit {given}: with {which} it needs {device.flash:,} bytes of "
            f"flash and {device.ram:,} of RAM"
        )


def fit_budget(budget: Budget, **settings: Any) -> DeviceImage:
    """The first of the small plans that can be shrunk to fit.

    Spare room is left spare: a larger model would gain little, and might not keep up.
    """
    for plan in tuning.BUDGET_PLANS:
        device = _shrunk(plan, budget, settings)
        if budget.holds(device):
            return device
    raise budget.refusal(device, "the smallest plan")


def _shrunk(start: str, budget: Budget, settings: dict[str, Any]) -> DeviceImage:
    """With fewer Gaussians if flash is short, and fewer active HMMs if RAM is."""
    recognizer = Recognizer(plan=start, **settings)
    device = device_image(recognizer)
    assert recognizer.recipe
    compiler = Compiler(recognizer.recipe)

    def built(plan: Plan) -> DeviceImage:
        image = Image(pack(compiler.sections(plan)))
        kept = {key: settings.get(key) for key in ("threshold", "select")}
        return device_image(Recognizer(model=Compiled(image), **kept))

    for hmms in tuning.BUDGET_HMMS:
        if device.ram > budget.ram and hmms < (device.plan.max_hmms or math.inf):
            device = built(device.plan.replace(max_hmms=hmms))
    for gaussians in tuning.BUDGET_GAUSSIANS:
        if not budget.holds(device) and gaussians < (device.plan.gaussians or math.inf):
            device = built(device.plan.replace(gaussians=gaussians))
    return device
