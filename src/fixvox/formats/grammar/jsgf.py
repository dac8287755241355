"""JSGF 1.0: the text of one grammar file as rules.

What PocketSphinx takes beyond the standard is taken too, with a warning if its meaning is in doubt.
"""

import math
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import lark

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.grammar.rules import (
    NULL,
    VOID,
    Choice,
    Expansion,
    ListUse,
    NumberRange,
    Reference,
    Repeat,
    Rule,
    Series,
    Tagged,
    Words,
    optional,
)
from fixvox.formats.grammar.values import RANGE, range_of
from fixvox.formats.text import quoted

MAX_TOKENS = 500_000
_HEAVIEST = 1e300  # a product of weights may overflow
_ROUGH_TOKEN = re.compile(r'<?[^\s;=|*+<>()\[\]{}"]+>?|\S')
_REMARKED_RULE = re.compile(r"(?:^|;)[ \t]*#[ \t#]*(?:public *)?<[^<>\n]+> *=", re.MULTILINE)
_CLOSED = re.compile(r'"[^"\n]*"|\{[^}]*\}|<[^<>\n;=]+>|/[^/\n]+/')
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}
_doubts: ContextVar[list[tuple[int, str]]] = ContextVar("doubts")  # of the file being parsed
_SYNTAX = r"""
start: (HEADER | STRAY | _REMARK | _END | name | use | rule)*
name: _GRAMMAR TOKEN _END
use: _IMPORT RULE _END
rule: [PUBLIC] RULE "=" choice _END
choice: option ("|" option)*
option: (WEIGHT? item)+
?item: TOKEN -> token
    | HASH -> hash
    | QUOTED -> quoted
    | RULE -> reference
    | "(" choice ")"
    | "[" choice "]" -> optional
    | item "*" -> any_times
    | item "+" -> repeated
    | item TAG -> tagged

_END: ";"
PUBLIC: /public\b/
_GRAMMAR: /grammar\b/
_IMPORT: /import\b/
HEADER.2: /#JSGF[^;\n]*/i
_REMARK: /#[^\n]*/
STRAY.-1: /\/\*.*|[^\s<\/#;]+|\//s
RULE: /<[^<>\n;=]+>/
HASH.1: /#(?=[ \t#]*[^\W\d])/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
QUOTED: /"(\\.|[^\\"\n])*+"/
TAG: /\{(\\.|[^\\}])*+\}/s
TOKEN: /[^\s;=|*+<>()\[\]{}"\/]([^\s;=|*+<>()\[\]{}"\/]|\/(?![\/*]|(?<!\d\/)[\d.]+\/))*+/
LINE_REMARK.1: /\s*\n[ \t]*#(?!\d|JSGF)[^\n]*/i
%ignore LINE_REMARK
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""


class JsgfFile(NamedTuple):
    path: Path
    name: str  # with its package
    imports: list[Reference]
    rules: dict[str, Rule]


def parse_jsgf(text: str, path: Path) -> JsgfFile:
    if len(text) > MAX_TOKENS and any(islice(_ROUGH_TOKEN.finditer(text), MAX_TOKENS, None)):
        raise FormatError(f"{path}: has more than the limit of {MAX_TOKENS:,} words and marks")
    _doubts.set(doubts := [])
    try:
        statements = _parser()(text)
    except lark.UnexpectedInput as error:
        raise _located(_syntax_fault(error, text), text, path) from None
    except _Fault as fault:
        raise _located(fault, text, path) from None
    name = next((part.name for part in statements if isinstance(part, _Name)), path.stem)
    definitions = [part for part in statements if isinstance(part, _Definition)]
    if not definitions:
        raise FormatError(f"{path}: holds no JSGF rule, and no FSG_BEGIN line")
    rules: dict[str, Rule] = {}
    for public, (own, line), body in definitions:
        own = own.removeprefix(f"{name}.")
        if own in rules:
            first = rules[own].line
            doubts.append((line, f"<{own}> is defined again; only that on line {first} is used"))
        elif own in _SPECIAL_RULES:
            doubts.append((line, f"<{own}> is built in, so this definition is ignored"))
        else:
            rules[own] = Rule(path, line, own, public, body)
    if remarked := _REMARKED_RULE.search(text):
        line = text.count("\n", 0, remarked.end()) + 1
        doubts.append((line, "a rule after # is a comment here, though PocketSphinx reads it"))
    for line, cause in sorted(set(doubts)):
        doubt(path, f"line {line}: {cause}")
    imports = [part for part in statements if isinstance(part, Reference)]
    return JsgfFile(path, name, imports, rules)


class _Name(NamedTuple):
    name: str


class _Definition(NamedTuple):
    public: bool
    name: Reference
    body: Expansion


def _in_doubt(token: lark.Token, cause: str) -> None:
    _doubts.get().append((token.line or 0, cause))


def _reference(token: lark.Token) -> Reference:
    return Reference(" ".join(_legible(token)[1:-1].split()), token.line or 0)


def _legible(token: lark.Token) -> str:
    if "\ufffd" in token:
        cause = "is not UTF-8; save the file as UTF-8, or name its encoding in the #JSGF header"
        raise _Fault(token.start_pos, f"{quoted(token.value)} {cause}")
    return str(token)


class _Fault(Exception):
    def __init__(self, offset: int | None, cause: str) -> None:
        self.offset, self.cause = offset or 0, cause


def _syntax_fault(error: lark.UnexpectedInput, text: str) -> _Fault:
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        return _Fault(error.token.start_pos, "the file ends too soon; is a ';' or bracket missing?")
    rest = text[error.pos_in_stream :]
    found = rest.split(maxsplit=1)[0][:30]
    if found[0] in '"{</' and not _CLOSED.match(rest):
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
    names = re.findall(r"<([^<>\n;=]+)>\s*=", before)
    rule = f", rule <{names[-1]}>" if names else ""
    return FormatError(f"{path}, line {line}{rule}: {fault.cause}")


def _unescaped(token: lark.Token) -> str:
    return re.sub(r'\\([\\"}])', r"\1", _legible(token)[1:-1])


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

    def start(self, *statements: object) -> tuple[object, ...]:
        strays: dict[int | None, lark.Token] = {}  # the first of each line
        for token in (part for part in statements if isinstance(part, lark.Token)):
            if token.type == "STRAY":
                strays.setdefault(token.line, token)
            elif not re.match(r"#JSGF\s*(V?1(\.0)?(\s|$)|$)", token, re.IGNORECASE):
                _in_doubt(token, f"{quoted(token.value)} is read as JSGF V1.0")
        for token in strays.values():
            _in_doubt(token, f"text outside a rule is ignored, from {quoted(token.value)}")
        return statements

    def name(self, token: lark.Token) -> _Name:
        return _Name(str(token))

    def use(self, token: lark.Token) -> Reference:
        return _reference(token)

    def rule(self, public: lark.Token | None, name: lark.Token, body: Expansion) -> _Definition:
        return _Definition(bool(public), _reference(name), body)

    def choice(self, *options: tuple[list[lark.Token], Expansion]) -> Expansion:
        weighted = [tokens[0] for tokens, _ in options if tokens]
        if 0 < len(weighted) < len(options):
            _in_doubt(weighted[0], "an alternative without a weight counts as /1/")
        weights = [min(math.prod(map(_weight, tokens)), _HEAVIEST) for tokens, _ in options]
        largest = max((weight for weight in weights if weight > 0), default=0)
        if not largest:
            _in_doubt(weighted[0], "no weight is above 0, so this part can never be spoken")
            return VOID
        if len(options) == 1:
            return options[0][1]
        shares = [(w / largest, item) for w, (_, item) in zip(weights, options, strict=True)]
        return Choice([(share, item) for share, item in shares if share > 0])

    def option(self, *parts: lark.Token | Expansion) -> tuple[list[lark.Token], Expansion]:
        weights = [part for part in parts if isinstance(part, lark.Token)]
        if weights and weights[-1] is not parts[0]:
            _in_doubt(weights[-1], "a weight inside a sequence counts for its whole alternative")
        items = [part for part in parts if not isinstance(part, lark.Token)]
        words = [item for item in items if isinstance(item, Words)]
        if len(words) == len(items) and words[0].line == words[-1].line:
            # In one piece, a long list of phrases expands faster.
            return weights, Words(" ".join([word.text for word in words]), words[0].line)
        # Without its <NULL>s, `<a> = x <a> <NULL>` is seen to be right recursion.
        kept = [item for item in items if item is not NULL] or [NULL]
        return weights, kept[0] if len(kept) == 1 else Series(kept)

    def token(self, token: lark.Token) -> Expansion:
        if match := RANGE.fullmatch(token):
            return ListUse(str(token), "number", token.line or 0, NumberRange(range_of(match)))
        return Words(_legible(token), token.line or 0)

    def hash(self, token: lark.Token) -> Expansion:
        raise _Fault(token.start_pos, 'write // for a comment in a rule, or "#" for the word')

    def quoted(self, token: lark.Token) -> Expansion:
        return Words(_unescaped(token), token.line or 0)

    def reference(self, token: lark.Token) -> Expansion:
        reference = _reference(token)
        return _SPECIAL_RULES.get(reference.name, reference)

    def optional(self, item: Expansion) -> Expansion:
        return optional(item)

    def repeated(self, item: Expansion) -> Expansion:
        return Repeat(item)

    def any_times(self, item: Expansion) -> Expansion:
        return optional(Repeat(item))

    def tagged(self, item: Expansion, token: lark.Token) -> Expansion:
        tag = _unescaped(token).strip()
        return Tagged(item, tag) if tag and item is not NULL else item


@cache
def _parser() -> Callable[[str], Any]:
    return lark.Lark(_SYNTAX, parser="lalr", transformer=_Builder()).parse
