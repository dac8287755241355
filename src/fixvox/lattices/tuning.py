"""The hand-set constants of lattices, each with what it trades."""

BEAMS_NATS = (160.0, 100.0, 70.0, 50.0, 35.0, 20.0, 10.0, 0.0)  # the widest that fits is taken
LINKS_PER_FRAME, SPARE_LINKS = 16, 2000  # that a lattice may have: alternatives against time
MISFIT_NATS = 5.0  # for a word after another phone than it was heard after
EXIT_BYTES = 32 << 20  # at first: untouched pages cost nothing, and too few cost a second pass
TEMPERATURE_NATS = 14.0  # a path that loses by this is e times less likely
# A bias, and for the log odds of the core and of the lattice. tools/bench/words fits them.
CONFIDENCE_WEIGHTS = (-0.29, 0.28, 0.62)
VARIED, CANDIDATES = (
    10,
    50,
)  # so many alternatives are chosen for variety, among the cheapest so many
VARIETY_TEMPERATURE_NATS = 35.0  # higher chooses dearer and more different sentences
