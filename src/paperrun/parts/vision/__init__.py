"""Frozen vision models, and geometry on masks."""
