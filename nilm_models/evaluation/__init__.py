"""Splitting, running, scoring and comparing."""
