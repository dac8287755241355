"""A recogniser's task and base plan, checked against the list that it is to be swept on."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fixvox.audio import holds_cepstra
from fixvox.base.cache import fingerprint
from fixvox.base.workers import code_version
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import task_key
from fixvox.compiler.version import compiler_version
from fixvox.errors import FixvoxError
from fixvox.evaluation import Condition, Run, check_labels, score
from fixvox.formats.lists import Item
from fixvox.lab import tuning
from fixvox.lab.cost import price
from fixvox.lab.report.formats import Format, formats, path_unit
from fixvox.lab.sweep.points import GAIN, Q19_12, SNR, Axes, Point
from fixvox.lab.sweep.recognizer.jobs import Setup, run_job
from fixvox.lab.sweep.recognizer.keys import SIZE_LADDERS, anchored, total_bits
from fixvox.lab.sweep.recognizer.results import RecognizerSweep
from fixvox.lab.sweep.recognizer.reuse import scorer_key
from fixvox.lab.sweep.recognizer.rows import WordJudge
from fixvox.lab.sweep.rows import Measurement, Row
from fixvox.lab.sweep.subject import Judge, Recordings, Subject
from fixvox.lab.tracing.tracer import one_task
from fixvox.plan import Plan
from fixvox.results import Result


class RecognizerSubject(Subject):
    """`settings` are Recognizer's."""

    points_in_a_job = tuning.SWEEP_POINTS_IN_A_JOB
    job_order = staticmethod(scorer_key)
    total_bits = staticmethod(total_bits)

    def __init__(
        self,
        recordings: Recordings,
        axes: Axes,
        conditions: Sequence[Condition],
        live: bool,
        settings: dict[str, Any],
    ) -> None:
        super().__init__(recordings, conditions)
        for item in self.items if axes.keys() & {GAIN, SNR} else ():
            if holds_cepstra(item.audio):
                raise FixvoxError(
                    f"{item.audio}: holds cepstra, so its level or noise cannot be varied"
                )
        recognizer, self._recipe = one_task(settings)
        self._task, self._keywords = recognizer.task, recognizer.keywords
        self._threshold, self._live = recognizer.threshold, live
        self._labelled = any(item.labelled for item in self.items)
        if self._labelled:
            check_labels(self._task, self.items)
        self._sources, self._words = Sources(self._recipe), recognizer.info()["words"]
        self.plan = anchored(recognizer.plan)
        if not self._sources.network(self.plan):  # then there are no network widths to save
            self.plan = self.plan.replace(network="none")
        plans = [self.plan, *(Plan(network=network) for network in axes.get("network", ()))]
        for plan in plans:
            self._sources.network(plan)  # a bad file is refused before any work
        self._network_files = [plan.network_file for plan in plans if plan.network_file]
        self.request = {"task": self._task, "live": live, "threshold": self._threshold}
        self.request["recipe"] = vars(self._recipe)
        key = fingerprint(compiler_version(), *self.inputs())
        setup = Setup(key, code_version(), self._recipe, self._threshold, live)
        self.run_job = partial(run_job, setup)

    def results(self, **fields: Any) -> RecognizerSweep:
        rejects = self._task != "dictation" and self._threshold != 0
        return RecognizerSweep(
            task=self._task, live=self._live, rejects=rejects, labelled=self._labelled, **fields
        )

    def inputs(self) -> Sequence[object]:
        task = self._recipe.model, *task_key(self._recipe)
        return *task, self._threshold, self._live, *self._network_files

    def other_references(self) -> list[Point]:
        return [Point(self.plan, arithmetic=Q19_12, condition=self.conditions[0])]

    def judge(self, recordings: list[tuple[Item, float]], reference: Measurement | None) -> Judge:
        assert reference
        return WordJudge(self._task, self._keywords, recordings, reference)

    def in_main_figure(self) -> list[bool]:
        if not self._labelled:
            return super().in_main_figure()
        silence = Run([Result()] * len(self.items), self.seconds)
        main = next(iter(score(self._task, self.items, silence, self._keywords).values()))
        return [bool(total) for total in main.totals]

    def expected_operations(self, plan: Plan, known: Row) -> int | None:
        """Other widths do much the same work; another size does not."""
        if any(getattr(plan, key) != getattr(known.plan, key) for key in SIZE_LADDERS):
            return None
        return price(known.work, plan, known.audio_seconds).bit_operations

    def formats(self, plan: Plan) -> list[Format]:
        return formats(self._sources, plan, path_unit(self._task, plan, self._words))
