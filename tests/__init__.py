"""The tests. Their folders mirror src/fixvox/; c/ tests the core, and support/ holds helpers."""
