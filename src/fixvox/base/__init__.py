"""What every layer may use: the cache, atomic files, progress and threads."""
