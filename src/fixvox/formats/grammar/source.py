"""A grammar as the user gives it, and the format that it is in."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fixvox.base.doubts import keeping_doubts
from fixvox.errors import FormatError
from fixvox.formats.folders import files_below
from fixvox.formats.grammar.encoding import (
    JSGF_HEADER,
    JSGF_SUFFIXES,
    MAX_GRAMMAR_BYTES,
    read_grammar_text,
)
from fixvox.formats.grammar.fsg import is_fsg, parse_fsg
from fixvox.formats.grammar.numbers import SHIPPED_GRAMMAR
from fixvox.formats.grammar.rules import Sentences
from fixvox.formats.text import decode_text

_OTHER_GRAMMAR = re.compile(r"<([^<>]{0,999})\.")  # of a qualified name, with or without an import
_HASSIL = re.compile(
    r"\A\s*\{|^[ \t]*(intents|lists|expansion_rules|language)[ \t]*:", re.MULTILINE
)
_HASSIL_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Grammar:
    """The text of a grammar: JSGF, Sphinx FSG, or hassil's YAML."""

    text: str
    path: Path = Path("grammar")
    """What errors call it. JSGF looks for its imports beside this."""
    files: tuple["Grammar", ...] = ()
    """In place of `text`, for a folder of hassil's files."""

    @classmethod
    def parse(cls, text: str) -> "Grammar":
        """Checks the syntax now. Rules and lists are looked up when it is compiled."""
        if not isinstance(text, str):
            raise FormatError(f"Grammar.parse takes text, not {type(text).__name__}")
        data = text.encode(errors="replace")
        if len(data) > MAX_GRAMMAR_BYTES:
            raise FormatError(f"grammar: larger than the limit of {MAX_GRAMMAR_BYTES >> 20} MiB")
        grammar = cls(decode_text(data, cls.path))
        with keeping_doubts([]):  # compiling tells them
            grammar._check_syntax()
        return grammar

    @classmethod
    def read(cls, source: "Grammar | Path") -> "Grammar":
        if isinstance(source, Grammar):
            return source
        if not os.path.isdir(source):
            return cls(read_grammar_text(source), source)
        return cls("", source, tuple(map(cls.read, _sentence_files(source))))

    @property
    def format(self) -> str:
        if is_fsg(self.text):
            return "fsg"
        named = self.files or self.path.suffix.lower() in _HASSIL_SUFFIXES
        is_hassil = (named or _HASSIL.search(self.text)) and not JSGF_HEADER.search(
            self.text.encode()
        )
        return "hassil" if is_hassil else "jsgf"

    def sentences(self, top: str | None, lists: Collection[str]) -> list[Sentences]:
        """Of a grammar that is not an FSG. `top` chooses a rule, and `lists` are given."""
        if self.format == "hassil":
            from fixvox.formats.grammar.hassil import hassil_sentences  # noqa: PLC0415

            files = [(own.text, own.path) for own in self.files or [self]]
            return hassil_sentences(files, self.path, top, lists)
        from fixvox.formats.grammar.jsgf_imports import jsgf_sentences  # noqa: PLC0415 (loads lark)

        return jsgf_sentences(self.text, self.path, top, lists)

    def _check_syntax(self) -> None:
        if self.format == "fsg":
            parse_fsg(self.text, self.path)
            return
        if self.format == "hassil":
            from fixvox.formats.grammar.hassil import check_hassil  # noqa: PLC0415

            check_hassil(self.text, self.path)
            return
        from fixvox.formats.grammar.jsgf import parse_jsgf  # noqa: PLC0415 (loads lark)

        parse_jsgf(self.text, self.path)


def _sentence_files(folder: Path) -> list[Path]:
    if not (found := list(filter(os.path.isfile, files_below(folder, _HASSIL_SUFFIXES)))):
        raise FormatError(f"{folder}: is a folder, and holds no sentence files in YAML or JSON")
    if sum(path.stat().st_size for path in found) > MAX_GRAMMAR_BYTES:
        raise FormatError(f"{folder}: larger than the limit of {MAX_GRAMMAR_BYTES >> 20} MiB")
    return found


def imported_files(source: Grammar | Path) -> list[Path]:
    """The other files that a grammar is made of, found without expanding it."""
    if isinstance(source, Path) and not os.path.isfile(source):
        return []
    grammar = Grammar.read(source)
    others = set(_OTHER_GRAMMAR.findall(grammar.text)) if grammar.format == "jsgf" else set()
    folders = (grammar.path.parent, *grammar.path.parent.resolve().parents)
    hiding = (folder / f"{SHIPPED_GRAMMAR}{end}" for folder in folders for end in JSGF_SUFFIXES)
    if not others or (others == {SHIPPED_GRAMMAR} and not any(map(os.path.isfile, hiding))):
        return []
    from fixvox.formats.grammar.jsgf_imports import jsgf_files  # noqa: PLC0415 (loads lark)

    return jsgf_files(grammar.text, grammar.path)
