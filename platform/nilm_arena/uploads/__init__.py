"""Chunked, checksummed uploads that resume."""
