import dataclasses

import numpy as np
import pytest

from fixvox.compiler.image import pack
from fixvox.compiler.scorer import compile_scorer
from fixvox.compiler.scorer.garbage import fit_garbage
from fixvox.core.native import Image, available_isas
from fixvox.core.stages import Stages
from fixvox.errors import ImageError
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.lab.scorer_stages import ScorerStages, score_error
from fixvox.plan import COST_UNIT, Plan
from fixvox.reference import scorer as reference
from tests.support.needs import SPHINX_TESTDATA, need
from tests.support.synthetic_model import write_model

FORMS = [
    {},
    {"euclid": 5, "mahalanobis": 11, "density": 12},
    {"distance": "log", "normalized": 4},
    {"weight": 4, "acoustic": 6, "top_n": 3},
    {"compression": "qhmm"},
    {"compression": "sdchmm", "gaussians": 20},
]


class Task:
    def __init__(self, model, senones, frames):
        self.model, self.senones = model, senones
        self.steps = np.abs(frames).max(axis=0) / 30000
        self.frames = np.rint(frames / self.steps) * self.steps
        self.garbage = fit_garbage(model, Plan(gaussians=12))

    def compile(self, unit=COST_UNIT, **keys):
        plan = Plan(**keys)
        return compile_scorer(
            self.model, plan, self.senones, self.steps, unit=unit, garbage=self.garbage
        )

    def reference(self, **keys):
        return reference.Scorer(self.model, Plan(**keys), self.senones, self.garbage)

    def scores(self, unit=COST_UNIT, **keys):
        compiled = self.compile(unit, **keys)
        columns = [*compiled.columns[self.senones], compiled.any_column, compiled.quiet_column]
        return ScorerStages(compiled).scores(self.frames)[:, columns] * unit

    def error(self, **keys):
        return score_error(self.scores(**keys), self.reference().score(self.frames))


def drawn_from(model, senones=None, count=150):
    rng = np.random.default_rng(0)
    senones = rng.choice(len(model.senone_codebook) if senones is None else senones, count)
    parts = []
    for means, variances, costs in zip(
        model.means, model.variances, model.weight_costs, strict=True
    ):
        gaussians = (costs[:, senones] - rng.gumbel(size=(len(costs), count))).argmin(axis=0)
        chosen = model.senone_codebook[senones], gaussians
        parts.append(rng.normal(means[chosen], np.sqrt(variances[chosen])))
    return np.hstack(parts)


@pytest.fixture(scope="module")
def task(en_us):
    model = read_acoustic_model(en_us / "en-us")
    senones = np.random.default_rng(0).permutation(len(model.senone_codebook))[:600]
    senones = senones[model.senone_codebook[senones] % 2 == 0]
    return Task(model, senones, drawn_from(model, senones))


def test_integers_follow_float64(task):
    assert task.error() < 0.5
    assert task.error(euclid=12, mahalanobis=12, density=12) < task.error()


@pytest.mark.parametrize("folder", ["an4_ci_cont", "tidigits/hmm"])
def test_continuous_and_semi_continuous_models(folder):
    need(SPHINX_TESTDATA.is_dir(), "Debian's pocketsphinx-testdata")
    model = read_acoustic_model(SPHINX_TESTDATA / folder)
    assert Task(model, np.arange(len(model.senone_codebook)), drawn_from(model)).error() < 0.85


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "shape",
    [
        {"tying": "cont", "gaussians": 1},
        {"tying": "cont", "gaussians": 3, "lda": 29},
        {"tying": "semi", "gaussians": 300, "feature": "s2_4x"},
        {"tying": "ptm", "gaussians": 37, "svspec": True},
    ],
)
def test_odd_shapes_on_every_kernel_set(tmp_path, monkeypatch, shape, form):
    model = read_acoustic_model(write_model(tmp_path, **shape).folder)
    task = Task(model, np.arange(len(model.senone_codebook)), drawn_from(model, count=30))
    stages = []
    compiled = task.compile(**form)
    for isa in available_isas():
        monkeypatch.setenv("FIXVOX_ISA", isa)
        stages.append(ScorerStages(compiled).scores(task.frames))
    assert all(np.array_equal(scores, stages[0]) for scores in stages)
    expected = task.reference(**form).score(task.frames)
    assert score_error(task.scores(**form), expected) < (2 if form else 0.6)


