"""Compiles for alignment: one base image that scores every senone, and an overlay for each text."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.build import Compiler, compile_acoustics
from fixvox.compiler.graph.hmms import check_phone_count
from fixvox.compiler.graph.phones import PhoneGraph, StaticGraph
from fixvox.compiler.graph.text import TextGraph
from fixvox.compiler.graph.words import WordArc, WordGraph
from fixvox.compiler.image import Sections
from fixvox.compiler.tasks import compile_search, costs_for
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan
from fixvox.text.lexicon import Phones

WITHOUT_ADAPTATION: Sections = {"fada": np.empty(0, np.uint8)}  # in an overlay, hides the base's

_TASK = "alignment"


def alignment_plan(plan: Plan) -> Plan:
    """Beams only widen: a narrow one, meant for decoding, would hide disagreements."""
    least = tuning.TASK_DEFAULTS[_TASK]
    beam, max_hmms = max(plan.beam or 0, least.beam), max(plan.max_hmms or 0, least.max_hmms)
    return plan.replace(beam=beam, word_beam=None, max_hmms=max_hmms)


def base_sections(compiler: Compiler, plan: Plan) -> Sections:
    """The front end and the scorer. Section "acol" has the column of each senone."""
    senones = np.arange(len(compiler.sources.model.senone_codebook))
    unit = costs_for(_TASK, plan, exact=False).unit
    frontend, scorer = compile_acoustics(compiler.sources, plan, senones, unit)
    return frontend.sections | scorer.sections | {"acol": scorer.columns.astype("<i4")}


class Overlays:
    """Makes the search's sections. `columns` places the model's senones among the scores."""

    def __init__(
        self, model: AcousticModel, plan: Plan, columns: NDArray[np.integer], exact: bool
    ) -> None:
        check_phone_count(model, "alignment")
        self._model, self._plan = model, plan
        self._costs = costs_for(_TASK, plan, exact)
        self._columns = columns

    def text(self, words: Sequence[list[Phones]], careful: bool, ends: bool) -> Sections:
        skip_nats = tuning.ALIGN_CAREFUL_SKIP_NATS if careful else tuning.ALIGN_QUICK_SKIP_NATS
        plan = self._plan.replace(beam=tuning.ALIGN_CAREFUL_BEAM) if careful else self._plan
        return self._sections(TextGraph(self._model, words, skip_nats, ends), plan)

    def any_order(self, words: Sequence[list[Phones]], counts: Sequence[int]) -> Sections:
        """Any sequence of the words, each as likely as its count; each is spelt as its number."""
        total = sum(counts)
        arcs = [WordArc(str(n), (), math.log(total / count), 0) for n, count in enumerate(counts)]
        graph = WordGraph([arcs], {0: 0.0})
        phones = PhoneGraph(self._model, graph, lambda number: words[int(number)])
        return self._sections(phones, self._plan)

    def _sections(self, graph: StaticGraph, plan: Plan) -> Sections:
        columns = self._columns
        return compile_search(graph, _TASK, plan, self._costs, columns, len(columns) + 2)
