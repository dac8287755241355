"""What the network trains on: speech and noise, mixed into scenes and cut into batches."""
