"""Grammars, phrases and lists as graphs of words, with the marks that give their meaning."""
