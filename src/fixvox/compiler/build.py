"""Compiles a recipe under any number of plans."""

import hashlib
import json
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.base.doubts import keeping_doubts
from fixvox.compiler.confidence import weight_set
from fixvox.compiler.frontend.cepstra import CompiledFrontend, compile_frontend
from fixvox.compiler.frontend.skipping import compile_skipping
from fixvox.compiler.gate import compile_gate
from fixvox.compiler.grammar.graphs import GrammarGraphs, phrases_graph, refuse_marks_in
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.hmms import all_senones
from fixvox.compiler.graph.keywords import KeywordGraph
from fixvox.compiler.graph.phones import PhoneGraph
from fixvox.compiler.image import Sections, as_task, c_struct, text_section
from fixvox.compiler.lm.leaning import leaning_model
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.compiler.network import compile_hybrid, compile_network
from fixvox.compiler.scorer.mixtures import grouped
from fixvox.compiler.scorer.sections import CompiledScorer, compile_scorer
from fixvox.compiler.sources import Sources
from fixvox.compiler.tasks import Graph, beam_for, compile_task
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.grammar.source import Grammar
from fixvox.formats.notices import network_notice
from fixvox.plan import FRONTEND_KEYS, SCORER_WIDTHS, Plan
from fixvox.recipe import Recipe, Task

STEPS = 5
MOST_GUESSES_LISTED = 1000
_UNSEEN_BY_TASKS = (*FRONTEND_KEYS, *SCORER_WIDTHS, "distance")


class Acoustics(NamedTuple):
    sections: Sections
    frontend: CompiledFrontend
    scorer: CompiledScorer


def compile_acoustics(
    sources: Sources,
    plan: Plan,
    senones: ArrayLike,
    unit: float,
    earlier: CompiledScorer | None = None,
) -> Acoustics:
    """From samples to the senones' scores, in steps of `unit` nats."""
    model, network = sources.model, sources.network(plan)
    frontend = compile_frontend(model, plan, sources.mean, for_network=bool(network))
    steps, garbage = frontend.feature_steps, sources.garbage(plan)
    scorer = compile_scorer(
        model, plan, senones, steps, unit=unit, garbage=garbage, earlier=earlier
    )
    silent = scorer.columns[model.hmm_senones[model.silence]]
    sections = frontend.sections | compile_skipping(plan, network) | scorer.sections
    sections |= compile_gate(sources.gate(plan), np.unique(silent[silent >= 0]), unit)
    if network:
        kept, tasks = grouped(model, senones), sources.recipe.all_tasks
        sections |= compile_hybrid(network, model, plan, frontend, kept, unit, tasks)
    return Acoustics(sections, frontend, scorer)


