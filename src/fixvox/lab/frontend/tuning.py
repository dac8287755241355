"""Hand-set constants of a front end's laboratory."""

VALUES_AT_ONCE = 1 << 20  # frames times FFT size, in float64: more takes more memory
KEPT_BYTES = 1 << 29  # of samples and float64 features, which a search would compute again
