"""Each stage's values in the integer core, beside the reference's."""
