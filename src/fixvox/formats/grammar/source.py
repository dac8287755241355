"""The text of a grammar file."""

import re
from contextlib import suppress
from pathlib import Path

from fixvox.errors import FormatError
from fixvox.formats.text import decode_text, read_bytes

MAX_GRAMMAR_BYTES = 8 << 20
_DECLARED = re.compile(rb"\s*#JSGF[ \t]+[\w.]+[ \t]+([\w-]+)", re.IGNORECASE)


def read_grammar_text(path: Path) -> str:
    """UTF-8, or else the encoding that a JSGF header names.

    UTF-8 goes first because editors save it whatever the header says.
    """
    data = read_bytes(path, MAX_GRAMMAR_BYTES)
    try:
        return decode_text(data, path)
    except FormatError:
        if declared := _DECLARED.match(data):
            with suppress(LookupError, UnicodeError):
                return decode_text(data.decode(declared[1].decode()).encode(), path)
        raise
