"""PocketSphinx behind the few Recognizer calls that the benchmarks make."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pocketsphinx
from numpy.typing import NDArray

from fixvox.results import Result, Word

Samples = NDArray[np.int16]

SAMPLE_RATE = 16000
_CHUNK = 1600


class Peer:
    """Takes `Recognizer`'s task arguments, and options for PocketSphinx itself."""

    def __init__(self, settings: dict[str, Any], options: dict[str, Any]) -> None:
        names = {"model": "hmm", "dictionary": "dict", "lm": "lm"}
        config = {theirs: str(settings[ours]) for ours, theirs in names.items() if ours in settings}
        config |= {"loglevel": "FATAL", **options}
        grammar: Path | None = settings.get("grammar")
        self.keywords: Sequence[str] = settings.get("keywords", ())
        if grammar:
            config["fsg" if grammar.suffix == ".fsg" else "jsgf"] = str(grammar)
        # Its keyword thresholds are for one phrase, so each gets a decoder, as its users do.
        phrases = [{"keyphrase": phrase} for phrase in self.keywords]
        if "phrases" in settings:
            config["lm"] = None
        self._decoders = [pocketsphinx.Decoder(**config, **own) for own in phrases or [{}]]
        if "phrases" in settings:
            choices = " | ".join(settings["phrases"])
            self._decoders[0].add_jsgf_string(
                "list", f"#JSGF V1.0; grammar g; public <g> = {choices};"
            )
            self._decoders[0].activate_search("list")

    def decode(self, samples: Samples, live: bool = False) -> Result:
        words = []
        for decoder in self._decoders:
            _run(decoder, samples, live)
            text = decoder.hyp().hypstr if decoder.hyp() else ""
            phrase = decoder.config["keyphrase"]
            words += [phrase] * text.count(phrase) if phrase else text.split()
        return Result([Word(word, 0, 0, 1) for word in words])

    def align(self, samples: Samples, text: str) -> Result:
        """Words only: phone times would take it a second pass."""
        try:
            self._decoders[0].set_align_text(text)
        except RuntimeError:  # a word that its dictionary lacks
            return Result()
        return self.decode(samples)


def _run(decoder: pocketsphinx.Decoder, samples: Samples, live: bool) -> None:
    decoder.reinit_feat()
    decoder.start_utt()
    step = _CHUNK if live else max(len(samples), 1)
    for at in range(0, len(samples), step):
        decoder.process_raw(samples[at : at + step].tobytes(), full_utt=not live)
    decoder.end_utt()


def with_slots(results: list[Result], grammar: Path) -> list[Result]:
    """PocketSphinx drops tags, so they are read off its words afterwards."""
    from fixvox.compiler.grammar.graphs import grammar_graph

    graph, tagged = grammar_graph(grammar), []
    for result in results:
        paths: dict[int, dict[str, str]] = {0: {}}
        for word in result.text.split():
            paths = {
                arc.target: slots | {t: f"{slots.get(t, '')} {word}".strip() for t in arc.tags}
                for state, slots in paths.items()
                for arc in graph.arcs[state]
                if arc.word.lower() == word.lower()
            }
        ends = sorted(paths, key=lambda state: state not in graph.finals)
        tagged.append(Result(result.words, slots=paths[ends[0]] if ends else {}))
    return tagged
