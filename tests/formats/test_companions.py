import shutil
import warnings

import pytest

import fixvox
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.recipe import make_recipe
from tests.support.synthetic_model import write_model

ARPA = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1 <s>\n-0.3 </s>\n-0.3 bee\n\n\\end\\\n"


@pytest.mark.parametrize("beside", [False, True])
def test_a_models_own_files_are_found(tmp_path, beside):
    model = write_model(tmp_path / "model")
    home = tmp_path if beside else model.folder
    model.dictionary.rename(home / "xx.dic")
    for name in "xx.lm", "xx-phone.lm.bin", "noisedict.txt":
        (home / name).write_text(ARPA)
    with warnings.catch_warnings(action="error"):
        rec = fixvox.Recognizer(model=model.folder)
    assert (rec.recipe.dictionary, rec.recipe.tasks[0].lm) == (home / "xx.dic", home / "xx.lm")


def test_files_in_a_folder_of_other_things_are_not_the_models(tmp_path):
    model = write_model(tmp_path / "model")
    model.dictionary.rename(tmp_path / "xx.dic")
    (tmp_path / "photos").mkdir()
    with pytest.raises(FixvoxError, match=r"no dictionary of its own.*--dictionary"):
        fixvox.Recognizer(model=model.folder, phrases=["bee"])


def test_two_dictionaries_are_not_chosen_between(tmp_path):
    model = write_model(tmp_path)
    shutil.copy(model.dictionary, tmp_path / "other.dic")
    with pytest.raises(FixvoxError, match=r"more than one dictionary \(other.dic, words.dict\)"):
        fixvox.Recognizer(model=tmp_path, phrases=["bee"])


def test_a_copy_of_the_default_model_keeps_the_english_files(tmp_path, en_us):
    shutil.copytree(en_us / "en-us", tmp_path / "copy")
    (tmp_path / "stray.dict").write_text("a AH\n")
    recipe, default = make_recipe(model=tmp_path / "copy"), make_recipe()
    assert (recipe.dictionary, recipe.tasks, recipe.borrowed) == (
        default.dictionary,
        default.tasks,
        (),
    )


def test_another_english_model_is_told_of_what_it_borrows(sphinx_testdata):
    for _ in range(2):  # the second image is from the cache
        with pytest.warns(FixvoxWarning, match="no dictionary of its own, so the default English"):
            fixvox.Recognizer(model=sphinx_testdata / "an4_ci_cont", phrases=["go"])
