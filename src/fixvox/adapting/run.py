"""From a labelled list, or an MLLR matrix, to a model folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fixvox.adapting import trial, tuning
from fixvox.adapting.estimation import estimated
from fixvox.adapting.folder import ModelDraft, drafting
from fixvox.adapting.speech import Outcome, Utterance, checked, contested, utterances_of
from fixvox.adapting.statistics import gathered
from fixvox.align.aligner import Aligner
from fixvox.base.doubts import doubt, keeping_doubts
from fixvox.base.progress import progress_bar
from fixvox.base.threads import map_in_order
from fixvox.base.workers import checked_jobs
from fixvox.errors import FixvoxError, FormatError
from fixvox.evaluation.word_errors import word_errors
from fixvox.formats.lists import Item, read_list
from fixvox.formats.sphinx import mllr, read_acoustic_model
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, Recipe, Task, make_recipe
from fixvox.recognizer import Recognizer
from fixvox.text.guesses import tell_guesses
from fixvox.text.plain import words_of

T = TypeVar("T")
R = TypeVar("R")

MAX_HOURS = 10  # all of it is held in memory
_TASK_PARTS = "lm", "grammar", "phrases"


@dataclass(frozen=True)
class Report:
    utterances: int  # that the model was adapted on
    seconds: float  # of speech in them
    skipped: dict[str, str]  # the others by name, with the cause
    task: str  # that the held-back utterances were decoded with
    held_back: int
    words: int  # in those
    errors_before: int
    errors_after: int  # of a model that was adapted without them

    def __str__(self) -> str:
        lines = {
            "adapted on": f"{self.utterances} utterances, {self.seconds:.0f} s of speech",
            "skipped": str(len(self.skipped)),
            "held back": f"{self.held_back} utterances, decoded with {self.task}",
        }
        for name, count in ("before", self.errors_before), ("after", self.errors_after):
            figure = f"{100 * count / max(self.words, 1):.1f} % ({count} of {self.words} words)"
            lines[f"WER {name}"] = figure if self.words else "unknown, as none of them matched"
        return "".join(f"{title:12}{text}\n" for title, text in lines.items())


def adapt(
    speech: PathLike,
    output: PathLike,
    *,
    jobs: int | None = None,
    overwrite: bool = False,
    plan: PlanSource = None,
    **parts: Any,
) -> Report:
    """`speech` is a labelled list. `parts` are `model`, `dictionary` and `words`, and for the
    report one of `lm`, `grammar` and `phrases`."""
    recipe, items = make_recipe(**parts), read_list(speech)
    if any(item.text is None for item in items):
        raise FormatError(f"{speech}: has no transcripts, and adaptation needs them")
    adaptation = _Adaptation(str(speech), recipe, load_plan(plan), checked_jobs(jobs))
    has_task = any(parts.get(name) is not None for name in _TASK_PARTS)
    with drafting(recipe, Path(output), overwrite) as draft:
        return adaptation.run(items, draft, has_task)


def apply_mllr(
    matrix: PathLike, output: PathLike, *, model: PathLike | None = None, overwrite: bool = False
) -> None:
    """Writes the model with SphinxTrain's `mllr_matrix` file applied to it."""
    recipe = make_recipe(model=model)
    source = read_acoustic_model(recipe.model)
    means, variances = mllr.transformed(Path(matrix), source.means, source.variances)
    with drafting(recipe, Path(output), overwrite) as draft:
        draft.write(replace(source, means=means, variances=variances))


