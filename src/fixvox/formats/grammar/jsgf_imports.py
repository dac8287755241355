"""Finds the files that a JSGF grammar imports, and the rule that each reference names."""

import os
import re
from pathlib import Path

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.grammar.jsgf import Grammar, Reference, Rule, parse_jsgf
from fixvox.formats.grammar.source import read_grammar_text

_GRAMMAR_NAME = re.compile(r"[\w$-]+(\.[\w$-]+)*")


class _LinkError(Exception):
    """The cause alone; the line that holds the name is added where it is known."""


def link_jsgf(text: str, path: Path) -> list[Grammar]:
    """The grammar and then all that it uses, with the `links` of each rule that can be spoken."""
    linker = _Linker(parse_jsgf(text, path))
    for grammar in linker.grammars:
        linker.link(grammar)
    linker.tell_faults()
    return linker.grammars


class _Linker:
    def __init__(self, root: Grammar) -> None:
        self.grammars = [root]
        self._by_file = {root.path.resolve(): root}
        self._bad_imports: dict[Path, list[str]] = {}
        self._bad_rules: dict[Rule, str] = {}

    def tell_faults(self) -> None:
        """As in PocketSphinx, a fault is fatal only where a public rule leads to it."""
        used = [rule for rule in self.grammars[0].rules.values() if rule.public]
        seen = set(used)
        for rule in used:
            if rule in self._bad_rules:
                causes = [*self._bad_imports.get(rule.path, []), self._bad_rules[rule]]
                raise FormatError(f"{rule.path}, {causes[0]}")
            used += [other for other in dict.fromkeys(rule.links.values()) if other not in seen]
            seen.update(rule.links.values())
        for path, causes in self._bad_imports.items():
            doubt(path, f"{causes[0]}; no rule needs it")
        for rule, cause in self._bad_rules.items():
            doubt(rule.path, f"{cause}; no public rule leads here")

    def link(self, grammar: Grammar) -> None:
        imported: dict[str, list[Rule]] = {}
        for statement in {statement.name: statement for statement in grammar.imports}.values():
            for name, rule in self._imported(grammar, statement):
                if rule not in imported.setdefault(name, []):
                    imported[name].append(rule)
        for rule in grammar.rules.values():
            for name, line in rule.references():
                try:
                    if name not in rule.links:
                        rule.links[name] = self._resolve(grammar, name, imported.get(name, []))
                except _LinkError as error:
                    self._bad_rules.setdefault(rule, f"line {line}, rule <{rule.name}>: {error}")

    def _imported(self, grammar: Grammar, statement: Reference) -> list[tuple[str, Rule]]:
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

    def _resolve(self, grammar: Grammar, name: str, imported: list[Rule]) -> Rule:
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
        near = [other for other in grammar.rules if other.casefold() == simple.casefold()]
        hint = f" (rule names are case-sensitive, and there is <{near[0]}>)" if near else ""
        raise _LinkError(f"<{name}> is not defined{hint}")

    def _load(self, importer: Grammar, name: str) -> Grammar:
        if name == importer.name:
            return importer
        path = _find(importer, name)
        file = path.resolve()
        if file not in self._by_file:
            self._by_file[file] = parse_jsgf(read_grammar_text(path), path)
            self.grammars.append(self._by_file[file])
        return self._by_file[file]


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _public_rule(grammar: Grammar, name: str) -> Rule:
    rule = grammar.rules.get(name)
    if rule is None or not rule.public:
        raise _LinkError(f"{grammar.path} has no public rule <{name}>")
    return rule


def _find(importer: Grammar, name: str) -> Path:
    if not _GRAMMAR_NAME.fullmatch(name):
        raise _LinkError(f"{name!r} is not the name of a grammar")
    folder = importer.path.parent
    nested = name.replace(".", "/")
    stems = [folder / nested, folder / name]
    package, here = importer.name.split(".")[:-1], folder.resolve()
    if package and list(here.parts[-len(package) :]) == package:
        stems.append(here.parents[len(package) - 1] / nested)
    for stem in [*stems, folder / _last_part(name)]:
        for suffix in (".gram", ".jsgf"):
            if os.path.isfile(f"{stem}{suffix}"):
                return Path(f"{stem}{suffix}")
    raise _LinkError(f"cannot find {nested}.gram or {nested}.jsgf in {here}")
