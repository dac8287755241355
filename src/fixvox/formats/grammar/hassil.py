"""hassil's sentence files, as Home Assistant has them."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

from hassil.expression import ListReference
from hassil.intents import Intents, RangeFractionType, RangeSlotList
from hassil.util import is_template

from fixvox import tuning
from fixvox.errors import FormatError
from fixvox.formats.grammar.hassil_files import Items, Table, Text, checked, merged
from fixvox.formats.grammar.hassil_templates import Templates, parsed
from fixvox.formats.grammar.rules import (
    NULL,
    Choice,
    Entry,
    Expansion,
    Filter,
    Intent,
    ListUse,
    NumberRange,
    Reference,
    Repeat,
    Rule,
    Sentences,
    Series,
    Values,
    Wildcard,
    Words,
    one_of,
    texts_of,
)
from fixvox.formats.grammar.values import MAX_ENTRIES

MAX_COPIED_CONTEXTS = 100

# Home Assistant supplies these three lists. Only devices have a context, and a home may have no
# floors.
_DEVICES, _AREAS, _FLOORS = "name", "area", "floor"
# Of two readings, it prefers that with the longer name of a device, and then that with more of
# its words outside the slots.
_DEVICE_HANDICAP, _SLOT_HANDICAP = -4, 2

Files = Iterable[tuple[str, Path]]


def hassil_sentences(
    files: Files, whole: Path, top: str | None, lists: Collection[str]
) -> list[Sentences]:
    """Of the intent `top`, or else of all. `whole` names the files, and `lists` are given."""
    reader = _Reader(merged(files, whole), lists)
    names = sorted(reader.intents)  # hassil's last resort between two readings
    if top is not None and top not in names:
        raise FormatError(f"{whole}: has no intent {top}, only {', '.join(names[:20])}")
    found = [own for name in names if top in (None, name) for own in reader.sentences(name)]
    if not found:
        raise FormatError(f"{whole}: has no sentences under 'intents:'")
    return found


def check_hassil(text: str, path: Path) -> None:
    """The syntax of the file and of its templates."""
    reader = _Reader(merged([(text, path)], path), ())
    templates = list(reader.rules.values())
    for name in reader.intents:
        templates += [text for block in reader.blocks(name) for text in _sentences(block)]
    for template in templates:
        parsed(template)


def _sentences(block: Table) -> list[Text]:
    return block.part("sentences", Items, needed=True).each(Text, "a sentence")


def _rules(table: Table) -> dict[Text, Text]:
    return table.part("expansion_rules", Table).named(Text, "an expansion rule")


def _lists(table: Table) -> dict[Text, Table]:
    return table.part("lists", Table).named(Table, "a list")


class _Reader:
    def __init__(self, table: Table, given: Collection[str]) -> None:
        self.intents = table.part("intents", Table).named(Table, "an intent")
        self.rules, self._lists, self._given = _rules(table), _lists(table), given
        self._spaced = not table.part("settings", Table).get("ignore_whitespace")
        self._skipped = _skip_words(table.part("skip_words", Items))
        self._values: dict[int, Values] = {}

    def blocks(self, name: Text) -> list[Table]:
        return self.intents[name].part("data", Items, needed=True).each(Table, "an item of 'data'")

    def sentences(self, name: Text) -> Iterator[Sentences]:
        for block in self.blocks(name):
            if not (texts := _sentences(block)):
                continue
            rules = self.rules | own if (own := _rules(block)) else self.rules
            lists = self._lists | _lists(block)
            excludes = _filter(block.part("excludes_context", Table))
            for requires, copied in _requirements(block.part("requires_context", Table)):
                use = partial(self._use, lists, rules, requires, excludes)
                templates = Templates(rules, use, self._spaced)
                spoken = {str(n): templates.rule(text, str(name)) for n, text in enumerate(texts)}
                body = one_of([Reference(key, rule.line) for key, rule in spoken.items()])
                rule = Rule(texts[0].path, texts[0].line, str(name), True, body, spoken)
                fixed = copied | block.part("slots", Table)
                slots = tuple((str(slot), _json(value, block)) for slot, value in fixed.items())
                yield Sentences(self._politely(rule), Intent(str(name), slots))

    def _politely(self, rule: Rule) -> Rule:
        """hassil skips words anywhere. People say them before and after a command."""
        if self._skipped:
            rule.links["skipped"] = self._skipped
            skipped = Reference("skipped", rule.line)
            before, after = (
                Choice([(1.0, NULL), (tuning.SKIP_WORD_WEIGHT, words)])
                for words in (Repeat(skipped), skipped)
            )
            rule.body = Series([before, rule.body, after])
        return rule

    def _use(
        self,
        lists: Mapping[Text, Table],
        rules: Mapping[Text, Text],
        requires: Filter,
        excludes: Filter,
        reference: ListReference,
        user: Text,
    ) -> Expansion:
        name, slot = reference.list_name, "" if reference.is_capture else reference.slot_name
        table = lists.get(Text(name))
        own: Values | None = None
        if table is not None and name not in self._given:
            if "values" not in table and "range" not in table and table.get("wildcard"):
                return Wildcard(slot)
            read = self._values if rules is self.rules else {}  # an entry may use a block's rules
            if id(table) not in read:
                read[id(table)] = self._read_list(name, table, rules)
            own = read[id(table)]
        elif inline := reference.get_inline_range():
            bounds = dict(zip(("from", "to", "step"), inline, strict=True))
            own = self._range(name, bounds, user)
        if own is not None:
            keys = {key for entry in own for key, _ in entry.context} if type(own) is tuple else ()
            requires = tuple(pair for pair in requires if pair[0] in keys or name == _DEVICES)
        elif name in (_AREAS, _FLOORS):
            requires = ()
        handicap = _DEVICE_HANDICAP if slot == _DEVICES else _SLOT_HANDICAP
        return ListUse(name, slot, user.line, own, requires, excludes, name == _FLOORS, handicap)

    def _read_list(self, name: str, table: Table, rules: Mapping[Text, Text]) -> Values:
        if "values" in table:
            values = table.part("values", Items)
            entries = (entry for value in values for entry in _entries(name, value, values, rules))
            return tuple(islice(entries, MAX_ENTRIES + 1))  # which the compiler then refuses
        if "range" in table:
            return self._range(name, table.part("range", Table), table)
        raise table.error(f"the list <{name}> needs 'values:', 'range:' or 'wildcard: true'")

    def _range(self, name: str, bounds: Mapping[str, Any], place: Text | Table) -> Values:
        alone = {"language": "", "intents": {}, "lists": {name: {"range": bounds}}}
        try:
            found = Intents.from_dict(alone).slot_lists[name]
        except KeyError as error:
            raise place.error(f"the range <{name}> needs {error}") from None
        except (AssertionError, TypeError, ValueError, OverflowError) as error:
            raise place.error(f"the range <{name}> cannot be used: {error}") from None
        assert isinstance(found, RangeSlotList)
        tenths = tuple(round(10 * n) for n in RangeFractionType.get_fractions(found.fraction_type))
        multiplier = 1 if found.multiplier is None else json.loads(_json(found.multiplier, place))
        return NumberRange(range(found.start, found.stop + 1, found.step), tenths, multiplier)


def _entries(name: str, item: object, values: Items, rules: Mapping[Text, Text]) -> Iterator[Entry]:
    what, value, context = f"an entry of the list <{name}>", None, {}
    if isinstance(item, Table):
        value = json.loads(_json(item.get("out"), item))
        context = json.loads(_json(item.part("context", Table), item))
        text = item.part("in", Text, needed=True)
    else:
        text = checked(item, Text, values, what)

    def no_list(reference: ListReference, user: Text) -> Expansion:
        raise user.error(f"{what} cannot use another list, here <{reference.list_name}>")

    forms: Iterable[str] = [str(text).strip()]
    try:
        if is_template(text):
            rule = Templates(rules, no_list, spaced=True).rule(text, name)
            forms = dict.fromkeys(texts_of(rule.body, rule.links, MAX_ENTRIES + 1))
    except RecursionError:
        raise text.error(f"{what} has no end") from None
    place = f"{text.path}, line {text.line}"
    for form in filter(None, forms):
        yield Entry(form, form if value is None else value, tuple(context.items()), place)


def _skip_words(listed: Items) -> Rule | None:
    phrases = [text for text in listed.each(Text, "a skip word") if text.strip()]
    body = one_of([Words(str(text), text.line) for text in phrases])
    return Rule(listed.path, listed.line, "skip_words", False, body) if phrases else None


def _filter(context: Table) -> Filter:
    """Without the keys that take any value: those are the caller's, such as the speaker's area."""
    pairs = []
    for key, wanted in json.loads(_json(context, context)).items():
        if (value := wanted.get("value") if isinstance(wanted, dict) else wanted) is not None:
            pairs.append((key, tuple(value) if isinstance(value, list) else (value,)))
    return tuple(pairs)


def _requirements(context: Table) -> Iterator[tuple[Filter, dict[str, Any]]]:
    """With the slots that they are copied to, for which each value needs its own sentences."""
    choices: list[list[tuple[tuple[str, tuple[Any, ...]], dict[str, Any]]]] = []
    for key, values in _filter(context):
        slot = wanted.get("slot") if isinstance(wanted := context.get(key), dict) else None
        name = slot if isinstance(slot, str) else key
        apart = [((key, (value,)), {name: value}) for value in values]
        choices.append(apart if slot else [((key, values), {})])
    for count, picks in enumerate(product(*choices)):
        if count == MAX_COPIED_CONTEXTS:
            raise context.error(f"copies more than the limit of {count:,} contexts to slots")
        copied = {name: value for _, slots in picks for name, value in slots.items()}
        yield tuple(pair for pair, _ in picks), copied


def _json(value: object, place: Text | Table) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise place.error(f"{value!r:.40} is not a value that JSON can hold") from None
