import pickle

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fixvox import FixvoxError, Plan
from fixvox.plan import CHOICES, load_plan

plans = st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in CHOICES.items()})


@given(plans)
def test_a_plan_survives_its_file_and_pickling(tmp_path_factory, keys):
    path, plan = tmp_path_factory.getbasetemp() / "plan.toml", Plan(**keys)
    path.write_text(plan.to_toml())
    assert load_plan(path) == pickle.loads(pickle.dumps(plan)) == plan
    assert keys.items() <= plan.as_dict().items()


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_bytes(b'\xef\xbb\xbf# mine\r\n\r\nMFCC = 10\r\nDistance = "LOG"\r\nbeam = "900"')
    assert load_plan(str(path)) == Plan(mfcc=10, distance="log", beam=900)


def test_named_plans():
    assert load_plan("Default") == load_plan(None) == Plan()
    assert load_plan("fast").max_hmms
    assert load_plan("tiny").gaussians


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mffc = 8", "'mffc' is not a plan key.* mfcc"),
        ("mfcc = 17", "2 to 16"),
        ("mfcc = 7.5", "2 to 16"),
        ("mfcc = true", "2 to 16"),
        ("mfcc = [8]", "2 to 16"),
        ('distance = "cosine"', "linear, log"),
        ("mfcc = 8\nMFCC = 9", "twice"),
        ("format = 3", "format 3"),
        ("mfcc 8", "not valid TOML"),
    ],
)
def test_a_bad_plan_names_the_file_and_the_choices(tmp_path, text, cause):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(FixvoxError, match=f"plan.toml.*{cause}"):
        load_plan(tmp_path / "plan.toml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(FixvoxError, match="default, fast, micro, tiny"):
        load_plan("quick")


TOML_VALUES = ["8", "8.0", "nan", "-1", "true", "'auto'", "[8]", "{a=1}", "1979-05-27", '"a\\nb"']
TOML_VALUES += ["0x" + "f" * 4000, "9" * 5000, "[" * 3000, "'" + "x" * 3000 + "'", ""]
TOML_KEYS = [*CHOICES, "format", "self", "beam.a", '"a\\nb"', "[beam]\nx", "k" * 3000]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(TOML_KEYS), st.sampled_from(TOML_VALUES)), max_size=2))
@example([("self", "8")])
@example([("format", TOML_VALUES[10])])
@example([("a." * 100_000 + "a", "8")])
def test_any_plan_file_gives_a_plan_or_one_short_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "plan.toml"
    path.write_text("".join(f"{key} = {value}\n" for key, value in lines))
    try:
        load_plan(path).to_toml()
    except FixvoxError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error) and len(str(error)) < len(str(path)) + 500


def test_a_plan_pasted_from_a_web_page(tmp_path):
    (path := tmp_path / "a.toml").write_text("fft\u00a0=\u00a012", "utf-8")
    assert load_plan(path) == Plan(fft=12)


def test_the_language_weight_and_the_word_penalty_take_fractions(tmp_path):
    plan = load_plan("fast,language_weight=6.5,word_penalty=.25")
    assert (plan.language_weight, plan.word_penalty) == (6.5, 0.25)
    (path := tmp_path / "a.toml").write_text(plan.to_toml())
    assert load_plan(path) == plan
    assert repr(load_plan("language_weight=8.0")) == repr(Plan())
    for value in (0.5, 20.5, float("nan"), "6,5", True):
        with pytest.raises(FixvoxError, match=r"language_weight cannot be .* 1 to 20"):
            Plan(language_weight=value)
