"""Leans a language model towards the user's text, `domain=`, and names, `boost=`."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.dictionary import fold
from fixvox.formats.language_model import holds_language_model, read_language_model
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.formats.lm.sources import Source
from fixvox.ngrams import tuning
from fixvox.ngrams.corpus import Corpus
from fixvox.ngrams.kneser_ney import estimate
from fixvox.ngrams.making import read_corpus
from fixvox.ngrams.mixing import Weights, mix
from fixvox.ngrams.reading import reading_in
from fixvox.ngrams.scoring import deserved_weight, renumbered
from fixvox.text.lexicon import Lexicon
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import split_phrase


def leaning_model(
    path: Path, domain: Sequence[Source], boost: Sequence[str], lexicon: Lexicon
) -> NgramModel:
    """The model in the file, as it is if there is no domain and nothing to boost."""
    text = _read_domain(domain, lexicon) if domain else None  # first, as it may be refused
    phrases = [_words_of(phrase, lexicon) for phrase in boost]
    model = read_language_model(path)
    if text:
        guest = estimate(text) if isinstance(text, Corpus) else text
        merit = deserved_weight(text, model) if isinstance(text, Corpus) else tuning.MODEL_MERIT
        unigrams, start = (np.interp(merit, (0, 1), ends) for ends in tuning.DOMAIN_WEIGHTS)
        weights = Weights(float(unigrams), float(start), tuning.HISTORY_EXPONENT)
        model = mix(model, _with_few_guesses(guest, lexicon), weights)
    return _boosted(model, phrases) if phrases else model


def _read_domain(domain: Sequence[Source], lexicon: Lexicon) -> Corpus | NgramModel:
    models = [part for part in domain if isinstance(part, Path) and holds_language_model(part)]
    if models and len(domain) > 1:
        raise FormatError(f"{models[0]}: is a language model, so it must be the only domain")
    if models:
        return read_language_model(models[0])
    return read_corpus(domain, reading_in(lexicon.language, lexicon.known))


def _with_few_guesses(model: NgramModel, lexicon: Lexicon) -> NgramModel:
    """Without the rarest of the words that the dictionary lacks, if they are very many."""
    unknown = [n for n, word in enumerate(model.vocabulary) if not lexicon.known(word)]
    unknown = [n for n in unknown if model.vocabulary[n][0] != "<"]
    unknown.sort(key=model.orders[0].cost.__getitem__)
    if not (dropped := unknown[tuning.DOMAIN_NEW_WORDS :]):
        return model
    doubt(
        None,
        f"the domain has {len(unknown):,} words that the dictionary lacks; the "
        f"{len(dropped):,} rarest are left out, unless boost= or words= names them",
    )
    kept = np.ones(len(model.vocabulary), bool)
    kept[dropped] = False
    orders = renumbered(model, np.where(kept, np.cumsum(kept) - 1, -1))
    return NgramModel([model.vocabulary[n] for n in np.flatnonzero(kept)], orders)


def _words_of(phrase: str, lexicon: Lexicon) -> list[str]:
    refuse_marks(phrase, "boost=", lexicon.known)
    if not (words := [word.strip(",;!?") or word for word in split_phrase(phrase)]):
        raise FormatError(f"boost=: {phrase!r} has no word")
    for word in words:
        lexicon.pronounce(word)  # a language model's words that cannot be said are only left out
    return words


def _boosted(model: NgramModel, phrases: list[list[str]]) -> NgramModel:
    """Mixes in a model in which the words are equally likely, and follow as in the phrases."""
    spellings = {fold(word): word for word in reversed(list(chain(*phrases)))}
    numbers, count = {key: n for n, key in enumerate(spellings)}, len(spellings)
    pairs = sorted({p for words in phrases for p in pairwise(numbers[fold(w)] for w in words)})
    choices = Counter(first for first, _ in pairs)
    stops = np.array([1 - tuning.BOOST_GOES_ON * (n in choices) for n in range(count)])
    orders = [_ngrams([(n,) for n in range(count)], np.full(count, 1 / count), stops)]
    if pairs:
        chances = [
            tuning.BOOST_GOES_ON / choices[first] + stops[first] / count for first, _ in pairs
        ]
        orders.append(_ngrams(pairs, np.array(chances), np.ones(len(pairs))))
    weight = min(tuning.BOOST_PROBABILITY * count, tuning.BOOST_MOST_WEIGHT)
    mixed = mix(model, NgramModel(list(spellings.values()), orders), Weights(weight, weight, 1.0))
    # A word that now owes most of its probability to the boost takes the user's spelling.
    vocabulary = list(mixed.vocabulary)
    for n in np.flatnonzero(model.orders[0].cost > np.log(count / weight)).tolist():
        vocabulary[n] = spellings.get(fold(vocabulary[n]), vocabulary[n])
    return NgramModel(vocabulary, mixed.orders)


def _ngrams(
    words: Sequence[tuple[int, ...]], chances: NDArray[np.float64], backoffs: NDArray[np.float64]
) -> Ngrams:
    cost, backoff = (-np.log([chances, backoffs])).astype(np.float32)
    return Ngrams(np.array(words, np.int32), cost, backoff)
