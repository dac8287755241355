"""What docs/guide/hardware.md says, done on the vectors' inputs, gives their outputs."""

import json
import re
import subprocess
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import fixvox
from fixvox import FixvoxError, FixvoxWarning, lab
from fixvox.cli import main
from fixvox.core.stages import Stages
from fixvox.lab.vectors.signals import Signal
from tests.support import front_arithmetic as front
from tests.support.c_build import ROOT, need_tools, run
from tests.support.clips import CLIPS, RATE
from tests.support.front_arithmetic import rounded
from tests.support.synthetic_model import write_model

STOP = CLIPS["command"]
TASK = {"phrases": ["stop", "go"]}
NARROW = "euclid=5,mahalanobis=6,density=6"


def written(folder, clip=STOP, rate=RATE, **options):
    """Every file's values and every parameter, by name."""
    manifest = lab.write_vectors(clip, folder, rate, **TASK | options)
    assert manifest == json.loads((folder / "manifest.json").read_text())
    found = {
        re.sub("^[fs]par_(distances_)?", "", k).upper(): v
        for k, v in manifest["parameters"].items()
    }
    for name, about in manifest["files"].items():
        if name.endswith(".hex"):
            values = np.array([int(line, 16) for line in (folder / name).read_text().split()], "u8")
            spare = 64 - about["bits"]
            values = (values << spare).view("i8") >> spare if about["signed"] else values.view("i8")
            found[name.removeprefix("image/")[:-4]] = values.reshape(about["shape"])
    return SimpleNamespace(manifest=manifest, has_network="enhanced" in found, **found)


def simulate(folder):
    need_tools("iverilog", "vvp")
    sources = sorted(ROOT.glob("examples/verilog/*.v"))
    run("iverilog", "-g2012", "-I", folder, "-o", folder / "bench", *sources)
    return subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "plan",
    ["network=small", f"network=none,{NARROW}", "tiny,euclid=12,mahalanobis=11,density=12"],
)
def test_the_verilog_example_matches_bit_for_bit(tmp_path, plan):
    v = written(tmp_path, plan=plan, frames=range(40, 56 if "tiny" in plan else 42))
    done = simulate(tmp_path)
    counts = f"PASS: {v.euclid.size} values of stages 5 and 6 each, and {v.density.size} of stage 7"
    assert (done.returncode, done.stdout.strip()) == (0, counts)
    assert v.euclid.size > 25_000 and len(np.unique(v.density)) > 32
    assert (v.euclid.max(), v.density.max()) == (v.EUCLID_MAX, v.DENSITY_MAX)  # clamps are met


@pytest.mark.parametrize("name", ["euclid", "mahalanobis", "density"])
def test_the_verilog_bench_sees_one_wrong_bit_in_the_last_value(tmp_path, name):
    lab.write_vectors(STOP, tmp_path, RATE, plan="tiny", frames=range(40, 41), **TASK)
    *lines, last = (tmp_path / f"{name}.hex").read_text().split()
    (tmp_path / f"{name}.hex").write_text("\n".join([*lines, f"{int(last, 16) ^ 1:02x}\n"]))
    done = simulate(tmp_path)
    assert done.returncode and f"{name} {len(lines)} is {int(last, 16):04x}" in done.stdout


def check_the_front_end(v):
    """The first stages are run one by one, and the cepstra come from the whole front end."""
    bins, exponents = front.fft(v)
    assert np.array_equal(front.audio(v), v.audio)
    assert np.array_equal(bins, v.fft) and np.array_equal(exponents, v.fft_exponent)
    assert np.array_equal(front.logspec(v), v.logspec) and np.array_equal(front.mfcc(v), v.mfcc)


def densities(v):
    features = v.features[v.scored_frames]
    points = ((features * v.saxe_gain >> 16) + v.saxe_offset).clip(-32768, 32512)
    assert np.array_equal(v.points, points if v.DISTANCE else rounded(points, 8) * 256)
    difference = v.points[:, None] - 256 * v.means
    if v.DISTANCE == 2:
        euclid = v.slge[abs(difference) >> 2]
        distance = (euclid * v.slgp[256] + v.slgp[v.precisions]) >> v.slgp[257]
        squares = v.slgs[distance := distance.clip(0, v.MAHALANOBIS_MAX)]
    else:
        euclid = rounded(difference.clip(-32768, 32767) * v.EUCLID_GAIN, 15)
        euclid = euclid.clip(-v.EUCLID_MAX - 1, v.EUCLID_MAX)
        product = rounded(euclid * v.EUCLID_STEP * v.precisions, 8)
        distance = abs(rounded(product * v.MAHALANOBIS_GAIN, 15)).clip(max=v.MAHALANOBIS_MAX)
        squares = (distance * v.MAHALANOBIS_STEP) ** 2 >> 14
    assert np.array_equal(euclid, v.euclid) and np.array_equal(distance, v.mahalanobis)
    sums = np.add.reduceat(squares, v.sstr.cumsum() - v.sstr, axis=2) + v.constants
    above = (sums.clip(max=65535) - v.DENSITY_FLOOR).clip(0)
    return (above * v.DENSITY_GAIN >> 16).clip(max=v.DENSITY_MAX)


