"""Results go to standard output, and messages to standard error."""

import errno
import os
import re
import sys

from fixvox.base.progress import bars_hidden
from fixvox.errors import FixvoxError


def one_line(text: str) -> str:
    """Spells out control characters, which a file's name may hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def encoded(text: str) -> bytes:
    """UTF-8 whatever the locale, as JSON and WebVTT require."""
    return text.encode("utf-8", "backslashreplace")


def say(message: str) -> None:
    with bars_hidden():
        sys.stderr.write(f"fixvox: {one_line(message)}\n")


def emit(text: str) -> None:
    try:
        with bars_hidden():
            sys.stdout.buffer.write(encoded(text))
            sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes again at exit, and would report the same failure a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL):
            raise BrokenPipeError(errno.EPIPE, error.strerror) from None  # click ends quietly
        raise FixvoxError(f"standard output: cannot be written: {error.strerror}") from error


class Failures:
    """Reports bad input in its block, and lets the batch go on."""

    count = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if isinstance(error, FixvoxError):
            say(str(error))
            self.count += 1
        return isinstance(error, FixvoxError)
