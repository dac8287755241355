"""The recordings that a measurement is given."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fixvox.audio import AUDIO_SUFFIXES, AudioSource, holds_cepstra, read_blocks
from fixvox.errors import FixvoxError
from fixvox.formats.lists import Item, read_list

_TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab", ".lst", ".list")


def recordings_of(audio: Any) -> list[AudioSource | Item]:
    """With lists and folders opened."""
    several = isinstance(audio, list | tuple | Iterator) and not hasattr(audio, "read")
    found: list[AudioSource | Item] = []
    for source in audio if several else [audio]:
        found += read_list(source) if _is_list(source) else [source]
    if not found:
        raise FixvoxError("no recordings were given")
    return found


def sources_of(
    recordings: list[AudioSource | Item], sample_rate: int | None, channel: int | None
) -> list[AudioSource]:
    sources = [each.audio if isinstance(each, Item) else each for each in recordings]
    for source in sources:
        check_opens(source, sample_rate, channel)
    return sources


def check_opens(source: AudioSource, sample_rate: int | None, channel: int | None) -> None:
    """A bad file is better found before the work than at its turn. A pipe opens only once."""
    if not isinstance(source, str | os.PathLike):
        return
    if holds_cepstra(source):
        raise FixvoxError(f"{source}: holds cepstra; the stages before them need audio")
    if os.access(source, os.F_OK) and not Path(source).is_file():
        return
    with warnings.catch_warnings(action="ignore"):  # they come again at its turn
        read_blocks(source, None, sample_rate=sample_rate, channel=channel)


def _is_list(source: object) -> bool:
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() in AUDIO_SUFFIXES:
        return False
    return Path(source).suffix.lower() in _TABLE_SUFFIXES or os.path.isdir(source)
