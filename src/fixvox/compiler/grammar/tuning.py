"""Hand-set constants of word graphs."""

# Optional parts in a row. A word has arcs to the next so many or more, up to twice that, with
# cross-word triphones. It trades that reach against the size of a longer run's graph.
RUN_BLOCK = 32
