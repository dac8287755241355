"""Small images of every kind, with small tables, for the checked core and the fuzzer.

`python -m tests.support.seed_images FOLDER` writes them there.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from fixvox import tuning
from fixvox.compiler.alignment import TextTasks, model_sections
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.native import ffi
from fixvox.formats.grammar.source import Grammar
from fixvox.formats.network import write_network
from fixvox.plan import Plan
from fixvox.recipe import make_recipe
from tests.support.networks import random_network
from tests.support.synthetic_model import arpa_text, write_model

PARAMETERS = {"gpar": "fv_search_params", "tpar": "fv_transcriber_params"}
GRAMMAR = "#JSGF V1.0; grammar g; public <a> = (ah | bee {x})+ [boss {y} <b>]; <b> = see* {z};"
ASSISTANT = {
    "grammar": Grammar.parse("public <a> = (ah | <x> | <y>)+; public <b> = see <WILDCARD>;"),
    "lists": {"x": {"bee": 1.5, "bee boss": "text"}, "y": {"boss": [None]}},
    "wake": {"ah": 0, "see": 0},
    "timeout": 0.3,
}
NGRAMS = {
    **{(word,): (-1, -0.3) for word in ("<s>", "</s>", "ah", "bee", "boss", "see")},
    **{tuple(pair.split()): (-0.4, -0.2) for pair in ("<s> ah", "ah bee", "bee see", "see </s>")},
    **{tuple(three.split()): (-0.1, None) for three in ("<s> ah bee", "ah bee see")},
}
TELEPHONE = {"samprate": 8000, "nfft": 256, "upperf": 3500, "nfilt": 20}
MODELS = {
    "plain": {"svspec": True, "settings": {"transform": "dct", "remove_noise": "yes"}},
    "skips": {"states": 5, "skips": True, "tying": "cont", "lda": 8, "settings": TELEPHONE},
    "semi": {"tying": "semi", "feature": "s2_4x", "settings": TELEPHONE | {"dither": "yes"}},
}
PLANS = {
    "default": Plan(),
    "log": Plan(distance="log", fft=12, fft_scaling="fixed", adaptation="none", path=10),
    "qhmm": Plan(compression="qhmm", euclid=6, mahalanobis=12, top_n=1, adaptation="none"),
    "sdchmm": Plan(compression="sdchmm", weight=4, top_n=2, max_hmms=8, adaptation="none"),
}
NETWORKS = {  # for each model
    "plain": {},
    "skips": {"bottleneck": 0, "shapes": ((2, 1, 0),)},
    "semi": {"width": tuning.BATCHED_WIDTH, "shapes": ((5, 2, 4),)},
}
# So that under a second of sound fills every table and ends utterances.
CRAMPED = {"items": 4, "backpointers": 24, "cache_arcs": 4096, "settle_frames": 4}
HASTE = 20  # times shorter than usual, each pause that ends an utterance


def with_fields(sections, **fields):
    """The image, with each field set in whichever of each task's parameters has it."""
    sections, unknown = {name: np.asarray(data) for name, data in sections.items()}, set(fields)
    for name in [name for name in sections if name[:4] in PARAMETERS]:
        c_type = PARAMETERS[name[:4]]
        own = fields.keys() & dict(ffi.typeof(c_type).fields)
        unknown -= own
        sections[name] = np.array(sections[name])
        for field in own:
            setattr(ffi.from_buffer(f"{c_type} *", sections[name]), field, fields[field])
    assert not unknown, unknown
    return pack(sections)


def seed_images(folder):
    """Small images, by name: every kind of model with every task, under the plans in turn,
    and with a network."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "g.gram").write_text(GRAMMAR)
    (folder / "lm.arpa").write_text(arpa_text(NGRAMS))
    tasks = {"lm": folder / "lm.arpa", "grammar": folder / "g.gram", "keywords": ["ah bee", "see"]}
    images = {}
    for first, (kind, options) in enumerate(MODELS.items()):
        model = write_model(folder / kind, **options)
        for turn, (task, source) in enumerate(tasks.items(), first):
            recipe = make_recipe(model=model.folder, dictionary=model.dictionary, **{task: source})
            compiler = Compiler(recipe)
            for name in list(PLANS)[turn % 2 :: 2]:
                plan = PLANS[name].replace(max_hmms=PLANS[name].max_hmms or 40)
                images[f"{kind}-{task}-{name}"] = _cramped(compiler.sections(plan))
        several = {task: {task: source} for task, source in tasks.items()}
        recipe = make_recipe(model=model.folder, dictionary=model.dictionary, tasks=several)
        network = folder / f"{kind}.npz"
        write_network(random_network(compiler.sources.model, **NETWORKS[kind]), network)
        for name, plan in {kind: Plan(), f"{kind}-network": Plan(network=network)}.items():
            images[f"{name}-alignment"] = _cramped(_alignment(compiler, plan))
            sections = Compiler(recipe).sections(plan.replace(max_hmms=40))
            images[f"{name}-several"] = _cramped(sections)
            assistant = make_recipe(model=model.folder, dictionary=model.dictionary, **ASSISTANT)
            sections = Compiler(assistant).sections(plan.replace(max_hmms=40))
            images[f"{name}-assistant"] = _cramped(sections)
    return images


def _cramped(sections):
    sections = dict(sections)
    for key in [key for key in sections if key[:4] == "tend"]:
        sections[key] = np.array(sections[key])
        for rule in ffi.from_buffer("fv_endpoint_rule[]", sections[key]):
            rule.quiet_frames //= HASTE
            rule.wordless_frames //= HASTE
    return with_fields(sections, **CRAMPED)


def _alignment(compiler, plan):
    """The model and one text's task, as one image."""
    base, sources = model_sections(compiler, plan), compiler.sources
    tasks = TextTasks(sources, plan, base["acol"], exact=False)
    words = [sources.lexicon.pronounce(word) for word in ("see", "ah", "boss")]
    return base | tasks.text(words, careful=True, ends=True)


def write_images(images, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        (folder / name).write_bytes(image)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as sources:
        write_images(seed_images(Path(sources)), Path(sys.argv[1]))
