"""Copies of a compiled image with small changes, which need no compiler."""

import json

import numpy as np

from fixvox.compiler.image import pack, split_tasks, text_section
from fixvox.core.native import Image, dtype_of, ffi, lib, section_key
from fixvox.errors import FixvoxError


def with_threshold(image: Image, threshold: float | None) -> Image:
    """The image with another default threshold in every task but that of its wake phrases. None
    keeps their own."""
    if threshold is None:
        return image
    sections = {key: np.array(data) for key, data in image.sections.items()}
    every = [array for key, array in sections.items() if key[:4] == "tpar"]
    for params in every[: len(every) - ("wake" in sections)]:
        ffi.from_buffer("fv_transcriber_params *", params).threshold = round(
            threshold * lib.FV_CERTAIN
        )
    return Image(pack(sections), image.name)


def with_first_task(image: Image, first: int) -> Image:
    """The image with that task moved to the front, where a decoder starts."""
    if not first:
        return image
    model, tasks = split_tasks(image)
    fields = json.loads(bytes(image.sections["meta"]))
    for listed in (tasks, fields["tasks"]):
        listed.insert(0, listed.pop(first))
    model["meta"] = text_section(json.dumps(fields))
    for number, task in enumerate(tasks):
        model |= {section_key(name, number): data for name, data in task.items()}
    return Image(pack(model), image.name)


def with_wake_as_task(image: Image, name: str) -> Image:
    """The image with its wake phrases as a last task of keywords, and no need to be woken."""
    fields = json.loads(bytes(image.sections["meta"]))
    fields["tasks"].append({"name": name, "kind": "keywords", "keywords": fields.pop("wake")})
    sections = {key: data for key, data in image.sections.items() if key != "wake"}
    return Image(pack({**sections, "meta": text_section(json.dumps(fields))}), image.name)


def has_wildcard(image: Image, task: int) -> bool:
    marks = np.frombuffer(image.sections.get(section_key("wmar", task), b""), dtype_of("fv_mark"))
    return bool((marks["kind"] == lib.FV_MARK_WILDCARD).any())


def task_alone(image: Image) -> Image:
    """Its first task, for `fv_load_task`."""
    model, tasks = split_tasks(image)
    if "mdid" not in model:
        raise FixvoxError(
            "a task fits another image only if both have the plan key senones=all, or lists"
        )
    return Image(pack({"mdid": model["mdid"]} | tasks[0]), image.name)
