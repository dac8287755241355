"""Prints the scorer's time per frame on each kernel set, its bytes and its error against float64.

python tools/bench/measure_scorer.py LIST.tsv [--phrases yes,no] [weight=4 euclid=12,density=12 ...]
"""

import argparse
import os
import time

import numpy as np
from tabulate import tabulate

from fixvox.audio import read_blocks
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.compiler.scorer import compile_scorer
from fixvox.core.native import Image, available_isas
from fixvox.core.stages import Stages
from fixvox.formats.lists import read_list
from fixvox.lab.scorer_stages import ScorerStages, score_error
from fixvox.plan import COST_UNIT, Plan
from fixvox.recipe import make_recipe
from fixvox.reference.scorer import Scorer

FILES, FRAMES, REPEATS = 20, 2000, 5
BATCH = 16  # frames to a call: few enough for their scores to stay in the cache


def some_features(frontend, listing):
    stages = Stages(Image(pack(frontend.sections)))
    items = read_list(listing)
    rate = stages.parameters.sample_rate
    parts = [
        stages.listen(stages.analyse(read_blocks(item.audio, rate).samples()), live=False).features
        for item in items[:: max(len(items) // FILES, 1)]
    ]
    frames = np.concatenate(parts)
    return np.ascontiguousarray(frames[:: max(len(frames) // FRAMES, 1)])


def microseconds(compiled, frames, isa):
    os.environ["FIXVOX_ISA"] = isa
    stages = Stages(Image(pack(compiled.sections)))
    batches = np.split(frames, range(BATCH, len(frames), BATCH))
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        for batch in batches:
            stages.score(batch)
        times.append(time.process_time() - start)
    return min(times) / len(frames) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list")
    parser.add_argument("--phrases", type=lambda text: text.split(","))
    parser.add_argument("plans", nargs="*", help="key=value pairs, joined by commas")
    options = parser.parse_intermixed_args()
    compiler = Compiler(make_recipe(phrases=options.phrases))
    model, frontend = compiler.sources.model, compiler.frontend(Plan())
    senones = np.arange(len(model.senone_codebook))
    if options.phrases:
        senones = compiler.senones(Plan())
    frames, steps = some_features(frontend, options.list), frontend.feature_steps
    expected = Scorer(model, Plan(), senones, True).score(frames * steps)[:, :-2]
    rows = []
    for text in ["", *options.plans]:
        pairs = (pair.split("=") for pair in text.split(",") if pair)
        plan = Plan(**{key: int(value) if value.isdigit() else value for key, value in pairs})
        compiled = compile_scorer(model, plan, senones, steps, garbage=True)
        scores = ScorerStages(compiled).scores(frames * steps)[:, compiled.columns[senones]]
        size = sum(section.nbytes for section in compiled.sections.values())
        times = [microseconds(compiled, frames, isa) for isa in available_isas()]
        rows.append([text or "default", size, score_error(scores * COST_UNIT, expected), *times])
    header = ["plan", "bytes", "error, nats", *(f"{isa}, µs" for isa in available_isas())]
    print(tabulate(rows, header, "github", floatfmt=["", "", ".2f", *[".1f"] * 4], intfmt=","))


if __name__ == "__main__":
    main()
