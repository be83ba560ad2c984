"""Entries to a benchmark and their results."""
