"""The hand-set constants of n-gram estimation and mixing, each with what it trades."""

# Reading text

WRAPPED_LINE_CHARACTERS = 40  # a shorter line of prose ends its sentence, as a heading does
WRAPPED_LINES_PER_STOP = 8  # a paragraph with fewer full stops has a sentence on each line
LONGEST_CHUNK = 60  # characters between spaces: more is a checksum or a path, which nobody says
LONGEST_ABBREVIATION = 7  # characters, with its full stop: longer words are not looked up
REMEMBERED_PARTS = 1 << 16  # readings: speed against memory
LINES_AT_ONCE = 1 << 14  # speed against memory

# Estimation

ORDER = 3  # words in an n-gram: accuracy against size
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # for counts of 1, 2 and more, in too little text to fit them

# Mixing. Higher weights recognise the user's words more often, and other speech less well.

# Among the unigrams, and at the start of a sentence: for a text that deserves no weight, and all.
DOMAIN_WEIGHTS = ((0.02, 0.2), (0.2, 0.6))
MODEL_MERIT = 0.5  # what a domain deserves that comes as a model, with no text to hold out
HOLD_OUT_EVERY = 5  # sentences, to find what a text deserves
WEIGHING_WORDS, WEIGHING_ROUNDS = 500_000, 20  # of the text, and of EM: precision against time
HISTORY_EXPONENT = 0.6  # how far a history's odds of being the domain's move those weights
MOST_WEIGHT = 0.9  # after any history
DOMAIN_NEW_WORDS = 5000  # the commonest that need a guess are kept: compile time against coverage
BOOST_PROBABILITY = 5e-4  # of each boosted phrase
BOOST_MOST_WEIGHT = 0.05  # of all of them together
BOOST_GOES_ON = 0.9  # the chance that a phrase's next word follows
