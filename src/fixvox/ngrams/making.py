"""From the user's text to a model, and to an ARPA file."""

import gzip
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from fixvox.base.arguments import whole_number
from fixvox.base.files import check_replaceable, write_atomically
from fixvox.base.progress import progress_bar
from fixvox.core.native import lib
from fixvox.errors import FixvoxError, FormatError
from fixvox.formats.dictionary import read_dictionary
from fixvox.formats.lm.arpa_writer import arpa_blocks
from fixvox.formats.lm.limits import check_counts
from fixvox.formats.lm.sources import Source, TextLike, text_sources
from fixvox.formats.prose import read_prose, text_files
from fixvox.ngrams import tuning
from fixvox.ngrams.corpus import Corpus, CorpusReader
from fixvox.ngrams.kneser_ney import estimate
from fixvox.ngrams.reading import Reading, reading_in
from fixvox.recipe import PathLike, make_recipe
from fixvox.text.languages import language_of

_GZIP_LEVEL = 1  # a fifth larger than at the usual level, in a quarter of the time


class Made(NamedTuple):
    """What `make_lm` read, and how many n-grams of each order it wrote."""

    sentences: int
    words: int
    ngrams: tuple[int, ...]


def make_lm(
    text: TextLike,
    output: PathLike,
    *,
    model: PathLike | None = None,
    dictionary: PathLike | None = None,
    order: int = tuning.ORDER,
    min_count: int = 1,
    jobs: int = 1,
    overwrite: bool = False,
) -> Made:
    """Writes a Kneser-Ney model of the text in ARPA form; with gzip if `output` ends in .gz.
    `text` is a file or a folder, or a list of those and of sentences. It is English, unless the
    dictionary, or the acoustic model's own, has another language."""
    whole_number("order", order, 1, lib.FV_MAX_ORDER)
    whole_number("min_count", min_count, 1, 1_000_000)
    whole_number("jobs", jobs, 1, 256)
    path, sources = Path(output), text_sources("text", [] if text is None else text)
    if any(isinstance(source, Path) and source.resolve() == path.resolve() for source in sources):
        raise FixvoxError(f"{path}: is the text itself; name another output")
    check_replaceable(path, overwrite)
    with progress_bar("reading", None, "words") as report:
        corpus = read_corpus(sources, _reading(model, dictionary), report)
    made = estimate(corpus, order, min_count)
    counts = [len(ngrams.cost) for ngrams in made.orders]
    check_counts(counts, path)
    check_replaceable(path, overwrite)
    packs, done = path.suffix.lower() == ".gz", 0
    with (
        progress_bar("writing", sum(counts), "n-grams") as report,
        write_atomically(path) as file,
        gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) if packs else nullcontext(file) as sink,
    ):
        for count, block in arpa_blocks(made, jobs):
            sink.write(block)
            report(done := done + count)
    return Made(corpus.sentences, len(corpus.words) - 2 * corpus.sentences, tuple(counts))


def read_corpus(
    sources: Iterable[Source],
    reading: Reading,
    report: Callable[[float], object] = lambda words: None,
) -> Corpus:
    reader, names = CorpusReader(reading), []
    for source in sources:
        if isinstance(source, str):
            reader.add(source, report)
            continue
        names.append(str(source))
        for file in text_files(source):
            reader.add(read_prose(file), report)
    if (corpus := reader.corpus()) is None:
        place = f"{names[0]}{' and the other files' * (len(names) > 1)}: " if names else ""
        raise FormatError(f"{place}the text is empty: it has no words to learn from")
    return corpus


def _reading(model: PathLike | None, dictionary: PathLike | None) -> Reading:
    if model is None and dictionary is None:
        return Reading()
    recipe = make_recipe(model=model, dictionary=dictionary)
    if "dictionary" in recipe.borrowed or not os.path.isdir(recipe.model):
        raise FixvoxError(f"{model}: is not a folder with one dictionary; name it with dictionary=")
    words = read_dictionary(recipe.dictionary)
    known = words.entries().__contains__
    return reading_in(language_of(known, words.lines), known)