def senone_scores(v, costs, picks, weights):
    """Of one codebook, from [frame, stream, rank]."""
    base = costs[..., :1] * (rounded(v.NORMALIZED_MAX * v.NORMALIZED_STEP, 8) > 127)
    terms = (costs - base)[..., None] + weights[np.arange(len(weights))[:, None], picks]
    mixed, *others = np.moveaxis(terms.clip(max=255), 2, 0)
    for term in others:
        near = (31 - abs(mixed - term)).clip(0) >> 1
        mixed = (np.minimum(mixed, term) - (near**2 + 8 >> 5)).clip(0)
    return (mixed + base).sum(axis=1)


def acoustic(v):
    wanted, scores, weights = v.wanted.astype(bool), [], v.weights
    books = np.split(v.density.swapaxes(1, 2), v.sbok_gaussians.cumsum()[:-1], axis=2)
    least = np.where(wanted.T[..., None], [book.min(axis=2) for book in books], 1 << 16).min(axis=0)
    for n, book in enumerate(books):
        picks = book.argsort(kind="stable")[..., : v.TOP_N]
        excess = np.take_along_axis(book, picks, 2) - least[..., None]
        codes = rounded(excess * v.NORMALIZED_GAIN, 15).clip(max=v.NORMALIZED_MAX)
        codes *= wanted[:, n, None, None]
        assert np.array_equal(picks, v.picks[:, :, n, : book.shape[2]])
        assert np.array_equal(codes, v.normalized[:, :, n, : book.shape[2]])
        own, weights = np.split(weights, [book[0].size * v.sbok_senones[n]])
        costs = rounded(codes * v.NORMALIZED_STEP, 8)
        scores.append(senone_scores(v, costs, picks, own.reshape(*book.shape[1:], -1)))
    garbage = scores.pop()
    scores = np.column_stack([*scores, garbage.min(1), garbage[:, : v.QUIET_SENONES].min(1)])
    if v.ACOUSTIC_GAIN:
        least = np.where(wanted[:, v.scol], scores, 1 << 16).min(axis=1, keepdims=True)
        codes = rounded((scores - least) * v.ACOUSTIC_GAIN, 15).clip(max=v.ACOUSTIC_MAX)
        scores = rounded(codes * v.ACOUSTIC_STEP, 8).clip(max=65535)
    return scores * wanted[:, v.scol]


def paths(v):
    frames, before = v.hmm_frames[:, None] - v.FIRST_CHOSEN, v.path_before
    best = np.minimum(before[:, 1:] + v.hmm_stays[:, 1:], before[:, :-1] + v.hmm_moves[:, 1:])
    after = best - v.path_shifts[frames] + v.scores[frames, v.hmm_columns[:, 1:]]
    return np.where(best < v.path_limits[frames], after.clip(max=65535), 65535)


@pytest.mark.parametrize(
    "plan",
    [
        "default",
        "tiny,distance=log",
        f"network=none,{NARROW},audio=9,fft=10,logspec=7,mfcc=6,normalized=4,acoustic=5,path=7",
        "network=none,compression=qhmm,gaussians=16",
    ],
)
def test_the_documented_arithmetic_gives_every_output(tmp_path, plan):
    v = written(
        tmp_path, plan=plan, frames=range(37, 43), phrases=["stop", "turn it all off for me"]
    )
    assert np.array_equal(densities(v), v.density)
    assert np.array_equal(acoustic(v), v.acoustic) and v.acoustic.any()
    assert np.array_equal(paths(v), v.path[:, 1:]) and (v.path < 65535).sum() > 20
    assert np.array_equal(v.lm, v.gtst[v.hmm_arcs] >> 16)
    check_the_front_end(v)
    if "network=none" in plan:  # where the real decoder's scores are stage 9's, but for the gate
        assert not v.wanted.all() and not v.vgat_speech[v.presence[37:43] + 16].any()
        senones = np.setdiff1d(range(v.SENONE_COUNT - 2), v.vsil)
        assert np.array_equal(v.scores[:, senones], v.acoustic[:, senones])


