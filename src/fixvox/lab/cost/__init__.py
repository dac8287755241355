"""What a plan costs to run: the work that the core does, priced by the width of its operands."""

from fixvox.lab.cost.meter import MeteredDecoder, counted, frontend_work, work_of
from fixvox.lab.cost.prices import Cost, Work, price

__all__ = ["Cost", "MeteredDecoder", "Work", "counted", "frontend_work", "price", "work_of"]
