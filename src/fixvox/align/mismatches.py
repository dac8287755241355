"""Says in words where a text and its audio disagree."""

import warnings

from fixvox.errors import FixvoxWarning
from fixvox.formats.text import quoted
from fixvox.results import Mismatch, Result

_MISMATCHES_TOLD = 20


def tell_mismatches(name: str, result: Result) -> None:
    lines = [described(mismatch, result) for mismatch in result.mismatches[:_MISMATCHES_TOLD]]
    if more := len(result.mismatches) - len(lines):
        lines.append(f"in {more:,} more places, which the result's mismatches list")
    for line in lines:
        warnings.warn(f"{name}: text and audio disagree {line}", FixvoxWarning, stacklevel=4)


def described(mismatch: Mismatch, result: Result) -> str:
    """People count words from 1."""
    index, count = mismatch.index, len(mismatch.words)
    span = f"from {mismatch.start:.2f} to {mismatch.end:.2f} s"
    if not count:
        side, index = ("after", index - 1) if index else ("before", 0)
        word = quoted(result.words[index].text)
        return f"{side} word {index + 1}, {word}: the speech {span} is not in the text"
    place = f"at word {index + 1}, {quoted(mismatch.words[0])}"
    if count > 1:
        place += f", up to word {index + count}, {quoted(mismatch.words[-1])}"
    if mismatch.kind == "different":
        return f"{place}: something else is said {span}"
    return f"{place}: not heard at {mismatch.start:.2f} s"
