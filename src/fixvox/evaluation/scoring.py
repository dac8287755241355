"""Runs a recognizer over a list, and scores the results by task."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fixvox.audio import AudioSource, Samples, holds_cepstra, read_blocks
from fixvox.base.workers import map_on_workers
from fixvox.errors import FixvoxError
from fixvox.evaluation.conditions import QUIET, Condition
from fixvox.evaluation.figures import Figure
from fixvox.evaluation.word_errors import word_errors
from fixvox.formats.lists import Item
from fixvox.recognizer.stream import decode_live
from fixvox.results import Result, merge_results
from fixvox.text.plain import words_of


@dataclass(frozen=True)
class Run:
    """A result and a length for each item, and the time that all of them took."""

    results: list[Result]
    seconds: list[float]
    cpu_seconds: float = 0
    wall_seconds: float = 0


def run_list(
    recognizer: Any,
    items: Sequence[Item],
    *,
    live: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    gain_db: float = 0,
    condition: Condition | None = None,
    progress: Callable[[int], object] = lambda done: None,
) -> Run:
    """Decodes each item whole or, if `live`, through a fresh stream. Times include reading,
    and mixing where there is a `condition`."""
    if scheduler is not None:
        items = [replace(item, audio=item.audio.absolute()) for item in items]
        condition = condition and condition.absolute()
    seconds = [seconds_of(item) for item in items]
    results: list[Result] = []
    cpu, wall, remote_cpu = time.process_time(), time.perf_counter(), 0.0
    decode = partial(_decode_item, recognizer, live, gain_db, condition)
    for result, spent in map_on_workers(decode, items, jobs, scheduler):
        results.append(result)
        remote_cpu += spent
        progress(len(results))
    cpu = time.process_time() - cpu if scheduler is None else remote_cpu
    return Run(results, seconds, cpu, time.perf_counter() - wall)


def _decode_item(
    recognizer: Any, live: bool, gain_db: float, condition: Condition | None, item: Item
) -> tuple[Result, float]:
    """With the CPU time that it took."""
    start = time.thread_time()
    if not gain_db and condition in (None, QUIET):
        result = decode_source(recognizer, item.audio, None, live)
    else:
        result = decode_source(recognizer, *amplified(item, gain_db, condition), live)
    return result, time.thread_time() - start


def decode_source(recognizer: Any, source: AudioSource, rate: int | None, live: bool) -> Result:
    if live:
        return merge_results(decode_live(recognizer, read_blocks(source, None, sample_rate=rate)))
    result: Result = recognizer.decode(source, sample_rate=rate)
    return result


def amplified(
    item: Item, gain_db: float, condition: Condition | None = None
) -> tuple[Samples, int]:
    """Rounded and clipped to 16 bits, as a converter at that level would have done."""
    samples, rate = (condition or QUIET).heard(item.audio)
    return scaled(samples, 10 ** (gain_db / 20)), rate


def scaled(samples: Samples, gain: float) -> Samples:
    if gain == 1:
        return samples
    values = samples * gain
    return np.asarray(np.rint(values, out=values).clip(-32768, 32767, out=values), np.int16)


def seconds_of(item: Item) -> float:
    if holds_cepstra(item.audio):
        return item.audio.stat().st_size / (4 * 13 * 100)  # Sphinx's usual 13 floats each 10 ms
    audio = read_blocks(item.audio, None)
    return sum(map(len, audio)) / audio.rate if audio.seconds is None else audio.seconds


def labelled_by(items: Sequence[Item], results: Sequence[Result]) -> list[Item]:
    """The items with the results' texts as labels, to stand in where a list has none."""
    return [replace(item, text=result.text) for item, result in zip(items, results, strict=True)]


def check_labels(task: str, items: Sequence[Item]) -> None:
    """Refuses a list that cannot be scored, which is best known before decoding it."""
    if unlabelled := [item for item in items if not item.labelled]:
        raise FixvoxError(
            f"{unlabelled[0].audio}: has no text, slots or intent to be scored against"
        )
    if task != "grammar" and items[0].text is None:
        raise FixvoxError(f"the list holds slots or intents, which need a grammar, not {task}")


