import itertools
import re

import numpy as np
import pytest

from fixvox.errors import FormatError
from fixvox.formats.mfc import read_mfc
from fixvox.formats.sphinx import parameters, read_acoustic_model, read_settings
from fixvox.formats.sphinx.acoustic_model import FIRST, INSIDE, FeatureSettings
from fixvox.formats.sphinx.mdef import read_mdef
from tests.support.synthetic_model import (
    FILLERS,
    PHONES,
    POSITIONS,
    write_mfc,
    write_model,
    write_parameters,
)

KINDS = [
    {},
    {"svspec": True, "weights": "sendump", "binary_mdef": True},
    {"tying": "semi", "feature": "s2_4x", "states": 5, "skips": True, "weights": "clustered"},
    {"tying": "cont", "lda": 29, "gaussians": 1},
    {"tying": "cont", "states": 1},
]


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_reads_what_was_written(tmp_path, kind, byte_order):
    written = write_model(tmp_path, byte_order=byte_order, **kind)
    model = read_acoustic_model(tmp_path)
    for name in "means", "variances":
        for found, expected in zip(getattr(model, name), getattr(written, name), strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)
    np.testing.assert_allclose(np.exp(-model.weight_costs), written.weights, rtol=1e-5)
    np.testing.assert_allclose(model.transitions, written.transitions, rtol=1e-5)
    np.testing.assert_array_equal(model.lda, written.lda)
    np.testing.assert_array_equal(model.hmm_senones, written.senones)
    bases = [PHONES.index(row[0]) for row in written.rows]
    assert model.hmm_phone.tolist() == model.hmm_matrix.tolist() == bases
    codebooks = {
        "semi": np.zeros(written.senones.size),
        "ptm": np.repeat(bases, written.senones.shape[1]),
        "cont": written.senones.ravel(),
    }
    np.testing.assert_array_equal(model.senone_codebook, codebooks[kind.get("tying", "ptm")])
    assert (model.phones, model.silence, model.fillers) == (PHONES, 5, (0, 5))


@pytest.mark.parametrize("kind", KINDS[:1] + KINDS[2:4], ids=str)
def test_pocketsphinx_loads_the_synthetic_models(tmp_path, kind):
    import pocketsphinx

    written = write_model(tmp_path, **kind)
    decoder = pocketsphinx.Decoder(hmm=str(tmp_path), dict=str(written.dictionary), lm=None)
    assert decoder.lookup_word("boss") == "B AA S"


def nearest_row(rows, fillers, silence, position, base, left, right):
    """Sphinx's search for a triphone, one context at a time."""
    left, right = (silence if phone in fillers else phone for phone in (left, right))
    outer = (silence if position in (1, 3) else left, silence if position in (2, 3) else right)
    for context, where in itertools.product([(left, right), outer], [position, 0, 1, 2, 3]):
        if (where, base, *context) in rows:
            return rows[where, base, *context]
    return base


def test_every_context_falls_back_as_in_sphinx(tmp_path):
    written = write_model(tmp_path)
    rows = {
        (POSITIONS.index(position), *map(PHONES.index, phones)): index
        for index, (*phones, position) in enumerate(written.rows)
        if position != "-"
    }
    fillers = [PHONES.index(phone) for phone in FILLERS]
    for context, hmm in np.ndenumerate(read_acoustic_model(tmp_path).triphones):
        assert hmm == nearest_row(rows, fillers, PHONES.index("SIL"), *context)


def test_en_us(en_us):
    model = read_acoustic_model(en_us / "en-us")
    assert [stream.shape for stream in model.means] == [(42, 128, 13)] * 3
    assert min(stream.min() for stream in model.variances) == np.float32(1e-4)
    assert np.exp(-model.weight_costs).sum(axis=1) == pytest.approx(1, abs=0.12)
    assert model.hmm_phone[:42].tolist() == list(range(42))
    hmms = np.column_stack([model.hmm_senones, model.hmm_matrix])
    assert len(np.unique(hmms, axis=0)) == len(hmms)
    mdef = read_mdef(en_us / "en-us/mdef")
    rows = {tuple(context): row for row, context in enumerate(mdef.contexts.tolist(), 42)}
    for context in np.random.default_rng(0).integers(model.triphones.shape, size=(5000, 4)):
        row = nearest_row(rows, model.fillers, model.silence, *context.tolist())
        expected = [*mdef.sequences[mdef.row_sequence[row]], mdef.row_matrix[row]]
        assert hmms[model.triphones[*context]].tolist() == expected


