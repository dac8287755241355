"""The ways to say numbers in English, with the steps that lead from their words to their values."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from fixvox import tuning
from fixvox.formats.grammar.rules import (
    NULL,
    Choice,
    Expansion,
    NumberRange,
    Series,
    Step,
    Words,
    one_of,
    optional,
)

LARGEST = 999_999_999

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SCALES = {1_000_000: "million", 1000: "thousand", 100: "hundred"}
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_IRREGULAR |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_NOON, _DAY = 720, 1440  # minutes

_Set = Sequence[int]  # in rising order


def _say(text: str, *steps: Step) -> Expansion:
    """The text may hold alternatives, parted by |."""
    return one_of([Words(form, 0, steps) if form else NULL for form in text.split("|")])


def _then(*items: Expansion) -> Expansion:
    return Series(list(items))


def _plus(value: int, times: int = 1) -> Step:
    return Step("digit", times, value)


def _unit(size: int) -> Step:
    return Step("unit", size)


def _within(values: _Set, low: int, high: int) -> _Set:
    return values[bisect_left(values, low) : bisect_left(values, high)]


def _split(values: _Set, base: int) -> Iterator[tuple[_Set, _Set]]:
    """Quotients that have the same remainders, and those."""
    quotients: dict[_Set, list[int]] = {}
    for quotient in range(values[0] // base, values[-1] // base + 1) if values else ():
        low = quotient * base
        if own := _within(values, low, low + base):
            if isinstance(own, range):
                rest: _Set = range(own.start - low, own.stop - low, own.step)
            else:
                rest = tuple(value - low for value in own)
            quotients.setdefault(rest, []).append(quotient)
    return ((tuple(own), rest) for rest, own in quotients.items())


def _nth(word: str) -> str:
    return _IRREGULAR.get(word) or (f"{word[:-1]}ieth" if word.endswith("y") else f"{word}th")


def _below_100(values: _Set, times: int = 1, last: Callable[[str], str] = str) -> Expansion:
    """The first word multiplies what was said before by `times`, and `last` spells the last."""
    forms = [_say(last(_SMALL[n]), _plus(n, times)) for n in _within(values, 1, 20)]
    for all_tens, units in _split(_within(values, 20, 100), 10):
        tens = [(_TENS[n - 2], _plus(10 * n, times)) for n in all_tens]
        if units[0] == 0:
            forms += [_say(last(word), step) for word, step in tens]
        if units[-1]:
            forms.append(_then(one_of([_say(*ten) for ten in tens]), _below_100(units, 1, last)))
    return one_of(forms)


def _after_scale(rest: _Set) -> Expansion:
    joined = _then(_say("and"), _below_100(rest))
    return one_of([_cardinal(rest, first=False), joined, *[NULL] * (rest[0] == 0)])


def _cardinal(values: _Set, first: bool = True) -> Expansion:
    """From 1 up, as a cheque has it. Only a number's `first` part may be "a hundred"."""
    forms, above = [_below_100(values)], LARGEST + 1
    for base, name in _SCALES.items():
        step = _plus(0, base) if base == 100 else _unit(base)
        for counts, rest in _split(_within(values, base, above), base):
            heads = [_then(_cardinal(counts, first), _say(name, step))]
            if first and counts[0] == 1:
                heads.append(_say(f"a {name}|{name}", _plus(1), step))
            forms.append(_then(one_of(heads), _after_scale(rest)))
        above = base
    return one_of(forms)


def _pair(rest: _Set, times: int) -> Expansion:
    """The last two digits, as in a year or on a clock."""
    oh = _then(_say("oh", _plus(0, times)), _below_100(_within(rest, 1, 10)))
    return one_of([oh, _below_100(_within(rest, 10, 100), times)])


