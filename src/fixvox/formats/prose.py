"""Files of text to learn a language model from."""

import os
from pathlib import Path

from fixvox.errors import FormatError
from fixvox.formats.folders import files_below
from fixvox.formats.language_model import is_language_model, unpacked
from fixvox.formats.lists import read_list
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, read_bytes

SUFFIXES = (".txt", ".md", ".rst", ".lab", ".srt", ".vtt")  # of the files in a folder


def text_files(path: Path) -> list[Path]:
    """A file itself, or the text in and below a folder."""
    if not os.path.isdir(path):
        return [path]
    if not (found := list(filter(os.path.isfile, files_below(path, SUFFIXES)))):
        raise FormatError(f"{path}: holds no text files ({', '.join(SUFFIXES)})")
    return found


def read_prose(path: Path) -> str:
    """Plain or packed text; or, from a table, the transcripts of a list of recordings."""
    if path.suffix.lower() in (".tsv", ".csv"):
        try:
            return "\n\n".join(item.text or "" for item in read_list(path))
        except FormatError as error:
            advice = "a table is read as a list of recordings, so save other text as .txt"
            raise FormatError(f"{error}; {advice}") from None
    data = unpacked(read_bytes(path, MAX_TEXT_BYTES), path, MAX_TEXT_BYTES)
    if is_language_model(data):
        raise FormatError(f"{path}: is a language model already, not text")
    return decode_text(data, path)
