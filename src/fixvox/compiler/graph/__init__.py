"""Static graphs of HMMs, for grammars, keywords and known texts."""