class Compiler:
    """Keeps what no plan changes, and the last scorer and tasks. `report` hears of STEPS. A
    `reader` of the same recipe shares the sources and the grammars, so that they are read once."""

    def __init__(
        self,
        recipe: Recipe,
        report: Callable[[float], object] = lambda n: None,
        reader: "Compiler | None" = None,
    ) -> None:
        self.recipe, self._report = recipe, report
        self.sources: Sources = reader.sources if reader else Sources(recipe)
        self._grammars: dict[str, GrammarGraphs] = reader._grammars if reader else {}
        self._last_tasks: tuple[object, Sections] = None, {}
        self._last_scorer: CompiledScorer | None = None
        self._doubts: list[str] = []

    @cached_property
    def graphs(self) -> list[Graph]:
        """Of each task, and last of any wake phrases."""
        with keeping_doubts(self._doubts):
            return [self.graph(task) for task in self.recipe.all_tasks]

    def senones(self, plan: Plan) -> NDArray[np.intp]:
        """Those that any task uses; or all, so that any later task fits the model."""
        graphs, model = self.graphs, self.sources.model
        if self._is_whole(plan):
            return all_senones(model)
        used = np.concatenate([graph.hmms.senones_by_group()[0] for graph in graphs])
        return used[np.sort(np.unique(used, return_index=True)[1])]

    def frontend(self, plan: Plan) -> CompiledFrontend:
        return compile_frontend(self.sources.model, plan, self.sources.mean)

    def analysis(self, plan: Plan) -> Sections:
        """All that finds speech: the front end, any network, and the features."""
        sources, network = self.sources, self.sources.network(plan)
        frontend = compile_frontend(sources.model, plan, sources.mean, for_network=bool(network))
        return frontend.sections | (compile_network(network, plan, frontend) if network else {})

    def sections(self, plan: Plan) -> Sections:
        """An image for the integer core. Only Python reads "csen", the senone of each column."""
        costs, senones = self._costs(plan, exact=False), self.senones(plan)
        self._report(3)
        sections, _, scorer = compile_acoustics(
            self.sources, plan, senones, costs.unit, self._last_scorer
        )
        self._last_scorer = scorer
        self._report(4)
        key = [value for name, value in plan.as_dict().items() if name not in _UNSEEN_BY_TASKS]
        if key != self._last_tasks[0]:
            self._last_tasks = key, self._tasks(plan, costs, scorer.columns)
        named = {"csen": np.argsort(scorer.columns)[-len(senones) :].astype("<u4")}
        if self._is_whole(plan):
            named["mdid"] = self._model_id(plan, named["csen"], costs.unit)
        model = self._description(plan, costs.unit) | named | sections | self._waking()
        return model | self._last_tasks[1]

    def float_sections(self, plan: Plan) -> Sections:
        """The tasks alone, with float64 costs, and "csen"."""
        senones = self.senones(plan)
        costs = self._costs(plan, exact=True)
        tasks = self._tasks(plan, costs, self.columns_of(senones).clip(0))
        return self._description(plan, costs.unit) | {"csen": senones.astype("<u4")} | tasks

    def columns_of(self, senones: NDArray[np.integer]) -> NDArray[np.intp]:
        """Each senone's place among those, or -1."""
        columns = np.full(len(self.sources.model.senone_codebook), -1)
        columns[senones] = np.arange(len(senones))
        return columns

    def grammar(self, task: Task) -> GrammarGraphs:
        if task.name not in self._grammars:
            assert task.grammar
            source, lexicon = Grammar.read(task.grammar), self.sources.lexicon
            self._grammars[task.name] = GrammarGraphs(
                source, task.rule, lexicon.known, lambda: lexicon.language == "en"
            )
        return self._grammars[task.name]

    def graph(self, task: Task) -> Graph:
        model, lexicon = self.sources.model, self.sources.lexicon
        if task.lm:
            lexicon.read_ahead(" ".join(task.boost).split())
            language_model = leaning_model(task.lm, task.domain, task.boost, lexicon)
            lexicon.read_ahead(language_model.vocabulary)
            self._report(1)
            try:
                return NgramGraph(model, language_model, lexicon)
            except FormatError as error:
                raise FormatError(f"{task.lm}: {error}") from None
        refuse_marks_in(task.keywords or task.phrases or (), lexicon.known)
        if task.keywords:
            lexicon.read_ahead(" ".join(task.keywords).split())
            return KeywordGraph(model, task.keywords, lexicon.pronounce)
        if task.grammar:
            grammar = self.grammar(task)
            (graph, pieces), intents = grammar.graph(dict(task.lists)), grammar.intents
        else:
            graph, pieces, intents = phrases_graph(task.phrases or ()), [], []
        listed = {word for piece in pieces for word, _ in piece.labels}
        lexicon.read_ahead(listed | {arc.word for arcs in graph.arcs for arc in arcs})
        return PhoneGraph(model, graph, lexicon.pronounce, pieces, intents)

    def task_sections(
        self, task: Task, graph: Graph, plan: Plan, costs: Costs, columns: NDArray[np.integer]
    ) -> Sections:
        sections = compile_task(graph, task.kind, plan, costs, columns, self.sources)
        if task.keywords and isinstance(graph, KeywordGraph) and task.thresholds:
            sections["wthr"] = graph.thresholds(dict(task.thresholds))
        return sections

    def _costs(self, plan: Plan, exact: bool) -> Costs:
        """The tasks share one scorer, and so one unit, which must suit the widest beam."""
        pairs = zip(self.recipe.all_tasks, self.graphs, strict=True)
        beam = max(beam_for(task.kind, plan, len(graph.words)) for task, graph in pairs)
        return Costs.for_path(plan.path, beam, plan.lm, exact)

    def _tasks(self, plan: Plan, costs: Costs, columns: NDArray[np.integer]) -> Sections:
        sections: Sections = {}
        for number, (task, graph) in enumerate(
            zip(self.recipe.all_tasks, self.graphs, strict=True)
        ):
            sections |= as_task(
                self.task_sections(task, graph, plan, costs, columns), task.name, number
            )
        return sections

    def _meanings(self, task: Task) -> dict[str, list[str]]:
        if not task.grammar:
            return {}
        grammar = self.grammar(task)
        intents = dict.fromkeys(intent.name for intent in grammar.intents)
        return {"intents": list(intents), "lists": sorted(grammar.list_names)}

    def _is_whole(self, plan: Plan) -> bool:
        """Lists that the user gives may change. So may a grammar's own, unless bytes count."""
        own = self.graphs and any(grammar.list_names for grammar in self._grammars.values())
        listed = any(task.lists for task in self.recipe.tasks) or (own and not plan.gaussians)
        return plan.senones == "all" or (plan.senones == "auto" and bool(listed))

    def _waking(self) -> Sections:
        if not self.recipe.wake:
            return {}
        settings = self.sources.model.settings
        params = c_struct(
            "fv_wake_params",
            timeout_frames=round(self.recipe.timeout * settings.sample_rate / settings.frame_shift),
            decide_frames=tuning.WAKE_DECIDE_FRAMES,
            recall_frames=tuning.WAKE_RECALL_FRAMES,
        )
        return {"wake": params}

    def _model_id(self, plan: Plan, senones: NDArray[np.integer], unit: float) -> NDArray[np.uint8]:
        """Of all that a task's sections take from the model. None of it comes from floating-point
        work, so two machines agree on it."""
        model = self.sources.model
        scale = repr(
            (unit, weight_set(plan, self.sources.network(plan)), model.phones, model.settings)
        )
        digest = hashlib.blake2b(scale.encode(), digest_size=lib.FV_MODEL_ID_BYTES)
        digest.update(senones.tobytes() + model.hmm_senones.astype("<i4").tobytes())
        return np.frombuffer(digest.digest(), np.uint8)

    def _description(self, plan: Plan, unit: float) -> Sections:
        """For Python alone: the core never reads it."""
        guessed, network = self.sources.lexicon.guessed, self.sources.network(plan)
        description = {
            "tasks": [
                {
                    "name": task.name,
                    "kind": task.kind,
                    "keywords": task.keywords or (),
                    **self._meanings(task),
                }
                for task in self.recipe.tasks
            ],
            "wake": self.recipe.wake.keywords if self.recipe.wake else (),
            "timeout": self.recipe.timeout,
            "pauses": dict(self.recipe.pauses),
            "unit": unit,
            "grammars": {
                name: own.digest for name, own in self._grammars.items() if own.list_names
            },
            "plan": plan.as_dict(),
            "phones": self.sources.model.phones,
            "guessed": dict(list(guessed.items())[:MOST_GUESSES_LISTED]),
            "guessed_count": len(guessed),
            "notice": self.sources.notice + network_notice(network.credit if network else ""),
            "doubts": self._doubts,
        }
        return {"meta": text_section(json.dumps(description))}
