"""From the audio that people have to what the core takes: mono int16 at the model's rate."""

from fixvox.audio.chunks import ChunkConverter
from fixvox.audio.pieces import cut_at_pauses, unpadded
from fixvox.audio.reader import Audio, AudioSource, header_seconds, holds_cepstra, read_blocks
from fixvox.audio.recording import AUDIO_SUFFIXES, Samples

__all__ = [
    "AUDIO_SUFFIXES",
    "Audio",
    "AudioSource",
    "ChunkConverter",
    "Samples",
    "cut_at_pauses",
    "header_seconds",
    "holds_cepstra",
    "read_blocks",
    "unpadded",
]
