"""Word lattices: the paths that a search kept, their best sentences, and their doubts."""
