"""What an image says of itself, in its section "meta", which the core never reads."""

import json
import operator
from dataclasses import dataclass

from fixvox.core.native import Image
from fixvox.errors import FixvoxError, ImageError
from fixvox.plan import Plan

_KINDS = ("dictation", "grammar", "keywords")


@dataclass(frozen=True)
class TaskDescription:
    name: str
    kind: str
    keywords: tuple[str, ...]
    intents: tuple[str, ...]
    lists: tuple[str, ...]


@dataclass(frozen=True)
class Description:
    tasks: tuple[TaskDescription, ...]
    plan: Plan
    phones: tuple[str, ...]
    guessed: dict[str, str]
    guessed_count: int
    notice: str
    doubts: tuple[str, ...]  # the warnings about its sources
    wake: tuple[str, ...]
    timeout: float
    pauses: dict[str, float]  # those that the user set

    def task_number(self, name: str | None) -> int:
        names = [task.name for task in self.tasks]
        if name is not None and name not in names:
            known = f"its tasks are {', '.join(names)}" if names[0] else "its one task has no name"
            raise FixvoxError(f"the image has no task {name!r}; {known}")
        return 0 if name is None else names.index(name)


def describe(image: Image) -> Description:
    if next(iter(image.sections), "") == "mdid":
        raise ImageError(
            f"{image.name}: is a task alone, which only a device with its model can use"
        )
    try:
        fields = json.loads(bytes(image.sections["meta"]))
        tasks = tuple(
            TaskDescription(
                _text(task["name"]),
                _KINDS[_KINDS.index(task["kind"])],
                tuple(map(_text, task["keywords"])),
                tuple(map(_text, task.get("intents", ()))),
                tuple(map(_text, task.get("lists", ()))),
            )
            for task in fields["tasks"]
        )
        if len(tasks) != max(
            sum(key[:4] == "task" for key in image.sections) - ("wake" in image.sections), 1
        ):
            raise ValueError
        return Description(
            tasks,
            Plan(**fields["plan"]),
            tuple(map(_text, fields["phones"])),
            {_text(word): _text(phones) for word, phones in fields["guessed"].items()},
            operator.index(fields["guessed_count"]),
            _text(fields["notice"]),
            tuple(map(_text, fields.get("doubts", ()))),
            tuple(map(_text, fields.get("wake", ()))),
            float(fields.get("timeout", 0)),
            {_text(where): float(own) for where, own in fields.get("pauses", {}).items()},
        )
    except (
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
        AttributeError,
        RecursionError,
        FixvoxError,
    ):
        raise ImageError(f"{image.name}: the image's description is missing or damaged") from None


def _text(value: object) -> str:
    """JSON can hold lone surrogates, which cannot be printed."""
    return str(value).encode(errors="replace").decode()
