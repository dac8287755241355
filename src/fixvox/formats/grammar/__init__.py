"""Grammar and keyword files."""
