import io
import os
import shlex
import struct
import subprocess
import sys
import tracemalloc
import warnings

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from fixvox import FixvoxError, FixvoxWarning
from fixvox.audio import read_blocks
from tests.support.signals import chord

pytestmark = pytest.mark.filterwarnings("error::fixvox.FixvoxWarning")

RATE = 16000


PCM = np.rint(chord() * 32768).astype(np.int16)


def encoded(samples, rate=RATE, container="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def encoded_by_ffmpeg(container, codec, rate=RATE):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        track = output.add_stream(codec, rate=rate, layout="mono", bit_rate=64000)
        if codec == "wavpack":
            track.codec_context.format = "s16p"
        frame = av.AudioFrame.from_ndarray(PCM[None], "s16", "mono")
        frame.rate = RATE
        output.mux([p for p in (*track.encode(frame), *track.encode(None)) if p.size])
    return file.getvalue()


def holds(samples, part):
    """Whether the part lies somewhere in the samples, but for a codec's noise."""
    at = correlate(samples.astype(float), part.astype(float), "valid").argmax()
    return np.std(samples[at : at + len(part)] - part.astype(float)) < np.std(part) / 10


class Pipe:
    """Cannot seek, and hands over a few bytes at a time."""

    def __init__(self, data):
        self.file = io.BytesIO(data)

    def read(self, count):
        return self.file.read(min(count, 777))


def read(source, **options):
    return read_blocks(source, RATE, **options).samples()


def snr(samples, ideal):
    return 10 * np.log10(np.sum(ideal**2) / np.sum((samples - ideal) ** 2))


@pytest.fixture(params=["path", "file", "pipe", "live"])
def read_bytes(request, tmp_path):
    def from_bytes(data, **options):
        if request.param == "path":
            (tmp_path / "clip").write_bytes(data)
            return read(tmp_path / "clip", **options)
        source = io.BytesIO(data) if request.param == "file" else Pipe(data)
        return read(source, live=request.param == "live", **options)

    return from_bytes


@pytest.mark.parametrize(
    "form",
    [
        *("WAV PCM_16", "WAV PCM_24", "WAV PCM_32", "WAV FLOAT", "WAV DOUBLE", "WAVEX PCM_24"),
        *("RF64 PCM_16", "W64 PCM_16", "FLAC PCM_16", "FLAC PCM_24", "AIFF PCM_16", "NIST PCM_16"),
    ],
)
def test_lossless_forms_give_the_same_bits(read_bytes, form):
    container, subtype = form.split()
    samples = PCM if "PCM" in subtype else PCM / 32768
    assert np.array_equal(read_bytes(encoded(samples, RATE, container, subtype)), PCM)


@pytest.mark.parametrize(
    "form", ["WAV PCM_U8", "WAV ULAW", "WAV ALAW", "OGG VORBIS", "OGG OPUS", "MP3 MPEG_LAYER_III"]
)
def test_lossy_forms_give_the_same_sound(read_bytes, form):
    assert snr(read_bytes(encoded(PCM, RATE, *form.split())), chord() * 32768) > 15


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 96000])
def test_resampling_keeps_length_and_timing(rate):
    audio = read_blocks(io.BytesIO(encoded(chord(rate), rate)), RATE)
    assert (audio.source_rate, audio.seconds) == (rate, 5)
    assert snr(audio.samples(), chord() * 32768) > 60


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_unset_lengths(read_bytes, length, subtype):
    wav, size = encoded(PCM, subtype=subtype), struct.pack("<I", length)
    extra = b"LIST\x05\0\0\0INFOx\0"
    assert np.array_equal(
        read_bytes(b"RIFF" + size + wav[8:36] + extra + b"data" + size + wav[44:]), PCM
    )


def claiming(wav, size):
    """The same WAV file, whose header tells of `size` bytes of samples."""
    start = wav.index(b"data") + 8
    riff = struct.pack("<I", min(start - 8 + size, 0xFFFFFFFF))
    return wav[:4] + riff + wav[8 : start - 4] + struct.pack("<I", size) + wav[start:]


TITLES = [
    b"LIST\x10\0\0\0INFOISFT\4\0\0\0abc\0",
    b"id3 \x0a\x08\0\0ID3\3\0\0\0\0\x10\0" + bytes(2048),
]


