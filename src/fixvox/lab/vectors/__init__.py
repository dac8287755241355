"""Each stage's inputs, tables and outputs, as files for a hardware test bench."""
