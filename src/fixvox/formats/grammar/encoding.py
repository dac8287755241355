"""The text of a grammar file."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.text import decode_text, read_bytes

MAX_GRAMMAR_BYTES = 8 << 20
JSGF_HEADER = re.compile(rb"^[ \t]*#JSGF(?:[ \t]+[\w.]+[ \t]+([\w-]{1,40}))?", re.I | re.MULTILINE)
JSGF_SUFFIXES = (".gram", ".jsgf")
_JAVA_NAMES = {"jis": "iso2022_jp", "8859_1": "latin-1"}


def read_grammar_text(path: Path) -> str:
    """In the encoding that a JSGF header names, or else UTF-8. With a header, bytes that do not
    decode become U+FFFD, as they do no harm in a comment."""
    data = read_bytes(path, MAX_GRAMMAR_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode_text(data.decode("utf-16", "replace").encode(), path)
    header = JSGF_HEADER.search(data)
    if header and header[1]:
        data = _as_utf8(data, header[1].decode(), path)
    return decode_text(data, path, errors="replace" if header else "strict")


def _as_utf8(data: bytes, encoding: str, path: Path) -> bytes:
    """Editors save UTF-8 whatever the header says, and other text is hardly ever valid UTF-8."""
    is_utf8 = data.decode(errors="ignore").encode() == data
    with suppress(LookupError, UnicodeError):
        declared = data.decode(_JAVA_NAMES.get(encoding.lower(), encoding), "replace").encode()
        if is_utf8 and not data.isascii() and declared != data:
            doubt(path, f"the header says {encoding}, but the text is UTF-8 and is read as that")
        elif JSGF_HEADER.search(declared):
            return declared
    if not is_utf8:
        raise FormatError(f"{path}: cannot be read as {encoding}; save the file as UTF-8")
    return data