def test_debian_models(sphinx_testdata):
    digits = read_acoustic_model(sphinx_testdata / "tidigits/hmm")
    assert [stream.shape[2] for stream in digits.means] == [12, 24, 3, 12]
    assert digits.transitions.shape[1:] == (5, 6)
    assert digits.weight_costs.shape == (4, 256, 670)
    assert np.median(np.exp(-digits.weight_costs).sum(axis=1)) == pytest.approx(1, abs=0.15)
    assert digits.settings.window_length == 400
    an4 = read_acoustic_model(sphinx_testdata / "an4_ci_cont")
    assert an4.senone_codebook.tolist() == list(range(102))
    assert (an4.triphones == np.arange(34)[:, None, None]).all()


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_triphones_with_the_same_senones_are_one_hmm(tmp_path):
    write_model(tmp_path)
    edit(tmp_path / "mdef", "27 28 29", "24 25 26")
    edit(tmp_path / "mdef", "18 19 20", "3 4 5")
    table = read_acoustic_model(tmp_path).triphones
    aa, b, iy, s, silence = range(1, 6)
    assert table[FIRST, b, silence, aa] == table[FIRST, b, silence, iy] != b
    assert table[INSIDE, aa, b, s] == aa


def test_floors(tmp_path):
    written = write_model(tmp_path, gaussians=2)
    counts = np.zeros((42, 1, 2))
    counts[1:, 0, 0] = 5
    write_parameters(tmp_path / "mixture_weights", counts)
    written.transitions[0, 0] = [1, 1e-9, 0, 0]
    write_parameters(tmp_path / "transition_matrices", written.transitions)
    model = read_acoustic_model(tmp_path)
    weights = np.exp(-model.weight_costs[0, :, :2].T)
    np.testing.assert_allclose(weights, [[0.5, 0.5], [1, 1e-7]], rtol=1e-4)
    np.testing.assert_allclose(model.transitions[0, 0], [1, 1e-4, 0, 0], rtol=1e-3)


def test_ldadim_cuts_the_matrix(tmp_path):
    write_model(tmp_path, lda=20, settings={"ldadim": 20})
    write_parameters(tmp_path / "feature_transform", np.eye(39)[None])
    np.testing.assert_array_equal(read_acoustic_model(tmp_path).lda, np.eye(20, 39))


@pytest.mark.parametrize(
    ("name", "other", "cause"),
    [
        ("means", {"svspec": True}, r"streams of \[13, 13, 13\]"),
        ("variances", {"gaussians": 2}, "shape of the means"),
        ("mixture_weights", {"states": 5}, "but means and mdef have"),
        ("sendump", {"weights": "sendump", "gaussians": 2}, "has 2 Gaussians"),
        ("sendump", {"weights": "sendump", "svspec": True}, "feature_count is 3"),
        ("sendump", {"weights": "clustered", "states": 5}, "model_count is 70"),
        ("transition_matrices", {"states": 5}, "of 5 states"),
        ("feature_transform", {"lda": 20}, r"give \[20\]"),
    ],
)
def test_a_file_of_another_model_is_refused(tmp_path, name, other, cause):
    write_model(tmp_path)
    (write_model(tmp_path / "other", **other).folder / name).replace(tmp_path / name)
    with pytest.raises(FormatError, match=cause):
        read_acoustic_model(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("mdef", "39 40 41", "39 40 42", "senone outside the 42"),
        ("mdef", "39 40 41", "39 40 0", "share a senone"),
        ("mdef", "39 40 41", "39 40 99999999999", "out of range"),
        ("mdef", "39 40 41", "39 40", "line 22 is not"),
        ("mdef", "S IY IY b", "S IY ZH b", "line 22: unknown phone or position 'ZH'"),
        ("mdef", "S IY IY b", "S AA SIL e", "triphone twice"),
        ("mdef", "8 n_tri", "9 n_tri", "declares 15 phones but lists 14"),
        ("mdef", "+NSN+ -", "AA -", "'AA' twice"),
    ],
)
def test_a_wrong_line_is_refused(tmp_path, name, old, new, cause):
    write_model(tmp_path)
    edit(tmp_path / name, old, new)
    with pytest.raises(FormatError, match=f"{name}: .*{cause}"):
        read_acoustic_model(tmp_path)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([np.nan, 1, 0, 0], "NaN"),
        ([np.inf, 1, 0, 0], "infinity"),
        ([-1, 1, 0, 0], "negative"),
        ([1, 0, 0, 0], "cannot be left"),
        ([1, 1, 0, 1], "skips over two"),
    ],
)
def test_unusable_transitions_are_refused(tmp_path, row, cause):
    transitions = write_model(tmp_path).transitions
    transitions[2, 0] = row
    write_parameters(tmp_path / "transition_matrices", transitions)
    with pytest.raises(FormatError, match=cause):
        read_acoustic_model(tmp_path)


