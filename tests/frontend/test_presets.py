"""Each preset beside its library: 45 dB or better in every recording, and as many frames."""

import kaldi_native_fbank as knf
import numpy as np
import pytest
import soundfile
import soxr

from fixvox import Frontend
from fixvox.base.bundled import MODELS
from fixvox.compiler.frontend.design import dct_matrix
from tests.support.signals import babble, peer_cepstra, snr

SPOKEN = soundfile.read(MODELS / "samples/order.wav", dtype="int16")[0]
DOWN = 10 ** (-30 / 20)


@pytest.fixture(scope="module")
def recordings(speech):
    sets = [
        sorted((speech / name).rglob("*.flac"))[:1] for name in ("read-test", "an4", "commands")
    ]
    real = [soundfile.read(path, dtype="int16")[0][:64000] for paths in sets for path in paths]
    assert real
    return real


def at_both_levels(*recordings):
    return [np.round(pcm * gain).astype(np.int16) for pcm in recordings for gain in (1, DOWN)]


def assert_matches(features, expected):
    assert features.values.shape == expected.shape
    assert snr(expected, features.to_float()) >= 45


def kaldi(pcm, output, rate=16000, frame=(), mel=(), **others):
    options = knf.FbankOptions() if output == "logmel" else knf.MfccOptions()
    frame = {"samp_freq": rate, "dither": 0, **dict(frame)}
    for target, given in ((options.frame_opts, frame), (options.mel_opts, mel), (options, others)):
        for name, value in dict(given).items():
            setattr(target, name, value)
    online = (knf.OnlineFbank if output == "logmel" else knf.OnlineMfcc)(options)
    online.accept_waveform(rate, pcm.astype(np.float32))
    online.input_finished()
    frames = [online.get_frame(n) for n in range(online.num_frames_ready)]
    return np.reshape(frames, (-1, online.dim))


KALDI = [
    ({}, {}),
    ({"bands": 40}, {"mel": {"num_bins": 40}}),
    (
        {"bands": 80, "edges": "mirror", "upper_hz": -400},
        {"mel": {"num_bins": 80, "high_freq": -400}, "frame": {"snip_edges": False}},
    ),
    (
        {"window_shape": "hamming", "window": "32ms", "hop": 111, "edges": "mirror"},
        {
            "frame": {"window_type": "hamming", "frame_length_ms": 32, "frame_shift_ms": 6.95}
            | {"snip_edges": False}
        },
    ),
    (
        {"remove_dc": False, "preemphasis": 0, "window_shape": "blackman", "fft_size": 400},
        {
            "frame": {"remove_dc_offset": False, "preemph_coeff": 0, "window_type": "blackman"}
            | {"round_to_power_of_two": False}
        },
    ),
]


@pytest.mark.parametrize("output", ["logmel", "mfcc"])
@pytest.mark.parametrize(("ours", "theirs"), KALDI)
def test_kaldi(ours, theirs, output):
    compute = getattr(Frontend("kaldi", **ours), output)
    for pcm in at_both_levels(SPOKEN, babble() + 700):
        assert_matches(compute(pcm, sample_rate=16000), kaldi(pcm, output, **theirs))


def test_kaldi_on_real_speech(recordings):
    for pcm in at_both_levels(*recordings):
        assert_matches(Frontend("kaldi").mfcc(pcm, 16000), kaldi(pcm, "mfcc"))
        wide = Frontend("kaldi", bands=80).logmel(pcm, 16000)
        assert_matches(wide, kaldi(pcm, "logmel", mel={"num_bins": 80}))


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000])
def test_kaldi_at_other_rates(rate):
    front = Frontend("kaldi", sample_rate=rate, cepstra=20, lifter=15, energy=False)
    theirs = {"num_ceps": 20, "cepstral_lifter": 15, "use_energy": False}
    for pcm in at_both_levels(soxr.resample(SPOKEN, 16000, rate)):
        assert_matches(front.mfcc(pcm, rate), kaldi(pcm, "mfcc", rate, **theirs))


def test_kaldi_on_floats_of_full_scale_1():
    floats = SPOKEN / 32768
    assert_matches(Frontend("kaldi", full_scale=1).mfcc(floats, 16000), kaldi(floats, "mfcc"))


