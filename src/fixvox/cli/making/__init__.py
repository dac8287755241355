"""Commands that make models, images and firmware, or describe them."""
