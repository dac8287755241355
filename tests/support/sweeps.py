"""A small task to sweep, and ways to see what a sweep did."""

import csv
from concurrent.futures import ThreadPoolExecutor

from fixvox.base.bundled import MODELS
from fixvox.lab.sweep import sweep

SAMPLES = MODELS / "samples"
COMMANDS = MODELS / "grammars/commands.gram"
TASK = {"phrases": ["go", "yes", "stop"], "threshold": 0}
OPTIONS = ["--phrases", ",".join(TASK["phrases"]), "--threshold", "0"]


class Counting(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(1)
        self.points = set()

    def submit(self, function, job):
        self.points |= set(job.points)
        return super().submit(function, job)


def points_run(*arguments, **options):
    with Counting() as executor:
        sweep(*arguments, executor=executor, **options)
    return executor.points


def rows_in(folder):
    with (folder / "sweep.csv").open() as file:
        return list(csv.DictReader(file))
