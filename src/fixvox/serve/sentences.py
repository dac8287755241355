"""A grammar's result as text in which a client's own matcher finds the same meaning."""

from collections.abc import Callable

from fixvox.audio import Samples
from fixvox.formats.grammar.numbers import LARGEST, spoken_numbers
from fixvox.formats.grammar.rules import NumberRange, texts_of
from fixvox.recognizer import Recognizer
from fixvox.results import Entity, Result, Word
from fixvox.serve import tuning

WILDCARD = "*"
_MOST_FORMS = 10_000  # of one number


def written(result: Result, dictate: Callable[[Word], str]) -> str:
    """Empty if `dictate` has no words for some wildcard."""
    texts = {word: word.text for word in result.words}
    for entity in result.entities:
        own = [word for word in result.words if entity.start <= word.start < entity.end]
        if entity.text and (digits := _digits(entity)):
            texts |= dict.fromkeys(own, "") | {own[0]: digits}
    for word in (word for word in result.words if word.text == WILDCARD):
        texts[word] = dictate(word)
        if not texts[word]:
            return ""
    return " ".join(filter(None, texts.values())).replace(" 's", "'s")


def _digits(entity: Entity) -> str:
    """For a number that is said otherwise than on a cheque, as "a hundred" and "one oh five" are.
    Other words stay, since they may be a list's: "maximum" can be 100 too."""
    if type(entity.value) not in (int, float) or abs(entity.value) > LARGEST:
        return ""
    for value in (entity.value, -entity.value):  # a range may be multiplied by -1
        whole, tenth = int(value), round(abs(value) % 1 * 10) % 10
        numbers = NumberRange(range(whole, whole + 1), (tenth,) * bool(tenth))
        plain, *others = texts_of(spoken_numbers(numbers), {}, _MOST_FORMS)
        if entity.text in others and entity.text != plain:
            return f"{whole}.{tenth}" if tenth else str(whole)
    return ""


def dictated(dictation: Recognizer, audio: Samples, sentence: Result) -> Callable[[Word], str]:
    """The words under a wildcard. The whole sentence is dictated, which gives them a context."""
    rate, margin = dictation.sample_rate, tuning.DICTATION_MARGIN_SECONDS
    start = max(sentence.words[0].start - margin, 0)
    heard = dictation.decode(
        audio[round(start * rate) : round((sentence.words[-1].end + margin) * rate)], rate
    )
    middles = [(start + (word.start + word.end) / 2, word.text) for word in heard.words]
    return lambda span: " ".join(text for at, text in middles if span.start <= at < span.end)
