"""A recogniser as the subject of a sweep."""
