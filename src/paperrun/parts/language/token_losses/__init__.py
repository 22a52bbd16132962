"""Losses through a language model's head that never build all its logits: cross-entropy, EMO and their kin."""