def score(
    task: str, items: Sequence[Item], run: Run, keywords: Iterable[str] = ()
) -> dict[str, Figure]:
    """The figures that the labels allow, by name, the task's main one first."""
    check_labels(task, items)
    pairs = list(zip(items, run.results, strict=True))
    if task == "keywords":
        figures = _keyword_figures(pairs, run.seconds, keywords)
    else:
        figures = _grammar_figures(pairs) if task == "grammar" else [_word_errors(pairs)]
        figures.append(_share("wrongly_accepted", pairs, _is_accepted, wanted=False))
    return {figure.name: figure for figure in figures if figure.totals.sum()}


def mean_figures(scores: Sequence[dict[str, Figure]]) -> dict[str, Figure]:
    """Over runs of one list. An utterance's runs stay together, so the interval is not narrowed
    by hearing the same speech again."""
    return {
        name: Figure(
            name,
            np.sum([figures[name].counts for figures in scores], axis=0),
            np.sum([figures[name].totals for figures in scores], axis=0),
        )
        for name in scores[0]
    }


_Pairs = list[tuple[Item, Result]]


def _figure(name: str, rows: Iterable[tuple[float, float]]) -> Figure:
    counts, totals = np.array(list(rows), np.float64).reshape(-1, 2).T
    return Figure(name, counts, totals)


def _word_errors(pairs: _Pairs) -> Figure:
    texts = ((item.text or "", result.text) for item, result in pairs)
    return _figure(
        "wer", ((word_errors(said, heard), len(words_of(said))) for said, heard in texts)
    )


def _grammar_figures(pairs: _Pairs) -> list[Figure]:
    figures = []
    if pairs[0][0].slots is not None:
        figures.append(_share("slots_right", pairs, _has_right_slots))
    if pairs[0][0].intent is not None:
        figures.append(_share("intent_right", pairs, _has_right_intent))
    if pairs[0][0].text is not None:
        figures += [_share("right", pairs, _has_right_words), _word_errors(pairs)]
    return [*figures, _share("accepted", pairs, _is_accepted)]


def _share(
    name: str, pairs: _Pairs, test: Callable[[Item, Result], bool], wanted: bool = True
) -> Figure:
    """Among the items that should be accepted or, if not `wanted`, those that should not."""
    counted = (bool(i.slots or i.intent or words_of(i.text or "")) == wanted for i, _ in pairs)
    rows = zip(counted, pairs, strict=True)
    return _figure(name, ((counts and test(*pair), counts) for counts, pair in rows))


def _is_accepted(item: Item, result: Result) -> bool:
    return bool(result.words)


def _has_right_words(item: Item, result: Result) -> bool:
    return not word_errors(item.text or "", result.text)


def _has_right_intent(item: Item, result: Result) -> bool:
    return bool(result.words) and (item.intent or "").casefold() == (result.intent or "").casefold()


def _has_right_slots(item: Item, result: Result) -> bool:
    """A label may give a slot's words, its value or a list of its values. It need not name a slot
    that the intent fixes."""
    said, heard = (
        {tag.casefold(): label for tag, label in slots.items() if label not in ("", None)}
        for slots in (item.slots or {}, result.slots)
    )

    def is_right(tag: str, label: Any) -> bool:
        values = [entity.value for entity in result.entities if entity.name.casefold() == tag]
        if values and values in (label, [label]):
            return True
        return (
            tag in heard
            and isinstance(label, str | int | float)
            and not word_errors(str(label), heard[tag])
        )

    complete = bool(result.words) and heard.keys() <= said.keys()
    return complete and all(is_right(tag, label) for tag, label in said.items())


def _keyword_figures(pairs: _Pairs, seconds: list[float], keywords: Iterable[str]) -> list[Figure]:
    """Lists have no word times, so a detection is right while its file has one to spare."""
    phrases = {tuple(words_of(keyword)) for keyword in keywords}
    lengths = set(map(len, phrases))
    found, false_alarms = [], []
    for (item, result), length in zip(pairs, seconds, strict=True):
        words = words_of(item.text or "")
        spans = (tuple(words[at : at + n]) for n in lengths for at in range(len(words) - n + 1))
        said = Counter(span for span in spans if span in phrases)
        heard = Counter(tuple(words_of(word.text)) for word in result.words)
        found.append(((said & heard).total(), said.total()))
        false_alarms.append(((heard - said).total(), length / 3600))
    return [_figure("found", found), _figure("false_alarms", false_alarms)]
