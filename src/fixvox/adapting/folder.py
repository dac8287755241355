"""Writes an adapted model as a Sphinx folder that stands alone."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fixvox.base.files import check_replaceable
from fixvox.errors import FixvoxError
from fixvox.formats.companions import companions, is_adapted_from
from fixvox.formats.default_model import default_file
from fixvox.formats.notices import licences_beside, model_notice_files
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.formats.sphinx.parameters import gaussians_bytes, mixture_weights_bytes
from fixvox.formats.sphinx.sendump import sendump_bytes
from fixvox.recipe import Recipe

_RECORD = ".fixvox-adapt.json"  # the digest of each file that was written
_UNCHANGED = (
    *("feat.params", "feat_params.json", "mdef", "transition_matrices", "feature_transform"),
    *("noisedict", "noisedict.txt"),
)
_ESTIMATED = "means", "variances", "sendump", "mixture_weights", "mllr_matrix"


class ModelDraft:
    """A folder that is filled beside the output, and moved there when it is whole."""

    def __init__(self, path: Path, recipe: Recipe, output: Path, overwrite: bool) -> None:
        self.path, self._source, self._output, self._overwrite = (
            path,
            recipe.model,
            output,
            overwrite,
        )
        copies = _copies(recipe)
        self._check_free(set(copies))
        for name, source in copies.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, path / name)

    def write(self, model: AcousticModel) -> None:
        """The weights keep the form that they came in."""
        (self.path / "means").write_bytes(gaussians_bytes(model.means))
        (self.path / "variances").write_bytes(gaussians_bytes(model.variances))
        if (self._source / "sendump").exists():
            (self.path / "sendump").write_bytes(sendump_bytes(model.weight_costs))
        else:
            (self.path / "mixture_weights").write_bytes(mixture_weights_bytes(model.weight_costs))

    def publish(self) -> None:
        files = (path for path in self.path.rglob("*") if path.is_file())
        digests = {path.relative_to(self.path).as_posix(): _digest(path) for path in files}
        (self.path / _RECORD).write_text(json.dumps(digests, indent=1))
        if not os.path.lexists(self._output):
            self.path.rename(self._output)
            return
        for name in self._check_free(set(digests)) - set(digests):
            (self._output / name).unlink(missing_ok=True)
        for name in [*digests, _RECORD]:
            (self._output / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.path / name, self._output / name)

    def _check_free(self, names: set[str]) -> set[str]:
        """Returns all that must give way: any file of another model would spoil this one."""
        record: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            record = dict(json.loads((self._output / _RECORD).read_bytes()))
        found = {path.name for path in self._output.glob("*") if path.is_file()}
        names = names | {*_UNCHANGED, *_ESTIMATED} | (found & record.keys())
        for name in sorted(names):
            is_ours = partial(_has_digest, record.get(name))
            check_replaceable(self._output / name, self._overwrite, is_ours)
        return names


@contextmanager
def drafting(recipe: Recipe, output: Path, overwrite: bool) -> Iterator[ModelDraft]:
    """The output is checked at once, and gets the draft if the block ends without error."""
    place = output.resolve()
    if place in (recipe.model.resolve(), default_file("model").resolve()):
        raise FixvoxError(f"{output}: is a model that adaptation starts from; name another output")
    if os.path.lexists(place) and not os.path.isdir(place):
        raise FixvoxError(f"{output}: is a file, and a model needs a folder")
    try:
        home = next(filter(os.path.isdir, (place, *place.parents)))
        with TemporaryDirectory(prefix=".fixvox-adapt-", dir=home) as scratch:
            (path := Path(scratch, "model")).mkdir()
            yield (draft := ModelDraft(path, recipe, place, overwrite))
            place.parent.mkdir(parents=True, exist_ok=True)
            draft.publish()
    except OSError as error:
        raise FixvoxError(f"{output}: cannot be written: {error.strerror or error}") from error


def _copies(recipe: Recipe) -> dict[str, Path]:
    """The default model's dictionary and language model need no copy, as they will be found."""
    model, default = recipe.model, default_file("model")
    copies = {name: model / name for name in _UNCHANGED if os.path.isfile(model / name)}
    copies |= {path.relative_to(model).as_posix(): path for path in model_notice_files(model)}
    own = {part: companions(model, part, default) for part in ("dictionary", "lm")}
    files = {path.name: path for paths in own.values() for path in paths}
    is_english = recipe.dictionary == default_file("dictionary") or is_adapted_from(model, default)
    if not (own["dictionary"] or is_english):
        files["dictionary.dict"] = recipe.dictionary
    for name, path in files.items():
        if path.parent != model:
            copies |= {f"LICENSE-{name}-{n}.txt": p for n, p in enumerate(licences_beside(path), 1)}
    return copies | files


def _has_digest(digest: str | None, path: Path) -> bool:
    return _digest(path) == digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