@pytest.mark.parametrize("claimed", [0, 2, 640, 3201, 2 * len(PCM) - 16, 0xFFFFFFFF])
@pytest.mark.parametrize("titles", [b"", *TITLES], ids=len)
def test_a_header_that_is_shorter_than_its_data_loses_nothing(read_bytes, claimed, titles):
    assert np.array_equal(read_bytes(claiming(encoded(PCM), claimed) + titles), PCM)


@pytest.mark.parametrize("subtype", ["PCM_U8", "ULAW", "PCM_24", "FLOAT", "IMA_ADPCM", "GSM610"])
@pytest.mark.parametrize("claimed", [0, 4096])
def test_a_short_header_in_other_encodings(read_bytes, subtype, claimed):
    wav = encoded(chord(), subtype=subtype)
    assert np.array_equal(read_bytes(claiming(wav, claimed)), read_bytes(wav))


@pytest.mark.parametrize("claimed", [0, 3200, 2**64 - 1])
def test_rf64_from_a_pipe(read_bytes, claimed):
    wav = encoded(PCM, container="RF64")
    sizes = struct.pack("<3Q", 0, claimed, 0)
    assert np.array_equal(read_bytes(wav[:20] + sizes + wav[44:]), PCM)


@pytest.mark.parametrize("samples", [PCM, PCM[:333], PCM[:0]], ids=len)
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize(
    "trailer", [*TITLES, b"TAG" + b"x" * 125, b"Cr8r\x1c\0\0\0" + b"\1" * 28, b"\r\n"], ids=len
)
def test_a_trailing_chunk_is_not_sound(read_bytes, samples, subtype, trailer):
    assert np.array_equal(read_bytes(encoded(samples, subtype=subtype) + trailer), samples)


def test_nor_are_zeros_that_fill_a_disk_block():
    assert np.array_equal(read(io.BytesIO(encoded(PCM) + bytes(400))), PCM)


def test_joined_wav_files_are_refused(read_bytes):
    with pytest.raises(FixvoxError, match="several WAV files"):
        read_bytes(encoded(PCM) * 2)


