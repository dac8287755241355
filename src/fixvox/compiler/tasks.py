"""Compiles a task's sections: its graph, words, beams, endpoint rules and confidence weights."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.confidence import confidence_params, weight_set
from fixvox.compiler.frontend.policy import gate_tuning
from fixvox.compiler.gate import shut_presences
from fixvox.compiler.grammar.vocabulary import vocabulary_sections
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.graph.phones import PhoneGraph, StaticGraph
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.lm.ngram import NgramGraph
from fixvox.compiler.network import is_default_model
from fixvox.compiler.sources import Sources
from fixvox.core.native import ffi, lib
from fixvox.formats.network import Network
from fixvox.plan import Plan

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
    sources: Sources,
) -> Sections:
    """`columns` places each senone among the scores; the garbage model's two follow them."""
    count, settings = _column_count(columns), graph.hmms.model.settings
    frame_rate, network = settings.sample_rate / settings.frame_shift, sources.network(plan)
    if isinstance(graph, NgramGraph):
        sections = graph.sections(columns, costs, plan)
    else:
        sections = graph.sections(columns, costs)
    meaning = (
        (graph.marks, graph.intents, graph.first_intent) if isinstance(graph, PhoneGraph) else ()
    )
    sections |= vocabulary_sections(graph.words, graph.slots, *meaning)
    sections["ghmm"] = graph.hmms.state_table(
        np.append(columns, [count - 2, count - 1]), costs, bool(network)
    )
    sections["gpar"] = _search_params(graph, kind, plan, costs, columns, network)
    sections["tpar"] = transcriber_params(
        kind, frame_rate, costs.unit, _items(graph, kind), shut_presences(sources.gate(plan))
    )
    sections["tend"] = endpoint_rules(kind, frame_rate, sources.recipe.pauses)
    if kind == "grammar":
        sections["tlea"] = np.array([gate_tuning(bool(network)).lead_frames], "<u2")
    sections["tcon"] = confidence_params(
        kind,
        weight_set(plan, network),
        costs.unit,
        graph.branching if isinstance(graph, PhoneGraph) else 0.0,
        lenient=kind == "grammar" and not network and not is_default_model(graph.hmms.model),
    )
    return sections


def _column_count(columns: NDArray[np.integer]) -> int:
    return int(columns.max()) + 3


def _rules(kind: str, pauses: tuning.Pauses) -> list[tuning.EndpointRule]:
    def after(where: str, seconds: float) -> list[tuning.EndpointRule]:
        quiet = max(seconds - tuning.VAD_TAIL_SECONDS, 0)
        return [
            tuning.EndpointRule(where, "by_pause", quiet, seconds if not quiet else 0),
            tuning.EndpointRule(where, "by_timeout", 0, quiet + tuning.NOISY_PAUSE_SECONDS),
        ]

    if kind != "grammar":
        return [] if kind == "keywords" else after("open", pauses.open)
    sure, then = tuning.EARLY_END_CONFIDENCES
    return [
        *after("open", pauses.open),
        tuning.EndpointRule("closed", "early", 0, pauses.closed, sure, then),
        *after("closed", max(pauses.closed, pauses.open)),
        *after("inside", pauses.inside),
        *after("before", tuning.DICTATION_PAUSES.open),
    ]


@lru_cache
def endpoint_rules(
    kind: str, frame_rate: float, pauses: tuple[tuple[str, float], ...] = ()
) -> NDArray[np.uint8]:
    """`pauses` has those that the user set."""
    usual = tuning.GRAMMAR_PAUSES if kind == "grammar" else tuning.DICTATION_PAUSES
    rules = [
        {
            "pause": getattr(lib, f"FV_PAUSE_{rule.pause.upper()}"),
            "ending": getattr(lib, f"FV_ENDED_{rule.ending.upper()}"),
            "quiet_frames": round(rule.quiet_seconds * frame_rate),
            "wordless_frames": round(rule.wordless_seconds * frame_rate),
            "next_confidence": round(rule.next_confidence * lib.FV_CERTAIN),
            "confidence": round(rule.confidence * lib.FV_CERTAIN),
        }
        for rule in _rules(kind, usual._replace(**dict(pauses)))
    ]
    return np.frombuffer(ffi.buffer(ffi.new("fv_endpoint_rule[]", rules)), np.uint8)


def _search_params(
    graph: Graph,
    kind: str,
    plan: Plan,
    costs: Costs,
    columns: NDArray[np.integer],
    network: Network | None,
) -> NDArray[np.uint8]:
    defaults = tuning.TASK_DEFAULTS[kind]
    beam = beam_for(kind, plan, len(graph.words))
    max_hmms = plan.max_hmms or defaults.max_hmms
    word_beam = plan.word_beam or beam * defaults.word_beam // defaults.beam
    sizes = graph.search_fields(max_hmms, columns)
    if plan.backpointers:
        wanted = max(plan.backpointers * sizes["rows"], tuning.SPARE_BACKPOINTERS)
        sizes["backpointers"] = min(wanted, 0xFFFF)
    elif network and network.senones:
        sizes["backpointers"] = max(sizes["backpointers"], tuning.ROOMY_BACKPOINTERS)
    return c_struct(
        "fv_search_params",
        columns=_column_count(columns),
        lanes=graph.hmms.lanes,
        beam=costs.whole(beam),
        word_beam=costs.whole(word_beam),
        ceiling=min(2 ** (16 if costs.exact else plan.path), lib.FV_HIGHEST_COST) - 1,
        **{"max_hmms": min(max_hmms, sizes["rows"]), **sizes},
    )


def _items(graph: Graph, kind: str) -> int:
    """A result is handed out in parts once it is three quarters full. Short sentences need less."""
    most = tuning.RESULT_ITEMS[kind]
    if kind != "grammar" or not isinstance(graph, PhoneGraph):
        return most
    return min(4 * (graph.longest_sentence(most) // 3 + 1), most)


def transcriber_params(
    kind: str, frame_rate: float, unit: float, items: int | None = None, idle_presences: int = 0
) -> NDArray[np.uint8]:
    return c_struct(
        "fv_transcriber_params",
        items=items or tuning.RESULT_ITEMS[kind],
        threshold=round(tuning.TASK_DEFAULTS[kind].threshold * lib.FV_CERTAIN),
        settle_frames=tuning.KEYWORD_SETTLE_FRAMES if kind == "keywords" else tuning.SETTLE_FRAMES,
        echo_frames=round(tuning.ECHO_SECONDS * frame_rate),
        speech_frames=round(tuning.LEAST_SPEECH_SECONDS * frame_rate),
        quiet_bonus=round(tuning.KEYWORD_QUIET_NATS / unit),
        mode={"grammar": lib.FV_MATCH, "keywords": lib.FV_SPOT}.get(kind, lib.FV_TRANSCRIBE),
        keep_phones=kind == "alignment",
        idle_presences=idle_presences,
    )
