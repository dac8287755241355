"""NIST's CTM, within what its ctmValidator allows."""

import re
import unicodedata

from anyascii import anyascii

from fixvox.results import Result

_TOKEN = re.compile(r"[A-Za-z'-]+")
_MARKS = '.,;:!?¿¡…—"“”„«»()[]'


def recording_id(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", anyascii(label)) or "_"


def to_ctm(result: Result, label: str, channel: int | None = None, english: bool = True) -> str:
    """A line for each spoken word. Those of one token, as in "$40", share its time evenly."""
    source, lines = f"{recording_id(label)} {(channel or 0) + 1}", []
    for word in result.words:
        tokens = _tokens(word.text, english)
        step = (word.end - word.start) / max(len(tokens), 1)
        for n, token in enumerate(tokens):
            kind = " for-lex" if english and not _TOKEN.fullmatch(token) else ""
            times = f"{word.start + n * step:.3f} {step:.3f}"
            lines.append(f"{source} {times} {token} {word.confidence:.3f}{kind}\n")
    return "".join(lines)


def _tokens(text: str, english: bool) -> list[str]:
    """Words keep their spelling and case where the validator takes them."""
    if english and not text.isascii():
        text = "".join(anyascii(c) if "LATIN" in unicodedata.name(c, "") else c for c in text)
    words = [word for part in text.split() if (word := part.strip(_MARKS))]
    if not english or all(map(_TOKEN.fullmatch, words)):
        return words
    from fixvox.text.plain import words_of  # noqa: PLC0415 (slow to load, and seldom needed)

    return words_of(text)