def test_any_mix_of_widths_compiles_and_agrees_across_kernel_sets(tmp_path, monkeypatch):
    model = read_acoustic_model(write_model(tmp_path, gaussians=9).folder)
    task = Task(model, np.arange(len(model.senone_codebook)), drawn_from(model, count=9))
    rng = np.random.default_rng(0)
    choices = {key: [2, 5, 8, 15] for key in ("euclid", "mahalanobis", "density", "acoustic")}
    choices |= {key: [2, 5, 8] for key in ("normalized", "mean", "variance", "weight", "top_n")}
    choices |= {"distance": ["linear", "log"], "compression": ["none", "qhmm", "sdchmm"]}
    choices |= {"gaussians": [1, 7, None], "unit": [COST_UNIT, 0.3, 40.0]}
    for _ in range(60):
        compiled = task.compile(**{key: v[rng.integers(len(v))] for key, v in choices.items()})
        found = set()
        for isa in available_isas():
            monkeypatch.setenv("FIXVOX_ISA", isa)
            found.add(ScorerStages(compiled).scores(task.frames).tobytes())
        assert len(found) == 1


def test_reference_is_the_mixture_density(tmp_path):
    from scipy.special import logsumexp
    from scipy.stats import norm

    model = read_acoustic_model(write_model(tmp_path, tying="semi", gaussians=2).folder)
    frames = drawn_from(model, count=5)
    scorer = reference.Scorer(model, Plan(), [7, 2, 5])
    scorer.limit = np.inf
    sigmas = np.sqrt(model.variances[0][0].astype(float))
    logs = norm.logpdf(frames[:, None], model.means[0][0], sigmas).sum(axis=2)
    expected = -logsumexp(logs[..., None] - model.weight_costs[0][:, [7, 2, 5]], axis=1)
    assert np.allclose(scorer.score(frames), expected + logs.max(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "key",
    ["euclid", "mahalanobis", "density", "normalized", "acoustic", "mean", "variance", "weight"],
)
def test_error_grows_as_a_width_narrows(task, key):
    errors = [task.error(**{key: bits}) for bits in (2, 3, 4)]
    assert errors[0] > errors[1] > errors[2]
    assert errors[0] > 1.5 * task.error()
    assert task.error(**{key: 6}) < 0.8


@pytest.mark.parametrize("key", ["euclid", "mahalanobis"])
def test_log_distances(task, key):
    assert task.error(distance="log", **{key: 2}) > 2 * task.error(distance="log")
    assert task.error(distance="log", **{key: 15}) < task.error(distance="log") + 0.01 < 0.5


@pytest.mark.parametrize("top_n", [1, 2, 32])
def test_best_n_matches_the_reference(task, top_n):
    assert score_error(task.scores(top_n=top_n), task.reference(top_n=top_n).score(task.frames)) < 1
    assert not np.array_equal(task.scores(top_n=top_n), task.scores())


def test_coarse_unit(task):
    assert task.error(unit=4 * COST_UNIT) < task.error() + 0.05


def test_compressions_are_small_and_close(task):
    def size(section, **keys):
        sections = task.compile(**keys).sections
        return sum(sections[name].nbytes for name in section.split() if name in sections)

    assert size("swei", weight=4) < 0.54 * size("swei")
    assert size("sgau scod", compression="qhmm") < 0.5 * size("sgau")
    assert size("sgau scod", compression="sdchmm") < 0.4 * size("sgau")
    assert task.error(weight=4) < 0.6
    assert task.error(compression="qhmm") < 0.9
    assert task.error(compression="sdchmm") < 1.6


def test_columns_keep_the_given_order_within_each_codebook(task):
    compiled = task.compile()
    assert (
        np.count_nonzero(compiled.columns >= 0)
        == len(task.senones)
        == len(compiled.sections["scol"]) - 2
    )
    books = task.model.senone_codebook[task.senones]
    for number, book in enumerate(np.unique(books)):
        columns = compiled.columns[task.senones[books == book]]
        assert (np.diff(columns) == 1).all()
        assert (compiled.sections["scol"][columns] == number).all()


def run(stages, feature, wanted):
    return stages.score(feature[None], wanted)[0]


@pytest.mark.parametrize("form", [{}, {"acoustic": 6, "top_n": 2}])
def test_wanted_codebooks_score_as_a_task_of_their_own(task, form):
    compiled = task.compile(**form)
    whole = Stages(Image(pack(compiled.sections)))
    wanted = (np.arange(len(compiled.sections["sbok"])) % 3 == 1).astype(np.uint8)
    wanted[-1] = 0  # the garbage model is scored all the same
    senones = task.senones[wanted[compiled.sections["scol"][compiled.columns[task.senones]]] == 1]
    part = compile_scorer(task.model, Plan(**form), senones, task.steps, garbage=task.garbage)
    alone = Stages(Image(pack(part.sections)))
    for feature in np.rint(task.frames / task.steps).astype(np.int16):
        run(whole, -feature, None)
        scores, expected = run(whole, feature, wanted), run(alone, feature, None)
        assert np.array_equal(scores[compiled.columns[senones]], expected[part.columns[senones]])
        assert np.array_equal(scores[-2:], expected[-2:])


@pytest.mark.parametrize("gaussians", [None, 16])
def test_garbage_tells_quiet_from_speech(task, gaussians):
    model = task.model
    compiled = compile_scorer(
        model, Plan(gaussians=gaussians), task.senones[:9], task.steps, garbage=True
    )
    margins = []
    for phone in ("SIL", "AY"):
        frames = drawn_from(model, model.hmm_senones[model.phones.index(phone)])
        scores = ScorerStages(compiled).scores(frames) * COST_UNIT
        margins.append(scores[:, compiled.quiet_column] - scores[:, compiled.any_column])
    assert np.min(margins) == 0
    assert np.median(margins[0]) < 0.5 < 2 < np.median(margins[1])


@pytest.mark.parametrize("form", FORMS)
def test_stages_alone_follow_the_reference_and_add_up_to_the_scorer(task, form):
    stages, twin = ScorerStages(task.compile(**form)), task.reference(**form)
    numbers, densities = stages.picks(task.frames)
    for stream, span in enumerate(twin.streams):
        gaussians = numbers[:, stream, 1, 0] + twin.groups[0].means.shape[1]
        euclids = stages.euclid(task.frames, stream, gaussians).values
        distances = stages.mahalanobis(euclids, stream, gaussians).values
        density = stages.density(distances, stream, gaussians).values
        assert np.allclose(density, densities[:, stream, 1, 0])
        means, variances = (values[gaussians] for values in twin.gaussians(stream))
        true_euclids = reference.euclid(task.frames[:, span], means)
        true_distances = reference.mahalanobis(true_euclids, variances)
        limit = 1 if "compression" in form or "euclid" in form else 0.25
        assert np.median(np.abs(np.abs(euclids) - np.abs(true_euclids))) < 2 * limit
        assert np.median(np.abs(distances - true_distances)) < 0.2 * limit
        assert np.median(np.abs(density - reference.density(true_distances, variances))) < limit
    normalized = stages.normalized(densities - densities.min(axis=(2, 3), keepdims=True))
    assert 0 < normalized.saturated < normalized.codes.size
    acoustic = stages.acoustic(numbers, normalized.values)
    assert np.allclose(acoustic.values, stages.scores(task.frames) * COST_UNIT, atol=COST_UNIT)


@pytest.mark.parametrize("form", FORMS)
def test_damaged_sections_are_refused_or_harmless(task, form):
    compiled = task.compile(**form)
    rng = np.random.default_rng(0)
    extremes = rng.choice([-1e9, 0, 1e9], (4, task.frames.shape[1]))
    refused = 0
    for name, section in compiled.sections.items():
        with pytest.raises(ImageError):
            Stages(Image(pack(compiled.sections | {name: section.ravel()[:-1]})))
        for _ in range(40 if name == "spar" else 4):
            damaged = section.copy().ravel().view(np.uint8)
            damaged[rng.integers(len(damaged))] = rng.choice([0, 1, 128, 255])
            sections = compiled.sections | {name: damaged.view(section.dtype)}
            try:
                ScorerStages(dataclasses.replace(compiled, sections=sections)).scores(extremes)
            except ImageError:
                refused += 1
    assert refused > 5
