"""Compiles grammars, keywords and known texts into static graphs."""
