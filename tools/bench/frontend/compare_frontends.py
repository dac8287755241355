"""fixvox.Frontend's presets beside their libraries: agreement, or with --time, CPU time.

    python tools/bench/frontend/compare_frontends.py LIST.tsv [--time]

The recordings must be at 16 kHz. An SNR is of one recording, with each column's mean taken out of
the signal but not out of the error.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import kaldi_native_fbank as knf
import numpy as np
from numpy.typing import NDArray

from fixvox import Frontend
from fixvox.audio import Samples, read_blocks
from fixvox.formats.lists import read_list

RATE, GAINS_DB, RUNS = 16000, (0, -30), 5
WHISPER = "librosa,fft_size=400,hop=160,bands=80,edges=reflect"


def kaldi_online(output: str, bands: int) -> knf.OnlineFbank:
    options = knf.FbankOptions() if output == "logmel" else knf.MfccOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, bands
    return (knf.OnlineFbank if output == "logmel" else knf.OnlineMfcc)(options)


def kaldi(output: str, bands: int, pcm: Samples) -> NDArray:
    online = kaldi_online(output, bands)
    online.accept_waveform(RATE, pcm.astype(np.float32).tolist())  # faster than from an array
    online.input_finished()
    return np.array([online.get_frame(n) for n in range(online.num_frames_ready)])


def librosa_logmel(pcm: Samples, **options: object) -> NDArray:
    import librosa

    y = pcm / np.float32(32768)
    return librosa.power_to_db(librosa.feature.melspectrogram(y=y, sr=RATE, **options)).T


def librosa_mfcc(pcm: Samples) -> NDArray:
    import librosa

    return librosa.feature.mfcc(y=pcm / np.float32(32768), sr=RATE).T


def sphinx(pcm: Samples) -> NDArray:
    from pocketsphinx import Decoder

    with tempfile.TemporaryDirectory() as folder:
        decoder = Decoder(lm=None, dict=None, mfclogdir=folder, loglevel="FATAL")
        decoder.add_word("go", "G OW")
        decoder.set_align_text("go")
        decoder.start_utt()
        decoder.process_raw(pcm.tobytes(), no_search=True, full_utt=True)
        decoder.end_utt()
        del decoder
        return np.fromfile(next(Path(folder).glob("*.mfc")), ">f4")[1:].reshape(-1, 13)


PEERS: list[tuple[str, str, Callable[[Samples], NDArray]]] = [
    ("kaldi", "logmel", partial(kaldi, "logmel", 23)),
    ("kaldi,bands=80", "logmel", partial(kaldi, "logmel", 80)),
    ("kaldi", "mfcc", partial(kaldi, "mfcc", 23)),
    ("kaldi,bands=80,fft=16", "logmel", partial(kaldi, "logmel", 80)),
    ("librosa", "logmel", librosa_logmel),
    ("librosa", "mfcc", librosa_mfcc),
    (
        WHISPER,
        "logmel",
        partial(librosa_logmel, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"),
    ),
    ("sphinx", "mfcc", sphinx),
]


def snr_db(theirs: NDArray, ours: NDArray) -> float:
    if theirs.shape != ours.shape:
        raise click.ClickException(f"the shapes differ: {theirs.shape} and {ours.shape}")
    return float(10 * np.log10(theirs.var(axis=0).sum() / np.square(ours - theirs).mean(0).sum()))


def print_agreement(audio: list[Samples]) -> None:
    print("| front end | output | median, least SNR in dB | 30 dB down |\n|---|---|---|---|")
    for name, output, peer in PEERS:
        compute, cells = getattr(Frontend(name), output), []
        for gain in GAINS_DB:
            scaled = (np.round(pcm * 10 ** (gain / 20)).astype(np.int16) for pcm in audio)
            snrs = [snr_db(peer(pcm), compute(pcm, RATE).to_float()) for pcm in scaled]
            cells.append(f"{np.median(snrs):.0f}, {min(snrs):.0f}")
        print(f"| `{name}` | {output} | {' | '.join(cells)} |", flush=True)


def least_seconds(work: Callable[..., object], inputs: list) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        for each in inputs:
            work(each)
        times.append(time.process_time() - start)
    return min(times)


def print_times(audio: list[Samples]) -> None:
    def row(job: str, ours: Callable, theirs: Callable, inputs: list, lists: bool = False) -> None:
        seconds = sum(map(len, inputs)) / RATE
        their_inputs = [pcm.astype(np.float32).tolist() for pcm in inputs] if lists else inputs
        own, other = least_seconds(ours, inputs), least_seconds(theirs, their_inputs)
        times = f"{own / seconds * 1e6:.0f} | {other / seconds * 1e6:.0f} | {other / own:.1f}"
        print(f"| {job} | {times} |", flush=True)

    def floats(compute: Callable) -> Callable:
        return lambda pcm: compute(pcm, RATE).to_float()

    print("| µs for a second of audio | fixvox | the library | ratio |\n|---|---|---|---|")
    for name, output, peer in PEERS[:-1]:
        row(f"`{name}`, {output}", floats(getattr(Frontend(name), output)), peer, audio)
    front, whole = Frontend("kaldi", bands=80), np.concatenate(audio)[: 20 * RATE]
    row("80 bands, clips of 1 s", floats(front.logmel), PEERS[1][2], np.array_split(whole, 20))
    row(
        "80 bands, and the library's frames left unread",
        partial(front.logmel, sample_rate=RATE),
        lambda samples: kaldi_online("logmel", 80).accept_waveform(RATE, samples),
        audio,
        lists=True,
    )

    def our_stream(pcm: Samples, chunk: int) -> None:
        stream = front.stream()
        for at in range(0, len(pcm), chunk):
            stream.feed(pcm[at : at + chunk])

    def their_stream(pcm: Samples, chunk: int) -> None:
        online, read = kaldi_online("logmel", 80), 0
        for at in range(0, len(pcm), chunk):
            online.accept_waveform(RATE, pcm[at : at + chunk].astype(np.float32).tolist())
            for frame in range(read, read := online.num_frames_ready):
                online.get_frame(frame)

    for chunk in (1600, 160):
        streams = (partial(stream, chunk=chunk) for stream in (our_stream, their_stream))
        row(f"80 bands, streamed in chunks of {chunk * 1000 // RATE} ms", *streams, [whole])


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Take one recording in this many.")
@click.option("--time", "timed", is_flag=True)
def main(recordings: Path, every: int, timed: bool) -> None:
    audio = [read_blocks(item.audio, RATE).samples() for item in read_list(recordings)[::every]]
    (print_times if timed else print_agreement)(audio)


if __name__ == "__main__":
    main()
