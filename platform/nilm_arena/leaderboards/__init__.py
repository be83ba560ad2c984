"""Ranking and comparing the results of a benchmark."""
