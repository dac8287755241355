"""Prints the CPU time of each reader on the default model: the median of fresh processes.

Usage: python tools/bench/time_readers.py [LANGUAGE_MODEL...]
"""

import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pocketsphinx

from fixvox.formats.dictionary import read_dictionary
from fixvox.formats.language_model import read_language_model
from fixvox.formats.sphinx import read_acoustic_model

RUNS = 5
WORDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")


def look_up_ten_words(path: Path) -> object:
    return list(map(read_dictionary(path).lookup, WORDS))


def list_all_words(path: Path) -> object:
    return read_dictionary(path).entries()


def cpu_seconds(reader, path: Path) -> float:
    start = time.process_time()
    reader(path)
    return time.process_time() - start


def main() -> None:
    folder = Path(pocketsphinx.get_model_path()) / "en-us"
    jobs = [
        (read_acoustic_model, folder / "en-us"),
        (look_up_ten_words, folder / "cmudict-en-us.dict"),
        (list_all_words, folder / "cmudict-en-us.dict"),
        *((read_language_model, Path(path)) for path in [folder / "en-us.lm.bin", *sys.argv[1:]]),
    ]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for reader, path in jobs:
            times = [pool.submit(cpu_seconds, reader, path).result() for _ in range(RUNS)]
            print(f"{reader.__name__:20} {path.name:20} {1000 * statistics.median(times):6.0f} ms")


if __name__ == "__main__":
    main()
