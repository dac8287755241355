"""A narrow path score takes a unit in which it spans the beam."""

import pytest

import fixvox
from fixvox.base.bundled import MODELS
from fixvox.compiler.alignment import alignment_plan, model_sections
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.native import Image
from fixvox.recipe import make_recipe
from tests.support.seed_images import NGRAMS
from tests.support.synthetic_model import arpa_text, write_model


@pytest.fixture(scope="module", params=["lm", "phrases", "keywords", "several"])
def compiler(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model = write_model(folder)
    (folder / "lm").write_text(arpa_text(NGRAMS))
    tasks = {"lm": folder / "lm", "phrases": ["ah", "bee"], "keywords": ["see"]}
    chosen = {kind: {kind: v} for kind, v in tasks.items() if request.param in (kind, "several")}
    return Compiler(make_recipe(model=model.folder, dictionary=model.dictionary, tasks=chosen))


def searches(sections):
    image = Image(pack(sections))
    found = [image.struct(key, "fv_search_params") for key in image.sections if key[:4] == "gpar"]
    return [(search.beam, search.ceiling) for search in found]


@pytest.mark.parametrize("beam", [None, 5000])
@pytest.mark.parametrize("path", [4, 8, 10])
def test_the_widest_beam_just_fits(compiler, path, beam):
    usual = max(searches(compiler.sections(fixvox.Plan(beam=beam))))[0]
    narrow = max(searches(compiler.sections(fixvox.Plan(path=path, beam=beam))))
    assert narrow == (min(usual, 2**path - 1), 2**path - 1)


def test_alignment_keeps_its_own_beam(compiler):
    plans = [alignment_plan(fixvox.Plan(path=bits)) for bits in (6, 16)]
    (narrow,), (usual,) = (searches(model_sections(compiler, plan)) for plan in plans)
    assert narrow == usual
    assert 2**6 < narrow[0] <= narrow[1]


def test_a_narrow_path_changes_no_alignment():
    audio, text = MODELS / "samples/sentence.wav", "we will see you in the morning"
    narrow, usual = (
        fixvox.Recognizer(phrases=["go"], plan=fixvox.Plan(path=bits)).align(audio, text)
        for bits in (6, 16)
    )
    assert (narrow.text, narrow) == (text, usual)
