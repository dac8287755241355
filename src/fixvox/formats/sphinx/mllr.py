"""`mllr_matrix`: a linear transform of each stream's means, and a scale for its variances."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.errors import FormatError
from fixvox.formats.text import quoted, read_text

Gaussians = tuple[NDArray[np.float32], ...]

_MAX_BYTES = 16 << 20
_MAX_MAGNITUDE = 1e6


def transformed(path: Path, means: Gaussians, variances: Gaussians) -> tuple[Gaussians, Gaussians]:
    """The file holds the counts of classes and streams; then each stream's length, matrix, bias
    and variance scales. Old versions of SphinxTrain wrote no scales."""
    numbers, lengths = _numbers(path), [stream.shape[2] for stream in means]
    if len(numbers) < 3:
        raise FormatError(f"{path}: is empty or cut short")
    if numbers[0] != 1:
        raise FormatError(f"{path}: has {numbers[0]:g} classes; only one is supported")
    if (numbers[1], numbers[2]) != (len(lengths), lengths[0]):
        raise FormatError(
            f"{path}: is for another model: it has {numbers[1]:g} streams, the first of "
            f"{numbers[2]:g} dimensions, and the model's have {lengths}"
        )
    layouts = ([1 + n * (n + vectors) for n in lengths] for vectors in (2, 1))
    if not (sizes := next((s for s in layouts if 2 + sum(s) == len(numbers)), None)):
        raise FormatError(f"{path}: is cut short, or is not for streams of {lengths} dimensions")
    new_means, new_variances = [], []
    parts = np.split(numbers[2:], np.cumsum(sizes[:-1], dtype=np.intp))
    for part, n, mean, variance in zip(parts, lengths, means, variances, strict=True):
        rows = part[1:].reshape(-1, n)
        scales = rows[n + 1] if len(rows) > n + 1 else np.ones(n)
        if part[0] != n or scales.min() <= 0:
            raise FormatError(f"{path}: damaged: a stream's length or a variance's scale is wrong")
        new_means.append((mean @ rows[:n].T + rows[n]).astype(np.float32))
        new_variances.append((variance * scales).astype(np.float32))
    return tuple(new_means), tuple(new_variances)


def _numbers(path: Path) -> NDArray[np.float64]:
    numbers = []
    for field in read_text(path, _MAX_BYTES).split():
        try:
            numbers.append(float(field))
        except ValueError:
            raise FormatError(f"{path}: not an MLLR matrix: it holds {quoted(field)}") from None
    if not (np.abs(numbers) < _MAX_MAGNITUDE).all():
        raise FormatError(f"{path}: holds NaN, infinity or an absurd value")
    return np.array(numbers)
