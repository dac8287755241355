"""Compiles for alignment: one model that scores every senone, and a task for each text."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.build import Compiler, compile_acoustics
from fixvox.compiler.grammar.words import WordArc, WordGraph
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.hmms import all_senones, check_phone_count
from fixvox.compiler.graph.phones import PhoneGraph, StaticGraph
from fixvox.compiler.graph.text import TextGraph
from fixvox.compiler.image import Sections, as_task
from fixvox.compiler.sources import Sources
from fixvox.compiler.tasks import compile_task
from fixvox.plan import COST_UNIT, Plan
from fixvox.text.lexicon import Phones

_KIND = "alignment"
_SHORT_TEXT_WORDS, _REMEMBERED_TEXTS = 4, 256


def alignment_plan(plan: Plan) -> Plan:
    """Beams only widen, with a path score that holds them: a narrow one, meant for decoding, would
    hide disagreements."""
    least = tuning.TASK_DEFAULTS[_KIND]
    beam, max_hmms = max(plan.beam or 0, least.beam), max(plan.max_hmms or 0, least.max_hmms)
    return plan.replace(beam=beam, word_beam=None, max_hmms=max_hmms, path=16)


def model_sections(compiler: Compiler, plan: Plan) -> Sections:
    """A model that scores every senone, with an empty text. "acol" has each senone's column."""
    senones = all_senones(compiler.sources.model)
    sections, _, scorer = compile_acoustics(compiler.sources, plan, senones, COST_UNIT)
    task = TextTasks(compiler.sources, plan, scorer.columns, exact=False).text(
        [], careful=False, ends=True
    )
    return sections | {"acol": scorer.columns.astype("<i4")} | task


class TextTasks:
    """Makes tasks for that model. `columns` places the model's senones among the scores."""

    def __init__(
        self, sources: Sources, plan: Plan, columns: NDArray[np.integer], exact: bool
    ) -> None:
        check_phone_count(sources.model, "alignment")
        self._sources, self._model, self._plan = sources, sources.model, plan
        self._costs = Costs(COST_UNIT, plan.lm, exact)
        self._columns = columns
        self._remembered = lru_cache(_REMEMBERED_TEXTS)(self._text)

    def text(self, words: Sequence[list[Phones]], careful: bool, ends: bool) -> Sections:
        """Short texts recur in a corpus, and take as long to compile as their audio to align."""
        make = self._remembered if len(words) <= _SHORT_TEXT_WORDS else self._text
        return make(tuple(map(tuple, words)), careful, ends)

    def _text(self, said: Sequence[Sequence[Phones]], careful: bool, ends: bool) -> Sections:
        words = list(map(list, said))
        skip_nats = tuning.ALIGN_CAREFUL_SKIP_NATS if careful else tuning.ALIGN_QUICK_SKIP_NATS
        plan = self._plan.replace(beam=tuning.ALIGN_CAREFUL_BEAM) if careful else self._plan
        sharp = (network := self._sources.network(plan)) and network.senones
        slips = tuning.ALIGN_SENONE_SLIPS if sharp else tuning.ALIGN_SLIPS
        return self._sections(TextGraph(self._model, words, skip_nats, slips, ends), plan)

    def any_order(self, words: Sequence[list[Phones]], counts: Sequence[int]) -> Sections:
        """Any sequence of the words, each as likely as its count; each is spelt as its number."""
        total = sum(counts)
        arcs = [WordArc(str(n), (), math.log(total / count), 0) for n, count in enumerate(counts)]
        graph = WordGraph([arcs], {0: 0.0})
        phones = PhoneGraph(self._model, graph, lambda number: words[int(number)])
        return self._sections(phones, self._plan)

    def _sections(self, graph: StaticGraph, plan: Plan) -> Sections:
        return as_task(compile_task(graph, _KIND, plan, self._costs, self._columns, self._sources))