@pytest.mark.parametrize(
    "container", ["WAV", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "MP3", "OGG"]
)
def test_a_cut_off_file_is_read_as_far_as_it_goes(read_bytes, container):
    noise = np.random.default_rng(0).integers(-3000, 3000, 10 * RATE, np.int16)
    data = encoded(noise, container=container)
    with pytest.warns(FixvoxWarning, match="cut off"):
        start = read_bytes(data[: len(data) * 3 // 4])
    assert 0.65 < len(start) / len(noise) < 0.76
    assert np.array_equal(start, read_bytes(data)[: len(start)])


@pytest.mark.parametrize("form", ["OGG VORBIS", "OGG OPUS", "FLAC PCM_16"])
def test_chained_files_are_read_to_the_end(read_bytes, form):
    files = [encoded(samples, RATE, *form.split()) for samples in (PCM, PCM[9000:], PCM[:9])]
    files.append(files[0])
    assert np.array_equal(read_bytes(b"".join(files)), np.concatenate([*map(read_bytes, files)]))
    with pytest.raises(FixvoxError, match="different rates"):
        read_bytes(files[0] + encoded(PCM, 8000, *form.split()))


def test_joined_mp3_files_are_read_to_the_end(read_bytes):
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (3, RATE))
    forms = [(noise[0], RATE), (noise[1:].T, RATE), (chord(44100), 44100), (noise[2], RATE)]
    files = [encoded(*form, "MP3") for form in forms]
    titles = b"TAG" + bytes(125) + b"ID3\3\0\0\0\0\x08\0" + bytes(1024)
    samples, parts = read_bytes(titles.join(files)), [*map(read_bytes, files)]
    assert 0 <= len(samples) - sum(map(len, parts)) < RATE / 2
    assert [holds(samples, part) for part in parts] == [True] * 4


@pytest.mark.parametrize(
    "form", ["ipod aac", "adts aac", "webm libopus", "asf wmav2", "mpegts mp2"]
)
def test_what_libsndfile_lacks_is_read_by_ffmpeg(read_bytes, form):
    samples = read_bytes(encoded_by_ffmpeg(*form.split()))
    assert abs(len(samples) - len(PCM)) <= 2048  # a frame of padding at each end
    assert holds(samples, PCM[2000:-2000])


@pytest.mark.parametrize("form", ["ipod alac", "wv wavpack", "ogg flac", "matroska flac"])
def test_lossless_forms_by_ffmpeg_give_the_same_bits(read_bytes, form):
    assert np.array_equal(read_bytes(encoded_by_ffmpeg(*form.split())), PCM)


@pytest.mark.parametrize(("name", "form"), [("a.ac3", "ac3 ac3"), ("a.TS", "mpegts ac3")])
def test_a_broadcast_is_not_taken_for_headerless_pcm(tmp_path, name, form):
    (tmp_path / name).write_bytes(encoded_by_ffmpeg(*form.split(), 32000))
    assert holds(read(tmp_path / name, sample_rate=32000), PCM[2000:-2000])


def test_a_cut_off_video_container_is_reported():
    with pytest.warns(FixvoxWarning, match="cut off"):
        assert RATE < len(read(io.BytesIO(encoded_by_ffmpeg("webm", "libopus")[:20000]))) < len(PCM)
    with pytest.raises(FixvoxError, match="damaged or cut off"):
        read(io.BytesIO(encoded_by_ffmpeg("ipod", "aac")[:9000]))


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(encoded(PCM, container="MP3"))
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile other.mp3\n")
    with pytest.raises(FixvoxError, match="not recognised"):
        read("list.mp3")


@pytest.mark.parametrize("form", ["WAV soundfile", "WAV av", "FLAC av", "OGG av"])
def test_plain_files_load_no_library_that_they_can_spare(form):
    container, library = form.split()
    script = "from sys import *; import fixvox.audio as a; a.read_blocks(stdin.buffer, 8000)"
    command = [sys.executable, "-c", f"{script}; exit('{library}' in modules)"]
    subprocess.run(command, input=encoded(PCM, container=container), check=True)


def test_an_mp3_without_a_length_tag_is_read_to_the_end(read_bytes):
    noise = np.random.default_rng(0).integers(-9000, 9000, RATE, np.int16)
    samples = np.concatenate([noise, 0 * PCM, noise])
    tagged = encoded(samples, container="MP3")
    untagged = tagged[tagged.index(tagged[:2], 200) :]
    assert 0 <= len(read_bytes(untagged)) - len(samples) < 2400
    assert 0 <= len(read_bytes(tagged + untagged)) - 2 * len(samples) < 2400


@pytest.mark.parametrize("first", [0, -1, -1025, 0x0401])
def test_headerless_pcm_is_never_taken_for_another_format(read_bytes, first):
    samples = np.concatenate([np.array([first, 16], np.int16), PCM])
    assert np.array_equal(read_bytes(samples.tobytes(), sample_rate=RATE), samples)


def test_headerless_pcm_needs_a_rate(read_bytes):
    with pytest.raises(FixvoxError, match="--rate"):
        read_bytes(b"\xff\xff\x10\0" + PCM.tobytes())


def test_a_header_outranks_the_suffix_and_the_given_rate(tmp_path):
    (tmp_path / "a.raw").write_bytes(encoded(PCM))
    with pytest.warns(FixvoxWarning, match="header's 16000 Hz"):
        assert np.array_equal(read(tmp_path / "a.raw", sample_rate=8000), PCM)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1, 0)])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_silent_and_inverted_channels(gains, subtype):
    channels = np.outer(PCM, gains).astype(np.int16)
    assert np.array_equal(read(io.BytesIO(encoded(channels, subtype=subtype))), PCM)


def test_both_sides_of_a_call_are_kept_or_one_is_chosen():
    call = np.zeros((2 * len(PCM), 2), np.int16)
    call[: len(PCM), 0], call[len(PCM) :, 1] = PCM, PCM // 30
    assert np.abs(read(call, sample_rate=RATE) - call.mean(axis=1)).max() <= 0.5
    assert np.array_equal(read(call, sample_rate=RATE, channel=1), call[:, 1])
    with pytest.raises(FixvoxError, match="no channel 2; choose 0 or 1"):
        read(call, sample_rate=RATE, channel=2)


def test_quiet_fine_audio_keeps_its_bits():
    samples = read(io.BytesIO(encoded(chord() / 128, subtype="PCM_24")))
    assert snr(samples, chord() * 16384) > 70


def test_quiet_16_bit_values_pass_unchanged_in_any_type():
    quiet = PCM // 100
    for samples in (quiet, quiet / 32768, quiet.astype(np.float32), quiet.astype(">i2")):
        assert np.array_equal(read(samples, sample_rate=RATE), quiet)


