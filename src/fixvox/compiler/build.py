"""Compiles a recipe under any number of plans."""

import json
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fixvox.compiler.frontend.cepstra import CompiledFrontend, compile_frontend
from fixvox.compiler.graph.grammar import grammar_graph, phrases_graph
from fixvox.compiler.graph.keywords import KeywordGraph
from fixvox.compiler.graph.phones import PhoneGraph
from fixvox.compiler.image import Sections
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.compiler.scorer.sections import CompiledScorer, compile_scorer
from fixvox.compiler.sources import Sources
from fixvox.compiler.tasks import Graph, compile_search, costs_for
from fixvox.errors import FormatError
from fixvox.formats.language_model import read_language_model
from fixvox.plan import FRONTEND_KEYS, SCORER_WIDTHS, Plan
from fixvox.recipe import Recipe

STEPS = 5
_MOST_GUESSES_LISTED = 1000
_UNSEEN_BY_SEARCH = (*FRONTEND_KEYS, *SCORER_WIDTHS, "distance")


def compile_acoustics(
    sources: Sources, plan: Plan, senones: ArrayLike, unit: float
) -> tuple[CompiledFrontend, CompiledScorer]:
    """From samples to the senones' scores, in steps of `unit` nats."""
    model = sources.model
    frontend = compile_frontend(model, plan, sources.mean)
    steps, garbage = frontend.feature_steps, sources.garbage(plan)
    return frontend, compile_scorer(model, plan, senones, steps, unit=unit, garbage=garbage)


class Compiler:
    """Keeps what no plan changes, and the last search. `report` hears how many STEPS are done."""

    def __init__(self, recipe: Recipe, report: Callable[[float], object] = lambda n: None) -> None:
        self.recipe, self.sources, self._report = recipe, Sources(recipe), report
        self._last_search: tuple[object, Sections] = None, {}

    @cached_property
    def graph(self) -> Graph:
        recipe, model, lexicon = self.recipe, self.sources.model, self.sources.lexicon
        if recipe.lm:
            language_model = read_language_model(recipe.lm)
            self._report(1)
            try:
                return NgramGraph(model, language_model, lexicon)
            except FormatError as error:
                raise FormatError(f"{recipe.lm}: {error}") from None
        if recipe.keywords:
            return KeywordGraph(model, recipe.keywords, lexicon.pronounce)
        words = (
            grammar_graph(recipe.grammar) if recipe.grammar else phrases_graph(recipe.phrases or ())
        )
        return PhoneGraph(model, words, lexicon.pronounce)

    def frontend(self, plan: Plan) -> CompiledFrontend:
        return compile_frontend(self.sources.model, plan, self.sources.mean)

    def sections(self, plan: Plan) -> Sections:
        """An image for the integer core. Only Python reads "csen", the senone of each column."""
        costs = costs_for(self.recipe.task, plan, exact=False)
        senones, _ = self.graph.hmms.senones_by_group()
        self._report(3)
        frontend, scorer = compile_acoustics(self.sources, plan, senones, costs.unit)
        self._report(4)
        key = [value for name, value in plan.as_dict().items() if name not in _UNSEEN_BY_SEARCH]
        if key != self._last_search[0]:
            search = compile_search(
                self.graph, self.recipe.task, plan, costs, scorer.columns, scorer.column_count
            )
            self._last_search = key, search
        search = self._last_search[1]
        named = {"csen": np.argsort(scorer.columns)[-len(senones) :].astype("<u4")}
        return self._description(plan) | named | frontend.sections | scorer.sections | search

    def float_sections(self, plan: Plan) -> Sections:
        """The search alone, with float64 costs. Section "rsen" has the senone of each column."""
        senones, _ = self.graph.hmms.senones_by_group()
        columns = np.zeros(len(self.sources.model.senone_codebook), np.intp)
        columns[senones] = np.arange(len(senones))
        costs = costs_for(self.recipe.task, plan, exact=True)
        search = compile_search(
            self.graph, self.recipe.task, plan, costs, columns, len(senones) + 2
        )
        return self._description(plan) | search | {"rsen": senones.astype("<u4")}

    def _description(self, plan: Plan) -> Sections:
        """For Python alone: the core never reads it."""
        guessed = self.sources.lexicon.guessed
        description = {
            "task": self.recipe.task,
            "plan": plan.as_dict(),
            "keywords": self.recipe.keywords or (),
            "phones": self.sources.model.phones,
            "guessed": dict(list(guessed.items())[:_MOST_GUESSES_LISTED]),
            "guessed_count": len(guessed),
            "notice": self.sources.notice,
        }
        return {"meta": np.frombuffer(json.dumps(description).encode(), np.uint8)}
