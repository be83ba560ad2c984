"""Benchmarks: a version and a protocol, with the splits frozen."""
