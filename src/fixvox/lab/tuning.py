"""The laboratory's hand-set constants."""

# Samples. Larger ones give steadier figures, and take longer.

TRACE_BINS_FOLLOWED = 8  # of the spectrum, through time
TRACE_GAUSSIANS_DRAWN = 4  # for each frame and stream, among all and among the best
TRACE_GAUSSIANS_FOLLOWED = 2  # of each stream, through time
TRACE_SCORER_SERIES = 16
TRACE_SEARCH_SERIES = 4
TRACE_NGRAMS_DRAWN = 1 << 16
BITS_SAMPLE_VALUES = 1 << 17  # of a stage
BITS_SERIES_SYMBOLS = 1 << 19  # likewise, for its entropy rate

# Sizes of work. Larger ones take less time, and more memory.

TRACE_SCORES_AT_ONCE = 1 << 19
TRACE_FRAMES_AT_ONCE = 256
SWEEP_POINTS_IN_A_JOB = 4  # which share their front end and scores
SWEEP_JOB_SECONDS = 60  # of audio
SWEEP_KEPT_SECONDS = 120  # of one recording, kept in memory for a job's other points
SWEEP_KEPT_FRAMES = 6000  # of one recording's scores; en-us has 10 kB a frame
FRONTEND_POINTS_IN_A_JOB = 16  # which share their samples and float64 features
FRONTEND_VALUES_AT_ONCE = 1 << 20  # frames times FFT size, in float64
FRONTEND_KEPT_BYTES = 1 << 29  # of samples and float64 features, for later jobs
