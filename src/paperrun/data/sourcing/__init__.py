"""Finds and fetches named data sets and pretrained models."""
