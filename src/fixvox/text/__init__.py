"""From text as people write it to phones."""
