"""Tells the user which pronunciations were guessed."""

import warnings
from collections.abc import Mapping
from itertools import islice

from fixvox.errors import FixvoxWarning

_SHOWN = 10


def tell_guesses(guessed: Mapping[str, str], count: int, stacklevel: int) -> None:
    """`guessed` holds the first of `count` words, with their phones."""
    if count:
        shown = [f"{word} ({phones})" for word, phones in islice(guessed.items(), _SHOWN)]
        more = f" and {count - len(shown):,} more" if count > len(shown) else ""
        message = f"guessed how to say {', '.join(shown)}{more}; words= overrides a guess"
        warnings.warn(message, FixvoxWarning, stacklevel=stacklevel)
