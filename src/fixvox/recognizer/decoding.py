"""The two steps of decoding a recording, which those who want lattices replace."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from fixvox.core.decoder import Decoder
from fixvox.results import Result

Borrow = Callable[[], AbstractContextManager[Decoder]]


class Decoding:
    def search(self, borrow: Borrow, hear: Callable[[Decoder], Result]) -> Result:
        """One piece, in any thread."""
        with borrow() as decoder:
            return hear(decoder)

    def finish(self, result: Result, pieces: Iterable[Result]) -> Result:
        """`result` is merged from the pieces."""
        return result
