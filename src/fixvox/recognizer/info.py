"""What `Recognizer.info` tells."""

from typing import Any

from fixvox.compiler.description import describe
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image, section_key


def image_info(image: Image, task_number: int, decoder: Decoder) -> dict[str, Any]:
    described = describe(image)
    task, tasks = described.tasks[task_number], [task.name for task in described.tasks]
    starts, slots = (image.sections[section_key(key, task_number)] for key in ("wsta", "wslo"))
    optional = {
        "tasks": tasks[0] and tasks,
        "intents": list(task.intents),
        "lists": list(task.lists),
        "wake": list(described.wake),
        "timeout": described.wake and described.timeout,
        "pauses": described.pauses,
    }
    return {
        "task": task.kind,
        "words": len(starts) // 4 - slots.cast("I")[0],
        **{key: own for key, own in optional.items() if own},
        "sample_rate": decoder.sample_rate,
        "image_bytes": image.size,
        "arena_bytes": decoder.arena_bytes,
        "kernels": image.isa,
        "plan": {key: "auto" if v is None else v for key, v in described.plan.as_dict().items()},
        "guessed": described.guessed,
        "sections": {name: len(data) for name, data in image.sections.items()},
    }
