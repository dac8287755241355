"""JSGF 1.0: the text of one grammar file as rules."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import lark

from fixvox.errors import FormatError

MAX_TOKENS = 500_000
_ROUGH_TOKEN = re.compile(r'<?[^\s;=|*+<>()\[\]{}"]+>?|\S')
_SYNTAX = r"""
start: [HEADER] [name] imports rules
name: "grammar" TOKEN ";"
imports: ("import" RULE ";")*
rules: rule*
rule: [PUBLIC] RULE "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: TOKEN -> token
    | QUOTED -> quoted
    | RULE -> reference
    | "(" choice ")"
    | "[" choice "]" -> optional
    | item "*" -> any_times
    | item "+" -> repeated
    | item TAG -> tagged

PUBLIC: "public"
HEADER: /#JSGF[^;\n]*;/i
RULE: /<[^<>\s]+>/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
QUOTED: /"(\\.|[^\\"\n])*+"/
TAG: /\{(\\.|[^\\}])*+\}/s
TOKEN: /[^\s;=|*+<>()\[\]{}"\/]([^\s;=|*+<>()\[\]{}"\/]|\/(?![\/*]))*+/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""


class Words(NamedTuple):
    text: str


class Reference(NamedTuple):
    name: str
    line: int


class Series(NamedTuple):
    items: list["Expansion"]


class Choice(NamedTuple):
    options: list[tuple[float, "Expansion"]]  # with weights above 0, of which the largest is 1


class Repeat(NamedTuple):
    """Once or more."""

    item: "Expansion"


class Tagged(NamedTuple):
    item: "Expansion"
    tag: str


Expansion = Words | Reference | Series | Choice | Repeat | Tagged
NULL = Series([])
VOID = Choice([])
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}


@dataclass(eq=False)
class Rule:
    path: Path
    line: int
    name: str
    public: bool
    body: Expansion
    links: dict[str, "Rule"] = field(default_factory=dict)  # what its references name, once linked

    def error(self, cause: str, line: int | None = None) -> FormatError:
        return FormatError(f"{self.path}, line {line or self.line}, rule <{self.name}>: {cause}")

    def references(self) -> list[Reference]:
        parts = [self.body]
        for part in parts:
            if isinstance(part, Series):
                parts += part.items
            elif isinstance(part, Choice):
                parts += [option for _, option in part.options]
            elif isinstance(part, Repeat | Tagged):
                parts.append(part.item)
        return [part for part in parts if isinstance(part, Reference)]


class Grammar(NamedTuple):
    path: Path
    name: str  # with its package
    imports: list[Reference]
    rules: dict[str, Rule]


def parse_jsgf(text: str, path: Path) -> Grammar:
    if len(text) > MAX_TOKENS and any(islice(_ROUGH_TOKEN.finditer(text), MAX_TOKENS, None)):
        raise FormatError(f"{path}: has more than the limit of {MAX_TOKENS:,} words and marks")
    try:
        header, name, imports, definitions = _parser()(text)
        if header and not re.match(r"#JSGF\s+V?1\.0[\s;]", str(header), re.IGNORECASE):
            raise FormatError(f"{path}: only JSGF V1.0 can be read, not {str(header)[:40]!r}")
    except lark.UnexpectedInput as error:
        raise _located(_syntax_fault(error, text), text, path) from None
    except _Fault as fault:
        raise _located(fault, text, path) from None
    if not definitions:
        raise FormatError(f"{path}: holds no JSGF rule, and no FSG_BEGIN line")
    rules: dict[str, Rule] = {}
    for public, token, body in definitions:
        rule = Rule(path, token.line, token[1:-1], bool(public), body)
        if rule.name in rules:
            raise rule.error(f"already defined on line {rules[rule.name].line}")
        if rule.name in _SPECIAL_RULES or "." in rule.name:
            raise rule.error("a rule cannot be named NULL or VOID, or have a dot in its name")
        rules[rule.name] = rule
    return Grammar(path, name or path.stem, imports, rules)


class _Fault(Exception):
    def __init__(self, offset: int | None, cause: str) -> None:
        self.offset, self.cause = offset or 0, cause


def _syntax_fault(error: lark.UnexpectedInput, text: str) -> _Fault:
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        return _Fault(error.token.start_pos, "the file ends too soon; is a ';' or bracket missing?")
    rest = text[error.pos_in_stream :]
    found = rest.split(maxsplit=1)[0][:30]
    if isinstance(error, lark.UnexpectedCharacters) and found[0] in '"{</':
        cause = f"{found!r} is not closed properly"
    elif found[0] == "=":
        cause = "unexpected '='; is a ';' missing before this rule?"
    elif found[0] in ";|)]":
        cause = f"unexpected {found[0]!r}; is an alternative empty, or a bracket unmatched?"
    else:
        cause = f"unexpected {found!r}"
    return _Fault(error.pos_in_stream, cause)


def _located(fault: _Fault, text: str, path: Path) -> FormatError:
    before = text[: fault.offset]
    line = before.count("\n") + 1
    names = re.findall(r"<([^<>\s]+)>\s*=", before)
    rule = f", rule <{names[-1]}>" if names else ""
    return FormatError(f"{path}, line {line}{rule}: {fault.cause}")


def _unescaped(token: str) -> str:
    return re.sub(r'\\([\\"}])', r"\1", token[1:-1])


def _weight(token: lark.Token) -> float:
    try:
        weight = float(token[1:-1].strip().rstrip("fFdD"))  # Java's suffixes
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise _Fault(token.start_pos, f"the weight {token[:30]!r} is not a number of 0 or more")
    return weight


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, object]):
    """Called as the parser reduces, so deep nesting needs no recursion."""

    def start(self, *parts: object) -> tuple[object, ...]:
        return parts

    rule = rules = start

    def name(self, token: lark.Token) -> str:
        return str(token)

    def imports(self, *tokens: lark.Token) -> list[Reference]:
        return [Reference(token[1:-1], token.line or 0) for token in tokens]

    def choice(self, *options: tuple[lark.Token | None, Expansion]) -> Expansion:
        tokens = [token for token, _ in options if token]
        if tokens and len(tokens) < len(options):
            raise _Fault(tokens[0].start_pos, "give every alternative a weight, or none of them")
        weights = [_weight(token) for token in tokens] or [1.0] * len(options)
        largest = max(weights)
        if largest == 0:
            raise _Fault(tokens[0].start_pos, "at least one weight must be above 0")
        if len(options) == 1:
            return options[0][1]
        shares = [(w / largest, item) for w, (_, item) in zip(weights, options, strict=True)]
        return Choice([(share, item) for share, item in shares if share > 0])

    def option(
        self, weight: lark.Token | None, *items: Expansion
    ) -> tuple[lark.Token | None, Expansion]:
        words = [item.text for item in items if isinstance(item, Words)]
        if len(words) == len(items):  # in one piece, a long list of phrases expands faster
            return weight, Words(" ".join(words))
        # Without its <NULL>s, `<a> = x <a> <NULL>` is seen to be right recursion.
        kept = [item for item in items if item is not NULL] or [NULL]
        return weight, kept[0] if len(kept) == 1 else Series(kept)

    def token(self, token: lark.Token) -> Expansion:
        return Words(str(token))

    def quoted(self, token: lark.Token) -> Expansion:
        return Words(_unescaped(token))

    def reference(self, token: lark.Token) -> Expansion:
        return _SPECIAL_RULES.get(token[1:-1], Reference(token[1:-1], token.line or 0))

    def optional(self, item: Expansion) -> Expansion:
        return Choice([(1.0, item), (1.0, NULL)])

    def repeated(self, item: Expansion) -> Expansion:
        return Repeat(item)

    def any_times(self, item: Expansion) -> Expansion:
        return self.optional(Repeat(item))

    def tagged(self, item: Expansion, token: lark.Token) -> Expansion:
        tag = _unescaped(token).strip()
        return Tagged(item, tag) if tag and item is not NULL else item


@cache
def _parser() -> Callable[[str], Any]:
    return lark.Lark(_SYNTAX, parser="lalr", transformer=_Builder()).parse
