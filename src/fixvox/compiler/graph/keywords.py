"""Key phrases in a loop with the garbage model, as a static graph."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.grammar.flat import Numbers
from fixvox.compiler.grammar.graphs import distinct_phrases
from fixvox.compiler.grammar.words import MAX_ARCS, Label, WordArc, WordGraph
from fixvox.compiler.graph.garbage_hmms import ANY, QUIET, GarbageHmm
from fixvox.compiler.graph.phone_lists import DEAD_END, Floats, Masks, PhoneLists, links
from fixvox.compiler.graph.phones import FILLER_LABEL, FINAL, PhoneGraph
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.text.lexicon import Phones
from fixvox.text.normalising import split_phrase

_LOOP = 0  # the state between phrases


class KeywordGraph(PhoneGraph):
    """A whole phrase is one word of the vocabulary, which its last phone carries."""

    _FREE_CHOICES = float("inf")  # a phrase is no less likely for having many beside it

    def __init__(
        self, model: AcousticModel, phrases: Iterable[str], pronounce: Callable[[str], list[Phones]]
    ) -> None:
        super().__init__(model, _loop_of(phrases), pronounce)

    def thresholds(self, given: Mapping[str, float]) -> NDArray[np.uint16]:
        """Section "wthr", from those of some phrases."""
        own = {" ".join(split_phrase(phrase)): value for phrase, value in [*given.items()][::-1]}
        codes = {word: round(value * lib.FV_CERTAIN) for word, value in own.items()}
        return np.array([codes.get(word, lib.FV_NO_THRESHOLD) for word in self.words], "<u2")

    def _garbage(self) -> list[GarbageHmm]:
        return [
            GarbageHmm(ANY, tuning.KEYWORD_SPEECH_NATS, tuning.KEYWORD_NETWORK_NATS),
            GarbageHmm(QUIET, 0.0),
            GarbageHmm(QUIET, tuning.KEYWORD_HESITATION_NATS),
        ]

    def _number_words(self, labels: list[Label]) -> Numbers:
        ends = np.array([bool(tags) for _, tags, _ in labels])
        super()._number_words([(tags[0], (), ()) for _, tags, _ in labels if tags])
        return np.asarray(np.cumsum(ends) * ends)

    def _rights(self, first_phones: Masks) -> Masks:
        first_phones[_LOOP] = np.arange(first_phones.shape[1]) == self._model.silence
        return first_phones

    def _add_pauses(
        self, lists: PhoneLists, final_costs: Floats, goes_on: Masks, rests: Masks
    ) -> None:
        speech, quiet, hesitation = range(self._first_extra, self._first_extra + 3)
        (between, inside), loop = np.split(lists.pauses, [1]), lists.after_silence[_LOOP]
        for hmm in (speech, quiet):
            lists.add(links(between, hmm, tuning.KEYWORD_FILLER_NATS, FILLER_LABEL, loop))
        lists.add(links(between, FINAL, 0, 0, DEAD_END))
        lists.add(links(inside, hesitation, 0, 0, lists.after_silence[1:]))
        # Half a phrase can leave the loop's own path outside the beam, so it needs a way back.
        lists.add(links(inside, quiet, tuning.KEYWORD_GIVE_UP_NATS, FILLER_LABEL, loop))


def _loop_of(phrases: Iterable[str]) -> WordGraph:
    """A tree of words whose leaves lead back to its root, each tagged with its phrase."""
    arcs: list[list[WordArc]] = [[]]
    children: dict[tuple[int, str], int] = {}
    distinct = list(distinct_phrases(phrases))
    if sum(map(len, distinct)) > MAX_ARCS:
        raise FormatError(f"the keywords pass the limit of {MAX_ARCS:,} words in all")
    for words in distinct:
        state = _LOOP
        for word in words[:-1]:
            child = children.setdefault((state, word), len(arcs))
            if child == len(arcs):
                arcs[state].append(WordArc(word, (), 0.0, child))
                arcs.append([])
            state = child
        arcs[state].append(WordArc(words[-1], (" ".join(words),), 0.0, _LOOP))
    if not arcs[_LOOP]:
        raise FormatError("the list of keywords is empty")
    return WordGraph(arcs, {_LOOP: 0.0})
