"""A measurement of bits as files: bits.json and report.html."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.errors import FixvoxError
from fixvox.formats.text import read_text
from fixvox.lab.measuring import page
from fixvox.lab.measuring.findings import Findings
from fixvox.lab.report import page_titled, write_page

FORMAT = 2
_MOST_FILE_BYTES = 1 << 20
_OPTIONAL = ("network", "decision", "formats", "cost", "errors")


class Bits(Findings):
    """What `bits` found, ready to print or save."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Bits":
        """From the bits.json of this or any earlier release."""
        text = read_text(Path(path), _MOST_FILE_BYTES)
        try:
            fields = json.loads(text)
            if (version := fields.pop("format")) not in range(1, FORMAT + 1):
                raise FixvoxError(f"{path}: format {version!r:.20} is not known to this fixvox")
            found = cls(**{key: fields[key] for key in fields if key in cls.__dataclass_fields__})
            json.dumps(fields, allow_nan=False)
            page.sections(found)  # these two read all that can be shown
            page.as_text(found)
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ):
            raise FixvoxError(f"{path}: is not a whole bits.json") from None
        return found

    def __str__(self) -> str:
        return page.as_text(self)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes bits.json and report.html."""
        check_folder(Path(folder), overwrite)
        fields = {
            key: value for key, value in asdict(self).items() if value or key not in _OPTIONAL
        }
        version = FORMAT if self.decision else 1  # whose local figures include the tables' error
        text = json.dumps({"format": version, **fields}, indent=2, allow_nan=False)
        with write_atomically(Path(folder, "bits.json")) as file:
            file.write(text.encode() + b"\n")
        write_page(Path(folder, "report.html"), page.TITLE, page.sections(self))


def check_folder(folder: Path, overwrite: bool) -> None:
    """Only an earlier measurement is replaced."""
    record = marked(rb'{\s+"format": \d+,\s+"task": "\w+",\s+"live": \w+,\s+"seed"')
    check_replaceable(folder / "bits.json", overwrite, record)
    check_replaceable(folder / "report.html", overwrite, page_titled(page.TITLE))
