"""Text as people write it: its tokens, and the words in which each may be spoken.

Splitting suits any language that has spaces. The words are English; languages.py has others.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice, product
from typing import TypeVar

from anyascii import anyascii

from fixvox import tuning
from fixvox.text import numerals

MAX_FORMS = 8
ROMAN = "(?=[ivx]{2})x{0,3}(?:ix|iv|v?i{0,3})"
POSSESSIVE = "+'s"  # stands in a form for the ending, whose sound depends on the word before it

Known = Callable[[str], object]  # true for a word that has a pronunciation
_Item = TypeVar("_Item")

_SYMBOLS = {
    "&": ["and"],
    "%": ["percent"],
    "+": ["plus"],
    "=": ["equals"],
    "@": ["at"],
    "#": ["number", "hash", "pound"],
    "°": ["degrees", "degree"],
    "§": ["section"],
    "\N{MULTIPLICATION SIGN}": ["times", "by"],
    "÷": ["divided by"],
    **{sign: [names.many, names.one] for sign, names in numerals.CURRENCIES.items()},
}
# Between two parts of a token, as in "and/or", "example.com" and "3-5".
_JOINTS = {"/": ["", "slash"], ".": ["", "dot"]}
_NUMBER_JOINTS = {
    "-": ["", "to"],
    ":": ["", "to"],
    "/": [""],
    ",": ["", "point"],
    ".": ["point", "dot", ""],
}
_ABBREVIATIONS = {
    short: long.split("|")
    for short, _, long in (
        entry.strip().partition(" ")
        for entry in """mr mister, mrs missus, dr doctor|drive, prof professor, st saint|street,
        jr junior, sr senior, capt captain, lt lieutenant, sgt sergeant, col colonel,
        gen general, gov governor, rev reverend, hon honorable, mt mount, ft feet|foot|fort,
        ave avenue, blvd boulevard, rd road, apt apartment, dept department, approx approximately,
        etc et cetera, vs versus, e.g for example, i.e that is, vol volume, ch chapter, pp pages,
        ltd limited, inc incorporated, min minute|minutes, hr hour, hrs hours, oz ounce|ounces,
        lbs pounds, tsp teaspoon|teaspoons, tbsp tablespoon|tablespoons, kg kilograms|kilos,
        km kilometers, cm centimeters, mm millimeters, mg milligrams, ml milliliters,
        mph miles per hour, jan january, feb february, apr april, aug august, sep september,
        sept september, oct october, nov november, dec december, mon monday, tue tuesday,
        tues tuesday, thu thursday, thurs thursday, fri friday""".split(",")  # noqa: SIM905
    )
}

_NUMBERED = {"no": "number", "fig": "figure", "p": "page"}  # only before a number

_MARKS = "".join(_SYMBOLS) + ".,:/'-"
_LETTERS = rf"[^\s\d{re.escape(_MARKS)}]+"
_PART = re.compile(
    rf"(?P<numeral>{numerals.PATTERN})|(?P<word>{_LETTERS}(?:'{_LETTERS})*)|(?P<mark>\S)"
)
_DASH = "\N{EN DASH}"
# A dash or an ellipsis ends a token, except an en dash in a range of numbers.
_BREAK = re.compile(rf"((?:[—―…]|--|\.\.\.|(?<!\d){_DASH}|{_DASH}(?!\d))[-.—―…{_DASH}]*[”’»]*)")  # noqa: RUF001
_AMOUNT = re.compile(rf"[{''.join(numerals.CURRENCIES)}][\d.,]*\d$")
_SCALE = re.compile(rf"({numerals.SCALES})\b", re.IGNORECASE)
_BEFORE_NUMBER = re.compile(
    rf"\b(({'|'.join(_NUMBERED)})\.|({'|'.join(numerals.MONTHS)}))$", re.IGNORECASE
)
_PUNCTUATION = re.compile(rf"[-.,;:!?¿¡…—―{_DASH}'\"“”„‘’«»()\[\]。、\u200b\ufeff]+")  # noqa: RUF001
_APOSTROPHES = "’‘ʼ`´′"  # noqa: RUF001


class _Plain(dict[int, str]):
    """A table for str.translate that keeps only what bears on speech, filled as it is used."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _APOSTROPHES:
            plain = "'"
        elif category == "Pd" or character == "\N{MINUS SIGN}":
            plain = "-"
        elif category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # soft hyphens, the style of emoji
            plain = ""
        elif category == "Nd":
            plain = str(unicodedata.digit(character))
        elif category == "No":  # fractions, superscripts
            digits = unicodedata.normalize("NFKC", character).replace("\N{FRACTION SLASH}", "/")
            plain = f" {digits}" if digits.isascii() else " "
        else:
            plain = character if category[0] in "LMN" or character in _MARKS else " "
        self[code] = plain
        return plain


