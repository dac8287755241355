"""N-gram model files."""
