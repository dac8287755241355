"""Key phrases in a loop with the garbage model, as a static graph."""

from collections.abc import Callable, Iterable

from fixvox import tuning
from fixvox.compiler.graph.garbage_hmms import ANY, QUIET, GarbageHmm
from fixvox.compiler.graph.grammar import distinct_phrases
from fixvox.compiler.graph.phones import FILLER_LABEL, FINAL, Arc, PhoneGraph
from fixvox.compiler.graph.words import MAX_ARCS, WordArc, WordGraph
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.text.lexicon import Phones

_LOOP = 0  # the state between phrases


class KeywordGraph(PhoneGraph):
    """A whole phrase is one word of the vocabulary, which its last phone carries."""

    _FREE_CHOICES = float("inf")  # a phrase is no less likely for having many beside it

    def __init__(
        self, model: AcousticModel, phrases: Iterable[str], pronounce: Callable[[str], list[Phones]]
    ) -> None:
        super().__init__(model, _loop_of(phrases), pronounce)

    def _garbage(self) -> list[GarbageHmm]:
        return [
            GarbageHmm(ANY, tuning.KEYWORD_SPEECH_NATS),
            GarbageHmm(QUIET, 0.0),
            GarbageHmm(QUIET, tuning.KEYWORD_HESITATION_NATS),
        ]

    def _entry(self, arc: WordArc) -> tuple[str, tuple[str, ...]] | None:
        return (arc.tags[0], ()) if arc.tags else None

    def _rights(self, state: int) -> Iterable[int]:
        return (self._model.silence,) if state == _LOOP else super()._rights(state)

    def _pause_arcs(self, state: int) -> list[Arc]:
        speech, quiet, hesitation = range(self._first_extra, self._first_extra + 3)
        silence, loop = self._model.silence, self._after_silence(_LOOP)
        if state == _LOOP:
            arcs = [
                (hmm, tuning.KEYWORD_FILLER_NATS, FILLER_LABEL, loop) for hmm in (speech, quiet)
            ]
            arcs.append((FINAL, 0.0, 0, 0))
            firsts = list(self._leaving[state])
        else:
            # Half a phrase can leave the loop's own path outside the beam, so it needs a way back.
            arcs = [
                (hesitation, 0.0, 0, self._after_silence(state)),
                (quiet, tuning.KEYWORD_GIVE_UP_NATS, FILLER_LABEL, loop),
            ]
            firsts = [silence]
        for first in firsts:
            arcs += self._first_arcs(state, first, silence)
        return arcs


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
