"""Decodes the speech that was held back, with the model before and after."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fixvox.adapting import tuning
from fixvox.adapting.speech import Utterance
from fixvox.base.threads import map_in_order
from fixvox.evaluation.word_errors import word_errors
from fixvox.recipe import Recipe, Task
from fixvox.recognizer import Recognizer
from fixvox.text.normalising import bare


def text_of(utterance: Utterance) -> str:
    return " ".join(map(bare, utterance.tokens))


def held_back(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Spread over the texts, so that one which is said again and again is on both sides."""
    step = max(tuning.HELD_BACK_ONE_IN, math.ceil(len(utterances) / tuning.MOST_HELD_BACK))
    return sorted(utterances, key=text_of)[min(step, len(utterances)) // 2 :: step]


def fitting_task(
    recipe: Recipe, utterances: Sequence[Utterance], scratch: Path
) -> tuple[str, Recipe]:
    """Where the user names no task: what the list suggests, and the recipe for that."""
    texts = Counter(map(text_of, utterances))
    if 1 < len(texts) <= len(utterances) / 2:
        name, task = f"the list's {len(texts)} phrases", Task(phrases=tuple(texts))
    elif "lm" not in recipe.borrowed:
        return "dictation", recipe
    else:
        words = Counter(word for text in texts for word in [*text.split(), "<s>", "</s>"])
        lines = [f"{math.log10(n / words.total()):.4f} {word}" for word, n in words.items()]
        arpa = ["\\data\\", f"ngram 1={len(lines)}", "", "\\1-grams:", *lines, "", "\\end\\", ""]
        (path := scratch / "words.arpa").write_text("\n".join(arpa), "utf-8")
        name, task = "the list's words in any order", Task(lm=path)
    return name, replace(recipe, tasks=(task,))


def errors(recognizer: Recognizer, utterances: Sequence[Utterance], jobs: int) -> int:
    """Of words. Those of a rejected utterance are all missed."""

    def count(utterance: Utterance) -> int:
        heard = recognizer.decode(utterance.samples, utterance.rate)
        return word_errors(text_of(utterance), heard.text)

    return sum(map_in_order(count, utterances, jobs))