def test_wrong_folders(tmp_path):
    inner = write_model(tmp_path / "model").folder
    with pytest.raises(FormatError, match=re.escape(f"try {inner}")):
        read_acoustic_model(tmp_path)
    with pytest.raises(FormatError, match="no such folder"):
        read_acoustic_model(tmp_path / "absent")
    with pytest.raises(FormatError, match="not a folder"):
        read_acoustic_model(inner / "mdef")
    (inner / "feat.params").unlink()
    with pytest.raises(FormatError, match=r"feat\.params: missing"):
        read_acoustic_model(inner)


def settings_of(folder, text):
    (folder / "feat.params").write_bytes(text.encode())
    return read_settings(folder)


def test_settings(tmp_path):
    with pytest.raises(FormatError, match="has no settings"):
        settings_of(tmp_path, "")
    assert settings_of(tmp_path, "-feat 1s_c_d_dd") == FeatureSettings()
    text = (
        "\ufeff# telephone\r\n-samprate 8000.0\r\n\r\n-NFILT\t31 -lowerf 200\r\n-upperf 3500\r\n"
        "-transform htk # as trained\r\n-cmn none\r\n-svspec 24,0-2/3\r\n-alpha 0.9\r\n"
        "-frate 50\r\n-ncep 12\r\n-ceplen 12\r\n-unit_area no\r\n-remove_dc True\r\n-model cont"
    )
    assert settings_of(tmp_path, text) == FeatureSettings(
        sample_rate=8000,
        frame_shift=160,
        window_length=205,
        fft_size=256,
        preemphasis=0.9,
        filters=31,
        lower_hz=200,
        upper_hz=3500,
        unit_area=False,
        cepstra=12,
        transform="htk",
        remove_dc=True,
        remove_mean=False,
        subvectors=((24, 0, 1, 2), (3,)),
    )


@pytest.mark.parametrize(
    "line",
    [
        *("-agc max", "-varnorm yes", "-doublebw yes", "-logspec yes", "-smoothspec yes"),
        *("-warp_params 1.1", "-feat 1s_c_d", "-transform plp", "-lda matrix", "-ceplen 12"),
        *("-cmn always", "-nfft 500", "-nfft 256", "-samprate 8000", "-lowerf nan", "-nfilt 2.5"),
        *("-svspec 0-39", "-svspec 5-1", "-dither maybe", "-wlen 0.9"),
        *("-nfilt 12", "-lowerf 133,3", "-invented 1", "-lifter", "-lifter 1\n-lifter 2"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused_by_name(tmp_path, line):
    with pytest.raises(FormatError, match=line.split()[0]):
        settings_of(tmp_path, line)


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("frames", [0, 7])
def test_mfc(tmp_path, byte_order, frames):
    cepstra = np.random.default_rng(0).normal(size=(frames, 13)).astype(np.float32)
    write_mfc(tmp_path / "a.mfc", cepstra, byte_order)
    np.testing.assert_array_equal(read_mfc(tmp_path / "a.mfc", 13), cepstra, strict=True)


def test_wrong_mfc(tmp_path):
    path = tmp_path / "a.mfc"
    write_mfc(path, np.ones((2, 12)))
    with pytest.raises(FormatError, match="not frames of 13"):
        read_mfc(path, 13)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(FormatError, match="cut short"):
        read_mfc(path, 12)
    write_mfc(path, np.full((1, 13), np.nan))
    with pytest.raises(FormatError, match="NaN"):
        read_mfc(path, 13)


@pytest.mark.parametrize("name", ["means", "transition_matrices"])
@pytest.mark.parametrize("swapped", [False, True])
def test_a_changed_bit_fails_the_checksum(en_us, tmp_path, name, swapped):
    read = parameters.read_gaussians if name == "means" else parameters.read_transitions
    header, end, body = (en_us / "en-us" / name).read_bytes().partition(b"endhdr\n")
    words = np.frombuffer(body, "<u4").astype(">u4" if swapped else "<u4")
    (tmp_path / name).write_bytes(header + end + words.tobytes())
    np.testing.assert_array_equal(read(tmp_path / name), read(en_us / "en-us" / name))
    words[-2] ^= 1
    (tmp_path / name).write_bytes(header + end + words.tobytes())
    with pytest.raises(FormatError, match="checksum does not match"):
        read(tmp_path / name)
