"""Compiles the search's sections: its graph, words, beams, table sizes and look-ahead."""

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.confidence import confidence_params
from fixvox.compiler.graph.costs import NO_COST, Costs
from fixvox.compiler.graph.phones import StaticGraph
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.plan import Plan

MAX_SLOT_BITS = 500_000_000  # each word has a bit for each tag

Graph = NgramGraph | StaticGraph


def costs_for(task: str, plan: Plan, exact: bool) -> Costs:
    return Costs.for_path(plan.path, plan.beam or tuning.TASK_DEFAULTS[task].beam, plan.lm, exact)


def compile_search(
    graph: Graph,
    task: str,
    plan: Plan,
    costs: Costs,
    columns: NDArray[np.integer],
    column_count: int,
) -> Sections:
    """`columns` places each senone among the scores; the garbage model's two come last."""
    sections = graph.sections(columns, costs) | _vocabulary(graph.words, graph.slots)
    with_garbage = np.append(columns, [column_count - 2, column_count - 1])
    sections["ghmm"] = graph.hmms.state_table(with_garbage, costs)
    sections["gpar"] = _search_params(graph, task, plan, costs, columns, column_count)
    sections["tpar"] = _transcriber_params(graph.hmms.model.settings, task, costs, column_count)
    sections["tcon"] = confidence_params(task, plan, costs)
    return sections


def _search_params(
    graph: Graph,
    task: str,
    plan: Plan,
    costs: Costs,
    columns: NDArray[np.integer],
    column_count: int,
) -> NDArray[np.uint8]:
    defaults = tuning.TASK_DEFAULTS[task]
    small = task == "dictation" and len(graph.words) < tuning.SMALL_VOCABULARY
    beam = plan.beam or (tuning.SMALL_VOCABULARY_BEAM if small else defaults.beam)
    max_hmms = plan.max_hmms or defaults.max_hmms
    word_beam = plan.word_beam or beam * defaults.word_beam // defaults.beam
    sizes = graph.search_fields(max_hmms, columns)
    return c_struct(
        "fv_search_params",
        columns=column_count,
        lanes=graph.hmms.lanes,
        beam=costs.whole(beam),
        word_beam=costs.whole(word_beam),
        ceiling=NO_COST - 1 if costs.exact else min(2**plan.path - 1, NO_COST - 1),
        **{"max_hmms": min(max_hmms, sizes["rows"]), **sizes},
    )


def _transcriber_params(
    settings: FeatureSettings, task: str, costs: Costs, columns: int
) -> NDArray[np.uint8]:
    frame_rate = settings.sample_rate / settings.frame_shift
    pauses = tuning.GRAMMAR_PAUSE_SECONDS if task == "grammar" else tuning.SENTENCE_PAUSE_SECONDS
    return c_struct(
        "fv_transcriber_params",
        any_column=columns - 2,
        quiet_column=columns - 1,
        items=tuning.RESULT_ITEMS[task],
        threshold=round(tuning.TASK_DEFAULTS[task].threshold * lib.FV_CERTAIN),
        settle_frames=tuning.KEYWORD_SETTLE_FRAMES if task == "keywords" else tuning.SETTLE_FRAMES,
        pause_frames=[round(seconds * frame_rate) for seconds in pauses],
        brief_frames=round(tuning.BRIEF_PAUSE_SECONDS * frame_rate),
        convincing=round(tuning.CONVINCING_CONFIDENCE * lib.FV_CERTAIN),
        faint=round(tuning.FAINT_CONFIDENCE * lib.FV_CERTAIN),
        patience_frames=round(tuning.PATIENCE_SECONDS * frame_rate),
        voice_cost=max(1, round(tuning.VOICE_NATS / costs.unit)),
        task={"grammar": lib.FV_MATCH, "keywords": lib.FV_SPOT}.get(task, lib.FV_TRANSCRIBE),
        keep_phones=task == "alignment",
    )


def _vocabulary(words: list[str], tags: list[tuple[str, ...]]) -> Sections:
    slots = {tag: n for n, tag in enumerate(dict.fromkeys(tag for own in tags for tag in own))}
    if len(words) * len(slots) > MAX_SLOT_BITS:
        raise FormatError(
            f"the grammar has {len(words):,} words and {len(slots):,} different tags; "
            f"the one times the other may be {MAX_SLOT_BITS:,} at most"
        )
    fills = np.zeros((len(words), (len(slots) + 7) // 8), np.uint8)
    for word, own in enumerate(tags):
        for tag in own:
            fills[word, slots[tag] // 8] |= 1 << slots[tag] % 8
    texts = [text.replace("\0", " ").encode(errors="replace") + b"\0" for text in [*words, *slots]]
    return {
        "wslo": np.array([len(slots)], "<u4"),
        "wsta": np.cumsum([0, *map(len, texts)], dtype="<u4")[:-1],
        "wtxt": np.frombuffer(b"".join(texts) or b"\0", np.uint8),
        "wfil": fills,
    }
