"""From a list and noise to network files: align, mix, train and quantise."""

import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch

from fixvox.base.cache import fingerprint
from fixvox.base.files import check_replaceable
from fixvox.compiler.network import NETWORKS
from fixvox.errors import FixvoxError, FormatError
from fixvox.formats.network import check_model, model_identity, read_network, write_network
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.recipe import PathLike, make_recipe
from fixvox.training import tuning
from fixvox.training.corpus import read_corpus
from fixvox.training.learner import Learner, fresh_network
from fixvox.training.loop import Checkpoint, Loop, Report
from fixvox.training.losses import Example, Objective
from fixvox.training.material.batches import Batches
from fixvox.training.material.noises import read_noises
from fixvox.training.quantising import quantised, restored


def train(
    speech: PathLike,
    noise: Iterable[PathLike],
    output: PathLike,
    *,
    size: str = "large",
    start: PathLike | None = None,
    student: PathLike | None = None,
    steps: int | None = None,
    seed: int = 0,
    validation: PathLike | None = None,
    credit: str = "",
    overwrite: bool = False,
    report: Callable[[Report], object] = lambda report: None,
    **model_parts: Any,
) -> None:
    """`start` is a network to fine-tune, in place of a new one of `size`. `student` is where to
    write a small network that learns from the other. `model_parts` are `Recognizer`'s model,
    dictionary and words. docs/guide/training.md is the reference.
    """
    outputs = [Path(path) for path in (output, student) if path is not None]
    _check_outputs(outputs, overwrite)
    recipe = make_recipe(**model_parts)
    model = read_acoustic_model(recipe.model)
    stored = None
    if start is not None:
        path = NETWORKS / f"{start}.npz" if start in tuning.SIZES else Path(start)
        check_model(stored := read_network(path), model, start)
        credit = "\n".join(filter(None, [stored.credit, credit]))
    elif size not in tuning.SIZES:
        raise FixvoxError(f"the size must be {' or '.join(tuning.SIZES)}, not {size!r}")
    steps = (tuning.FINE_TUNING_STEPS if stored else tuning.STEPS) if steps is None else steps
    if steps < 1 or seed < 0:
        raise FixvoxError("steps must be 1 or more, and the seed 0 or more")

    noises = read_noises(map(Path, noise), model.settings.sample_rate)
    corpus = read_corpus(Path(speech), recipe)
    objective = Objective(model, corpus)
    batches = Batches(corpus, noises, model, seed)
    calibration = _examples(objective, batches, tuning.CALIBRATION_BATCHES)
    checks = []
    if validation is not None:
        held_out = Batches(read_corpus(Path(validation), recipe), noises, model, seed=0)
        checks = _examples(objective, held_out, tuning.VALIDATION_BATCHES)

    torch.manual_seed(seed)
    bands = model.settings.filters
    if stored:
        networks = [restored(stored, calibration, objective)]
    else:
        networks = [fresh_network(tuning.SIZES[size], bands, objective)]
    if student is not None:
        networks.append(fresh_network(tuning.SIZES["small"], bands, objective))
    sounds = [*noises, *(utterance.samples for utterance in corpus)]
    key = fingerprint(
        *(model_identity(model), steps, seed, [network.size for network in networks]),
        *(stored and stored.input.weights.tobytes(), [zlib.crc32(s.tobytes()) for s in sounds]),
    )
    checkpoint = Checkpoint(Path(f"{output}.checkpoint"), key)
    Loop([Learner(n) for n in networks], objective, batches, checks).run(steps, checkpoint, report)
    for network, path in zip(networks, outputs, strict=True):
        check_replaceable(path, overwrite, _is_network)
        write_network(quantised(network, calibration, objective, model, credit), path)
    checkpoint.path.unlink(missing_ok=True)


def _examples(objective: Objective, batches: Batches, count: int) -> list[Example]:
    """From batches far enough apart to share few scenes."""
    return [objective.example(batches.batch(n * tuning.KEPT_SCENES)) for n in range(count)]


def _check_outputs(outputs: list[Path], overwrite: bool) -> None:
    """A slip such as `-o list.tsv` must cost neither a file nor an hour's work."""
    if len({os.path.realpath(path) for path in outputs}) < len(outputs):
        raise FixvoxError(f"{outputs[0]}: cannot hold both networks; name another output")
    for path in outputs:
        if os.path.isdir(path):
            raise FixvoxError(f"{path}: is a folder; name a file, such as {path / 'network.npz'}")
        folder = next(filter(os.path.exists, path.absolute().parents))
        if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
            raise FixvoxError(f"{path}: cannot be written: {folder} is not a writable folder")
        check_replaceable(path, overwrite, _is_network)


def _is_network(path: Path) -> bool:
    try:
        read_network(path)
    except FormatError:
        return False
    return True
