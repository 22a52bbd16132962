"""Pieces of training loops."""