class _Adaptation:
    def __init__(self, name: str, recipe: Recipe, plan: Plan, jobs: int) -> None:
        self._name, self._recipe, self._plan, self._jobs = name, recipe, plan, jobs
        self._aligner = Aligner(recipe, plan)
        self._skipped: dict[str, str] = {}

    def run(self, items: list[Item], draft: ModelDraft, has_task: bool) -> Report:
        """A first model, made without the held-back part, serves for the report. It also hears
        all the speech again, as the words that most need adapting to may not have matched."""
        utterances = self._read(items)
        task, recipe = self._recipe.tasks[0].kind, self._recipe
        if not has_task:
            task, recipe = trial.fitting_task(recipe, utterances, draft.path.parent)
        before, held = Recognizer(model=recipe, plan=self._plan), set(trial.held_back(utterances))
        aligned, first = self._check(utterances, self._aligner)
        if not any(isinstance(outcome, list) for outcome in first.values()):
            self._admit(first)  # which says why there is nothing to adapt on
        self._fit({u: outcome for u, outcome in first.items() if u not in held}, draft)
        adapted = replace(recipe, model=draft.path)
        with keeping_doubts([]):  # they were told of the model itself
            after, aligner = (
                Recognizer(model=adapted, plan=self._plan),
                Aligner(adapted, self._plan),
            )
        realigned, second = self._check(utterances, aligner)
        used = self._admit({u: _better(second[u], first[u]) for u in utterances})
        # Not only those that are used, as being misheard must not keep one out of the report.
        tried = [u for u in utterances if u in held and (u in aligned or u in realigned)]
        errors_before, errors_after = self._errors(before, tried), self._errors(after, tried)
        self._fit(used, draft)
        words = sum(len(words_of(utterance.text)) for utterance in tried)
        return Report(
            len(used),
            _seconds(used),
            self._skipped,
            task,
            len(tried),
            words,
            errors_before,
            errors_after,
        )

    def _read(self, items: list[Item]) -> list[Utterance]:
        utterances: list[Utterance] = []
        seconds = 0.0
        outcomes = self._each("reading", partial(utterances_of, aligner=self._aligner), items)
        for item, outcome in zip(items, outcomes, strict=True):
            if isinstance(outcome, str):
                self._skip(str(item.audio), outcome)
                continue
            utterances += outcome
            seconds += sum(len(utterance.samples) / utterance.rate for utterance in outcome)
            if seconds > MAX_HOURS * 3600:
                raise FixvoxError(f"{self._name}: has more than the limit of {MAX_HOURS} hours")
        guessed = self._aligner.guessed([token for u in utterances for token in u.tokens])
        tell_guesses(guessed, len(guessed), stacklevel=5)
        return utterances

    def _check(
        self, utterances: list[Utterance], aligner: Aligner
    ) -> tuple[set[Utterance], dict[Utterance, Outcome]]:
        """Those that align with their texts, and the outcome of each."""
        check = partial(checked, aligner=aligner)
        outcomes = dict(zip(utterances, self._each("aligning", check, utterances), strict=True))
        aligned = {u for u, outcome in outcomes.items() if isinstance(outcome, list)}
        if texts := trial.repeated_texts(utterances):
            recipe = replace(aligner.sources.recipe, tasks=(Task(phrases=texts),))
            hear = partial(trial.heard, Recognizer(model=recipe, plan=self._plan))
            heard = dict(zip(utterances, self._each("checking", hear, utterances), strict=True))
            outcomes |= {u: cause for u, cause in contested(heard).items() if u in aligned}
        return aligned, outcomes

    def _errors(self, recognizer: Recognizer, utterances: list[Utterance]) -> int:
        heard = self._each("measuring", partial(trial.heard, recognizer), utterances)
        return sum(word_errors(u.text, text) for u, text in zip(utterances, heard, strict=True))

    def _admit(self, outcomes: dict[Utterance, Outcome]) -> dict[Utterance, Outcome]:
        """Those that match their texts, if they are enough."""
        for utterance, outcome in outcomes.items():
            if isinstance(outcome, str):
                self._skip(utterance.name, outcome)
        used: dict[Utterance, Outcome] = {u: o for u, o in outcomes.items() if isinstance(o, list)}
        if len(used) < tuning.LEAST_UTTERANCES or _seconds(used) < tuning.LEAST_SECONDS:
            raise FixvoxError(
                f"{self._name}: has too little speech to adapt on: {_seconds(used):.1f} s that "
                f"matches its text, in {len(used)} of {len(used) + len(self._skipped)} utterances; "
                f"it takes {tuning.LEAST_SECONDS:g} s in {tuning.LEAST_UTTERANCES} or more, and a "
                "few minutes are best"
            )
        return used

    def _fit(self, outcomes: Mapping[Utterance, Outcome], draft: ModelDraft) -> None:
        speech = [(u, words) for u, words in outcomes.items() if isinstance(words, list)]
        model = prior = self._aligner.sources.model
        network = self._aligner.sources.network(self._plan)
        with progress_bar("adapting", tuning.ROUNDS, "rounds") as report:
            for done in range(tuning.ROUNDS):
                model = estimated(prior, gathered(model, self._plan, network, speech, self._jobs))
                report(done + 1)
        draft.write(model)

    def _each(self, label: str, function: Callable[[T], R], inputs: Sequence[T]) -> Iterator[R]:
        with progress_bar(label, len(inputs), "files") as report:
            for done, outcome in enumerate(map_in_order(function, inputs, self._jobs), 1):
                yield outcome
                report(done)

    def _skip(self, name: str, cause: str) -> None:
        self._skipped[name] = cause
        doubt(None, f"{name}: is skipped: {cause}")


def _better(second: Outcome, first: Outcome) -> Outcome:
    """Either model may vouch for an utterance, so that neither is favoured in the report."""
    return first if isinstance(second, str) else second


def _seconds(outcomes: Mapping[Utterance, Outcome]) -> float:
    return sum(w.end - w.start for own in outcomes.values() if isinstance(own, list) for w in own)
