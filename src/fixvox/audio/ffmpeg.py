"""Decoding by FFmpeg: MP3, M4A, the sound of a video, and others that libsndfile lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby

import av
from av.container import InputContainer

from fixvox import tuning
from fixvox.audio.framing import stated_samples
from fixvox.audio.recording import Block, Recording, checked_channels, checked_rate
from fixvox.audio.stored import Stored
from fixvox.errors import AudioError

_STATE_THEIR_LENGTH = ("mov", "matroska", "flac", "caf", "wv", "ape", "tta", "avi")
_OTHERS = ("mp3", "aac", "loas", "ac3", "eac3", "amr", "asf", "ogg", "mpeg", "mpegts", "flv")
# Playlists are left out: they would have FFmpeg open other files and addresses.
_OPTIONS = {"format_whitelist": ",".join(_STATE_THEIR_LENGTH + _OTHERS), "protocol_whitelist": ""}
_AVERAGE = {"rematrix_maxval": "1"}  # so that fewer channels do not clip


@contextmanager
def _open(stored: Stored) -> Iterator[InputContainer]:
    with (
        stored.open() as file,
        av.open(file, "r", container_options=_OPTIONS) as container,
    ):
        yield container


def decoded(stored: Stored) -> Recording | None:
    """The first audio track, or None for a file that FFmpeg does not know."""
    try:
        with _open(stored) as container:
            if not container.streams.audio:
                raise AudioError(f"{stored.name}: has no audio track")
            first = next(_Track(container).frames(), None)
        with _open(stored) as container:
            return first and _recording(stored, _Track(container), first)
    except av.FFmpegError:
        return None


class _Track:
    def __init__(self, container: InputContainer) -> None:
        self._container, self.stream = container, container.streams.audio[0]
        self.format = container.format.name.partition(",")[0]
        self.damaged = False

    def packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            yield from self._container.demux(self.stream)
        except av.FFmpegError:
            self.damaged = True

    def frames(self) -> Iterator[av.AudioFrame]:
        for packet in self.packets():
            faulty = packet.is_corrupt
            try:
                yield from packet.decode()
            except av.FFmpegError:
                faulty = True
            self.damaged |= faulty and self.format != "mp3"  # whose titles may lie between frames

    def stated_seconds(self) -> float:
        if self.format not in _STATE_THEIR_LENGTH:  # FFmpeg guesses, from the first bit rate
            return 0
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return (self._container.duration or 0) / av.time_base * (len(self._container.streams) == 1)


def _recording(stored: Stored, track: _Track, first: av.AudioFrame) -> Recording:
    rate = checked_rate(first.rate, stored.name)
    channels = checked_channels(first.layout.nb_channels, stored.name)
    ticks = sum(packet.duration or 0 for packet in track.packets())
    length = round(ticks * (track.stream.time_base or 0) * rate) or None
    promised = track.stated_seconds() or stated_samples(stored, rate) / rate
    cut_off = False

    def blocks() -> Iterator[Block]:
        nonlocal cut_off
        done = 0
        with _open(stored) as container:
            track = _Track(container)
            # Joined files and broadcasts change their form on the way.
            for _, frames in groupby(track.frames(), lambda f: (f.rate, f.layout, f.format.name)):
                converter = av.AudioResampler(
                    "flt", first.layout, rate, tuning.AUDIO_BLOCK_FRAMES, _AVERAGE
                )
                for frame in chain(frames, [None]):
                    for block in converter.resample(frame):
                        done += block.samples
                        yield block.to_ndarray().reshape(-1, channels)
        cut_off = track.damaged or done / rate < promised - tuning.CUT_OFF_SECONDS

    fine = track.stream.codec_context.codec.lossless
    return Recording(stored.name, rate, channels, length, blocks, fine, is_cut_off=lambda: cut_off)
