"""Finds the files that a JSGF grammar imports, and the rule that each reference names."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.grammar.encoding import JSGF_SUFFIXES, read_grammar_text
from fixvox.formats.grammar.jsgf import JsgfFile, parse_jsgf
from fixvox.formats.grammar.numbers import SHIPPED_GRAMMAR, SHIPPED_RULES
from fixvox.formats.grammar.rules import (
    Expansion,
    Intent,
    ListUse,
    Reference,
    Rule,
    Sentences,
    Shipped,
    Wildcard,
    rules_reached,
)

_WILDCARD = "WILDCARD"
_GRAMMAR_NAME = re.compile(r"[\w$-]+(\.[\w$-]+)*")


def _unwritten(name: str, body: Expansion) -> Rule:
    """A rule that no file holds, and so has no line."""
    return Rule(Path(SHIPPED_GRAMMAR), 0, name, True, body)


def _placed(unwritten: Rule, user: Rule, line: int) -> Rule:
    """So that an error about it names the rule and the line that use it."""
    return Rule(user.path, line, user.name, False, unwritten.body)


_SHIPPED = JsgfFile(
    Path(SHIPPED_GRAMMAR),
    SHIPPED_GRAMMAR,
    [],
    {name: _unwritten(name, ListUse(name, name, 0, Shipped(name))) for name in SHIPPED_RULES},
)


class _LinkError(Exception):
    """The cause alone; the line that holds the name is added where it is known."""


def jsgf_sentences(
    text: str, path: Path, top: str | None, lists: Collection[str]
) -> list[Sentences]:
    """Of the rule `top`, or else of each public one. `lists` stand in for rules of their names."""
    linker = _Linker(parse_jsgf(text, path), lists)
    own = linker.grammars[0].rules
    spoken = [rule for rule in own.values() if rule.public]
    if top is not None:
        name = top.strip("<>")
        name = name if name in own else name.removeprefix(f"{linker.grammars[0].name}.")
        if name not in own:
            raise FormatError(f"{path}: has no rule <{name}>, only <{'>, <'.join(list(own)[:20])}>")
        spoken = [own[name]]
    if not spoken:
        raise FormatError(f"{path}: no rule is public; write 'public <name> = ...;'")
    linker.tell_faults(spoken)
    return [Sentences(rule, Intent(rule.name)) for rule in spoken]


def jsgf_files(text: str, path: Path) -> list[Path]:
    """Those that the grammar imports."""
    return [other.path for other in _Linker(parse_jsgf(text, path), ()).files.values()][1:]


class _Linker:
    """Gives each rule of a grammar, and of all that it uses, its `links`."""

    def __init__(self, root: JsgfFile, lists: Collection[str]) -> None:
        self.grammars = [root]
        self.files = {root.path.resolve(): root}
        self._lists = lists
        self._bad_imports: dict[Path, list[str]] = {}
        self._bad_rules: dict[Rule, str] = {}
        for grammar in self.grammars:
            self._link(grammar)

    def tell_faults(self, spoken: list[Rule]) -> None:
        """As in PocketSphinx, a fault is fatal only where a spoken rule leads to it."""
        for rule in rules_reached(spoken):
            if rule in self._bad_rules:
                causes = [*self._bad_imports.get(rule.path, []), self._bad_rules[rule]]
                raise FormatError(f"{rule.path}, {causes[0]}")
        for path, causes in self._bad_imports.items():
            doubt(path, f"{causes[0]}; no rule needs it")
        public = rules_reached([rule for rule in self.grammars[0].rules.values() if rule.public])
        for rule in (rule for rule in self._bad_rules if rule not in public):
            doubt(rule.path, f"{self._bad_rules[rule]}; no public rule leads here")

    def _link(self, grammar: JsgfFile) -> None:
        imported: dict[str, list[Rule]] = {}
        for statement in {statement.name: statement for statement in grammar.imports}.values():
            for name, rule in self._imported(grammar, statement):
                if rule not in imported.setdefault(name, []):
                    imported[name].append(rule)
        for rule in grammar.rules.values():
            for name, line in rule.references():
                try:
                    if name not in rule.links:
                        found = self._resolve(grammar, name, imported.get(name, []))
                        rule.links[name] = found if found.line else _placed(found, rule, line)
                except _LinkError as error:
                    self._bad_rules.setdefault(rule, f"line {line}, rule <{rule.name}>: {error}")

    def _imported(self, grammar: JsgfFile, statement: Reference) -> list[tuple[str, Rule]]:
        """The rules of an import statement, under their simple and their qualified names."""
        source, _, name = statement.name.rpartition(".")
        try:
            if not source:
                raise _LinkError(f"write <{name}.*> or <{name}.rule>")
            other = self._load(grammar, source)
            public = [rule for rule in other.rules.values() if rule.public]
            rules = public if name == "*" else [_public_rule(other, name)]
        except _LinkError as error:
            cause = f"line {statement.line}, import <{statement.name}>: {error}"
            self._bad_imports.setdefault(grammar.path, []).append(cause)
            return []
        prefixes = "", f"{_last_part(source)}."
        return [(prefix + rule.name, rule) for rule in rules for prefix in prefixes]

    def _resolve(self, grammar: JsgfFile, name: str, imported: list[Rule]) -> Rule:
        if name in self._lists:
            return _unwritten(name, ListUse(name, name, 0))
        if name in grammar.rules:  # which may have a dot
            return grammar.rules[name]
        source, _, simple = name.rpartition(".")
        local = source in ("", grammar.name, _last_part(grammar.name))
        if local and simple in grammar.rules:
            return grammar.rules[simple]
        if len(imported) > 1:
            files = " and ".join(str(rule.path) for rule in imported[:2])
            raise _LinkError(f"<{name}> is in both {files}; write its grammar's full name")
        if imported:
            return imported[0]
        if not local:  # a fully qualified name needs no import
            return _public_rule(self._load(grammar, source), simple)
        if name == _WILDCARD:
            return _unwritten(name, Wildcard("wildcard"))
        near = [other for other in grammar.rules if other.casefold() == simple.casefold()]
        hint = f" (rule names are case-sensitive, and there is <{near[0]}>)" if near else ""
        if not near and name in SHIPPED_RULES:
            hint = f" (for fixvox's own, write import <{SHIPPED_GRAMMAR}.{name}>;)"
        raise _LinkError(f"<{name}> is not defined{hint}")

    def _load(self, importer: JsgfFile, name: str) -> JsgfFile:
        if name == importer.name:
            return importer
        path = _find(importer, name)
        if path is None:
            return _SHIPPED
        file = path.resolve()
        if file not in self.files:
            self.files[file] = parse_jsgf(read_grammar_text(path), path)
            self.grammars.append(self.files[file])
        return self.files[file]


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _public_rule(grammar: JsgfFile, name: str) -> Rule:
    rule = grammar.rules.get(name)
    if rule is None or not rule.public:
        raise _LinkError(f"{grammar.path} has no public rule <{name}>")
    return rule


def _find(importer: JsgfFile, name: str) -> Path | None:
    """None for the shipped rules."""
    if not _GRAMMAR_NAME.fullmatch(name):
        raise _LinkError(f"{name!r} is not the name of a grammar")
    folder = importer.path.parent
    nested = name.replace(".", "/")
    stems = [folder / nested, folder / name]
    package, here = importer.name.split(".")[:-1], folder.resolve()
    if package and list(here.parts[-len(package) :]) == package:
        stems.append(here.parents[len(package) - 1] / nested)
    for stem in [*stems, folder / _last_part(name)]:
        for suffix in JSGF_SUFFIXES:
            if os.path.isfile(f"{stem}{suffix}"):
                return Path(f"{stem}{suffix}")
    if name == SHIPPED_GRAMMAR:
        return None
    raise _LinkError(f"cannot find {nested}.gram or {nested}.jsgf in {here}")
