"""Where the sentences of a text end, and which of its lines are not speech."""

import re
from collections.abc import Iterator

from fixvox.formats.transcript import without_cue_times
from fixvox.ngrams import tuning

START, END = "<s>", "</s>"

_CLOSERS = r"""["'”’»)\]*_]*"""  # noqa: RUF001
STOP = re.compile(rf"[.?!…。]{_CLOSERS}$")
_STOPS = re.compile(rf"[^\s.]{{2}}{_CLOSERS}[.?!…。]{_CLOSERS}(?!\S)")
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.MULTILINE)
_BULLET = re.compile(r"^[^\S\n]*(?:[-*+•]|#+|\d{1,2}[.)])[^\S\n]+", re.MULTILINE)
_QUOTING = re.compile(r"^[> ]*>", re.MULTILINE)
_SPHINX_ID = re.compile(rf"(?<={END})[^\S\n]*\(.*\)[^\S\n]*$", re.MULTILINE)


def chunks_of(text: str) -> Iterator[list[str]]:
    """What stands between spaces, a block at a time, with END where the layout ends a sentence."""
    text = without_cue_times(text)
    text = _BULLET.sub(f"{END} ", _QUOTING.sub("", _SPHINX_ID.sub("", text)))
    block: list[str] = []
    for paragraph in _PARAGRAPH.finditer(text):
        lines = paragraph[0].split("\n")
        wrapped = _is_punctuated(paragraph[0], len(lines))
        for line in lines:
            runs_on = wrapped and len(line.strip()) >= tuning.WRAPPED_LINE_CHARACTERS
            block.append(line if runs_on else f"{line} {END}")
            if not runs_on and len(block) >= tuning.LINES_AT_ONCE:
                yield " ".join(block).split()
                block = []
        block.append(END)
    yield " ".join(block).split()


def _is_punctuated(paragraph: str, lines: int) -> bool:
    """Then its long lines were wrapped. Transcripts have a sentence a line, and no full stops."""
    return len(_STOPS.findall(paragraph)) * tuning.WRAPPED_LINES_PER_STOP >= lines