@pytest.mark.parametrize(
    ("plan", "clip", "rate"),
    [
        ("tiny,fft=7,audio=9", STOP // 2 + 9000, RATE),
        ("tiny,network=none,fft_scaling=fixed,fft=12", STOP, RATE),
        ("tiny,network=none", np.pad(np.sign(STOP[4000:9000]) * 32767, 900), RATE),
        ("tiny,network=none", STOP[7000:7100], RATE),
        ("tiny,network=none,logspec=9", STOP[::2], RATE // 2),
        ("tiny", STOP[::2], RATE // 2),
    ],
    ids=["offset", "fixed", "loudest", "short", "telephone", "telephone-network"],
)
def test_the_documented_front_end_holds_for_odd_audio(tmp_path, plan, clip, rate):
    v = written(tmp_path, clip, rate, plan=plan)
    assert (rate < RATE) == v.NARROWBAND
    check_the_front_end(v)


def test_a_test_signal_gives_the_stages_that_run_without_speech(tmp_path):
    with pytest.warns(FixvoxWarning, match="no speech"):
        v = written(tmp_path, np.pad(np.int16([-300]), 2000), plan="tiny,fft=3")
    assert v.manifest["stages"][-1]["name"] == "features"
    (row,) = v.manifest["stages"][1]["formats"]
    assert (row["low"], row["high"]) == (v.fft.min() * row["step"], v.fft.max() * row["step"])
    check_the_front_end(v)
    soundfile.write(silence := tmp_path / "silence.wav", STOP * 0, RATE)
    options = ["--phrases", "stop", "--plan", "tiny", "-o", str(tmp_path)]
    assert CliRunner().invoke(main, ["vectors", str(silence), *options]).exit_code == 0


def test_a_continuous_model_with_skips_and_dictation(tmp_path, speech):
    model = write_model(tmp_path / "model", tying="cont", lda=20, gaussians=2, states=5, skips=True)
    task = {"model": model.folder, "dictionary": model.dictionary, "phrases": ["ah", "boss"]}
    with (model.folder / "feat.params").open("a") as file:
        file.write("\n-dither yes\n-remove_dc yes\n")
    v = written(tmp_path / "cont", frames=range(40, 44), **task)
    assert v.DITHER and v.REMOVE_DC
    check_the_front_end(v)
    assert np.array_equal(densities(v), v.density) and np.array_equal(acoustic(v), v.acoustic)
    task = {"lm": next(speech.glob("an4/*.lm")), "dictionary": next(speech.glob("an4/*.dic"))}
    v = written(tmp_path / "lm", frames=range(40, 44), plan="tiny", phrases=None, **task)
    assert np.array_equal(paths(v), v.path[:, 1:]) and v.lm.any() and len(v.nsta_first)


def test_the_manifest_chains_every_stage_and_tells_what_a_stream_hears(tmp_path):
    options = ["--phrases", "stop,go", "--plan", "tiny", "-o", str(tmp_path)]
    done = CliRunner().invoke(main, ["vectors", str(ROOT / "models/samples/command.wav"), *options])
    assert done.exit_code == 0, done.output
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    stages, parameters = manifest["stages"], manifest["parameters"]
    assert [s["name"] for s in stages if s["name"] in fixvox.plan.STAGES] == list(
        fixvox.plan.STAGES
    )
    named = {name for s in stages for role in ("inputs", "tables", "outputs") for name in s[role]}
    present = {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*.hex")}
    assert named == present == manifest["files"].keys() - {"parameters.vh"}
    for before, after in pairwise(stages[:-2]):
        assert set(before["outputs"]) & set(after["inputs"]), after["name"]
    assert manifest["text"] == "stop" and parameters["chosen_count"] == parameters["frame_count"]
    stages = Stages(fixvox.Recognizer(plan="tiny", **TASK).image)
    scores = stages.listen(stages.analyse(STOP), live=True, scored=True).scores
    assert (tmp_path / "scores.hex").read_text().split() == [f"{n:04x}" for n in scores.flat]


def test_a_second_run_replaces_only_its_own_files(tmp_path):
    def write(plan, **options):
        lab.write_vectors(STOP, tmp_path, RATE, frames=range(40, 41), plan=plan, **TASK, **options)

    write("tiny")
    for name in ("voice.hex", "mine.hex", "means.hex"):
        (tmp_path / name).write_text("00\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(FixvoxError, match=r"means\.hex: was edited"):
        write("tiny,network=none")
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    (tmp_path / "means.hex").unlink()
    write("tiny,network=none")
    assert not (tmp_path / "embedding.hex").exists()
    assert (tmp_path / "voice.hex").read_text() == (tmp_path / "mine.hex").read_text() == "00\n"
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(FixvoxError, match=r"manifest\.json: was edited"):
        write("tiny")
    write("tiny", overwrite=True)
    assert (tmp_path / "voice.hex").read_text() != "00\n"


@pytest.mark.parametrize(
    ("clip", "frames", "message"),
    [
        (STOP, (0, 5), "takes a range"),
        (STOP, range(9000), "has frames 0 to"),
        (STOP, range(41, 42), "nearest that is, is 40"),
        (STOP[:0], None, "no samples"),
        (np.zeros(61 * RATE, np.int16), None, "at most 60 s"),
        (np.tile(CLIPS["order"], 17), range(5700), "the limit is 67,108,864"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(tmp_path, clip, frames, message):
    with pytest.raises(FixvoxError, match=message):
        lab.write_vectors(clip, tmp_path / "out", RATE, frames=frames, **TASK)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("bits", [1, 5, 16, 17, 64])
def test_values_are_written_in_twos_complement(bits):
    values = [-(2 ** (bits - 1)), -1, 0, 2 ** (bits - 1) - 1]
    lines = Signal(np.array(values), "entry", bits, True).hex().decode().splitlines()
    assert lines == [f"{value % 2**bits:0{-(-bits // 4)}x}" for value in values]
