"""Compiles the search's sections: its graph, words, beams, table sizes and look-ahead."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.confidence import confidence_params
from fixvox.compiler.graph.costs import NO_COST, Costs
from fixvox.compiler.graph.phones import StaticGraph
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.lm import ngram
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.plan import Plan

MAX_SLOT_BITS = 500_000_000  # each word has a bit for each tag

Graph = NgramGraph | StaticGraph


@dataclass(frozen=True)
class TaskDefaults:
    """Beams are in COST_UNIT."""

    beam: int
    word_beam: int
    max_hmms: int
    threshold: float


THRESHOLD = 0.3
DEFAULTS = {
    "dictation": TaskDefaults(ngram.BEAM, ngram.WORD_BEAM, ngram.MAX_HMMS, 0.0),
    "grammar": TaskDefaults(1600, 1600, 1000, THRESHOLD),
    "keywords": TaskDefaults(600, 600, 1000, THRESHOLD),
    "alignment": TaskDefaults(900, 900, 3000, 0.0),
}
# Pauses that end an utterance: where it may end, where it must, and where it cannot.
_PAUSE_SECONDS = {"grammar": (1.2, 0.6, 2.0)}
_SENTENCE_PAUSE_SECONDS = (0.6, 0.6, 0.6)
_PATIENCE_SECONDS = 1.0
_SMALL_VOCABULARY, _SMALL_VOCABULARY_BEAM = 1000, 1400  # with few words, a wide beam costs little
_BRIEF_SECONDS = 0.25
_CONVINCING, _FAINT = 0.5, 0.05  # confidences
_VOICE_NATS = 1.2


def costs_for(task: str, plan: Plan, exact: bool) -> Costs:
    return Costs.for_path(plan.path, plan.beam or DEFAULTS[task].beam, plan.lm, exact)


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
    defaults = DEFAULTS[task]
    small = task == "dictation" and len(graph.words) < _SMALL_VOCABULARY
    beam = plan.beam or (_SMALL_VOCABULARY_BEAM if small else defaults.beam)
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
    pauses = _PAUSE_SECONDS.get(task, _SENTENCE_PAUSE_SECONDS)
    return c_struct(
        "fv_transcriber_params",
        any_column=columns - 2,
        quiet_column=columns - 1,
        items={"grammar": 32, "keywords": 8}.get(task, 1024),
        threshold=round(DEFAULTS[task].threshold * lib.FV_CERTAIN),
        settle_frames=4 if task == "keywords" else 256,
        pause_frames=[round(seconds * frame_rate) for seconds in pauses],
        brief_frames=round(_BRIEF_SECONDS * frame_rate),
        convincing=round(_CONVINCING * lib.FV_CERTAIN),
        faint=round(_FAINT * lib.FV_CERTAIN),
        patience_frames=round(_PATIENCE_SECONDS * frame_rate),
        voice_cost=max(1, round(_VOICE_NATS / costs.unit)),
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
