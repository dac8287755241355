"""Marks that are syntax to some recogniser, and so must never be guessed as words."""

import re

from fixvox.errors import FormatError
from fixvox.formats.text import quoted
from fixvox.text.normalising import Known

_MARK = re.compile(
    r"""[<>\[\]{}|\\▁]                # <unk>, [optional], {slot}, a|b, word pieces
    | \d\.\.-?\d                      # 0..100
    | (?<!\w)[$%~!][^\W\d]            # $name, %HESITATION, !SIL
    | \w\* | \*\w | \+\+\w            # word*, ++NOISE++
    | [^\W\d]\(\d+\)                  # word(2)
    | [^\W\d]:[^\s"'”’)] | ^:\w       # ten:10, :1.5
    | (?<!\d)/[\d.]+/ | \d[eE]-\d     # /2/, /1e-20/
    | \w/$ | ^/\w+/                   # a weight or threshold that is no number
    """,  # noqa: RUF001
    re.VERBOSE,
)


def is_mark(token: str) -> bool:
    return not token.isalpha() and _MARK.search(token) is not None


def refuse_marks(text: str, place: str, known: Known) -> None:
    """A mark may be a word if the dictionary or words= gives its phones."""
    for token in text.split():
        if is_mark(token) and not known(token):
            raise FormatError(
                f"{place}: {quoted(token)} looks like syntax that fixvox does not take here; write "
                "out the words to be said, or give its phones with words="
            )
