"""Where results go, and in which format."""

import os
from collections.abc import Callable, Iterable
from itertools import chain, count
from pathlib import Path

import click

from fixvox.base.files import check_replaceable, write_atomically
from fixvox.cli.console import emit, encoded, one_line, say
from fixvox.cli.options import PATH, Command, overwrite_option
from fixvox.errors import FixvoxError
from fixvox.formats.text import quoted
from fixvox.results import Result
from fixvox.writers import FORMATS, Origin
from fixvox.writers.ctm import recording_id

_FORMAT_OF_SUFFIX = {format.suffix.lower(): name for name, format in FORMATS.items()}


def output_options(default: str, lattices: bool = False) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        function = overwrite_option(function)
        function = click.option(
            "-o",
            "--output",
            type=PATH,
            help="A folder to get a file for each input, or one file such as talk.srt.",
        )(function)
        return click.option(
            "-f",
            "--format",
            type=click.Choice(
                [name for name in FORMATS if lattices or name != "slf"], case_sensitive=False
            ),
            help=f"[default: by the suffix of --output, else {default}]",
        )(function)

    return decorate


class Output:
    """Standard output, one file, or a folder with a file for each recording."""

    def __init__(
        self, format: str | None, default: str, place: Path | None, overwrite: bool, several: bool
    ) -> None:
        self._place = None if place == Path("-") else place
        self._overwrite = overwrite
        self._several = several
        self._is_file = False
        self._labels: dict[str, str | None] = {}
        if place and not os.path.isdir(place):
            default = _FORMAT_OF_SUFFIX.get(place.suffix.lower(), default)
            self._is_file = place.suffix.lower() in _FORMAT_OF_SUFFIX or os.path.lexists(place)
            if place.suffix.lower() not in _FORMAT_OF_SUFFIX and os.path.isfile(place):
                suffixes = ", ".join(format.suffix for format in FORMATS.values())
                raise FixvoxError(
                    f"{place}: --output takes a folder, or a file ending in {suffixes}"
                )
        self.format = format or default
        if several and self._is_file:
            raise FixvoxError(f"{place}: several recordings need a folder for --output")
        if several and not self._place and not FORMATS[self.format].appendable:
            raise FixvoxError(f"{self.format} holds one recording; name a folder with --output")

    @property
    def takes_utterances(self) -> bool:
        """Whether a recording's results can be written one by one."""
        return not self._place and FORMATS[self.format].appendable

    def check_free(self, origin: Origin) -> None:
        if target := self._target(origin):
            check_replaceable(target, self._overwrite)

    def write(self, result: Result, origin: Origin) -> None:
        self._tell_if_rejected(result, origin)
        named = origin._replace(label=self._id_of(origin))
        self.write_text(FORMATS[self.format].render(result, named), origin)

    def write_text(self, text: str, origin: Origin) -> None:
        if target := self._target(origin):
            self.check_free(origin)
            with write_atomically(target) as file:
                file.write(encoded(text))
        elif self._several and self.format == "text":
            emit("".join(f"{one_line(origin.file)}\t{line}\n" for line in text.split("\n")[:-1]))
        else:
            emit(text)

    def write_utterances(self, results: Iterable[Result], origin: Origin) -> None:
        """Each as it ends. Only JSON has a line for rejected speech."""
        for result in results:
            if result.words or (result.rejected and self.format == "json"):
                self.write(result, origin)
            else:
                self._tell_if_rejected(result, origin)

    def _tell_if_rejected(self, result: Result, origin: Origin) -> None:
        if result.best is None or self.format == "json":
            return
        if (word := result.doubtful) is None:
            say(f"{origin.file}: rejected: the speech is like no sentence of the task")
            return
        slot = f" in the slot {quoted(result.doubtful_slot)}" if result.doubtful_slot else ""
        say(
            f"{origin.file}: rejected {quoted(result.best.text)}, with confidence "
            f"{result.confidence:.2f}; least sure of {quoted(word.text)}{slot}, "
            f"at {word.start:.2f} s"
        )

    def _id_of(self, origin: Origin) -> str:
        """CTM allows so few characters that two labels can come out alike."""
        plain = recording_id(origin.label or origin.file)
        names = chain([plain], (f"{plain}-{copy}" for copy in count(2)))
        return next(n for n in names if self._labels.setdefault(n, origin.label) == origin.label)

    def _target(self, origin: Origin) -> Path | None:
        if not self._place or self._is_file:
            return self._place
        side = "" if origin.channel is None else f".channel{origin.channel}"
        return self._place / f"{origin.label}{side}{FORMATS[self.format].suffix}"
