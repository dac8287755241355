"""Commands that measure accuracy, bits and cost."""