_PLAIN = _Plain()


def split_tokens(text: str) -> list[str]:
    """The user's own spelling of each word. What has nothing to say joins a neighbour."""
    return _split(text, bare)


def split_phrase(text: str) -> list[str]:
    """As `split_tokens`, but a symbol that stands alone, as in "press *", is meant as a word."""
    return _split(text, lambda piece: bare(piece) or not _PUNCTUATION.fullmatch(piece))


def _split(text: str, is_spoken: Callable[[str], object]) -> list[str]:
    chunks = text.split()
    if all(map(str.isalpha, chunks)):
        return chunks
    tokens: list[list[str]] = []
    waiting: list[str] = []  # opening marks, for the next token
    for chunk in chunks:
        gap = " "
        for piece in _pieces(chunk):
            if not (piece.isalpha() or is_spoken(piece)):
                closes = tokens and not waiting and not (gap and _opens(piece))
                (tokens[-1] if closes else waiting).append(gap + piece)
            elif tokens and not waiting and _said_together(tokens[-1][-1], piece):
                tokens[-1].append(gap + piece)
            else:
                tokens.append([*waiting, gap + piece])
                waiting = []
            gap = ""
    if tokens:
        tokens[-1] += waiting
    return ["".join(token).lstrip() for token in tokens]


def _said_together(before: str, piece: str) -> bool:
    """In "$5 million", "No. 5" and "May 5", one half changes how the other is said."""
    if piece[0].isdigit():
        return _BEFORE_NUMBER.search(before) is not None
    return bool(_SCALE.match(piece) and _AMOUNT.search(before))


def _pieces(chunk: str) -> list[str]:
    if chunk.isalpha():
        return [chunk]
    parts = [*_BREAK.split(chunk), ""]
    return [word + dash for word, dash in zip(parts[::2], parts[1::2], strict=True) if word + dash]


def _opens(piece: str) -> bool:
    return unicodedata.category(piece[0]) in ("Ps", "Pi") or piece[0] in "¿¡"


