"""Audio in pieces that are each decoded whole."""

from collections.abc import Iterable

from fixvox import tuning
from fixvox.audio.pauses import cut_at_pauses
from fixvox.audio.reader import AudioSource, read_blocks
from fixvox.audio.recording import Samples


def read_pieces(
    source: AudioSource,
    model_rate: int,
    frame_shift: int,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
) -> tuple[int, Iterable[tuple[int, Samples]]]:
    """The source's rate, and what `cut_at_pauses` makes of `read_blocks`, less any padding."""
    audio = read_blocks(source, model_rate, sample_rate=sample_rate, channel=channel)
    pieces = cut_at_pauses(audio, model_rate, frame_shift)
    return audio.source_rate, (_unpadded(start, piece, frame_shift) for start, piece in pieces)


def _unpadded(start: int, piece: Samples, frame_shift: int) -> tuple[int, Samples]:
    """Drops digital silence from both ends. After it the room's own noise is heard as words."""
    padding = bytes(2 * tuning.PADDING_FRAMES * frame_shift)
    edge = len(padding) // 2
    if padding not in (piece[:edge].tobytes(), piece[-edge:].tobytes()):
        return start, piece
    data = piece.tobytes()
    stop = (len(data.rstrip(b"\0")) + 1) // 2 if data.endswith(padding) else len(piece)
    zeros = (len(data) - len(data.lstrip(b"\0"))) // 2 if data.startswith(padding) else 0
    first = zeros - zeros % frame_shift
    return start + first, piece[first:stop]
