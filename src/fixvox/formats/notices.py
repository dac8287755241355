"""The licence texts that must go wherever an image goes."""

import codecs
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fixvox.errors import FormatError
from fixvox.formats.default_model import is_default, package_licence
from fixvox.formats.text import read_bytes

_LICENCE = r"(?:licen[cs]es?|copying|copyright)"
_IN_A_MODEL = re.compile(rf"{_LICENCE}|^(?:notice|authors|readme)", re.IGNORECASE)
_CMUS_TITLE = "CMU Sphinx's US English models and dictionary"
_LONGEST = 1 << 20
_END_OF_CMUS = "SUCH DAMAGE."  # what follows is for PocketSphinx's code


def model_notice_files(folder: Path) -> list[Path]:
    """Licences, credits and the README, where Sphinx models often keep both."""
    return _files(folder, _IN_A_MODEL)


def licences_beside(file: Path | str | None) -> list[Path]:
    """Of a dictionary, a language model, or a domain's file or folder; a string is text itself.
    A folder may hold anything, so only a licence for all of it counts, or one named after the file.
    """
    if not isinstance(file, Path) or is_default(file):
        return []
    own = rf"(?:{re.escape(file.name)}|{re.escape(file.name.partition('.')[0])})[._-]"
    pattern = re.compile(rf"^(?:{own})?{_LICENCE}(?:-\w+)?(?:\.(?:txt|md|rst))?$", re.IGNORECASE)
    return _files(file if os.path.isdir(file) else file.parent, pattern)


def _files(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """Those in a folder such as LICENSES too."""
    found: list[Path] = []
    with suppress(OSError):  # the sources' own readers name the cause
        for name in filter(pattern.search, os.listdir(folder)):  # noqa: PTH208 (it may be huge)
            found += [folder / name, *(folder / name).glob("*")]
    return sorted(filter(os.path.isfile, found), key=Path.as_posix)


def notice_for(model: Path, sources: Sequence[Path | str | None] = ()) -> str:
    """For an acoustic model, and the dictionary, language models and domains used with it."""
    others = [source for source in sources if isinstance(source, Path)]
    titles: dict[str, str] = {}
    for path in model_notice_files(model):
        titles.setdefault(_text(path), f"The acoustic model's {path.name}")
    for other in others:
        for path in licences_beside(other):
            titles.setdefault(_text(path), f"{path.name}, from beside {other.name}")
    notice = "".join(_titled(title, text) for text, title in titles.items() if text)
    return notice + _cmus() if any(map(is_default, [model, *others])) else completed(notice)


def network_notice(credit: str) -> str:
    terms = "\nThe Creative Commons licences are at https://creativecommons.org/licenses/."
    return _titled("The network's data", credit + terms * ("CC BY" in credit)) if credit else ""


def completed(notice: str) -> str:
    """A copy of the default acoustic model, or an image that fixvox 0.2 made of it, has Alpha
    Cephei's notice alone."""
    if "Alpha Cephei" not in notice or _CMUS_TITLE in notice:
        return notice
    return f"{notice.rstrip()}\n\n{_cmus()}"


def _cmus() -> str:
    path = package_licence()
    text = _text(path) if path else "Ship PocketSphinx's LICENSE too: it was not installed."
    return _titled(_CMUS_TITLE, "".join(text.partition(_END_OF_CMUS)[:2]))


def _titled(title: str, text: str) -> str:
    return f"=== {title} ===\n\n{text}\n\n"


def _text(path: Path) -> str:
    """A notice never stops a model from being used."""
    with suppress(FormatError):
        data = read_bytes(path, _LONGEST)
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig", "replace")
        if "\0" not in text and not text.startswith("%PDF"):
            return "\n".join(text.splitlines()).strip("\n")
    return f"Ship {path.name} too: it could not be read as plain text."
