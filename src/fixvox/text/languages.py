"""Text in languages other than English: which one a dictionary has, and how its tokens are said.

Numbers follow Unicode's spell-out rules. Of the ways to say one, those that the dictionary has
the words for are kept.
"""

import re
from collections.abc import Iterator

from fixvox.errors import FormatError
from fixvox.text.normalising import (
    MAX_FORMS,
    ROMAN,
    Known,
    bare,
    combinations,
    listed_forms,
    word_forms,
)
from fixvox.text.numerals import MAX_DIGITS, engine, roman_value

_PROBES = [*range(21), *range(30, 101, 10), 1000]
_LEAST_PROBES = 8  # that a large dictionary must have words for
_SURELY_ENGLISH = "zero eight eleven twelve thirteen fourteen nineteen forty ninety thousand"

_SYMBOLS = "%€$£&+°#@h"  # "h" only after an hour
_SYMBOL_NAMES = {
    language: dict(zip(_SYMBOLS, names.split(","), strict=True))
    for language, names in {
        "de": "prozent,euro,dollar,pfund,und,plus,grad,nummer|raute,at,uhr",
        "es": "por ciento,euros|euro,dólares|dólar,libras|libra,y,más,grados|grado,"
        "número|almohadilla,arroba,|horas|y",
        "fr": "pour cent,euros|euro,dollars|dollar,livres|livre,et,plus,degrés|degré,"
        "numéro|dièse,arobase,heures|heure",
        "it": "per cento,euro,dollari|dollaro,sterline|sterlina,e,più,gradi|grado,"
        "numero|cancelletto,chiocciola,e|",
        "nl": "procent,euro,dollar,pond,en,plus,graden|graad,nummer|hekje,apenstaartje,uur",
        "pt": "por cento,euros|euro,dólares|dólar,libras|libra,e,mais,graus|grau,"
        "número,arroba,horas|e",
    }.items()
}
_ORDINAL_ENDINGS = "e|è|ème|eme|er|ère|re|es|èmes|ers|o|a|de|ste|te|й|я|е|го"  # noqa: RUF001
_GROUPED = r"[1-9]\d{0,2}(?:[ .,']\d{3})+(?!\d)"
_NUMBER = rf"(?:{_GROUPED}|\d+)(?:[.,]\d+)?"
_PART = re.compile(
    rf"""(?P<ordinal>\d+)-?(?:{_ORDINAL_ENDINGS})\b
    | (?P<hour>[01]?\d|2[0-4])[h:](?P<minutes>[0-5]\d\b)?(?!\w)
    | (?P<sign>^-)?(?P<currency>[€$£])?(?P<number>{_NUMBER})
    | (?P<word>[^\s\d.,:/&%+=@\#°§×÷$£€¥₹]+) | (?P<mark>\S)""",  # noqa: RUF001
    re.VERBOSE,
)