def test_live_floats_in_int16_units_are_refused():
    with pytest.raises(FixvoxError, match="32768"):
        read(Pipe(encoded(PCM.astype(float), subtype="FLOAT")), live=True)


def test_floats_past_full_scale_are_not_clipped():
    assert snr(read(chord() * 4, sample_rate=RATE), chord() * 32768) > 70


@pytest.mark.parametrize(
    ("source", "rate", "cause"),
    [
        (np.array([0, np.nan]), RATE, "NaN"),
        (np.array([0, -np.inf]), RATE, "infinite"),
        (PCM * 65536.0, RATE, "-1..1"),
        (PCM.astype(np.int32), RATE, "int32"),
        (np.stack([PCM, PCM]), RATE, r"\(channels, n\)"),
        (np.zeros((4, 2, 2)), RATE, "shape"),
        (PCM, None, "sample_rate"),
        (PCM, 16, "sample rate 16"),
        (PCM, float("nan"), "sample rate"),
        (PCM.tobytes(), RATE, "BytesIO"),
        (None, RATE, "NoneType"),
        (io.StringIO("x"), None, "'rb'"),
        (io.BytesIO(), None, "empty"),
        ("missing.wav", None, "missing.wav: .*No such file"),
        (".", None, "directory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(source, rate, cause):
    with pytest.raises(FixvoxError, match=cause):
        read(source, sample_rate=rate)


def test_an_unknown_codec_gets_a_command_that_is_safe_to_paste(tmp_path):
    path = tmp_path / "it's $(a) memo.wav"
    path.write_bytes(encoded_by_ffmpeg("wav", "g722"))
    with pytest.raises(FixvoxError) as refusal:
        read(path, sample_rate=RATE)
    command = shlex.split(str(refusal.value).partition("convert it with: ")[2])
    assert command == ["ffmpeg", "-i", str(path), str(path.with_suffix(".flac"))]


def test_odd_wav_files(speech, recwarn):
    for line in (speech / "odd-wav/formats.tsv").read_text().splitlines():
        name, verdict = line.split("\t")
        path = speech / "odd-wav" / name
        if verdict.startswith("rejected"):
            with pytest.raises(FixvoxError, match=path.name):
                read(path)
        else:
            assert len(read_blocks(path, None).samples()) == int(verdict.split()[-2])
    assert ["early-eof" in str(warning.message) for warning in recwarn] == [True]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 255)), max_size=4), st.booleans())
def test_damaged_headers_give_samples_or_a_message(changes, live):
    wav = bytearray(encoded(PCM[:500]))
    wav[40:44] = bytes(4)
    for at, value in changes:
        wav[at] = value
    try:
        with warnings.catch_warnings(action="ignore", category=FixvoxWarning):
            assert len(read(Pipe(wav), live=live)) <= 16 * len(wav)
    except FixvoxError as error:
        assert str(error).startswith("the file object: ")


def test_long_audio_is_read_in_bounded_memory():
    file = io.BytesIO(encoded(np.tile(np.stack([PCM, -PCM], axis=1), (80, 1)), subtype="PCM_24"))
    tracemalloc.start()
    total = sum(int(np.abs(block).sum()) for block in read_blocks(file, RATE))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 80 * int(np.abs(PCM).sum())
    assert peak < len(file.getvalue()) / 2


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
def test_a_pipe_kept_on_disk_reads_as_one_kept_in_memory(monkeypatch, container):
    data = encoded(PCM, container=container)
    in_memory = read(Pipe(data))
    monkeypatch.setattr("fixvox.tuning.PIPE_KEPT_BYTES", 2000)
    assert np.array_equal(read(Pipe(data)), in_memory)


def test_live_audio_is_handed_on_before_the_pipe_closes():
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as source, os.fdopen(writer, "wb", buffering=0) as sink:
        sink.write(encoded(PCM)[:2000])
        assert np.array_equal(next(iter(read_blocks(source, RATE, live=True))), PCM[:320])


@pytest.mark.parametrize("frames", [1, 32757, 65514, 65536, 65537])  # around the kept head's end
@pytest.mark.parametrize("channels", [1, 2])
def test_plain_wav_of_any_length_is_read_as_libsndfile_reads_it(tmp_path, frames, channels):
    noise = np.random.default_rng(0).integers(-9000, 9000, (frames, channels), np.int16)
    soundfile.write(tmp_path / "a.wav", noise, RATE)
    assert np.array_equal(read(tmp_path / "a.wav", channel=channels - 1), noise[:, -1])
