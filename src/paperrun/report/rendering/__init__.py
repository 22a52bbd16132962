"""Findings as tables, pictures and pages."""
