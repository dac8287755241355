"""What was said in a recording, from plain text, subtitles or a TextGrid."""

import html
import re
from itertools import chain
from pathlib import Path

from fixvox.errors import FormatError
from fixvox.formats.text import read_text
from fixvox.formats.textgrid import is_textgrid, read_textgrid

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d\d(?:[.,]\d{1,3})?"
_CUE_TIMES = re.compile(rf"^(?:\d+[ \t]*\n)?[ \t]*{_TIME} *--> *{_TIME}.*$", re.MULTILINE)
_CUE_MARKUP = re.compile(rf"</?(?:[biucv]|font|lang|{_TIME})\b[^<>]*>|\{{\\[^{{}}]*\}}", re.I)
_TIME_STAMP = re.compile(rf"\[{_TIME}(?: *--> *{_TIME})?\]")
_DOCUMENTS = {"{\\rtf": "RTF", 'File type = "ooTextFile': "a Praat file"}


def read_transcript(path: Path) -> str:
    """Without cue numbers, times and markup, which would be taken for words that were said."""
    if is_textgrid(path):
        return " ".join(turn.text for turn in sorted(chain(*read_textgrid(path).values())))
    text = read_text(path)
    for start, kind in _DOCUMENTS.items():
        if text.startswith(start):
            raise FormatError(f"{path}: is {kind}; save its words as plain text")
    return _cue_texts(text) if _CUE_TIMES.search(text) else _TIME_STAMP.sub("", text)


def without_cue_times(text: str) -> str:
    """Of subtitles, only what is said. A document that holds some keeps all its other text."""
    if "-->" not in text:
        return text
    is_subtitles = text.startswith("WEBVTT") or _CUE_TIMES.match(text.lstrip())
    return _cue_texts(text) if is_subtitles else _CUE_TIMES.sub("", text)


def _cue_texts(text: str) -> str:
    """A paragraph for each cue."""
    cues = _CUE_TIMES.split(text)[1:]
    if text.startswith("WEBVTT"):  # which has names and notes between its cues
        cues = [re.split(r"\n[ \t]*\n", cue, maxsplit=1)[0] for cue in cues]
    spoken = _CUE_MARKUP.sub("", "\n\n".join(map(str.strip, cues)))
    return re.sub(r"&#?\w{1,9};", lambda entity: html.unescape(entity[0]), spoken)
