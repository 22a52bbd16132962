"""Generators of doc pages."""