@pytest.mark.parametrize("snip", [True, False])
@pytest.mark.parametrize("count", [0, 1, 79, 80, 119, 200, 399, 400, 559, 560, 721])
def test_kaldi_at_the_ends_of_short_audio(snip, count):
    ours = Frontend("kaldi", edges="snip" if snip else "mirror").logmel(babble(count), 16000)
    theirs = kaldi(babble(count), "logmel", frame={"snip_edges": snip})
    assert ours.values.shape == theirs.shape
    np.testing.assert_allclose(ours.to_float(), theirs, atol=0.02)


LIBROSA = [
    ({}, {}),
    (
        {"fft_size": 400, "hop": 160, "bands": 80, "edges": "reflect"},
        {"n_fft": 400, "hop_length": 160, "n_mels": 80, "pad_mode": "reflect"},
    ),
    (
        {"fft_size": 512, "window": 399, "hop": 160, "bands": 40, "edges": "snip"},
        {"n_fft": 512, "win_length": 399, "hop_length": 160, "n_mels": 40, "center": False},
    ),
    (
        {"fft_size": 441, "hop": 220, "bands": 30, "mel_scale": "htk", "window_shape": "hamming"}
        | {"lower_hz": 60, "upper_hz": 7000, "edges": "reflect"},
        {"n_fft": 441, "hop_length": 220, "n_mels": 30, "htk": True, "window": "hamming"}
        | {"fmin": 60, "fmax": 7000, "pad_mode": "reflect"},
    ),
]


@pytest.mark.filterwarnings("ignore:n_fft")
def test_librosa(request):
    """One test, since each process that loads librosa spends many seconds compiling it."""
    import librosa

    def check(pcm, rate, ours, theirs):
        front, y = Frontend("librosa", **ours), pcm / 32768
        mel = librosa.feature.melspectrogram(y=y, sr=rate, **theirs)
        assert_matches(front.logmel(y, rate), librosa.power_to_db(mel).T)
        unclipped = front.replace(top_db=None)
        assert_matches(unclipped.logmel(y, rate), librosa.power_to_db(mel, top_db=None).T)
        added = unclipped.replace(log="ln", floor=1e-6, add_floor=True)
        assert_matches(added.logmel(y, rate), np.log(mel + 1e-6).T)
        assert_matches(front.mfcc(y, rate), librosa.feature.mfcc(y=y, sr=rate, **theirs).T)
        liftered = librosa.feature.mfcc(y=y, sr=rate, n_mfcc=13, lifter=25, **theirs)
        assert_matches(front.replace(cepstra=13, lifter=25).mfcc(y, rate), liftered.T)

    for ours, theirs in LIBROSA:
        for pcm in at_both_levels(SPOKEN, babble(20480)):
            check(pcm, 16000, ours, theirs)
    for pcm in at_both_levels(soxr.resample(SPOKEN, 16000, 22050)):
        check(pcm, 22050, {}, {})
    quiet = SPOKEN * DOWN / 32768  # floats that no 16-bit samples hold
    assert_matches(
        Frontend("librosa").mfcc(quiet, 16000), librosa.feature.mfcc(y=quiet, sr=16000).T
    )
    for count in (1, 511, 512, 1024, 1025):
        for edges, mode in (("zeros", "constant"), ("reflect", "reflect")):
            y = babble(count) / 32768
            mel = librosa.feature.melspectrogram(y=y, sr=16000, pad_mode=mode)
            ours = Frontend("librosa", edges=edges).logmel(y, 16000).to_float()
            np.testing.assert_allclose(ours, librosa.power_to_db(mel).T, atol=0.1)
    for pcm in at_both_levels(*request.getfixturevalue("recordings")):
        check(pcm, 16000, {}, {})


def assert_matches_sphinx(pcm, folder, en_us):
    folder.mkdir()
    front, expected = Frontend("sphinx"), peer_cepstra(folder, pcm, en_us / "en-us", {})
    assert_matches(front.mfcc(pcm, 16000), expected)
    logs = front.logmel(pcm, 16000).to_float()  # PocketSphinx shows them only through its DCT
    assert snr(expected, logs @ dct_matrix(front.at_rate(None)).T) >= 45


def test_sphinx(en_us, tmp_path):
    for number, pcm in enumerate(at_both_levels(SPOKEN)):
        assert_matches_sphinx(pcm, tmp_path / str(number), en_us)


def test_sphinx_on_real_speech(en_us, tmp_path, recordings):
    for number, pcm in enumerate(at_both_levels(recordings[0])):
        assert_matches_sphinx(pcm, tmp_path / str(number), en_us)
