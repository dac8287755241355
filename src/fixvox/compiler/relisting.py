"""Gives an image's grammars other lists, and leaves its model as it is."""

import json
import threading
from dataclasses import replace

import numpy as np

from fixvox.base.collector import collector_paused
from fixvox.compiler.build import MOST_GUESSES_LISTED, Compiler
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.image import Sections, as_task, pack, split_tasks, text_section
from fixvox.core.native import Image, float_core
from fixvox.errors import FixvoxError
from fixvox.formats.grammar.rules import Values
from fixvox.plan import Plan
from fixvox.recipe import Recipe


class Relister:
    """Serves one Recognizer and all that are made from it, on any thread. It keeps the dictionary,
    the model's triphones and each grammar's own graph."""

    def __init__(self, recipe: Recipe) -> None:
        self.compiler, self._lock = Compiler(recipe), threading.Lock()

    @collector_paused()
    def prepare(self, plan: Plan) -> None:
        """Reads now what the first change would otherwise wait for."""
        lexicon = self.compiler.sources.lexicon
        lexicon.language, lexicon.rules  # noqa: B018 (both are kept)
        self.compiler.sources.network(plan)
        for task in self.compiler.recipe.tasks:
            if task.lists:
                self.compiler.graph(task)
                self.compiler.grammar(task).digest  # noqa: B018 (of the files as they were read)

    @collector_paused()
    def relisted(
        self, image: Image, recipe: Recipe, plan: Plan, lists: dict[str, Values]
    ) -> tuple[Image, Recipe]:
        model, parts = split_tasks(image)
        fields = json.loads(bytes(model["meta"]))
        costs = Costs(fields["unit"], plan.lm, image.core is float_core)
        columns = self.compiler.columns_of(np.frombuffer(model["csen"], "<u4"))
        tasks, unused = list(recipe.tasks), set(lists)
        guessed = fields["guessed"] if len(parts) > 1 else {}
        with self._lock:
            for number, task in enumerate(recipe.tasks):
                if not task.grammar:
                    continue
                grammar = self.compiler.grammar(task)
                if grammar.digest != fields["grammars"].get(task.name, grammar.digest):
                    raise FixvoxError(f"{task.grammar}: has changed since this Recognizer was made")
                grammar.read(frozenset(dict(task.lists)))
                own = {name: lists[name] for name in lists if name in grammar.list_names}
                if not own:
                    continue
                tasks[number] = task = replace(task, lists=tuple((dict(task.lists) | own).items()))
                graph = self.compiler.graph(task)
                if columns[graph.hmms.hmm_senones].min() < 0:
                    raise FixvoxError(
                        "the model was cut down to the sounds of the first lists; "
                        "set the plan key senones to all"
                    )
                parts[number] = self.compiler.task_sections(task, graph, plan, costs, columns)
                unused -= own.keys()
                known = self.compiler.sources.lexicon.guessed
                guessed |= {word: known[word] for word in graph.words if word in known}
        if unused:
            raise FixvoxError(
                f"the grammar has no list <{min(unused)}> to change; give it in lists= first"
            )
        fields["guessed"] = dict(list(guessed.items())[:MOST_GUESSES_LISTED])
        fields["guessed_count"] = len(guessed)
        sections: Sections = model | {"meta": text_section(json.dumps(fields))}
        for number, (task, part) in enumerate(zip(recipe.all_tasks, parts, strict=True)):
            sections |= as_task(part, task.name, number)
        return Image(pack(sections), core=image.core), replace(recipe, tasks=tuple(tasks))
