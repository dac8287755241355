"""Decodes the speech that was held back, with the model before and after."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fixvox.adapting import tuning
from fixvox.adapting.speech import Utterance
from fixvox.recipe import Recipe, Task
from fixvox.recognizer import Recognizer


def repeated_texts(utterances: Sequence[Utterance]) -> tuple[str, ...]:
    """The distinct texts, if the list is of a few phrases that are said again and again."""
    texts = tuple(dict.fromkeys(utterance.text for utterance in utterances))
    return texts if 1 < len(texts) <= len(utterances) / 2 else ()


def held_back(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Spread over the texts, so that one which is said again and again is on both sides."""
    step = max(tuning.HELD_BACK_ONE_IN, math.ceil(len(utterances) / tuning.MOST_HELD_BACK))
    return sorted(utterances, key=lambda u: u.text)[min(step, len(utterances)) // 2 :: step]


def fitting_task(
    recipe: Recipe, utterances: Sequence[Utterance], scratch: Path
) -> tuple[str, Recipe]:
    """Where the user names no task: what the list suggests, and the recipe for that."""
    if texts := repeated_texts(utterances):
        name, task = f"the list's {len(texts)} phrases", Task(phrases=texts)
    elif "lm" not in recipe.borrowed:
        return "dictation", recipe
    else:
        words = Counter(word for u in utterances for word in [*u.text.split(), "<s>", "</s>"])
        lines = [f"{math.log10(n / words.total()):.4f} {word}" for word, n in words.items()]
        arpa = ["\\data\\", f"ngram 1={len(lines)}", "", "\\1-grams:", *lines, "", "\\end\\", ""]
        (path := scratch / "words.arpa").write_text("\n".join(arpa), "utf-8")
        name, task = "the list's words in any order", Task(lm=path)
    return name, replace(recipe, tasks=(task,))


def heard(recognizer: Recognizer, utterance: Utterance) -> str:
    """Nothing, if it is rejected."""
    return recognizer.decode(utterance.samples, utterance.rate).text