def _digits(values: _Set, base: int) -> Expansion:
    forms = []
    for digits, rest in _split(values, base):
        digit = one_of([_say(_SMALL[n] + "|oh" * (n == 0), _plus(n, 10)) for n in digits])
        forms.append(_then(digit, _digits(rest, base // 10)) if base > 1 else digit)
    return one_of(forms)


def _positive(values: _Set) -> Expansion:
    """The short forms cost more, so that "to twenty" is never taken for "two twenty"."""
    hundreds, thousands = _within(values, 100, 1000), _within(values, 1000, 10_000)
    short = [_digits(hundreds, 100), _digits(thousands, 1000)]
    for counts, rest in _split(_within(values, 100, 10_000), 100):
        short.append(_then(_below_100(counts), _pair(rest, 100)))
        odd = _below_100([n for n in counts if n > 10 and n % 10])
        short.append(_then(odd, _say("hundred", _plus(0, 100)), _after_scale(rest)))
    return Choice([(1.0, _cardinal(values)), (tuning.SHORT_NUMBER_WEIGHT, one_of(short))])


def spoken_numbers(numbers: NumberRange) -> Expansion:
    """Without their multiplier."""
    values = numbers.values
    negated = range(-values[-1], -values[0] + 1, values.step)
    forms = [_positive(_within(values, 1, LARGEST + 1))]
    forms += [_say("zero", _plus(0))] * (0 in values)
    if values[0] < 0:
        minus = _say("minus|negative", Step("scale", -1))
        forms.append(_then(minus, _positive(_within(negated, 1, LARGEST + 1))))
    tenth = Step("scale", 1, 1)
    fractions = [_say(f"point {_SMALL[n]}", tenth, _plus(n, 10)) for n in numbers.tenths]
    fractions += [_say("and a half", tenth, _plus(5, 10))] * (5 in numbers.tenths)
    return _then(one_of(forms), one_of([*fractions, NULL]))


def _ordinal() -> Expansion:
    small, times_100 = _below_100(range(100), last=_nth), _plus(0, 100)
    count = one_of([_below_100(range(10)), _say("a", _plus(1))])
    rest = _then(_say("hundred", times_100), _say("and|"), small)
    hundreds = _then(count, one_of([_say("hundredth", times_100), rest]))
    return one_of([small, hundreds, _say("hundredth", _plus(100))])


def _amount_of(name: str, seconds: int) -> Expansion:
    count, a = _cardinal(range(1000)), "an" if name == "hour" else "a"
    unit = partial(_say, f"{name}|{name}s")
    whole = _then(one_of([count, _say(a, _plus(1))]), unit(_unit(seconds)))
    if seconds == 1:
        return whole
    half = _plus(1), _unit(seconds // 2)
    forms = [
        _then(whole, optional(_say("and a half", *half))),
        _then(count, _say("and a half", _plus(1, 2)), unit(_unit(seconds // 2))),
        _say(f"half {a} {name}|a half {name}", *half),
    ]
    if name == "hour":
        forms.append(_say("a quarter of an hour|quarter of an hour", _plus(15), _unit(60)))
        forms.append(_say("three quarters of an hour", _plus(45), _unit(60)))
    return one_of(forms)


def _duration() -> Expansion:
    """Seconds. Any of the units, from the longest down."""
    amounts = [_amount_of(name, seconds) for name, seconds in _SECONDS.items()]
    later = [optional(_then(_say("and|"), amount)) for amount in amounts]
    return one_of([_then(amount, *later[n + 1 :]) for n, amount in enumerate(amounts)])


def _clock_time() -> Expansion:
    """Minutes after midnight. With no part of the day, from 1:00 to 12:59."""

    def hour(minutes: Callable[[int], int]) -> Expansion:
        return one_of([_say(_SMALL[n], _plus(minutes(n)), _unit(1)) for n in range(1, 13)])

    def named(midnight: int) -> Expansion:
        return one_of([_say("noon|midday", _plus(_NOON)), _say("midnight", _plus(midnight))])

    counted = _then(_below_100(range(30)), _say("minutes|minute|"))
    offset = one_of([counted, _say("a quarter|quarter", _plus(15))])
    past = _then(one_of([offset, _say("half", _plus(30))]), _say("past|after", _unit(1)))
    to = _then(offset, _say("to|before", _unit(-1)))
    minutes, on_the_hour = _pair(range(60), 1), hour(lambda n: 60 * n)
    before = _then(to, hour(lambda n: 60 * (n if n > 1 else 13)))
    after = one_of(
        [_then(on_the_hour, one_of([minutes, _say("o'clock|")])), _then(past, on_the_hour)]
    )
    morning = Step("wrap", _NOON)
    night = _plus(_NOON // 2), morning, _plus(_DAY - _NOON // 2), Step("wrap", _DAY)
    parts_of_day = [
        _say("in the morning|this morning", morning),
        _say("in the afternoon|this afternoon|in the evening|this evening", morning, _plus(_NOON)),
        _say("at night|tonight", *night),
        NULL,
    ]

    def halves(short: int) -> list[Expansion]:
        """They belong to the hour that is named, which a time may fall so many minutes short of."""
        back = [(_plus(_DAY + start - short), Step("wrap", _DAY)) for start in (0, _NOON)]
        return [
            _say(w, _plus(short), morning, *b) for w, b in zip(("a.m.", "p.m."), back, strict=True)
        ]

    late = one_of([_below_100(range(13, 24)), _say("zero", _plus(0))])
    return one_of(
        [
            _then(after, one_of(halves(0) + parts_of_day)),
            _then(before, one_of(halves(30) + parts_of_day)),
            _then(late, one_of([_pair(range(60), 60), _say("hundred|o'clock", _unit(60))])),
            _then(optional(past), _say("twelve|"), named(0)),
            _then(to, named(_DAY)),
        ]
    )


_SHIPPED: dict[str, Callable[[], Expansion]] = {
    "digit": lambda: _digits(range(10), 1),
    "number": lambda: spoken_numbers(NumberRange(range(-LARGEST, LARGEST + 1))),
    "ordinal": _ordinal,
    "percentage": lambda: _then(spoken_numbers(NumberRange(range(101))), _say("percent")),
    "duration": _duration,
    "time": _clock_time,
}
SHIPPED_GRAMMAR, SHIPPED_RULES = "fixvox", tuple(_SHIPPED)


@cache
def shipped_rule(name: str) -> Expansion:
    return _SHIPPED[name]()
