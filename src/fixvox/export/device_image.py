"""An image as a device holds it: without what only Python reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.compiler.description import describe
from fixvox.compiler.image import pack, plain_frontend
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import model_image
from fixvox.core.native import Image, lib
from fixvox.export.parts import code_bytes, needed_parts, stack_bytes
from fixvox.frontend import Frontend
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import make_recipe
from fixvox.recognizer import Recognizer

_PYTHON_ONLY = ("meta", "csen")


@dataclass(frozen=True)
class DeviceImage:
    image: Image
    plan: Plan
    notice: str
    senones: list[int]
    """The acoustic model's number for each of the scorer's columns."""
    tasks: tuple[str, ...] = ()
    own: Frontend | None = None
    """A front end with no model, whose settings stand in for the plan."""

    @property
    def parts(self) -> list[str]:
        return needed_parts(self.image)

    @property
    def decodes(self) -> bool:
        return "DECODER" in self.parts

    @property
    def frontend(self) -> Any:
        return self.image.struct("fpar", "fv_frontend_parameters")

    def size_for(self, user: str) -> int:
        """The arena of a "decoder", "mfcc" or "acoustic"."""
        size: int = getattr(lib, f"fv_{user}_size")(self.image.address, self.image.size)
        return size

    @property
    def arena(self) -> int:
        """On a 32-bit CPU."""
        return self.size_for("decoder" if self.decodes else "mfcc") - self.wide_pointer_bytes

    @property
    def wide_pointer_bytes(self) -> int:
        """That the arena grows by on a 64-bit CPU."""
        decoder: int = lib.FV_WIDE_POINTER_BYTES * self.decodes
        return decoder + decoder // 2 * ("wake" in self.image.sections)

    @property
    def flash(self) -> int:
        return self.image.size + code_bytes(self.parts)

    @property
    def ram(self) -> int:
        return self.arena + stack_bytes(self.parts)


def device_image(recognizer: Recognizer) -> DeviceImage:
    saved = recognizer.image_to_save()
    sections, description = saved.sections, describe(saved)
    kept = {name: data for name, data in sections.items() if name not in _PYTHON_ONLY}
    senones = np.frombuffer(sections.get("csen", b""), "<u4").tolist()
    tasks = tuple(task.name for task in description.tasks)
    return DeviceImage(Image(pack(kept)), description.plan, description.notice, senones, tasks)


def frontend_device_image(model: Path | None, plan: PlanSource) -> DeviceImage:
    """Of a model's folder, or of a compiled image, which has a plan of its own."""
    image = model_image(model, plan)
    if "meta" in image.sections:
        description = describe(image)
        return DeviceImage(plain_frontend(image), description.plan, description.notice, [])
    notice = Sources(make_recipe(model=model)).notice
    return DeviceImage(plain_frontend(image), load_plan(plan), notice, [])


def own_device_image(frontend: Frontend, logmel: bool) -> DeviceImage:
    frontend = frontend.causal()
    image = frontend.extractor("logmel" if logmel else "mfcc", None).image
    notice = "These tables come from no model, and need no notice.\n"
    return DeviceImage(image, Plan(), notice, [], own=frontend)
