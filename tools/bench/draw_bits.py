"""Draws the README's chart from a bits.json: python tools/bench/draw_bits.py BITS.json OUT.svg"""

import sys

from fixvox.base.files import write_atomically
from fixvox.lab import Bits
from fixvox.lab.measuring.page import pipeline_figure
from fixvox.lab.report import svg

source, target = sys.argv[1:]
with write_atomically(target) as file:
    file.write(svg(pipeline_figure(Bits.load(source))))
