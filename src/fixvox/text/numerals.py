"""The ways in which English speakers say numbers, the likeliest first."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine


class Currency(NamedTuple):
    one: str
    many: str
    one_part: str
    many_parts: str


CURRENCIES = {
    "$": Currency("dollar", "dollars", "cent", "cents"),
    "£": Currency("pound", "pounds", "penny", "pence"),
    "€": Currency("euro", "euros", "cent", "cents"),
    "¥": Currency("yen", "yen", "sen", "sen"),
    "₹": Currency("rupee", "rupees", "paisa", "paise"),
}
CURRENCY = f"[{''.join(CURRENCIES)}]"
SCALES = "thousand|million|billion|trillion"
PER_UNIT = {"h": "hour", "s": "second"}  # after a slash

MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905

_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_UNITS = {
    "mm": "millimeter",
    "cm": "centimeter",
    "m": "meter",
    "km": "kilometer",
    "mg": "milligram",
    "g": "gram",
    "kg": "kilogram",
    "lb": "pound",
    "oz": "ounce",
    "ml": "milliliter",
    "l": "liter",
    "s": "second",
    "ms": "millisecond",
    "min": "minute",
    "h": "hour",
    "kb": "kilobyte",
    "mb": "megabyte",
    "gb": "gigabyte",
    "v": "volt",
    "w": "watt",
    "kw": "kilowatt",
}
MAX_DIGITS = 15  # a longer number is read digit by digit

_WHOLE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
_DECIMAL = rf"(?:{_WHOLE}(?:\.\d+)?|(?<![^ $£€-])\.\d+)"
_MONEY = rf"({CURRENCY})({_DECIMAL})(?:[ -]?({SCALES}|bn|[kmb])\b)?"
_CLOCK = r"([01]?\d|2[0-4]):([0-5]\d)(?!\d)"
_ORDINAL = rf"({_WHOLE})(?:st|nd|rd|th)\b"
_DECADE = r"(\d+0)'?s\b"
_FRACTION = r"(?<![\d/])(?:(\d+) )?(\d{1,2})/(\d{1,2})(?![\d/])"
PATTERN = rf"(?:^-)?(?:{_MONEY}|{_CLOCK}|{_ORDINAL}|{_DECADE}|{_FRACTION}|{_DECIMAL})"


def spoken(text: str) -> list[str]:
    """Takes a match of PATTERN."""
    if text.startswith("-"):
        return [f"{sign} {form}" for form in spoken(text[1:]) for sign in ("minus", "negative")]
    if match := re.fullmatch(_MONEY, text):
        return _money(CURRENCIES[match[1]], match[2], match[3])
    if match := re.fullmatch(_CLOCK, text):
        return _clock(int(match[1]), int(match[2]))
    if match := re.fullmatch(_ORDINAL, text):
        return _ordinal(match[1].replace(",", ""))
    if match := re.fullmatch(_DECADE, text):
        plurals = [re.sub("y$", "ie", form) + "s" for form in _whole(match[1])[:1]]
        return [*plurals, f"{_amount(match[1])[0]} seconds"]
    if match := re.fullmatch(_FRACTION, text):
        return _fraction(match[1], int(match[2]), int(match[3]))
    return _whole(text) if text.isdigit() else _amount(text)


def compound(text: str) -> list[str]:
    """A whole token as a date or a telephone number, if it has such a shape."""
    if re.fullmatch(r"(\d+[-.])*\d{3}[-.]\d{4}", text) and not re.fullmatch(_DECIMAL, text):
        return _digits(re.sub(r"\D", "", text))
    if match := re.fullmatch(rf"({'|'.join(MONTHS)}) (\d\d?)", text):
        return _dates(MONTHS.index(match[1]) + 1, int(match[2]), "")[:2]
    if match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text):
        return _dates(int(match[2]), int(match[3]), match[1])
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        first, second = int(match[1]), int(match[2])
        return _dates(first, second, match[3]) + _dates(second, first, match[3])
    return []


def _dates(month: int, day: int, year: str) -> list[str]:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return []
    name, nth = MONTHS[month - 1], _spell(day, "ordinal")
    days = [f"{name} {nth}", f"{name} the {nth}", f"the {nth} of {name}"]
    return [f"{form} {_whole(year)[0]}" for form in days] if year else days


def unit(letters: str, before: str) -> list[str]:
    """What letters may stand for after a number, a degree sign or a slash."""
    if before.endswith("°") and letters in ("c", "f"):
        return ["celsius" if letters == "c" else "fahrenheit", ""]
    if before.endswith("/") and letters in PER_UNIT:
        return [PER_UNIT[letters]]
    if not re.search(r"\b\d+$", before):
        return []
    if letters == "x":
        return ["times", "by"]
    names = [f"{_UNITS[letters]}s", _UNITS[letters]] if letters in _UNITS else []
    return names + ([_SHORT_SCALES[letters]] if letters in _SHORT_SCALES else [])


def roman_value(letters: str) -> int:
    values = [{"i": 1, "v": 5, "x": 10}[letter] for letter in letters]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def roman(letters: str) -> list[str]:
    number = roman_value(letters)
    return [_spell(number), f"the {_spell(number, 'ordinal')}"]


@cache
def engine(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine  # noqa: PLC0415 (slow to load, and only digits need it)

    return RbnfEngine.for_language(language)


@lru_cache(maxsize=1 << 12)
def _spell(number: int, style: str = "cardinal") -> str:
    if style == "cardinal" and 1000 <= number < 10**15:  # the engine is slow, and groups recur
        scales = ["", *SCALES.split("|")]
        groups = [(number // 1000**power % 1000, scale) for power, scale in enumerate(scales)]
        return " ".join(f"{_spell(n)} {scale}" for n, scale in reversed(groups) if n).rstrip()
    text = engine("en").format_number(number, ruleset_names=[f"spellout-{style}"]).text
    return " ".join(re.findall("[a-z]+", text))


def _digits(digits: str) -> list[str]:
    words = " ".join(_spell(int(digit)) for digit in digits)
    return list(dict.fromkeys([words, words.replace("zero", "oh")]))


def _cardinal(digits: str) -> list[str]:
    if len(digits) > MAX_DIGITS:
        return _digits(digits)
    plain = _spell(int(digits))
    with_and = re.sub(rf"hundred (?!{SCALES})", "hundred and ", plain)
    if int(digits) > 1000 and 0 < int(digits) % 1000 < 100:
        last = _spell(int(digits) % 1000)
        with_and = f"{with_and.removesuffix(last)}and {last}"
    forms = [plain, with_and, re.sub(rf"^one (?=hundred|{SCALES})", "a ", with_and)]
    if 1000 < int(digits) < 10_000 and int(digits) % 100 == 0 and int(digits) % 1000:
        forms.append(f"{_spell(int(digits) // 100)} hundred")
    return list(dict.fromkeys(forms))


def _whole(digits: str) -> list[str]:
    """Bare digits may also be a year, a room number or a code."""
    if digits.startswith("0") and len(digits) > 1:
        return _digits(digits) + (_cardinal(digits) if len(digits) == 2 else [])
    forms = _cardinal(digits)
    if len(digits) == 4:
        forms.insert(0, _spell(int(digits), "numbering-year"))
    if len(digits) in (3, 4) and not digits.endswith("00"):
        forms.append(f"{_spell(int(digits[:-2]))} {_pair(int(digits[-2:]))}")
    return list(dict.fromkeys(forms + _digits(digits)))


def _pair(number: int) -> str:
    return f"oh {_spell(number)}" if number < 10 else _spell(number)


def _amount(text: str) -> list[str]:
    whole, _, decimals = text.replace(",", "").partition(".")
    if not decimals:
        return _cardinal(whole)
    starts = _cardinal(whole) if whole.strip("0") else ["zero", "", "oh"] if whole else [""]
    return [f"{start} point {end}".strip() for start in starts for end in _digits(decimals)]


def _ordinal(digits: str) -> list[str]:
    if len(digits) > MAX_DIGITS:
        return _digits(digits)
    last = _spell(int(digits), "ordinal").split()[-1]
    return [" ".join([*form.split()[:-1], last]) for form in _cardinal(digits)]


def _money(names: Currency, text: str, scale: str | None) -> list[str]:
    whole, _, decimals = text.replace(",", "").partition(".")
    if scale or len(decimals) not in (0, 2):
        size = f" {_SHORT_SCALES.get(scale, scale)}" if scale else ""
        return [f"{n}{size} {name}" for name in (names.many, names.one) for n in _amount(text)]
    amounts, cents = _cardinal(whole or "0"), int(decimals or 0)
    name = names.one if whole == "1" else names.many
    if not cents:
        amounts += ["a"] if whole == "1" else []
        # The singular is for "a $5 bill".
        return [f"{n} {word}" for word in dict.fromkeys([name, names.one]) for n in amounts]
    change = f"{_spell(cents)} {names.one_part if cents == 1 else names.many_parts}"
    if not whole.strip("0"):
        return [change]
    endings = [f"{name} and {change}", _pair(cents), f"{name} {_spell(cents)}", f"{name} {change}"]
    return [f"{amount} {ending}" for amount in amounts for ending in endings]


def _clock(hours: int, minutes: int) -> list[str]:
    hour, following = _spell(hours % 12 or 12), _spell(hours % 12 + 1)
    if not minutes:
        return [f"{hour} o'clock", hour, f"{_spell(hours)} hundred"]
    named = {15: f"quarter past {hour}", 30: f"half past {hour}", 45: f"quarter to {following}"}
    forms = [f"{_spell(hours)} {_pair(minutes)}", f"{hour} {_pair(minutes)}"]
    return list(dict.fromkeys(forms + ([named[minutes]] if minutes in named else [])))


def _fraction(whole: str | None, top: int, bottom: int) -> list[str]:
    forms = [f"{_spell(top)} {_spell(bottom)}", f"{_spell(top)} over {_spell(bottom)}"]
    if 0 < top < bottom:
        name = {2: "half", 4: "quarter"}.get(bottom) or _spell(bottom, "ordinal")
        parts = [f"a {name}", f"one {name}", name] if top == 1 else [f"{_spell(top)} {name}s"]
        forms = parts + forms
    return [f"{_cardinal(whole)[0]} and {form}" for form in forms[:2]] if whole else forms
