"""A home of 100 devices and 20 areas, and what hassil makes of Home Assistant's sentences in it."""

import json
from random import Random
from typing import Any

import hassil
import home_assistant_intents
from unicode_rbnf import RbnfEngine

import fixvox

SENTENCES = home_assistant_intents.get_intents("en")
AREAS = """kitchen, living room, bedroom, bathroom, office, garage, hallway, basement, attic,
    dining room, guest room, nursery, laundry room, garden, porch, patio, pantry, study, gym,
    workshop"""
FLOORS = "upstairs, downstairs, ground"
DEVICES = {
    "light": """ceiling light, desk lamp, floor lamp, reading lamp, night light, chandelier,
        bedside lamp, porch light, kitchen spotlights, stair lights, christmas tree, lava lamp,
        mirror light, closet light, cabinet lights, fairy lights, flood light, piano lamp,
        aquarium light, pendant, wall sconce, office lamp, driveway lights, lantern, pool light""",
    "switch": """coffee maker, kettle, toaster, dishwasher, washing machine, dryer, printer,
        fountain, electric blanket, towel rail, water heater, humidifier, air purifier, charger,
        rice cooker, router""",
    "fan": "ceiling fan, desk fan, exhaust fan, tower fan, cooker hood, attic fan",
    "cover": """garage door, bedroom blinds, front gate, skylight, patio awning, left curtain,
        right curtain, roller shutter""",
    "media_player": """television, stereo, sound bar, projector, radio, kitchen speaker,
        record player, bedroom TV""",
    "lock": "front door, back door, side door, shed lock",
    "climate": "thermostat, air conditioner, heat pump, radiator",
    "sensor": "outside temperature, humidity, power usage, battery level, rain gauge",
    "binary_sensor": "smoke alarm, motion sensor, leak detector, mailbox",
    "valve": "main valve, sprinkler, garden hose",
    "scene": "movie night, dinner time, sunrise",
    "script": "good night, leaving home",
    "vacuum": "robot vacuum, dusty",
    "lawn_mower": "lawn mower",
    "todo": "chores, groceries",
    "person": "Alice, Robert, Maria",
    "weather": "forecast",
    "button": "doorbell",
    "input_boolean": "guest mode, vacation mode",
}
ANY_SPEECH = ["pizza", "green apples", "yellow submarine", "dinner is ready", "call the dentist"]
HERE = "the speaker's area"

Meaning = tuple[str, dict[str, Any]] | None


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


LISTS = {
    "name": [
        {"in": name, "out": name, "context": {"domain": domain}}
        for domain, names in DEVICES.items()
        for name in listed(names)
    ],
    "area": listed(AREAS),
    "floor": listed(FLOORS),
}


class Matcher:
    """hassil alone: nothing here goes through fixvox's reader."""

    def __init__(self) -> None:
        lists = SENTENCES["lists"] | {name: {"values": own} for name, own in LISTS.items()}
        self.intents = hassil.Intents.from_dict(SENTENCES | {"lists": lists})
        self.blocks = [block for intent in self.intents.intents.values() for block in intent.data]
        self.numbers = RbnfEngine.for_language("en")

    def meaning(self, text: str, wild_words: bool = False) -> Meaning:
        """Without `wild_words`, a wildcard's value is "*", as fixvox has only its times."""
        found = hassil.recognize_best(
            text, self.intents, intent_context={"area": HERE}, best_slot_name="name"
        )
        if found is None:
            return None
        entities = [own for own in found.entities_list if own.value != HERE]
        return found.intent.name, {
            own.name: "*" if own.is_wildcard and not wild_words else own.value for own in entities
        }

    def draw(self, random: Random) -> str:
        block = random.choice(self.blocks)
        text = self._say(random.choice(block.sentences).expression, block, random)
        polite = random.choices(["{}", "please {}", "can you {}", "{} please"], [17, 1, 1, 1])[0]
        spoken = text.replace("%", " percent").replace("°", " degrees").replace("1/2", "half")
        return " ".join(polite.format(spoken.replace("-", " ")).split())

    def _say(self, part: Any, block: Any, random: Random) -> str:
        if isinstance(part, hassil.TextChunk):
            return part.text
        if isinstance(part, hassil.RuleReference):
            rules = self.intents.expansion_rules | block.expansion_rules
            return self._say(rules[part.rule_name].expression, block, random)
        if isinstance(part, hassil.ListReference):
            return self._entry(part.list_name, block, random)
        items = part.items
        if isinstance(part, hassil.Alternative):
            left_out = part.is_optional and random.random() < 0.5
            items = [] if left_out else [random.choice(items[: len(items) - part.is_optional])]
        elif isinstance(part, hassil.Permutation):
            items = random.sample(items, len(items))
        return "".join(self._say(item, block, random) for item in items)

    def _entry(self, name: str, block: Any, random: Random) -> str:
        values = (self.intents.slot_lists | block.slot_lists)[name]
        if isinstance(values, hassil.WildcardSlotList):
            return random.choice(ANY_SPEECH)
        if isinstance(values, hassil.RangeSlotList):
            return self.numbers.format_number(random.choice(list(values.get_numbers()))).text + " "
        fitting = [
            value
            for value in values.values
            if hassil.util.check_required_context(block.requires_context, value.context, True)
        ]
        return self._say(random.choice(fitting).text_in, block, random)


def recognizer(**settings: Any) -> fixvox.Recognizer:
    grammar = fixvox.Grammar.parse(json.dumps(SENTENCES))
    return fixvox.Recognizer(grammar=grammar, lists=LISTS, **settings)


def meaning_of(result: fixvox.Result) -> Meaning:
    values = {e.name: "*" if e.text == "*" else e.value for e in result.entities}
    return (result.intent, values) if result.intent else None
