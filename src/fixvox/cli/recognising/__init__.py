"""Commands that take audio and say what is in it."""
