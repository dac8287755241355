"""Each stage of the integer core alone, and the number formats that it works in."""