def language_of(known: Known, size: int) -> str | None:
    """The code of the language whose numbers the dictionary has the most words for. The larger
    its `size`, the more of them it may have by chance."""
    if all(map(known, _SURELY_ENGLISH.split())):
        return "en"

    def count(language: str) -> int:
        spelt = (_spellings(language, number, "numbering") for number in _PROBES)
        return sum(any(_has_words(form, known) for form in forms) for forms in spelt)

    counts = {}
    for code in ["en", *_SYMBOL_NAMES, *sorted(engine("en").get_supported_languages())]:
        counts[code] = count(code)
        if counts[code] == len(_PROBES):
            break
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= min(2 + size // 100, _LEAST_PROBES) else None


def with_groups_joined(tokens: list[str]) -> list[str]:
    """Outside English, "10 000" is one number."""
    joined: list[str] = []
    for token in tokens:
        is_group = token[0].isdigit() and re.match(r"\d{3}(?!\d)", token)
        if is_group and joined and re.fullmatch(r"\D*[1-9]\d{0,2}( \d{3})*", joined[-1]):
            joined[-1] += f" {token}"
        else:
            joined.append(token)
    return joined


def spoken_forms(token: str, known: Known, language: str | None) -> list[tuple[str, ...]]:
    """As `normalising.spoken_forms` does for English."""
    core = bare(token)
    if not (forms := listed_forms(token, known)):
        reader = _Reader(token, known, language)
        choices = [reader.forms(part) for part in _PART.finditer(core)]
        forms = [" ".join(pick) for pick in combinations(choices, MAX_FORMS)]
    return list(dict.fromkeys(tuple(form.split()) for form in forms if form.strip()))


class _Reader:
    def __init__(self, token: str, known: Known, language: str | None) -> None:
        self._token, self._known, self._language = token, known, language

    def forms(self, part: re.Match[str]) -> list[str]:
        if part["word"]:
            return self._word(part["word"])
        if part["mark"]:
            return [""] if part["mark"] in ".,:/" else self._symbol(part["mark"])
        if part["ordinal"]:
            return self._spelt(part["ordinal"], "ordinal")
        if part["hour"]:
            minutes = self._spelt(part["minutes"]) if int(part["minutes"] or 0) else [""]
            return _in_turn(self._spelt(part["hour"]), self._symbol("h", ""), minutes)
        forms = self._number(part["number"])
        if part["sign"]:
            forms = _in_turn([self._word_in("-2")], forms)
        return _in_turn(forms, self._symbol(part["currency"])) if part["currency"] else forms

    def _word(self, word: str) -> list[str]:
        if ordinal := re.fullmatch(f"({ROMAN})(e|ème|er)?", word):
            digits, known = str(roman_value(ordinal[1])), self._known(word)
            if not known and self._language:
                return self._spelt(digits, "ordinal" if ordinal[2] else "cardinal")
        return _in_turn(*(word_forms(piece, self._known) for piece in _pieces(word, self._known)))

    def _symbol(self, symbol: str, default: str | None = None) -> list[str]:
        names = _SYMBOL_NAMES.get((self._language or "")[:2], {}).get(symbol, default)
        if names is None:
            raise FormatError(
                f"cannot tell how {symbol!r} in {self._token!r} is said in the model's language; "
                "write it out in words"
            )
        return self._sayable(names.split("|"))

    def _number(self, text: str) -> list[str]:
        """Where a comma or a point may group digits or begin decimals, both are tried."""
        forms = self._spelt(re.sub(r"\D", "", text)) if re.fullmatch(_GROUPED, text) else []
        if decimal := re.fullmatch(r"(.+)[.,](\d+)", text):
            whole = self._spelt(re.sub(r"\D", "", decimal[1]))
            return forms + _in_turn(whole, [self._word_in("2.2")], self._whole(decimal[2]))
        return forms or self._whole(text)

    def _whole(self, digits: str) -> list[str]:
        """Bare digits may also be a year or a code."""
        each = " ".join(self._spelt(digit)[0] for digit in digits)
        if digits.startswith("0") or len(digits) > MAX_DIGITS:
            return [each]
        years = self._spelt(digits, "numbering-year") if len(digits) == 4 else []
        forms = self._spelt(digits)[: MAX_FORMS - 2]
        is_code = len(digits) > 2 or not _has_words(forms[0], self._known)
        return self._sayable([*forms, *years, *[each] * is_code])

    def _word_in(self, number: str) -> str:
        """What is said for the sign or the point of a number made of twos."""
        two = self._spelt("2")[0]
        spelt = _spellings(self._language or "", number, "cardinal")
        return " ".join(word for word in spelt[0].split() if word != two) if spelt else ""

    def _spelt(self, digits: str, style: str = "cardinal") -> list[str]:
        if not self._language:
            raise FormatError(
                f"cannot tell how {self._token!r} is said, as the dictionary lacks the numbers of "
                "any language that fixvox knows; write it out in words"
            )
        if len(digits) > MAX_DIGITS:
            return self._whole(digits)
        plain = _spellings(self._language, int(digits), "numbering")
        own = _spellings(self._language, int(digits), style)
        return self._sayable((plain + own if style == "cardinal" else own or plain) or [digits])

    def _sayable(self, forms: list[str]) -> list[str]:
        split = (
            " ".join(piece for word in form.split() for piece in _pieces(word, self._known))
            for form in forms
        )
        forms = list(dict.fromkeys(split))
        return [form for form in forms if _has_words(form, self._known)] or forms


def _spellings(language: str, number: int | str, style: str) -> list[str]:
    """In each gender and case of the style."""
    from unicode_rbnf.engine import NoRuleForNumberError  # noqa: PLC0415 (slow to load)

    rules, forms = engine(language), []
    general = f"spellout-{style}"  # it has "unième" where the gendered rules have "premier"
    for name in sorted(rules.rulesets, key=lambda name: name == general or "plural" in name):
        inflected = style != "numbering" and name.startswith(general)
        if inflected or name == general:
            try:
                text = rules.format_number(number, ruleset_names=[name]).text
            except NoRuleForNumberError:
                continue
            forms += [] if re.search(r"\d", text) else [text.lower().replace("\xad", "")]
    return forms


def _has_words(form: str, known: Known) -> bool:
    return all(known(word) or all(map(known, word.split("-"))) for word in form.split())


def _pieces(word: str, known: Known) -> Iterator[str]:
    """Cut at hyphens and apostrophes into the longest pieces that the dictionary has. It may list
    one with its mark, as in "l'" and "-t-il", where that changes the sound."""
    parts = re.findall(r"-?[^-']+'?", word)
    while parts:
        runs = ((end, "".join(parts[:end])) for end in range(len(parts), 0, -1))
        spellings = ((end, s) for end, run in runs for s in (run, run.lstrip("-")) if known(s))
        end, piece = next(spellings, (1, parts[0].strip("-'")))
        yield piece
        parts = parts[end:]


def _in_turn(*choices: list[str]) -> list[str]:
    return [" ".join(pick) for pick in combinations(choices, MAX_FORMS)]
