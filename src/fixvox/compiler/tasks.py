"""Compiles a task's sections: its graph, words, beams, endpoint rules and confidence weights."""

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.confidence import confidence_params, weight_set
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.phones import PhoneGraph, StaticGraph
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.compiler.network import is_default_model
from fixvox.core.native import ffi, lib
from fixvox.errors import FormatError
from fixvox.formats.network import Network
from fixvox.plan import Plan

MAX_SLOT_BITS = 500_000_000  # each word has a bit for each tag

Graph = NgramGraph | StaticGraph


def beam_for(kind: str, plan: Plan, words: int) -> int:
    """In COST_UNIT, for a task with so many words."""
    small = kind == "dictation" and words < tuning.SMALL_VOCABULARY
    return plan.beam or (tuning.SMALL_VOCABULARY_BEAM if small else tuning.TASK_DEFAULTS[kind].beam)


def compile_task(
    graph: Graph,
    kind: str,
    plan: Plan,
    costs: Costs,
    columns: NDArray[np.integer],
    network: Network | None,
) -> Sections:
    """`columns` places each senone among the scores; the garbage model's two follow them."""
    count, settings = int(columns.max()) + 3, graph.hmms.model.settings
    frame_rate = settings.sample_rate / settings.frame_shift
    if isinstance(graph, NgramGraph):
        sections = graph.sections(columns, costs, plan)
    else:
        sections = graph.sections(columns, costs)
    sections |= _vocabulary(graph.words, graph.slots)
    sections["ghmm"] = graph.hmms.state_table(np.append(columns, [count - 2, count - 1]), costs)
    sections["gpar"] = _search_params(graph, kind, plan, costs, columns, count)
    sections["tpar"] = transcriber_params(kind, frame_rate, costs.unit)
    sections["tend"] = endpoint_rules(kind, frame_rate)
    sections["tcon"] = confidence_params(
        kind,
        weight_set(plan, network),
        costs.unit,
        graph.branching if isinstance(graph, PhoneGraph) else 0.0,
        lenient=kind == "grammar" and not network and not is_default_model(graph.hmms.model),
    )
    return sections


def endpoint_rules(kind: str, frame_rate: float) -> NDArray[np.uint8]:
    rules = [
        {
            "pause": getattr(lib, f"FV_PAUSE_{rule.pause.upper()}"),
            "ending": getattr(lib, f"FV_ENDED_{rule.ending.upper()}"),
            "quiet_frames": round(rule.quiet_seconds * frame_rate),
            "wordless_frames": round(rule.wordless_seconds * frame_rate),
            "next_confidence": round(rule.next_confidence * lib.FV_CERTAIN),
            "confidence": round(rule.confidence * lib.FV_CERTAIN),
        }
        for rule in tuning.ENDPOINT_RULES[kind]
    ]
    return np.frombuffer(ffi.buffer(ffi.new("fv_endpoint_rule[]", rules)), np.uint8)


def _search_params(
    graph: Graph,
    kind: str,
    plan: Plan,
    costs: Costs,
    columns: NDArray[np.integer],
    column_count: int,
) -> NDArray[np.uint8]:
    defaults = tuning.TASK_DEFAULTS[kind]
    beam = beam_for(kind, plan, len(graph.words))
    max_hmms = plan.max_hmms or defaults.max_hmms
    word_beam = plan.word_beam or beam * defaults.word_beam // defaults.beam
    sizes = graph.search_fields(max_hmms, columns)
    return c_struct(
        "fv_search_params",
        columns=column_count,
        lanes=graph.hmms.lanes,
        beam=costs.whole(beam),
        word_beam=costs.whole(word_beam),
        ceiling=min(2 ** (16 if costs.exact else plan.path), lib.FV_HIGHEST_COST) - 1,
        **{"max_hmms": min(max_hmms, sizes["rows"]), **sizes},
    )


def transcriber_params(kind: str, frame_rate: float, unit: float) -> NDArray[np.uint8]:
    return c_struct(
        "fv_transcriber_params",
        items=tuning.RESULT_ITEMS[kind],
        threshold=round(tuning.TASK_DEFAULTS[kind].threshold * lib.FV_CERTAIN),
        settle_frames=tuning.KEYWORD_SETTLE_FRAMES if kind == "keywords" else tuning.SETTLE_FRAMES,
        echo_frames=round(tuning.ECHO_SECONDS * frame_rate),
        speech_frames=round(tuning.LEAST_SPEECH_SECONDS * frame_rate),
        quiet_bonus=round(tuning.KEYWORD_QUIET_NATS / unit),
        mode={"grammar": lib.FV_MATCH, "keywords": lib.FV_SPOT}.get(kind, lib.FV_TRANSCRIBE),
        keep_phones=kind == "alignment",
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