def _plain(token: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", token.translate(_PLAIN)).casefold().split())


def bare(token: str) -> str:
    """The token in lower case, without the marks around it that are not spoken."""
    plain = _plain(token).rstrip(" .,:/'-")
    core = plain.lstrip(" .,:/'-")
    sign = re.search(r"(?:^| )(-?\.?)$", plain[: len(plain) - len(core)])
    return sign[1] + core if sign and re.match(rf"{numerals.CURRENCY}?\d", core) else core


def romanized(word: str) -> str:
    """Without accents, and in Latin letters."""
    if word.isascii():
        return word
    return anyascii(word).lower()


def combinations(choices: Sequence[Sequence[_Item]], limit: int) -> list[tuple[_Item, ...]]:
    """At most `limit` ways to pick one of each choice; those that keep to the first picks lead."""
    first = tuple(choice[0] for choice in choices)
    one_change = (
        (*first[:position], choice[rank], *first[position + 1 :])
        for rank in range(1, max(map(len, choices), default=0))
        for position, choice in enumerate(choices)
        if rank < len(choice)
    )
    picks = [first, *islice(one_change, limit), *islice(product(*choices), limit)]
    return list(dict.fromkeys(picks))[:limit]


def spoken_forms(token: str, known: Known) -> list[tuple[str, ...]]:
    """The likely ways to say a token, as words to look up or guess. Empty if it is silent."""
    plain, core = _plain(token), bare(token)
    if not core:
        return []
    forms = listed_forms(token, known) or numerals.compound(core) + _from_parts(core, known)
    if f"{core}." in plain or not known(core):
        forms += _ABBREVIATIONS.get(core, [])
    return list(dict.fromkeys(tuple(form.split()) for form in forms if form.strip()))[:MAX_FORMS]


def listed_forms(token: str, known: Known) -> list[str]:
    """A dictionary may hold the token with its marks ("'em", "goin'", "u.s."), or without."""
    plain, core = _plain(token), bare(token)
    if " " in core:
        return []
    marked = [word for word in (f"'{core}", f"{core}'", f"{core}.") if word in plain]
    spellings = [word for word in (*marked, core) if known(word)]
    return spellings or [word for word in [romanized(core)] if known(word)]


def _from_parts(core: str, known: Known) -> list[str]:
    choices = [_part_forms(part, known) for part in _PART.finditer(core)]
    forms = [" ".join(pick) for pick in combinations(choices, MAX_FORMS)]
    joined = re.sub("[- ]", "", core)  # "to-day"
    return [joined, *forms] if joined != core and joined.isalpha() and known(joined) else forms


def _part_forms(part: re.Match[str], known: Known) -> list[str]:
    text, before, after = part[0], part.string[: part.start()], part.string[part.end() :]
    if part.lastgroup == "numeral":
        forms = numerals.spoken(text)
        # A dictionary of digits alone should get "one two", and no guess at "twelve".
        return [form for form in forms if all(map(known, form.split()))] or forms
    if part.lastgroup == "word":
        if text == "s" and before.endswith("'"):
            return [POSSESSIVE]
        if text in _NUMBERED and re.match(r"\. ?\d", after):
            return [_NUMBERED[text]]
        unit = numerals.unit(text, before.rstrip("- "))
        return unit + _word_forms(text, known) if unit else _word_forms(text, known)
    if before[-1:].isdigit() and after[:1].isdigit() and text in _NUMBER_JOINTS:
        return _NUMBER_JOINTS[text]
    if text == "/" and after in numerals.PER_UNIT:
        return ["per", ""]
    initials = len(after.partition(".")[0]) < 2
    return _SYMBOLS.get(text) or ([""] if initials else _JOINTS.get(text, [""]))


def _word_forms(word: str, known: Known) -> list[str]:
    if not (known(word) or known(romanized(word))):
        if word.endswith("'s"):
            return [f"{form} {POSSESSIVE}" for form in _word_forms(word[:-2], known)]
        if re.fullmatch(ROMAN, word):
            return numerals.roman(word)
    return word_forms(word, known)


def word_forms(word: str, known: Known) -> list[str]:
    """In any language: as it is listed, or to be guessed, or letter by letter."""
    if len(word) == 1:
        return [_spelled(word, known) or word]
    for spelling in (word, word.replace("œ", "oe").replace("æ", "ae"), romanized(word)):
        if known(spelling):
            return [spelling]
    vowelless = len(word) <= tuning.VOWELLESS_ACRONYM_LETTERS and not set(word) & set("aeiouy")
    spelled = (vowelless or len(word) <= tuning.ACRONYM_LETTERS) and _spelled(word, known)
    if spelled and vowelless:
        return [spelled]
    # Case never matters, so any short unknown word may be an acronym.
    return [word, spelled] if spelled else [word]


def _spelled(word: str, known: Known) -> str:
    """The names of its Latin letters, if all are known. "a." is the letter and "a" the article."""
    names = [f"{letter}." if known(f"{letter}.") else letter for letter in word]
    return " ".join(names) if word.isascii() and all(map(known, names)) else ""
