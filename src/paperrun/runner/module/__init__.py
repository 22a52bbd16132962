"""What every method does under any Trainer, ours or the user's: load and build, count steps, score and save."""
